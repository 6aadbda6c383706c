"""One try of a request over HTTP."""

import errno
import itertools
import os
import random
import socket
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from object_server import Fault, ObjectServer, first
from services import ERROR_IO, LIST, NOT_FOUND, RETRYABLE, UNAVAILABLE, call, content, read, stat

DATA = random.Random(0).randbytes(300_000)


@pytest.fixture
def address(server):
    (server.root / "a.bin").write_bytes(DATA)
    return server.http("a.bin")


@pytest.fixture
def store(server):
    """A second server of the same files."""
    with ObjectServer(server.root) as other:
        yield other


def always(**fault):
    return lambda request: Fault(**fault)


def test_random_ranges_come_over_one_connection(server, address):
    draws, version = random.Random(1), stat(address).checked().version
    for _ in range(60):
        offset = draws.choice([0, len(DATA) - 1, len(DATA), draws.randrange(len(DATA) + 9999)])
        count = draws.choice([1, 2**63 - 1, draws.randrange(1, len(DATA))])
        got = read(address, offset, count).checked()
        assert (got.size, got.version, got.ignores_range) == (len(DATA), version, False)
        assert got.data == DATA[offset : offset + count]
    assert {request.method for request in server.log} == {"GET"}
    assert len({request.connection for request in server.log}) == 1


@pytest.mark.parametrize("offset", [0, 1234])
def test_a_server_may_refuse_a_range_that_goes_past_the_end(server, address, offset):
    server.misbehave = lambda request: request.range[1] >= len(DATA) and Fault(status=416)
    assert read(address, offset, len(DATA) + 1).checked().data == DATA[offset:]


def test_an_empty_object_has_a_size(server):
    server.objects["empty"] = b""
    got = read(server.http("empty")).checked()
    assert (stat(server.http("empty")).checked().size, got.size, got.data) == (0, 0, b"")


def test_the_version_is_of_the_etag_or_else_of_the_date(server, address):
    def version(tag, date):
        server.misbehave = always(headers={"ETag": tag, "Last-Modified": date})
        assert stat(address).checked().version == read(address).checked().version
        return stat(address).version

    assert version('"a"', "Mon") == version('W/"a"', "Tue") != version('"b"', "Mon")
    assert 0 != version(None, "Mon") != version(None, "Tue")
    assert version(None, None) == 0


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}])
def test_a_server_that_ignores_ranges_is_noticed(server, address, headers):
    server.misbehave = always(ignore_range=True, headers=headers)
    got = read(address, 100, 10).checked()
    assert (got.ignores_range, got.size, got.data) == (True, len(DATA), DATA)
    assert stat(address).checked().size == len(DATA)


@pytest.mark.parametrize(
    "given",
    [
        None,
        "bytes 0-9/300000",
        "bytes 101-110/300000",
        "bytes 100-104/300000",
        "bytes 100-109/*",
        "bytes 100-109/105",
        "bytes 100-109/" + "9" * 30,
    ],
)
def test_no_byte_comes_from_a_wrong_range(server, address, given):
    server.misbehave = always(headers={"Content-Range": given})
    got = read(address, 100, 10)
    assert (got.status, got.size, got.data) == (ERROR_IO, None, b"")
    assert "Content-Range" in got.message


@pytest.mark.parametrize(("last", "expected"), [(104, 105), (200_000, 110)])
def test_a_server_may_end_a_range_elsewhere(server, address, last, expected):
    server.misbehave = lambda x: x.headers.replace_header("Range", f"bytes=100-{last}")
    assert read(address, 100, 10).checked().data == DATA[100:expected]


@pytest.mark.parametrize(
    "fault",
    [
        Fault(end_at=70_000),
        Fault(end_at=70_000, headers={"Content-Length": None}),
        Fault(stall_at=70_000),
    ],
)
def test_a_body_that_breaks_off_is_passed_on_so_far(server, address, fault):
    server.misbehave = first(1, fault)
    got = read(address, 5, stall_seconds=1)
    assert (got.status, got.flags, got.data) == (ERROR_IO, RETRYABLE, DATA[5:70_005])
    assert ("stalled" in got.message) == bool(fault.stall_at)
    assert content(address) == DATA


def test_poll_ends_a_request_that_gets_no_reply():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        polls = itertools.count()
        address = f"https://127.0.0.1:{silent.getsockname()[1]}/a"
        got = read(address, poll=lambda: 9 if next(polls) == 2 else 0)
    assert (got.status, next(polls)) == (9, 3)
    assert "127.0.0.1" not in got.message


def test_a_refused_connection_is_retryable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert stat(f"http://127.0.0.1:{closed.getsockname()[1]}/a").flags == RETRYABLE


@pytest.mark.parametrize(
    ("status", "flags", "code"),
    [
        *((status, RETRYABLE, 0) for status in (408, 429, 500, 502, 503, 504)),
        *((status, 0, errno.EACCES) for status in (401, 403)),
        *((status, 0, 0) for status in (204, 304, 400, 501)),
        (404, NOT_FOUND, 0),
    ],
)
def test_what_a_status_means(server, address, status, flags, code):
    server.misbehave = always(status=status)
    for got in stat(address), read(address):
        assert (got.status, got.flags, got.system_code) == (ERROR_IO, flags, code)
        assert address in got.message
        assert f"status {status}" in got.message
        assert ("not found" in got.message) == (status == 404)


def test_retry_after_is_seconds_or_a_date(server, address):
    def wait(value):
        server.misbehave = always(status=503, retry_after=value)
        return read(address).retry_after

    assert [wait(7), wait("soon"), wait(-3), wait(formatdate(9, usegmt=True))] == [7, 0, 0, 0]
    assert 9000 < wait(formatdate(time.time() + 10_000, usegmt=True)) <= 10_000


def test_an_expired_address_is_no_fault_of_a_sample(server, address):
    message = f"Request has expired: sig=hush {'hush' * 9}"
    server.misbehave = always(status=403, code="AccessDenied", message=message)
    got = read(address)
    assert got.flags == UNAVAILABLE
    assert "AccessDenied: Request has expired" in got.message
    assert "hush" not in got.message


def test_a_compressed_body_is_not_decoded(server, address):
    server.misbehave = always(headers={"Content-Encoding": "gzip"})
    assert content(address) == DATA


def test_an_address_is_encoded_once(server):
    server.objects["a b/日本 #1+100%.jpg"] = b"x"
    assert content(f"{server.http()}a%20b/日本 #1+100%.jpg?q=a b&s=%2F+") == b"x"
    target = "/bucket/a%20b/%E6%97%A5%E6%9C%AC%20%231+100%25.jpg?q=a%20b&s=%2F+"
    assert server.log[0].target == target


def test_there_is_no_listing(server):
    assert "no listing" in call(LIST, server.http()).message


def test_a_signed_address_is_remembered_until_it_is_refused(server, store, address):
    signature = "1"
    server.misbehave = lambda _: Fault(redirect=f"{store.http('a.bin')}?sig={signature}")
    store.misbehave = lambda x: None if x.query["sig"] == signature else Fault(status=403)
    version = stat(address).checked().version
    assert read(address, 7, 3).checked().data == DATA[7:10]
    assert len(server.log) == 1
    signature = "2"
    got = read(address, 9, 3).checked()
    assert (got.data, got.version) == (DATA[9:12], version)
    assert [request.status for request in store.log] == [206, 206, 403, 206]

    store.misbehave = always(status=403)
    got = read(address)
    assert (got.flags, got.system_code) == (0, errno.EACCES)
    assert "sig=" not in got.message


def test_a_login_goes_only_to_its_own_host_and_port(server, store, address):
    places = {"1": "2", "2": server.http("3"), "3": store.http("a.bin").removeprefix("http:")}
    server.misbehave = lambda request: Fault(redirect=places[request.key])
    assert content(server.http("1").replace("//", "//me:hush@")) == DATA
    assert [x.headers["Authorization"] for x in server.log] == ["Basic bWU6aHVzaA=="] * 3
    assert store.log[0].headers["Authorization"] is None


def test_a_redirect_with_blanks_is_followed(server):
    server.objects["a b"] = b"x"
    server.misbehave = first(1, Fault(redirect=f"{server.http()}a b"))
    assert content(server.http("moved")) == b"x"


def test_bad_redirects_are_refused(server, address):
    server.misbehave = always(redirect=(server.root / "a.bin").as_uri())
    assert "neither http nor https" in read(address).message
    server.misbehave = always(redirect=address)
    assert "more than 10 redirects" in read(address).message


def test_connections_outlive_the_threads_that_opened_them(server, address):
    everyone = threading.Barrier(128, timeout=30)
    server.misbehave = lambda _: everyone.wait() and None
    for _ in range(2):
        with ThreadPoolExecutor(128) as threads:
            parts = threads.map(lambda at: read(address, at, 1).checked().data, range(128))
            assert b"".join(parts) == DATA[:128]
    assert len({request.connection for request in server.log}) == 128


def test_a_forked_child_leaves_its_parents_connection_alone(server, address):
    assert content(address) == DATA
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        os._exit(read(address).data != DATA)
    assert os.waitpid(child, 0)[1] == 0
    assert content(address) == DATA
    before, in_child, after = (request.connection for request in server.log)
    assert before == after != in_child

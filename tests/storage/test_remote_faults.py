"""Whole epochs from a server that misbehaves."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from containers import read_all, write_tar
from numbered_shards import numbered_loader, numbers_of, payload, write_shards
from object_server import Fault, first
from running import make
from stoker_program import call

import stoker
from stoker import errors, fn

SIZE, NUMBERS = 6000, list(range(600))
NO_CACHE = {"cache_bytes": 0}
retried = pytest.mark.filterwarnings("ignore:storage is failing")
with_and_without_cache = pytest.mark.parametrize("options", [{}, NO_CACHE], ids=["cache", "none"])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Six shards with a manifest, and the order in which they are read from the disk."""
    root = tmp_path_factory.mktemp("shards")
    pattern = write_shards(root, [100] * 6, SIZE)
    call("index", root)
    order = read_epoch(numbered_loader(root / pattern))
    assert sorted(order) == NUMBERS != order
    paths = sorted(root.glob("*.tar"))
    size = sum(path.stat().st_size for path in paths)
    return SimpleNamespace(root=root, pattern=pattern, order=order, paths=paths, bytes=size)


@pytest.fixture
def shards(original, server):
    shutil.copytree(original.root, server.root, dirs_exist_ok=True)
    return original


def read_epoch(loader):
    return numbers_of(loader, SIZE)


def is_shard(request):
    return request.key.endswith(".tar") and not request.is_stat


def in_turn(*faults, where=is_shard):
    turns = itertools.cycle(faults)
    return lambda request: next(turns) if where(request) else None


def cached_files():
    return [path for path in Path(os.environ["STOKER_CACHE"]).rglob("*") if path.is_file()]


def cached_bytes():
    return sum(path.stat().st_blocks * 512 for path in cached_files())


# Passing failures.


@retried
@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize(
    "fault",
    [
        Fault(status=503, code="SlowDown"),
        Fault(status=429),
        Fault(status=429, retry_after=0),
        Fault(hang_up=True),
    ],
)
def test_a_busy_server_costs_no_sample(scheme, fault, shards, server):
    server.misbehave = in_turn(fault, None, where=lambda request: True)
    loader = numbered_loader(getattr(server, scheme)(shards.pattern), on_error="replace")
    assert read_epoch(loader) == shards.order
    assert loader.errors == []
    assert sum(request.status == fault.status for request in server.log) >= len(shards.paths) / 2


@retried
@pytest.mark.parametrize(
    ("retry_after", "least_pauses"), [(1, [1]), (None, [0.02, 0.04, 0.08, 0.16])]
)
def test_retries_back_off(retry_after, least_pauses, server):
    (server.root / "a.jpg").write_bytes(b"a")
    arrivals, refuse = [], first(len(least_pauses), Fault(status=429, retry_after=retry_after))
    server.misbehave = lambda request: arrivals.append(time.monotonic()) or refuse(request)
    loader = stoker.Loader(make(lambda: fn.readers.file(files=[server.http("a.jpg")])[0]))
    assert next(iter(loader))[0].tobytes() == b"a"
    assert all(np.diff(arrivals)[: len(least_pauses)] >= least_pauses)


@retried
@with_and_without_cache
def test_a_body_that_ends_is_resumed_from_that_byte(options, shards, server):
    server.misbehave = in_turn(Fault(end_at=200_001))
    loader = numbered_loader(server.s3(shards.pattern), options=options, on_error="replace")
    assert read_epoch(loader) == shards.order
    assert loader.errors == []
    requests = list(filter(is_shard, server.log))
    starts = {(request.key, request.range[0]) for request in requests}
    broken = [request for request in requests if request.sent == 200_001]
    assert len(broken) >= len(shards.paths)
    assert all((request.key, request.range[0] + request.sent) in starts for request in broken)
    assert sum(request.sent for request in requests) <= shards.bytes


@retried
def test_a_body_that_stalls_is_resumed_from_that_byte(shards, server):
    server.misbehave = first(1, Fault(stall_at=1001), is_shard)
    loader = numbered_loader(server.http(shards.pattern), options={"stall_seconds": 1})
    assert read_epoch(loader) == shards.order
    stalled, *others = filter(is_shard, server.log)
    assert (stalled.key, stalled.range[0] + 1001) in {(x.key, x.range[0]) for x in others}


# Lasting ones.


@retried
@pytest.mark.parametrize("on_error", ["raise", "replace"])
def test_a_lasting_failure_names_address_status_and_tries(on_error, shards, server):
    server.misbehave = in_turn(Fault(status=503), where=lambda x: x.key == "003.tar")
    loader = numbered_loader(
        server.s3(shards.pattern), options={"retry_seconds": 0.3}, on_error=on_error
    )
    with pytest.raises(errors.ReadError, match=r"s3://bucket/003\.tar.*503") as raised:
        read_epoch(loader)
    tries = int(re.search(r"tried (\d+) times", str(raised.value))[1])
    assert 2 <= tries <= sum(request.status == 503 for request in server.log)
    assert not raised.value.bad_sample
    assert loader.errors == []

    server.misbehave = lambda request: None
    loader.epoch = 0
    assert read_epoch(loader) == shards.order


def test_a_server_that_ignores_ranges_sends_each_shard_once(shards, server):
    server.misbehave = lambda request: Fault(ignore_range=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Range")
        loader = numbered_loader(server.http(shards.pattern))
        assert read_epoch(loader) == shards.order
        assert sorted(read_epoch(loader)) == NUMBERS
    assert sorted(x.key for x in server.log if is_shard(x)) == [x.name for x in shards.paths]


@pytest.mark.filterwarnings("ignore:.*Range")
@pytest.mark.parametrize("rank", range(3))
def test_ignored_ranges_give_the_right_bytes_without_a_cache(rank, shards, server):
    server.misbehave = lambda request: Fault(ignore_range=True)
    remote, local = (
        numbered_loader(paths, options=NO_CACHE, rank=rank, world_size=3)
        for paths in (server.http(shards.pattern), shards.root / shards.pattern)
    )
    assert read_epoch(remote) == read_epoch(local)


# Data that changes, or is damaged.


@pytest.mark.parametrize("on_error", ["raise", "replace"])
def test_an_object_that_is_replaced_in_mid_run_is_an_error(on_error, shards, server):
    loader = numbered_loader(server.s3(shards.pattern), options=NO_CACHE, on_error=on_error)
    read_epoch(loader)
    (server.root / "001.tar").write_bytes(
        shards.paths[1].read_bytes().replace(payload(150, SIZE), payload(150, SIZE)[::-1])
    )
    with pytest.raises(errors.ReadError, match=r"001\.tar\" has changed"):
        [read_epoch(loader) for _ in range(5)]  # Some may have been read ahead.
    assert loader.errors == []


@pytest.mark.parametrize("fault", [None, Fault(no_validators=True)], ids=["etag", "none"])
def test_a_new_run_does_not_use_the_old_cache(fault, server):
    server.misbehave = lambda request: fault
    for content in (b"old" * 50_000, b"new" * 50_000):
        write_tar(server.root / "a.tar", [(f"{i}.bin", content) for i in range(3)])
        graph = lambda: fn.readers.webdataset(paths=server.http("a.tar"), ext="bin", name="reader")
        assert [data.tobytes() for (data,) in read_all(graph)] == [content] * 3
        assert fault or cached_bytes() > 0


@pytest.mark.parametrize("has_manifest", [True, False])
def test_one_cut_shard_among_many(has_manifest, shards, server):
    if not has_manifest:
        (server.root / "stoker-index.json").unlink()
    os.truncate(server.root / "002.tar", shards.paths[2].stat().st_size // 2)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        loader = numbered_loader(server.s3(shards.pattern), on_error="replace")
        numbers = [number for batch in loader for number in batch[0][batch.valid].ravel()]
    assert any("s3://bucket/002.tar" in str(warning.message) for warning in heard)
    assert len(numbers) == len(set(numbers))
    assert {*range(200), *range(300, 600)} <= set(numbers) <= {*range(270), *range(300, 600)}


# The cache.


@pytest.mark.filterwarnings("ignore:.*cache")
def test_a_cache_smaller_than_a_shard_keeps_its_budget(shards, server):
    budget = shards.bytes // len(shards.paths) // 2
    loader = numbered_loader(server.s3(shards.pattern), options={"cache_bytes": budget})
    assert read_epoch(loader) == shards.order
    assert sorted(read_epoch(loader)) == NUMBERS
    del loader
    assert cached_bytes() <= budget


READ_AN_EPOCH = """\
import json, resource, signal, sys
from numbered_shards import numbered_loader, numbers_of
paths, size, largest_file, options = json.loads(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
print(numbers_of(numbered_loader(paths, **options), size))
"""


def start_reading(paths, largest_file=1 << 40, **options):
    folders = [Path(stoker.__file__).parents[1], Path(__file__).parents[1] / "support"]
    return subprocess.Popen(
        [sys.executable, "-c", READ_AN_EPOCH, json.dumps([paths, SIZE, largest_file, options])],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish_reading(process):
    output, complaints = process.communicate()
    assert process.returncode == 0, complaints
    return json.loads(output), complaints


def test_reading_goes_on_when_the_disk_takes_no_more(shards, server):
    order, complaints = finish_reading(start_reading(server.s3(shards.pattern), 100_000))
    assert order == shards.order
    assert complaints.count("cannot keep everything") == 1
    assert read_epoch(numbered_loader(server.s3(shards.pattern))) == shards.order


def test_four_processes_share_a_small_cache_and_one_is_killed(shards, server):
    budget, is_downloading = shards.bytes // 3, threading.Event()

    def stall_the_victim(request):
        if is_shard(request) and "Authorization" in request.headers:
            is_downloading.set()
            return Fault(stall_at=150_000)
        return None

    server.misbehave = stall_the_victim
    address, options = server.http(shards.pattern), {"options": {"cache_bytes": budget}}
    with start_reading(address.replace("//", "//victim:x@"), **options) as victim:
        try:
            assert is_downloading.wait(60)
            others = [start_reading(address, **options) for _ in range(3)]
            while len({x.connection for x in server.log if "Authorization" not in x.headers}) < 3:
                assert all(other.poll() is None for other in others)
                time.sleep(0.01)
        finally:
            victim.kill()
    assert [finish_reading(other)[0] for other in others] == [shards.order] * 3
    assert cached_bytes() <= budget
    assert read_epoch(numbered_loader(address, **options)) == shards.order


def test_only_what_was_downloaded_is_ever_deleted(shards, server, tmp_path):
    folder = shutil.copytree(shards.root, tmp_path / "data")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    paths = [folder / "00{0..2}.tar", server.s3("00{3..5}.tar")]
    loader = numbered_loader(paths, options={"cache": folder, "cache_bytes": shards.bytes // 4})
    for _ in range(3):
        assert sorted(read_epoch(loader)) == NUMBERS
    del loader
    assert server.sent > shards.bytes * 0.6  # The cache had to evict.
    assert set(folder.iterdir()) > set(before)
    assert {path: path.read_bytes() for path in before} == before

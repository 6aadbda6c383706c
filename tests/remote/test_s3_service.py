"""One try of a request to S3."""

import errno
import random
from datetime import UTC, datetime
from unittest import mock
from urllib.parse import quote

import pytest
from object_server import Fault, ObjectServer, first
from services import (
    FOLDER,
    LIST,
    NOT_FOUND,
    REGULAR,
    RETRYABLE,
    call,
    content,
    listing,
    read,
    stat,
)

ODD_KEYS = ["a b", "a+b", "100%", "%41", "a/../b", "../c", "a//b", "/d", "e?f=g", "h#i", "日本/é"]


@pytest.fixture
def signing(monkeypatch, server):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "se/cr+et")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "to/ken+==")


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


def test_keys_are_read_as_they_are_written(server):
    server.objects = {key: key.encode() for key in ODD_KEYS}
    assert [content(server.s3(key)).decode() for key in ODD_KEYS] == ODD_KEYS
    assert server.log[0].headers["Authorization"] is None


def test_a_listing_has_all_pages(server):
    names = [f"{number} +%&<é>.jpg" for number in range(2500)]
    markers = ["", "empty/", "cat_$folder$", "/x", "../x"]
    keys = [*names, *markers, "cat/1", "cat/deep/2"]
    server.objects = {f"my set+/{key}": b"" for key in keys} | {"my set+2/other": b""}
    expected = dict.fromkeys(names, REGULAR) | dict.fromkeys(["", "..", "cat", "empty"], FOLDER)
    assert listing(server.s3("my set+")) == expected
    assert len(server.log) == 3
    assert listing(server.s3("my set+/")) == expected
    assert listing(server.s3("my set+/empty")) == {}
    assert listing("s3://bucket") == {"my set+": FOLDER, "my set+2": FOLDER}


def test_prefixes_and_buckets_are_folders(server):
    assert stat("s3://bucket").checked().kind == stat("s3://bucket/").checked().kind == FOLDER
    assert listing("s3://bucket") == {}
    server.objects["train/a"] = b"12"
    kinds = [stat(server.s3(key)).checked().kind for key in ("train", "train/", "train/a")]
    assert kinds == [FOLDER, FOLDER, REGULAR]
    for name in server.s3("tra"), server.s3("tra/"), "s3://other", "s3://other/a":
        assert stat(name).flags == call(LIST, name).flags == NOT_FOUND
    assert "NoSuchBucket" in stat("s3://other/a").message


def test_rights_to_read_and_to_list_are_apart(server):
    server.objects["train/a"] = b""
    denied = Fault(status=403, code="AccessDenied")
    server.misbehave = lambda request: denied if request.is_listing else None
    assert stat(server.s3("b")).flags == NOT_FOUND
    server.misbehave = lambda request: None if request.is_listing else denied
    assert stat(server.s3("train")).checked().kind == FOLDER
    got = stat(server.s3("train/a"))
    assert (got.flags, got.system_code) == (0, errno.EACCES)
    assert "the request was anonymous" in got.message


def test_a_busy_listing_does_not_hide_a_folder(server):
    server.misbehave = lambda request: Fault(status=503) if request.is_listing else None
    assert stat(server.s3("train")).flags == RETRYABLE


@pytest.mark.parametrize(("status", "code"), [(503, "SlowDown"), (400, "RequestTimeout")])
def test_transient_codes_are_retryable(server, status, code):
    server.misbehave = lambda _: Fault(status=status, code=code, message="Try later.")
    for got in read(server.s3("a")), call(LIST, server.s3()):
        assert got.flags == RETRYABLE
        assert f"status {status} ({code}: Try later.)" in got.message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no S3 listing"),
        ("<html></html>", "no S3 listing"),
        ("<ListBucketResult><Contents><Key>a/b</Key></Contents>", "no S3 listing"),
        ("<!DOCTYPE a><ListBucketResult/>", "no S3 listing"),
        ("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "cut short"),
        ("<ListBucketResult><Contents><Key>b/c</Key></Contents></ListBucketResult>", "another"),
    ],
)
def test_a_bad_listing_is_refused(server, body, cause):
    server.misbehave = lambda _: Fault(status=200, body=body.encode())
    got = call(LIST, server.s3("a"))
    assert cause in got.message
    assert got.entries == {}


@pytest.mark.parametrize(
    "name", ["s3://", "s3:///a", "s3://a b/c", "s3://me@bucket/a", "s3://../a"]
)
def test_a_bad_bucket_is_refused(server, name):
    assert "a bucket's name" in stat(name).message
    assert server.log == []


@pytest.mark.parametrize(
    "fault",
    [
        Fault(status=301, code="PermanentRedirect", headers={"x-amz-bucket-region": "eu-west-3"}),
        Fault(status=400, body=b"<Error><Code>Malformed</Code><Region>eu-west-3</Region></Error>"),
    ],
)
def test_the_buckets_region_is_learned_once(server, signing, fault):
    server.objects["a"] = b"x"
    server.misbehave = lambda request: None if region_of(request) == "eu-west-3" else fault
    assert content(server.s3("a")) == content(server.s3("a")) == b"x"
    assert list(map(region_of, server.log)) == ["us-east-1", "eu-west-3", "eu-west-3"]


def test_a_redirect_elsewhere_gets_the_range_and_no_credentials(server, signing):
    with ObjectServer(server.root) as store:
        store.objects["b"] = b"0123456"
        server.misbehave = first(1, Fault(status=307, redirect=store.http("b")))
        assert read(server.s3("a"), 2, 3).checked().data == b"234"
    assert server.log[0].headers["x-amz-security-token"] == "to/ken+=="
    assert not [x for x in store.log[0].headers if x.lower().startswith(("x-amz", "auth"))]


def test_an_error_has_no_secret(server, signing):
    body = b"<Error><Code>InvalidToken</Code><Message>Bad: se/cr+et</Message><T>hush</T></Error>"
    server.misbehave = lambda _: Fault(status=400, body=body)
    message = read(server.s3("a")).message
    assert message.endswith("400 (InvalidToken); the credentials are from the environment")


@pytest.mark.parametrize("token", ["", "to/ken+=="])
def test_signatures_are_botocores(server, signing, monkeypatch, token):
    auth = pytest.importorskip("botocore.auth")
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    monkeypatch.setenv("AWS_SESSION_TOKEN", token)
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    draws = random.Random(0)
    letters = [*map(chr, range(1, 128)), "é", "語", "/", "/", ".."]
    for key in ODD_KEYS + ["".join(draws.choices(letters, k=12)) + "x" for _ in range(40)]:
        read(server.s3(key))
        assert server.log[-1].target == f"/bucket/{quote(key)}"
        call(LIST, server.s3(key), page=key.encode().hex().encode() + b"+=")
    signer = auth.S3SigV4Auth(Credentials("id", "se/cr+et", token or None), "s3", "ap-south-1")
    for seen in server.log:
        url = f"{server.endpoint}{seen.target.partition('?')[0]}"
        request = AWSRequest("GET", url, params=seen.query)
        now = datetime.strptime(seen.headers["x-amz-date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
        with mock.patch.object(auth, "get_current_datetime", return_value=now):
            signer.add_auth(request)
        assert seen.headers["Authorization"] == request.headers["Authorization"]

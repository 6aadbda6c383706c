"""MinIO, which checks signatures, and nginx over TLS."""

import errno
import os
import random

import numpy as np
import pytest
import real_servers
from containers import read_all, write_tar
from data_sets import read_epoch, write_files
from interpreter import run_script
from real_servers import MINIO_KEYS, MINIO_REGION
from running import collect, feed
from services import FOLDER, NOT_FOUND, REGULAR, content, listing, read, stat

from stoker import fn

FILES = ["cat/a b.jpg", "cat/c+d%41.jpg", "dog/日本 (1)&=.jpg"]
BIG = random.Random(0).randbytes(3_000_000)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    write_files(root / "train", FILES)
    (root / "list.txt").write_text("train/cat/a b.jpg 7\ntrain/dog/日本 (1)&=.jpg 8\n")
    (root / "big").write_bytes(BIG)
    (root / "empty").touch()
    for shard in range(2):
        members = {f"{shard}{i}.bin": BIG[shard + i :: 97] for i in range(5)}
        write_tar(root / f"shard-{shard}.tar", members.items())
    return root


@pytest.fixture(scope="module")
def client(tmp_path_factory, root):
    """botocore's, of a MinIO that has the files."""
    session = pytest.importorskip("botocore.session").Session()
    config = pytest.importorskip("botocore.config").Config(signature_version="s3v4", proxies={})
    with real_servers.minio(tmp_path_factory.mktemp("minio")) as endpoint:
        client = session.create_client(
            "s3", MINIO_REGION, endpoint_url=endpoint, config=config, **MINIO_KEYS
        )
        client.create_bucket(Bucket="data")
        for path in filter(os.path.isfile, root.rglob("*")):
            client.put_object(
                Bucket="data", Key=str(path.relative_to(root)), Body=path.read_bytes()
            )
        yield client
        client.close()


@pytest.fixture
def s3(server, client, monkeypatch):
    """No region is set, so MinIO's has to be learned."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", client.meta.endpoint_url)
    for name, value in MINIO_KEYS.items():
        monkeypatch.setenv(name.upper(), value)
    return "s3://data"


@pytest.fixture(scope="module")
def nginx(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("nginx")
    with real_servers.nginx(folder, root) as address:
        yield address, folder


@pytest.fixture
def untrusted(server, nginx, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    return nginx[0]


@pytest.fixture
def https(untrusted, nginx, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(nginx[1] / "ca.pem"))
    return untrusted


@pytest.fixture(params=["s3", "https"])
def base(request):
    return request.getfixturevalue(request.param)


def test_ranges(base):
    version = stat(f"{base}/big").checked().version
    assert version != 0
    for offset, count in (0, 1), (12345, 2_000_000), (2_999_990, 99), (3_000_000, 1):
        got = read(f"{base}/big", offset, count).checked()
        assert (got.size, got.version) == (len(BIG), version)
        assert got.data == BIG[offset : offset + count]
    empty = read(f"{base}/empty").checked()
    assert (empty.size, empty.version) == (0, stat(f"{base}/empty").checked().version)
    assert stat(f"{base}/nothing").flags == NOT_FOUND


def test_shards(base):
    paths = f"{base}/shard-{{0..1}}.tar"
    epoch = read_all(lambda: fn.readers.webdataset(paths=paths, ext="bin", name="reader"))
    samples = [part.tobytes() for (part,) in epoch]
    assert samples == [BIG[shard + i :: 97] for shard in range(2) for i in range(5)]


def test_a_file_list(base):
    assert read_epoch(file_list=f"{base}/list.txt") == [(FILES[0], 7), (FILES[2], 8)]


def test_file_read(base):
    name = np.frombuffer(f"{base}/big".encode(), np.uint8)
    assert collect(lambda: fn.io.file.read(feed([name])), batch_size=1)[0].tobytes() == BIG


def test_class_folders(s3):
    assert read_epoch(file_root=f"{s3}/train") == list(zip(FILES, [0, 0, 1], strict=True))


def test_odd_keys_and_many(s3, client):
    names = [f"{number} +%&?#~*'é" for number in range(1010)]
    for name in [*names, "marker/"]:
        client.put_object(Bucket="data", Key=f"a+ b/{name}", Body=b"" if "/" in name else b"x")
    assert listing(f"{s3}/a+ b") == dict.fromkeys(names, REGULAR) | {"marker": FOLDER}
    assert content(f"{s3}/a+ b/{names[0]}") == b"x"
    assert stat(f"{s3}/a+ b").checked().kind == stat(s3).checked().kind == FOLDER


def test_a_presigned_address(server, client):
    address = client.generate_presigned_url("get_object", {"Bucket": "data", "Key": "big"})
    assert stat(address).checked().size == len(BIG)
    assert read(address, 5, 5).checked().data == BIG[5:10]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("AWS_SECRET_ACCESS_KEY", "SignatureDoesNotMatch"),
        ("AWS_ACCESS_KEY_ID", "InvalidAccessKeyId"),
        ("AWS_NO_SIGN_REQUEST", "AccessDenied"),
    ],
)
def test_wrong_credentials(s3, monkeypatch, name, code):
    monkeypatch.setenv(name, "hush")
    got = stat(f"{s3}/big")
    assert (got.flags, got.system_code) == (0, errno.EACCES)
    assert code in got.message
    assert "hush" not in got.message


def test_a_certificate_is_checked_though_a_connection_is_open(https, monkeypatch):
    assert content(f"{https}/big") == BIG
    other_name = stat(f"{https}/big".replace("127.0.0.1", "localhost"))
    monkeypatch.delenv("SSL_CERT_FILE")
    for got in other_name, stat(f"{https}/big"):
        assert "certificate" in got.message
        assert got.flags == 0


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_a_refusal_names_the_variable_that_counts(https, monkeypatch, tmp_path, name):
    monkeypatch.setenv(name, str(tmp_path / "missing.pem"))
    assert f"; {name} can name the certificates" in stat(f"{https}/big").message


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("SSL_CERT_FILE", "ca.pem"),
        ("SSL_CERT_DIR", "hashed"),
        ("CURL_CA_BUNDLE", "ca.pem"),
        ("REQUESTS_CA_BUNDLE", "hashed"),
        ("AWS_CA_BUNDLE", "ca.pem"),
    ],
)
def test_what_names_the_certificates(untrusted, nginx, monkeypatch, tmp_path, name, path):
    monkeypatch.setenv(name, str(nginx[1] / path))
    monkeypatch.setenv("AWS_ENDPOINT_URL", untrusted)
    base = "s3:/" if "AWS" in name else untrusted
    script = f"""
        import ssl
        pipe = make(lambda: fn.readers.file(files=["{base}/train/{FILES[0]}"])[0])
        print(np.array(pipe.run()[0].at(0)).tobytes().decode())
    """
    assert run_script(tmp_path, script) == [FILES[0]]

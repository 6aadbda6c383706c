"""Nothing that Stoker says or writes has an address's password or query in it."""

import json
import os
import pickle
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from containers import example, write_records, write_tar
from object_server import Fault
from pictures import photo
from running import feed, make
from stoker_program import call

import stoker
from stoker import errors, fn, tfrecord

SECRET = "Hush9"
QUERY = f"?se=2030-01-01T00:00:00Z&sig={SECRET}'{SECRET}"


def signed(server, key, query=QUERY):
    return server.http(key).replace("//", f"//{SECRET}:{SECRET}@") + query


@pytest.fixture
def data(server):
    """Four pictures in each container, of which the third is none."""
    photo(16, 16).save(server.root / "0.jpg")
    files = {f"{i}.jpg": (server.root / "0.jpg").read_bytes() for i in range(4)} | {"2.jpg": b"no"}
    with zipfile.ZipFile(server.root / "a.zip", "w") as archive:
        for name, content in files.items():
            (server.root / name).write_bytes(content)
            archive.writestr(f"cats/{name}", content)
    write_tar(server.root / "a.tar", files.items())
    write_tar(server.root / "a.tar.gz", files.items(), mode="w:gz")
    write_records(server.root / "a.tfrecord", [example(image=x) for x in files.values()])
    (server.root / "signed.txt").write_text("".join(f"{signed(server, x)} 0\n" for x in files))
    (server.root / "plain.txt").write_text("".join(f"{name} 0\n" for name in files))
    return server


FEATURES = {"image": tfrecord.FixedLenFeature((), tfrecord.string)}
READERS = {
    "a.tar": lambda x: fn.readers.webdataset(paths=x, ext="jpg"),
    "a.tar.gz": lambda x: fn.readers.webdataset(paths=x, ext="jpg"),
    "a.tfrecord": lambda x: fn.readers.tfrecord(path=x, features=FEATURES)["image"],
    "a.zip": lambda x: fn.readers.file(file_root=x)[0],
    "signed.txt": lambda x: fn.readers.file(file_list=x)[0],
    "plain.txt": lambda x: fn.readers.file(file_list=x)[0],
}


def told_by(function):
    """All the text of its result or its error, and of its warnings."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            text = str(function())
        except errors.Error as error:
            text = "".join(traceback.format_exception(error)) + repr(error) + repr(vars(error))
    return text + "".join(str(warning.message) for warning in heard)


def assert_discreet(text, *expected):
    assert SECRET.lower() not in text.lower()
    for words in expected:
        assert words in text


@pytest.mark.parametrize("key", READERS)
def test_a_run_tells_no_secret(key, data, tmp_path):
    def pictures(**options):
        return make(lambda: fn.decoders.image(READERS[key](signed(data, key))), **options)

    shown = data.http(key if key.startswith("a.") else "")
    assert_discreet(told_by(lambda: pictures().run()), "DataError", shown)

    pipe = pictures(batch_size=2)
    assert_discreet(told_by(lambda: pipe.preview().caption))
    assert_discreet(told_by(lambda: [(x.source_info(), x) for x in pipe.run()[0]]))
    pipe.save_graph_to_dot_file(tmp_path / "plan.dot")
    assert_discreet(f"{pipe!r} {pipe.plan()} {pipe.reader_meta()}", "readers.")

    loader = stoker.Loader(pictures(), shuffle=True, seed=1, on_error="replace")
    with loader.pipeline.profile() as profile:
        assert_discreet(told_by(lambda: len(list(loader))), shown)
    profile.save(tmp_path / "profile.json")
    profile.save_trace(tmp_path / "trace.json")
    assert_discreet(f"{profile} {json.dumps(loader.state_dict())}")
    assert_discreet(repr(loader.errors), shown)
    assert_discreet(told_by(lambda: loader.replay(0, 1)), shown)
    assert_discreet(pictures(enable_checkpointing=True).checkpoint().decode())

    written = [*tmp_path.iterdir(), *Path(os.environ["STOKER_CACHE"]).rglob("*")]
    assert len(written) > 3
    for path in written:
        content = path.read_bytes() if path.is_file() else b""
        downloaded = (data.root / "signed.txt").read_bytes()  # The cache keeps what it was sent.
        assert_discreet(f"{path} {content.replace(downloaded, b'')}")
    assert any(SECRET in request.target for request in data.log)


def test_a_source_keeps_all_but_the_secrets(data):
    def source_of(graph):
        return make(graph).run()[0][0].source_info()

    tar, records = data.http("a.tar"), data.http("a.tfrecord")
    assert source_of(lambda: READERS["a.tar"](signed(data, "a.tar"))) == f"{tar}:512:0.jpg"
    assert source_of(lambda: READERS["a.tfrecord"](signed(data, "a.tfrecord"))) == (
        f"{records} at index 0"
    )
    assert source_of(lambda: READERS["plain.txt"](signed(data, "plain.txt"))) == "0.jpg"
    path = np.frombuffer(signed(data, "0.jpg").encode(), np.uint8)
    assert source_of(lambda: fn.io.file.read(feed([path] * 4))) == data.http("0.jpg")


@pytest.mark.parametrize("key", READERS)
@pytest.mark.parametrize("fault", ["missing", "refused", "busy", "cut", "redirected", "garbage"])
def test_a_failure_tells_no_secret(key, fault, data):
    """Some servers repeat the request in their errors."""
    data.misbehave = lambda request: {
        "missing": Fault(status=404),
        "refused": Fault(status=403, code="AccessDenied", message=request.target),
        "busy": Fault(status=503),
        "cut": Fault(end_at=0),
        "redirected": Fault(redirect=signed(data, "elsewhere")),
        "garbage": Fault(status=200, body=b"\0\1\2" * 400),
    }[fault]
    pipe = make(lambda: READERS[key](signed(data, key)), retry_seconds=0.02)
    assert_discreet(told_by(pipe.run), "Error", data.http("" if fault == "garbage" else key))


@pytest.mark.parametrize("key", READERS)
@pytest.mark.parametrize(
    "mistype",
    [
        lambda x: x.replace("http", "HTTP"),
        lambda x: x.replace("http", "htp"),
        lambda x: x + SECRET * 2000,
        lambda x: x.replace("a.", "{0..99999999}."),
    ],
)
def test_a_mistyped_address_tells_no_secret(key, mistype, data):
    address = mistype(signed(data, "a." + key))
    assert_discreet(told_by(lambda: make(lambda: READERS[key](address)).run()), "Error")


@pytest.mark.parametrize("key", ["a.tar", "a.zip", "signed.txt", "2.jpg", "gone.tar", "gone"])
def test_the_program_tells_no_secret(key, data, tmp_path):
    address, code = signed(data, key), 4 if "gone" in key else 3
    for words in (["check", address], ["check", address, "--json"]):
        done = call(*words, code=code)
        assert_discreet(done.stdout + done.stderr, data.http())
    if key != "2.jpg":
        assert_discreet(call("run", "val", "--data", address, code=code).stderr, data.http())
        assert_discreet(call("run", address, code=code).stderr)
    if key == "a.tar":
        done = call("index", address, cwd=tmp_path)
        assert_discreet(done.stdout + (tmp_path / "stoker-index.json").read_text(), "a.tar")
        assert_discreet(call("graph", "val", "--data", address, "--dot").stdout, "webdataset")


def test_a_saved_pipeline_has_to_keep_the_address(data):
    pipe = make(lambda: READERS["a.tar"](signed(data, "a.tar")))
    assert SECRET.encode() in pipe.serialize()
    assert len(pickle.loads(pickle.dumps(pipe)).run()[0]) == 4

"""The program on addresses, on each kind of container, and its manifests."""

import gzip
import json
import os
import zipfile

import numpy as np
import pytest
from containers import example, write_records, write_tar
from running import make
from stoker_program import call, make_photos, report, saved

from stoker import fn

NO_JPEG_INDEX = {"STOKER_JPEG_INDEX": "off"}


@pytest.fixture
def root(server):
    """The same seven photos, in the same order, in each kind of container."""
    root = server.root
    paths = sorted(make_photos(root / "photos").glob("*/*"))
    names = [str(path.relative_to(root / "photos")) for path in paths]
    files = [(name, path.read_bytes()) for name, path in zip(names, paths, strict=True)]
    (root / "list.txt").write_text("".join(f"photos/{name} 0\n" for name in names))
    with zipfile.ZipFile(root / "photos.zip", "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    for folder in ("tars", "packed", "records", "flat"):
        (root / folder).mkdir()
    for number, (_, data) in enumerate(files):
        (root / "flat" / f"{number}.jpg").write_bytes(data)
    for number, part in enumerate([files[:3], files[3:]]):
        tar = write_tar(root / "tars" / f"s-{number}.tar", part)
        (root / "packed" / f"s-{number}.tar.gz").write_bytes(gzip.compress(tar.read_bytes()))
        records = [example(**{"image/encoded": data}) for _, data in part]
        write_records(root / "records" / f"s-{number}-of-2", records)
    return root


FILES = ["list.txt", "photos.zip", "tars/s-{0..1}.tar", "packed/s-{0,1}.tar.gz"]
LISTED = ["photos", "flat/", "tars", "tars/s-*.tar", "packed", "records"]
PLACES = [("http", key) for key in FILES] + [
    (scheme, key) for scheme in ("s3", "local") for key in FILES + LISTED
]


def place(server, scheme, key):
    return f"{server.root}/{key}" if scheme == "local" else getattr(server, scheme)(key)


def first_output(folder, *words):
    call("run", *words, "--epoch", "--save", folder)
    return np.load(folder / "output0_000000.npy")


@pytest.mark.parametrize(("scheme", "key"), PLACES)
def test_each_kind_of_data_is_checked_and_run(scheme, key, server, root, tmp_path):
    data = place(server, scheme, key)
    found = report("check", data)
    assert (found["files"], found["findings"]) == (7, [])
    expected = first_output(tmp_path / "a", "val", "--data", root / "photos")
    assert np.array_equal(first_output(tmp_path / "b", "val", "--data", data), expected)
    assert (tmp_path / "b" / "output1_000000.npy").exists() == key.startswith(("ph", "l", "f"))


def test_the_other_commands_take_addresses(server, root, tmp_path):
    data = ["train", "--data", server.s3("tars"), "--batch-size", 4]
    call("preview", *data, "--save", tmp_path / "sheet.png")
    assert (tmp_path / "sheet.png").read_bytes().startswith(b"\x89PNG")
    assert "in 3 batches" in call("profile", *data, "--batches", 3).stdout
    assert "readers.webdataset" in call("graph", *data, "--json").stdout
    assert report("check", server.http("flat/0.jpg"))["files"] == 1
    listed = report("check", server.http("list.txt"), "--root", server.s3("flat"), code=3)
    assert listed["counts"]["unreadable"] == 7


def test_data_that_cannot_be_kept_is_shuffled_by_blocks(server, root):
    words = ["run", "train", "--data", server.s3("tars"), "--batch-size", 4, "--json"]
    for length, samples in [(["--epoch"], 7), (["--batches", 5], 20)]:
        done = call(*words, *length, env={"STOKER_CACHE_BYTES": "0"})
        assert (json.loads(done.stdout)["samples"], done.stderr) == (samples, "")


def test_a_saved_pipeline_may_be_remote_and_take_other_shards(server, root):
    saved(make(lambda: fn.readers.webdataset(paths=root / "tars/s-0.tar", ext="jpg")), root)
    pipeline = server.http("pipeline.json")
    assert report("run", pipeline, "--epoch")["samples"] == 3
    assert report("run", pipeline, "--epoch", "--data", server.s3("packed"))["samples"] == 7
    assert "no such shards" in call("run", pipeline, "--data", root / "records", code=3).stderr
    assert "404" in call("run", server.s3("gone.json"), code=4).stderr


def counts_in(path):
    return {shard["name"]: shard["count"] for shard in json.loads(path.read_text())["shards"]}


@pytest.mark.parametrize("words", [["."], ["s-*.tar"], ["s-{0..1}.tar"], ["s-0.tar", "s-1.tar"]])
def test_index_writes_a_manifest_beside_the_shards(words, root):
    paths = [root / "tars" / word for word in words]
    found = report("index", paths[0], "--threads", 1, *paths[1:], env=NO_JPEG_INDEX)["manifest"]
    assert (found["shards"], found["samples"], found["file"]) == (2, 7, found["belongs_at"])
    assert sorted(os.listdir(root / "tars")) == ["s-0.tar", "s-1.tar", "stoker-index.json"]
    assert counts_in(root / "tars/stoker-index.json") == {"s-0.tar": 3, "s-1.tar": 4}


@pytest.mark.parametrize("folder", ["tars", "packed", "records"])
def test_a_manifest_of_remote_shards_is_to_be_uploaded(folder, server, root, tmp_path):
    told = call("index", server.s3(folder), cwd=tmp_path, env=NO_JPEG_INDEX).stdout
    assert f"upload it to s3://bucket/{folder}/stoker-index.json" in told
    call("index", root / folder, "--output", tmp_path / "local.json", env=NO_JPEG_INDEX)
    assert (tmp_path / "stoker-index.json").read_text() == (tmp_path / "local.json").read_text()
    assert list(counts_in(tmp_path / "local.json").values()) == [3, 4]
    assert len(os.listdir(root / folder)) == 2


def test_a_manifest_of_other_shards_is_kept(root):
    def index(name):
        return call("index", name, cwd=root / "tars", env=NO_JPEG_INDEX).stderr

    assert index("s-0.tar") == index("s-*.tar") == ""
    assert "stoker-index.json.old" in index("s-1.tar")
    assert list(counts_in(root / "tars/stoker-index.json")) == ["s-1.tar"]
    assert list(counts_in(root / "tars/stoker-index.json.old")) == ["s-0.tar", "s-1.tar"]


def test_the_jpeg_index_is_filled_with_or_without_a_manifest(root, tmp_path):
    words = ["index", root / "tars", "--index", tmp_path]
    found = report(*words)
    assert (found["files"], found["manifest"]["samples"]) == (7, 7)
    (root / "tars/stoker-index.json").unlink()
    (root / "tars/stoker-index.json").symlink_to("/no/such/folder")
    done = call(*words, "--json")
    assert "no manifest was written" in done.stderr
    assert json.loads(done.stdout).keys() == found.keys() - {"manifest"}
    assert "/no/file" in call(*words, "--output", "/no/file", code=4).stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["index", "tars", "records"], 2, "'records' is one argument too many"),
        (["check", "tars/s-0.tar", "list.txt"], 2, "'list.txt' is one argument too many"),
        (["index", "photos"], 2, "found no shards"),
        (["index", "tars", "--list"], 2, "--index"),
        (["index", "tars", "--output", "s3://bucket/x"], 2, "local file"),
        (["index", "photos", "--index", "x", "--output", "y"], 2, "for shards"),
        (["index", "s3://bucket/tars/s-{0..2}.tar"], 4, "s-2.tar"),
        (["check", "s3://bucket/gone"], 4, "s3://bucket/gone"),
        (["check", "s3://bucket/tars/gone-*.tar"], 4, "gone-*.tar"),
    ],
)
def test_refusals(words, code, message, root):
    assert message in call(*words, code=code, cwd=root, env=NO_JPEG_INDEX).stderr
    assert not list(root.rglob("stoker-index*"))

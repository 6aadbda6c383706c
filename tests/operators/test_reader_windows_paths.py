"""Paths that were written on Windows."""

import json

import numpy as np
import pytest
from containers import read_all
from data_sets import read_epoch, write_files, write_zip

import stoker
from stoker import fn

NAMES = ["cats/deep/1.jpg", "cats/deep/2.jpg", "dogs/1.jpg", "3.jpg"]
WRITTEN = [r"cats\deep\1.jpg", r"cats/deep\2.jpg", r".\dogs\\1.jpg", r".\3.jpg"]
SAMPLES = list(zip(NAMES, range(4), strict=True))


@pytest.fixture(params=["folder", "zip", "zip with a top folder"])
def root(request, tmp_path):
    if request.param == "folder":
        write_files(tmp_path, NAMES)
        return tmp_path
    top = "" if request.param == "zip" else "top/"
    write_zip(tmp_path / "set.zip", {top + name: name for name in NAMES})
    return tmp_path / "set.zip"


def test_in_a_list_and_in_files(root, tmp_path):
    (tmp_path / "list").write_text("".join(f"{x},{i}\r\n" for i, x in enumerate(WRITTEN)))
    assert read_epoch(file_root=root, file_list=tmp_path / "list") == SAMPLES
    assert read_epoch(file_root=root, files=WRITTEN) == SAMPLES


def test_in_a_coco_file(root, tmp_path):
    images = [{"id": i, "file_name": name} for i, name in enumerate(WRITTEN)]
    box = {"id": 0, "image_id": 0, "category_id": 1, "bbox": [0, 0, 8, 8]}
    path = tmp_path / "coco.json"
    path.write_text(json.dumps({"images": images, "annotations": [box], "categories": [{"id": 1}]}))
    got = read_all(lambda: fn.readers.coco(file_root=root, annotations_file=path, name="reader")[0])
    assert [content.tobytes().decode() for (content,) in got] == NAMES


def test_in_a_list_of_arrays(tmp_path):
    (tmp_path / "a").mkdir()
    np.save(tmp_path / "a/1.npy", [7])
    (tmp_path / "list").write_text("a\\1.npy\n")
    assert read_all(lambda: fn.readers.numpy(file_list=tmp_path / "list", name="reader")) == [(7,)]


def test_a_name_that_has_a_backslash_is_still_found(tmp_path):
    write_files(tmp_path, ["a\\b.jpg", "a/b.jpg"])
    assert read_epoch(file_root=tmp_path, files=["a\\b.jpg"]) == [("a\\b.jpg", 0)]


@pytest.mark.parametrize("path", [r"C:\set\3.jpg", "d:/set/3.jpg", r"\\server\set\3.jpg"])
def test_an_absolute_one_is_explained(root, path):
    with pytest.raises(stoker.Error, match=r"Windows drive or server.*backslashes"):
        read_epoch(file_root=root, files=[path])

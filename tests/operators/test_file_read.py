import os
import shutil

import numpy as np
import pytest
from running import apply, feed, make, samples

import stoker
from stoker import fn


def encode(path):
    return np.frombuffer(os.fsencode(path), np.uint8)


def test_gives_the_bytes_and_names_the_source(tmp_path):
    contents = {tmp_path / "a": b"first", tmp_path / "é b": bytes(range(256)), tmp_path / "c": b""}
    for path, content in contents.items():
        path.write_bytes(content)
    paths = [encode(path) for path in contents]
    (batch,) = make(lambda: fn.io.file.read(fn.pad(feed(paths))), batch_size=3).run()
    assert [sample.tobytes() for sample in samples(batch)] == list(contents.values())
    assert [sample.source_info() for sample in batch] == [str(path) for path in contents]


def test_a_constant_path_is_read_anew(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    options = {"exec_async": False, "exec_pipelined": False, "prefetch_queue_depth": 1}
    pipe = make(lambda: fn.io.file.read(stoker.types.Constant(encode(path))), **options)
    assert samples(pipe.run()[0])[0].tobytes() == b"old"
    path.write_bytes(b"newer")
    assert samples(pipe.run()[0])[0].tobytes() == b"newer"


@pytest.mark.parametrize("is_zipped", [False, True])
def test_relative_paths_start_at_the_root(tmp_path, is_zipped):
    (tmp_path / "root/cats").mkdir(parents=True)
    (tmp_path / "root/cats/1").write_bytes(b"inside")
    (tmp_path / "2").write_bytes(b"outside")
    root = tmp_path / "root"
    root = shutil.make_archive(root, "zip", root) if is_zipped else root
    paths = [encode("cats/1"), encode(tmp_path / "2")]
    read = apply(fn.io.file.read, paths, file_root=root)
    assert [x.tobytes() for x in read] == [b"inside", b"outside"]
    with pytest.raises(stoker.Error, match=r"root(.zip)?/cats/3"):
        apply(fn.io.file.read, [encode("cats/3")], file_root=root)


def test_errors(tmp_path):
    for path, words in [
        (encode(tmp_path / "missing"), "missing"),
        (encode(tmp_path), "regular file|folder|directory"),
        (encode(""), "the path is empty"),
        (encode("a\0b"), 'zero byte after "a"'),
        (np.zeros(3, np.int32), "list of uint8; got int32"),
    ]:
        with pytest.raises(stoker.Error, match=words):
            apply(fn.io.file.read, [path])

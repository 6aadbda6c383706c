"""Shards in gzip, zlib and zstd give what the plain ones do."""

import gzip
import json
import os
import shutil
import subprocess
import tarfile
import zlib

import pytest
from containers import example, write_records
from numbered_shards import numbered_loader, numbers_of, write_shards, write_wids_index
from running import make
from stoker_program import call

from stoker import Loader, errors, fn, tfrecord

pytestmark = pytest.mark.filterwarnings("ignore:.*gives no samples")

COUNTS = [700, 0, 257, 530]
TOTAL = sum(COUNTS)


def zstd(data):
    if not shutil.which("zstd"):
        pytest.skip("needs the zstd program")
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def write_compressed(folder, compress=gzip.compress, ending=".gz", counts=COUNTS):
    pattern = write_shards(folder, counts)
    for path in folder.glob("*.tar"):
        path.with_name(path.name + ending).write_bytes(compress(path.read_bytes()))
        path.unlink()
    return pattern + ending


@pytest.mark.parametrize(("compress", "ending"), [(gzip.compress, ".gz"), (zstd, ".zst")])
@pytest.mark.parametrize("counts", ["scan", "manifest", "wids"])
def test_tar_shards(server, compress, ending, counts):
    pattern = write_compressed(server.root, compress, ending)
    if counts == "manifest":
        call("index", server.root / pattern)
    if counts == "wids":
        write_wids_index(server.root, COUNTS, ending)
    for paths in [server.root / pattern, server.s3(pattern)]:
        assert numbers_of(numbered_loader(paths, shuffle=False)) == list(range(TOTAL))
        for shuffle in [True, "blocks"]:
            ranks = [numbered_loader(paths, shuffle=shuffle, rank=x, world_size=2) for x in (0, 1)]
            assert sorted(numbers_of(ranks[0]) + numbers_of(ranks[1])) == list(range(TOTAL))


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_tfrecord_files_of_any_name(tmp_path, compress):
    path = write_records(tmp_path / "train-0", [example(n=[x]) for x in range(300)])
    path.write_bytes(compress(path.read_bytes()))
    features = {"n": tfrecord.FixedLenFeature([], tfrecord.int64, -1)}
    for _ in range(2):
        pipe = make(lambda: fn.readers.tfrecord(path=path, features=features)["n"])
        batches = list(Loader(pipe, shuffle="blocks", seed=1))
        assert all((x[0].ravel() == x.indices).all() for x in batches)
        assert sorted(index for x in batches for index in x.indices) == list(range(300))
        call("index", path)


def test_blocks_fetch_each_shard_once(server):
    pattern = write_compressed(server.root, counts=[600] * 8)
    call("index", server.root / pattern)
    assert len(numbers_of(numbered_loader(server.s3(pattern), None, {"cache_bytes": 0}))) == 4800
    assert server.sent < 1.05 * sum(path.stat().st_size for path in server.root.iterdir())


def test_a_full_shuffle_of_too_much_is_warned_of(tmp_path):
    paths = tmp_path / write_compressed(tmp_path)
    with pytest.warns(UserWarning, match='use Loader\\(shuffle="blocks"\\)'):
        numbered_loader(paths, None, {"read_ahead_bytes": 100000}, shuffle=True)


def test_a_cut_file_keeps_its_first_samples(tmp_path):
    paths = tmp_path / write_compressed(tmp_path)
    cut = tmp_path / "003.tar.gz"
    os.truncate(cut, cut.stat().st_size // 2)
    with pytest.raises(errors.DataError, match=r"003\.tar\.gz.*cut short"):
        numbered_loader(paths)
    with pytest.warns(UserWarning, match=r"003\.tar\.gz.*only its first 2\d\d samples"):
        found = sorted(numbers_of(numbered_loader(paths, on_error="replace")))
    assert found == list(range(len(found)))


def test_a_wrong_checksum_leaves_the_whole_shard_out(tmp_path):
    paths = tmp_path / write_compressed(tmp_path)
    data = bytearray((tmp_path / "003.tar.gz").read_bytes())
    data[-6] ^= 1
    (tmp_path / "003.tar.gz").write_bytes(data)
    with pytest.warns(UserWarning, match=r"003\.tar\.gz.*damaged gzip"):
        found = numbers_of(numbered_loader(paths, on_error="replace"))
    assert sorted(found) == list(range(TOTAL - COUNTS[3]))


def test_shards_that_unpack_to_far_more_are_fetched_once(server):
    """They unpack to 640 MiB, which is more than the reader may hold."""
    header, zeros = tarfile.TarInfo(), gzip.compress(bytes(1 << 19))
    header.size = 1 << 19
    members = []
    for number in range(80):
        header.name = f"{number}.e"
        members += [gzip.compress(header.tobuf()), zeros]
    names = [f"{shard:02}.tar.gz" for shard in range(16)]
    for name in names:
        (server.root / name).write_bytes(b"".join([*members, zeros]))
    (server.root / "sizes.json").write_text(json.dumps(dict.fromkeys(names, 80)))

    def graph():
        return fn.readers.webdataset(paths=[server.s3(name) for name in names], ext=["e"])

    pipe = make(graph, cache_bytes=0, read_ahead_bytes=1 << 20)
    batches = Loader(pipe, shuffle="blocks", seed=1)
    assert sorted(index for batch in batches for index in batch.indices) == list(range(1280))
    assert server.sent < 1.15 * sum(path.stat().st_size for path in server.root.iterdir())

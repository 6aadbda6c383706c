"""How a reader learns its shards' counts, and what it does when they are wrong."""

import concurrent.futures
import fcntl
import gzip
import os
import struct
import tarfile
import threading
import time
import warnings

import pytest
from containers import write_tar
from numbered_shards import (
    numbered_loader,
    numbered_pipeline,
    numbers_of,
    samples_of,
    write_shards,
    write_stats_files,
    write_wids_index,
)
from object_server import Fault
from running import make
from stoker_program import call

import stoker
from stoker import Loader, errors, fn

pytestmark = pytest.mark.filterwarnings("ignore:.*gives no samples")

COUNTS = [300, 170, 0, 257, 33, 240]
TOTAL = sum(COUNTS)


def write_manifest(folder, _counts=None):
    call("index", *sorted(folder.glob("*.tar")))


COUNT_FILES = [write_manifest, write_wids_index, write_stats_files]


@pytest.fixture
def pattern(server):
    return write_shards(server.root, COUNTS)


def shard_bytes(server):
    return sum(request.sent for request in server.log if request.key.endswith(".tar"))


def data_bytes(server):
    return sum(path.stat().st_size for path in server.root.glob("*.tar"))


@pytest.mark.parametrize("write_counts", COUNT_FILES)
@pytest.mark.parametrize("shuffle", ["blocks", True, False])
def test_counts_spare_the_scan(server, pattern, write_counts, shuffle):
    write_counts(server.root, COUNTS)
    loader = numbered_loader(server.s3(pattern), shuffle=shuffle)
    assert (
        shard_bytes(server) <= 1 + (server.root / "002.tar").stat().st_size + 512
    )  # the empty one
    local = numbered_loader(server.root / pattern, shuffle=shuffle)
    found = samples_of(loader)
    assert found == samples_of(local)
    assert sorted(number for number, _ in found) == list(range(TOTAL))


def test_a_long_scan_warns_while_it_runs(server):
    """Only the first of the shards exists, and the others' requests wait for the warning."""
    write_shards(server.root, [100], 10_000)
    heard, warned = [], threading.Event()

    def wait(request):
        if request.key == "00001.tar":
            heard.append(warned.wait(30))

    def show(message, *_):
        if "GB are fetched to count their samples; run `stoker index`" in str(message):
            warned.set()

    server.misbehave = wait
    paths = [server.s3("000.tar"), server.s3("{00001..20000}.tar")]
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = show
        with pytest.raises(errors.ReadError, match="not found"):
            numbered_loader(paths)
    assert heard == [True]


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_star_is_explained(server, pattern, is_remote):
    with pytest.raises(errors.ReadError, match=r"a \* is not expanded here"):
        numbered_loader(server.s3("*.tar") if is_remote else server.root / "*.tar")


def test_our_manifest_gives_the_order_of_a_scan(server, pattern):
    scanned = samples_of(numbered_loader(server.root / pattern))
    write_manifest(server.root)
    assert samples_of(numbered_loader(server.http(pattern))) == scanned


@pytest.mark.parametrize(
    ("write_counts", "name"),
    [(write_manifest, "stoker-index.json"), (write_wids_index, "shardindex.json")],
)
def test_a_manifest_may_be_named(server, pattern, tmp_path, write_counts, name):
    write_counts(server.root, COUNTS)
    assert numbers_of(numbered_loader(server.s3(name), shuffle=False)) == list(range(TOTAL))
    moved = (server.root / name).rename(tmp_path / "counts")
    server.log.clear()
    pipe = numbered_pipeline(server.s3("00{3,1}.tar"), {"manifest": moved, "name": "r"})
    assert pipe.epoch_size("r") == COUNTS[3] + COUNTS[1]
    assert shard_bytes(server) <= 1


def test_shards_that_a_manifest_lacks_are_scanned(server, pattern):
    call("index", server.root / "00{0..3}.tar")
    assert sorted(numbers_of(numbered_loader(server.s3(pattern)))) == list(range(TOTAL))


@pytest.mark.parametrize("fault", [Fault(status=200, body=b"<html>"), Fault(status=403)])
def test_a_server_may_answer_oddly_for_missing_files(server, pattern, fault):
    server.misbehave = lambda request: fault if request.key.endswith(".json") else None
    assert sorted(numbers_of(numbered_loader(server.http(pattern)))) == list(range(TOTAL))


def test_a_damaged_manifest_is_an_error(server, pattern):
    write_manifest(server.root)
    os.truncate(server.root / "stoker-index.json", 200)
    with pytest.raises(errors.DataError, match=r"stoker-index\.json"):
        numbered_loader(server.http(pattern))


def test_shards_of_one_name_are_told_apart(server):
    write_shards(server.root, [40])
    write_shards(server.root / "more", [70], first=40)
    call("index", server.root / "{,more/}000.tar")
    loader = numbered_loader(server.s3("{,more/}000.tar"), shuffle=False)
    assert shard_bytes(server) <= 1
    assert numbers_of(loader) == list(range(110))


def test_a_found_manifest_is_not_of_a_namesake_in_another_folder(server):
    call("index", server.root / write_shards(server.root, [40]))
    write_shards(server.root / "more", [70], first=40)
    loader = numbered_loader(server.s3("{,more/}000.tar"), shuffle=False)
    assert numbers_of(loader) == list(range(110))


def test_one_rank_of_a_machine_scans(server, pattern):
    pipes = [numbered_pipeline(server.s3(pattern), cache_bytes=1 << 17) for _ in range(4)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(stoker.Pipeline.build, pipes))
    assert 0.9 < shard_bytes(server) / data_bytes(server) < 1.5
    server.log.clear()
    loader = numbered_loader(server.s3(pattern), None, {"cache_bytes": 1 << 17})
    assert shard_bytes(server) <= 2 * len(COUNTS)
    assert samples_of(loader) == samples_of(numbered_loader(server.root / pattern))


def test_a_slow_scan_is_waited_for(server, pattern):
    """The first scan is held up for longer than the patience with a silent one. A second would
    meanwhile ask for the other shards."""
    is_scanning, asked_meanwhile = threading.Event(), []

    def hold_up(request):
        if request.key == "003.tar" and not is_scanning.is_set():
            is_scanning.set()
            time.sleep(6.5)
            asked_meanwhile.extend(x for x in server.log if x.key == "001.tar" and x.is_stat)

    server.misbehave = hold_up
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        first = pool.submit(numbered_loader, server.s3(pattern))
        assert is_scanning.wait(60)
        assert len(numbered_loader(server.s3(pattern))) == len(first.result())
    assert not asked_meanwhile


def test_a_suspended_scan_is_not_waited_for(tmp_path):
    numbered_loader(tmp_path / write_shards(tmp_path, [500]), None, {"cache": tmp_path})
    paths = tmp_path / write_shards(tmp_path, [600])
    with open(tmp_path / "stoker-cache-v1" / "lock", "r+b") as file:
        pages = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 2, 0, 0)  # from byte 2 on
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, pages)
        assert len(numbers_of(numbered_loader(paths, None, {"cache": tmp_path}))) == 600


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_kept_scan_is_of_one_version(server, pattern, is_remote):
    paths = server.s3(pattern) if is_remote else server.root / pattern
    numbered_loader(paths)
    write_shards(server.root, [*COUNTS[:-1], 100])
    assert sorted(numbers_of(numbered_loader(paths))) == list(range(TOTAL - 140))


def empty_samples(count):
    return b"".join(tarfile.TarInfo(f"{x}.e").tobuf() for x in range(count)) + bytes(1024)


def loader_of(paths, ext=("e",)):
    pipe = make(lambda: fn.readers.webdataset(paths=paths, ext=list(ext)), batch_size=500)
    return Loader(pipe, shuffle="blocks", seed=1, ragged=True)


@pytest.mark.parametrize(("count", "pack"), [(32000, bytes), (2000, gzip.compress)])
def test_a_kept_scan_outlives_a_change_of_blocks(server, monkeypatch, count, pack):
    paths = server.s3("{0,1}.tar")
    monkeypatch.setenv("STOKER_CACHE_BYTES", str(1 << 20))
    (server.root / "0.tar").write_bytes(empty_samples(2500))
    for data in [pack(empty_samples(count)), empty_samples(2000)]:
        (server.root / "1.tar").write_bytes(data)
        loader_of(paths)
    server.log.clear()
    kept = loader_of(paths)
    assert shard_bytes(server) <= 2
    monkeypatch.setenv("STOKER_CACHE_BYTES", "0")
    assert [list(x.indices) for x in kept] == [list(x.indices) for x in loader_of(paths)]


def test_a_rare_part_is_not_missed_in_the_second_run(tmp_path):
    members = [(f"{x}.e", b"") for x in range(2500)] + [("2499.rare", b"1")]
    path = write_tar(tmp_path / "0.tar", members)
    for _ in range(2):
        assert sum(len(batch.indices) for batch in loader_of(path, ["e", "rare"])) == 2500


def test_a_kept_scan_warns_again(server):
    write_tar(server.root / "a.tar", [("0.n", bytes(8)), ("0.bin", b"1"), ("0.bin", b"2")])
    for _ in range(2):
        with pytest.warns(UserWarning, match='"0.bin" again'):
            numbered_loader(server.s3("a.tar"))


@pytest.mark.parametrize("write_counts", [write_wids_index, write_stats_files])
@pytest.mark.parametrize("error", [-40, -1, 1, 40])
def test_a_wrong_count_is_an_error(server, pattern, write_counts, error):
    write_counts(server.root, [COUNTS[0], COUNTS[1] + error, *COUNTS[2:]])
    with pytest.raises(errors.DataError, match=rf'001\.tar" does not hold the {170 + error} '):
        list(numbered_loader(server.s3(pattern)))
    for paths, reader in [(server.s3(pattern), {"manifest": ""}), (server.root / pattern, {})]:
        assert sorted(numbers_of(numbered_loader(paths, reader))) == list(range(TOTAL))


def test_local_shards_that_were_thinned_out_since_their_count(tmp_path):
    pattern = write_shards(tmp_path, [5] * 12)
    write_stats_files(tmp_path, [10000] * 12)
    assert sorted(numbers_of(numbered_loader(tmp_path / pattern))) == list(range(60))


def test_many_local_samples_are_not_scanned_if_the_first_count_is_right(tmp_path):
    (tmp_path / "000.tar").write_bytes(empty_samples(500))
    (tmp_path / "001.tar").write_bytes(b"A scan would refuse this.")
    write_stats_files(tmp_path, [500, 500])
    assert len(loader_of([tmp_path / "000.tar"] * 200 + [tmp_path / "001.tar"])) == 201


@pytest.mark.parametrize("write_counts", [write_wids_index, write_stats_files])
def test_a_count_of_nothing_is_not_believed(server, pattern, write_counts):
    write_counts(server.root, [COUNTS[0], 0, *COUNTS[2:]])
    assert sorted(numbers_of(numbered_loader(server.s3(pattern)))) == list(range(TOTAL))


def test_a_stale_manifest(server, pattern):
    write_manifest(server.root)
    write_shards(server.root, [COUNTS[0]], size=1700)
    with pytest.raises(errors.DataError, match=r"000\.tar"):
        list(numbered_loader(server.s3(pattern)))
    local = numbered_loader(server.root / "000.tar", shuffle=False)
    assert numbers_of(local, 1700) == list(range(COUNTS[0]))


@pytest.mark.parametrize("write_counts", COUNT_FILES)
def test_counts_are_not_believed_if_samples_may_be_skipped(server, write_counts):
    members = [(f"{x}.{end}", bytes(8)) for x in range(9) for end in ("n", "bin")]
    write_tar(server.root / "000.tar", members[1:])
    write_counts(server.root, [9])
    reader = {"missing_component_behavior": "skip", "name": "r"}
    assert numbered_pipeline(server.s3("000.tar"), reader).epoch_size("r") == 8


def test_our_manifest_knows_that_none_will_be_skipped(server, pattern):
    write_manifest(server.root)
    numbered_loader(server.s3(pattern), {"missing_component_behavior": "skip"})
    assert shard_bytes(server) <= 1


def test_an_absent_part_is_warned_of_without_a_scan(server):
    write_tar(server.root / "000.tar", [("0.n", bytes(8))])
    write_stats_files(server.root, [1])
    with pytest.warns(UserWarning, match='no sample has a part "bin"'):
        list(numbered_loader(server.s3("000.tar")))


@pytest.mark.parametrize("write_counts", COUNT_FILES)
@pytest.mark.parametrize("scanned_first", [False, True])
def test_a_state_outlives_a_change_of_counting(server, pattern, write_counts, scanned_first):
    write_counts(server.root, COUNTS)
    readers = [{"manifest": ""}, {}][:: 1 if scanned_first else -1]
    first, second = (numbered_loader(server.s3(pattern), x, shuffle=True) for x in readers)
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    assert samples_of(second) == samples_of(batches)


@pytest.mark.parametrize("reader", [{}, {"manifest": ""}])
def test_a_state_of_other_shards_is_refused(server, pattern, reader):
    write_stats_files(server.root, COUNTS)
    state = numbered_loader(server.s3(pattern), reader).state_dict()
    write_shards(server.root, COUNTS, size=2000)
    with pytest.raises(errors.DataError, match="another data set"):
        numbered_loader(server.s3(pattern)).load_state_dict(state)


@pytest.mark.parametrize("write_counts", [None, *COUNT_FILES])
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_cut_shard_costs_only_its_rest(server, pattern, write_counts, is_remote):
    if write_counts:
        write_counts(server.root, COUNTS)
    cut = server.root / "005.tar"
    os.truncate(cut, cut.stat().st_size // 2 + 100)
    paths = server.s3(pattern) if is_remote else server.root / pattern
    with pytest.raises(errors.DataError, match=r'005\.tar" is cut short'):
        list(numbered_loader(paths))
    with pytest.warns(UserWarning, match=r'005\.tar" is cut short') as warned:
        found = sorted(numbers_of(numbered_loader(paths, on_error="replace")))
    assert sum("cut short" in str(x.message) for x in warned) == 1
    assert found == list(range(len(found)))
    assert TOTAL - 130 < len(found) < TOTAL - 110


def test_max_errors_counts_a_cut_shard_s_samples(server, pattern):
    write_stats_files(server.root, COUNTS)
    os.truncate(server.root / "005.tar", 5000)
    loader = numbered_loader(server.s3(pattern), on_error="replace", max_errors=50)
    with pytest.warns(UserWarning, match="cut short"), pytest.raises(stoker.Error, match="=50"):
        list(loader)


@pytest.mark.filterwarnings("ignore:a full shuffle is slow")
@pytest.mark.parametrize("write_counts", COUNT_FILES)
@pytest.mark.parametrize("shuffle", ["blocks", True, False])
def test_a_shard_that_was_missing_comes_back(server, pattern, write_counts, shuffle):
    write_counts(server.root, COUNTS)
    options = {"cache_bytes": 0}
    loader = numbered_loader(server.s3(pattern), None, options, shuffle=shuffle, on_error="replace")
    server.misbehave = lambda request: Fault(status=404) if request.key == "003.tar" else None
    with pytest.warns(UserWarning, match=r"003\.tar"):
        assert len(numbers_of(loader)) == TOTAL - COUNTS[3]
    assert sum(request.key == "003.tar" for request in server.log) < COUNTS[3] / 2
    server.misbehave = lambda request: None
    list(loader)
    assert sorted(numbers_of(loader)) == list(range(TOTAL))

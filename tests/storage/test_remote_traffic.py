"""How much an epoch fetches."""

import gc
import itertools
import json
import os
import re
import time
from pathlib import Path

import pytest
from numbered_shards import (
    check_traffic,
    numbered_loader,
    numbered_pipeline,
    numbers_of,
    write_shards,
    write_wids_index,
)
from object_server import Fault, first
from running import make
from stoker_program import call

from stoker import fn

COUNTS = [150 + 37 * shard % 100 for shard in range(60)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("shards")
    return root, write_shards(root, COUNTS)


@pytest.fixture
def pattern(original, server):
    root, pattern = original
    for path in root.iterdir():
        os.link(path, server.root / path.name)
    return pattern


def write_manifest(folder, counts):
    call("index", folder)


@pytest.mark.parametrize("world_size", [1, 3, 4, 8])
@pytest.mark.parametrize("write_counts", [write_manifest, write_wids_index])
def test_without_a_cache_each_byte_goes_to_about_one_rank(
    write_counts, world_size, pattern, server
):
    write_counts(server.root, COUNTS)
    check_traffic(server, pattern, sum(COUNTS), world_size)


@pytest.mark.parametrize("write_counts", [write_manifest, write_wids_index, None])
def test_with_a_cache_a_second_epoch_fetches_nothing(write_counts, pattern, server):
    """The ranks are one machine's, and get other samples in each epoch."""
    stored = sum(path.stat().st_size for path in server.root.iterdir())
    if write_counts:
        write_counts(server.root, COUNTS)
    loaders = [numbered_loader(server.s3(pattern), rank=i, world_size=2) for i in range(2)]
    before = [numbers_of(loader) for loader in loaders]
    assert stored * 0.9 < server.sent <= stored * 1.15
    server.log.clear()
    second = [numbers_of(loader) for loader in loaders]
    assert sorted(second[0] + second[1]) == list(range(sum(COUNTS)))
    assert set(before[0]) != set(second[0])
    assert all(request.is_stat for request in server.log)


def test_a_later_job_asks_only_for_versions(pattern, server):
    for _ in range(2):
        server.log.clear()
        assert len(numbers_of(numbered_loader(server.s3(pattern)))) == sum(COUNTS)
    assert {request.is_stat for request in server.log if request.key.endswith(".tar")} == {True}


def test_a_data_set_that_dwarfs_the_cache_is_not_written_to_it(server):
    """The index promises a terabyte, and only the start of its first shard is read."""
    write_shards(server.root, [1000], 10_000)
    shards = [{"url": f"{x:03}.tar", "nsamples": 100_000 if x else 1000} for x in range(1000)]
    (server.root / "shardindex.json").write_text(json.dumps({"shardlist": shards}))
    loader = numbered_loader(server.s3("{000..999}.tar"), shuffle=False)
    assert numbers_of(itertools.islice(loader, 3), 10_000) == list(range(48))
    kept = Path(os.environ["STOKER_CACHE"]).rglob("*.pages")
    assert sum(path.stat().st_size for path in kept) < 100_000 < server.sent


@pytest.mark.parametrize("write_counts", [write_manifest, write_wids_index])
def test_reading_in_order_takes_few_requests(write_counts, pattern, server):
    write_counts(server.root, COUNTS)
    stored = sum(path.stat().st_size for path in server.root.iterdir())
    loader = numbered_loader(server.s3(pattern), options={"cache_bytes": 0}, shuffle=False)
    for _ in range(2):
        server.log.clear()
        assert numbers_of(loader) == list(range(sum(COUNTS)))
        assert server.sent < 1.15 * stored
        assert len(server.log) < sum(COUNTS) / 20


def test_a_full_shuffle_points_to_blocks_unless_the_cache_holds_all(pattern, server):
    numbered_loader(server.s3(pattern), shuffle=True)
    with pytest.warns(UserWarning, match='use Loader\\(shuffle="blocks"\\)'):
        numbered_loader(server.s3(pattern), options={"cache_bytes": 1 << 20}, shuffle=True)
    pipe = numbered_pipeline(server.s3(pattern), {"random_shuffle": True}, cache_bytes=0)
    with pytest.warns(UserWarning, match="a full shuffle is slow"):
        pipe.run()


def test_remote_shards_may_follow_a_local_one(pattern, server):
    local, *remote = sorted(server.root.iterdir())
    paths = [str(local), *(server.s3(path.name) for path in remote)]
    assert sorted(numbers_of(numbered_loader(paths))) == list(range(sum(COUNTS)))
    assert len(server.log) < sum(COUNTS) / 20
    with pytest.warns(UserWarning, match="a full shuffle is slow"):
        numbered_loader(paths, options={"cache_bytes": 0}, shuffle=True)


def test_the_profile_says_that_the_network_is_the_limit(pattern, server):
    write_manifest(server.root, COUNTS)
    loader = numbered_loader(server.s3(pattern), options={"cache_bytes": 0})
    refuse = first(3, Fault(status=503))
    server.misbehave = lambda request: time.sleep(0.1) or refuse(request)
    server.log.clear()
    with loader.pipeline.profile() as profile:
        list(loader)
    found = json.loads(profile.to_json())
    fetched = sum(request.sent for request in server.log if request.status == 206)
    assert found["limited_by"] == "network"
    assert found["remote"] == {
        "requests": len(server.log),
        "retries": 3,
        "fetched_bytes": fetched,
        "cached_bytes": 0,
    }
    assert re.search(r"Limited by the network.* \d+ requests, of which 3 were", str(profile))


def test_the_profile_says_that_the_cache_is_the_limit(server):
    for number in range(8):
        (server.root / str(number)).write_bytes(bytes(4 << 20))
    files = [server.s3(str(number)) for number in range(8)]
    pipe = make(lambda: fn.readers.file(files=files)[1])
    for _ in range(4):
        pipe.run()
    with pipe.profile() as profile:
        for _ in range(20):
            pipe.run()
    found = json.loads(profile.to_json())
    assert found["limited_by"] == "cache"
    assert found["remote"]["requests"] == 0 < found["remote"]["cached_bytes"]


def test_ranks_that_read_in_order_fetch_little_beyond_their_batches(pattern, server):
    write_manifest(server.root, COUNTS)
    options = {"cache_bytes": 0, "batch_size": 256}
    ranks = [
        numbered_loader(server.s3(pattern), options=options, shuffle=False, rank=x, world_size=4)
        for x in range(4)
    ]
    assert sorted(x for rank in ranks for x in numbers_of(rank)) == list(range(sum(COUNTS)))
    assert server.sent < 1.2 * sum(path.stat().st_size for path in server.root.iterdir())


def test_a_dropped_pipeline_closes_its_connections(pattern, server):
    loader = numbered_loader(server.s3(pattern))
    next(iter(loader))
    assert server.open_connections() > 1
    del loader
    gc.collect()
    deadline = time.monotonic() + 60
    while server.open_connections() > 0:
        assert time.monotonic() < deadline
        time.sleep(0.01)

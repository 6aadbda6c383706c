"""How much an epoch fetches."""

import os

import pytest
from numbered_shards import (
    check_traffic,
    numbered_loader,
    numbers_of,
    write_shards,
    write_wids_index,
)
from stoker_program import call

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
    first = [numbers_of(loader) for loader in loaders]
    assert stored * 0.9 < server.sent <= stored * 1.15
    server.log.clear()
    second = [numbers_of(loader) for loader in loaders]
    assert sorted(second[0] + second[1]) == list(range(sum(COUNTS)))
    assert set(first[0]) != set(second[0])
    assert all(request.is_stat for request in server.log)


def test_a_later_job_asks_only_for_versions(pattern, server):
    for _ in range(2):
        server.log.clear()
        assert len(numbers_of(numbered_loader(server.s3(pattern)))) == sum(COUNTS)
    assert {request.is_stat for request in server.log if request.key.endswith(".tar")} == {True}

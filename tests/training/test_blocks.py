"""Loader(shuffle="blocks"). tests/c/order/test_blocks.c has the order's own properties."""

import itertools
import json
import random

import numpy as np
import pytest
from numbered_shards import (
    numbered_loader,
    numbers_of,
    samples_of,
    write_shards,
    write_wids_index,
)
from running import make

from stoker import Loader, errors, fn

pytestmark = pytest.mark.filterwarnings("ignore:.*gives no samples")

COUNTS = [150, 0, 333, 64, 1, 290, 200, 97]
TOTAL = sum(COUNTS)


@pytest.fixture(params=["scanned", "counted"])
def paths(request, tmp_path):
    """With another program's counts, a block is a whole shard."""
    pattern = write_shards(tmp_path, COUNTS)
    if request.param == "counted":
        write_wids_index(tmp_path, COUNTS)
    return tmp_path / pattern


def world(paths, size, state=None, batch_size=16, **options):
    loaders = [
        numbered_loader(paths, None, {"batch_size": batch_size}, rank=x, world_size=size, **options)
        for x in range(size)
    ]
    for loader in loaders if state else ():
        loader.load_state_dict(json.loads(json.dumps(state)))
    return loaders


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("last_batch", ["keep", "pad"])
def test_epochs_are_exact_and_steps_equal(paths, size, last_batch):
    loaders = world(paths, size, last_batch=last_batch)
    epochs = [[list(loader) for loader in loaders] for _ in range(2)]
    for ranks in epochs:
        assert {len(batches) for batches in ranks} == {len(loaders[0])}
        assert sorted(numbers_of(itertools.chain(*ranks))) == list(range(TOTAL))
    assert numbers_of(epochs[0][0]) != numbers_of(epochs[1][0])


def test_a_batch_draws_on_many_shards(paths):
    ends = np.cumsum(COUNTS)
    batches = list(numbered_loader(paths, None, {"batch_size": 64}))[:-1]
    assert min(len(set(np.searchsorted(ends, x.indices, "right"))) for x in batches) >= 4


def test_the_same_world_resumes_with_the_same_batches(paths):
    loader = world(paths, 2)[1]
    batches = iter(loader)
    list(itertools.islice(batches, 7))
    resumed = world(paths, 2, loader.state_dict())[1]
    assert samples_of(resumed) == samples_of(batches)
    assert samples_of(resumed) == samples_of(loader)


@pytest.mark.parametrize("seed", range(3))
def test_any_worlds_resume_with_the_same_draws(paths, seed):
    generator = random.Random(seed)
    expected = sorted(samples_of(numbered_loader(paths)))
    seen, state = [], None
    for steps in [3, 0, 5, 1, None]:
        loaders = world(paths, generator.randint(1, 5), state, generator.randint(1, 20))
        for loader in loaders:
            seen += samples_of(itertools.islice(loader, steps))
        state = loaders[0].state_dict()
        assert all(loader.state_dict() == state for loader in loaders)
    assert sorted(seen) == expected
    assert samples_of(loaders[0]) == samples_of(
        world(paths, len(loaders), state, loaders[0].pipeline.max_batch_size)[0]
    )


def test_a_state_keeps_its_blocks_when_the_data_gains_counts(tmp_path):
    paths = tmp_path / write_shards(tmp_path, COUNTS)
    loader = numbered_loader(paths)
    batches = iter(loader)
    next(batches)
    write_wids_index(tmp_path, COUNTS)
    resumed = numbered_loader(paths, shuffle=True)
    resumed.load_state_dict(loader.state_dict())
    assert samples_of(resumed) == samples_of(batches)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"width": 0}, "shape of its blocks is impossible"),
        ({"count": 3}, "stored in 3 blocks"),
        ({"worlds": []}, "no list of world sizes"),
        ({"worlds": [{"place": 0, "world_size": 5}]}, "cannot be at that place"),
    ],
)
def test_an_impossible_state_is_refused(paths, change, words):
    loader = numbered_loader(paths)
    next(iter(loader))
    state = loader.state_dict()
    (state if "worlds" in change else state["blocks"][0]).update(change)
    with pytest.raises(errors.DataError, match=words):
        loader.load_state_dict(state)


def test_a_sample_can_be_replayed(paths):
    loader = world(paths, 3)[2]
    number, draw = samples_of(loader)[40]
    outputs = loader.replay(0, number).outputs
    assert (outputs[0].item(), outputs[2].item()) == (number, draw)


def test_setting_the_epoch_forgets_the_earlier_worlds(paths):
    loader = world(paths, 3)[0]
    next(iter(loader))
    resumed = world(paths, 2, loader.state_dict())[0]
    list(resumed)
    resumed.epoch = 0
    assert samples_of(resumed) == samples_of(world(paths, 2)[0])


def test_a_reader_without_blocks_is_shuffled_fully():
    def order(shuffle):
        pipe = make(lambda: fn.readers.indexed(np.arange(50)))
        return [x.indices.tolist() for x in Loader(pipe, shuffle, seed=1)]

    assert order("blocks") == order(True) != order(False)


def test_a_sampler_cannot_be_shuffled_by_blocks(paths):
    with pytest.raises(errors.ArgumentError, match="a sampler sets the order"):
        numbered_loader(paths, sampler=range(3))

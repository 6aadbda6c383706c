"""Resuming after a change, choosing the epoch, and the warnings about seeds."""

import numpy as np
import pytest
from running import make

from stoker import Loader, errors, fn


def pipeline(count=20, factor=1, **options):
    graph = lambda: fn.readers.indexed(np.arange(count), random_shuffle=True) * factor
    return make(graph, **options)


def loader(seed=5, **options):
    return Loader(pipeline(**options), seed=seed)


def indices(batches):
    return [batch.indices.tolist() for batch in batches]


@pytest.fixture(scope="module")
def saved():
    """A state after two steps of epoch 1, and all the steps of that epoch."""
    original = loader()
    list(original)
    steps = iter(original)
    begun = indices([next(steps), next(steps)])
    return original.state_dict(), begun + indices(steps)


@pytest.mark.parametrize(
    ("change", "named"),
    [({"factor": 2}, "node 1, .* had other arguments"), ({"seed": 2}, "seed was 1 and is now 2")],
)
def test_another_graph_keeps_the_position(saved, change, named):
    state, epoch = saved
    changed = Loader(pipeline(**change), seed=9)
    with pytest.raises(errors.DataError, match=f"{named}.*strict=False"):
        changed.load_state_dict(state)
    assert changed.epoch == 0
    with pytest.warns(UserWarning, match=f"goes on from its position.*{named}") as caught:
        changed.load_state_dict(state, strict=False)
    assert (len(caught), changed.epoch, indices(changed)) == (1, 1, epoch[2:])


def test_other_data_keeps_the_epoch(saved):
    changed, fresh = loader(seed=9, count=24), loader(count=24)
    with pytest.warns(UserWarning, match="starts its epoch again.*20 samples.*24 samples"):
        changed.load_state_dict(saved[0], strict=False)
    list(fresh)
    assert (changed.epoch, indices(changed)) == (1, indices(fresh))


def test_a_state_that_was_saved_with_a_sampler_leaves_shuffling_on():
    state = Loader(pipeline(), seed=5, sampler=range(20)).state_dict()
    resumed = loader()
    with pytest.warns(UserWarning, match="saved with a sampler"):
        resumed.load_state_dict(state, strict=False)
    assert indices(resumed) == indices(loader())


def test_a_state_that_fits_brings_no_warning_and_a_damaged_one_is_still_refused(saved):
    state, epoch = saved
    same = loader()
    same.load_state_dict(state, strict=False)
    assert indices(same) == epoch[2:]
    for damage in ({"place": -1}, {"version": 99}, {"format": "other"}):
        with pytest.raises(errors.DataError):
            same.load_state_dict(state | damage, strict=False)


def test_setting_the_epoch(saved):
    state, epoch = saved
    batches = loader()
    old = iter(batches)
    next(old)
    for _ in range(2):
        batches.epoch = 1
        assert (list(old), indices(batches), batches.epoch) == ([], epoch, 2)
    batches.load_state_dict(state)
    batches.epoch = 1  # as a loop that sets every epoch does after resuming
    assert indices(batches) == epoch[2:]
    with pytest.raises(errors.ArgumentError, match="an epoch must be from 0"):
        batches.epoch = -1


def test_a_seed_that_does_not_reach_the_order_is_warned_of():
    seeded_reader = lambda: fn.readers.indexed(np.arange(8), random_shuffle=True, seed=3, name="r")
    for pipe, whose in (pipeline(), "pipeline's seed"), (make(seeded_reader, seed=None), "'r'"):
        with pytest.warns(UserWarning, match=f"{whose} does not set a Loader's order") as caught:
            list(Loader(pipe))
        assert len(caught) == 1
    for options in {"seed": 0}, {"shuffle": False}, {"sampler": [1]}:
        list(Loader(pipeline(), **options))
    list(Loader(pipeline(seed=None)))


def pair(first, second, lengths=(16, 16)):
    arrays = map(np.arange, lengths)
    graph = lambda: tuple(fn.readers.indexed(next(arrays), **x) for x in (first, second))
    return make(graph, batch_size=16)


SHUFFLED, EACH_EPOCH = {"random_shuffle": True}, {"shuffle_after_epoch": True}


@pytest.mark.parametrize("other", [SHUFFLED, SHUFFLED | {"seed": 1}, EACH_EPOCH])
def test_readers_out_of_step_are_warned_of_once(other):
    pipe = pair(SHUFFLED, other)
    with pytest.warns(UserWarning, match="their samples do not pair up") as caught:
        outputs = [pipe.run() for _ in range(3)]
    assert len(caught) == 1
    assert not np.array_equal(*(x.as_array() for x in outputs[0]))
    assert all(np.array_equal(*batch) for batch in Loader(pair(SHUFFLED, other), seed=0))


@pytest.mark.parametrize("same", [SHUFFLED | {"seed": 1}, EACH_EPOCH, {}])
def test_readers_in_step_are_not(same):
    assert np.array_equal(*(x.as_array() for x in pair(same, same).run()))


def test_nor_are_readers_of_different_data_sets():
    assert len(pair(SHUFFLED, SHUFFLED, (16, 17)).run()) == 2

import json

import numpy as np
import pytest
from running import make

from stoker import Loader, Pipeline, fn
from stoker.errors import ArgumentError, DataError, StateError


def steps(pipe, count):
    """All that the batches hold, with None for the end of an epoch."""
    seen = []
    for _ in range(count):
        try:
            seen.append([[np.array(x).tobytes() for x in batch] for batch in pipe.run()])
        except StopIteration:
            seen.append(None)
            pipe.reset()
    return seen


def check_resumes(graph, count=9, **options):
    pipe = make(graph, enable_checkpointing=True, **options)
    saved, expected = [], []
    for _ in range(count):
        saved.append(pipe.checkpoint())
        expected += steps(pipe, 1)
    assert len(set(map(str, expected))) > count // 2
    assert not pipe.is_restored_from_checkpoint
    for done, checkpoint in enumerate(saved):
        resumed = make(graph, checkpoint=checkpoint, **options | {"num_threads": 1})
        assert resumed.is_restored_from_checkpoint
        assert steps(resumed, count - done) == expected[done:]


@pytest.mark.parametrize("seed", [None, 5])
@pytest.mark.parametrize(
    "order",
    [
        {},
        {"random_shuffle": True, "initial_fill": 5},
        {"random_shuffle": True, "num_shards": 3, "shard_id": 1, "pad_last_batch": True},
        {"shuffle_after_epoch": True, "num_shards": 2},
    ],
    ids=str,
)
def test_resuming_equals_going_on(data_set, order, seed):
    data = data_set(10)

    def graph():
        files, labels = fn.readers.file(**data, **order)
        images = fn.decoders.image_random_crop(files)
        if fn.random.coin_flip():
            images = fn.noise.gaussian(images, stddev=9)
        return labels, images, fn.batch_permutation()

    check_resumes(graph, seed=seed, enable_conditionals=True)


def short_batches(info):
    if info.iteration == 3:
        raise StopIteration
    return np.full(1 + info.iteration, info.epoch_idx)


@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize("placement", [{}, {"run_ahead": True}], ids=str)
def test_indexed_sources_resume(depth, placement):
    def graph():
        batches = fn.external_source(short_batches, batch_info=True, **placement)
        return batches, fn.random.uniform(batches)

    check_resumes(graph, prefetch_queue_depth=depth)


def test_other_sources_warn():
    pipe = make(lambda: fn.external_source([np.zeros(4)], name="rows"), enable_checkpointing=True)
    with pytest.warns(UserWarning, match="'rows' cannot resume"):
        pipe.build()


def test_a_file_is_written(tmp_path):
    pipe = make(draws, enable_checkpointing=True)
    assert pipe.checkpoint(tmp_path / "saved") == (tmp_path / "saved").read_bytes()


def draws():
    return fn.random.uniform()


def test_refusals():
    with pytest.raises(StateError, match="enable_checkpointing"):
        make(draws).checkpoint()
    with pytest.raises(ArgumentError, match="what checkpoint"):
        make(draws, checkpoint=3)
    saved = make(draws, enable_checkpointing=True).checkpoint()
    with pytest.raises(DataError, match="another pipeline"):
        make(lambda: fn.random.normal(), checkpoint=saved).build()
    with pytest.raises(DataError, match="cannot restore"):
        make(draws, checkpoint=saved[:-5]).build()
    for front in ([], {"epoch": -1}, {"iteration": "1"}, {"iterator": 2}):
        with pytest.raises(DataError, match="cannot restore"):
            make(draws, checkpoint=json.dumps(json.loads(saved) | {"front": front})).build()


# Users have states like these on their disks: they must always load, and give the same samples.
def test_a_saved_pipeline_takes_the_checkpoints_of_its_original():
    def graph():  # Neither argument is saved as it was given.
        return fn.random.normal(mean=1 / 3, shape=[5 / 2])

    original = make(graph, enable_checkpointing=True)
    original.run()
    copy = Pipeline.deserialize(original.serialize(), checkpoint=original.checkpoint())
    assert np.array_equal(copy.run()[0], original.run()[0])


STORED_CHECKPOINT = """{"format": "stoker-checkpoint", "version": 1, "seed": 1, "iterations": 3,
    "samples": 12, "data": ["10 samples, de8a0ce6cc4d5915"],
    "nodes": ["readers.file 6f2f1842", "random.uniform 2846cac6"],
    "front": {"iteration": 0, "epoch": 0}}"""
STORED_LOADER_STATE = """{"format": "stoker-loader", "version": 1, "epoch": 1, "place": 4,
    "seed": 0, "shuffle": true, "pipeline_seed": 1, "sampler_world_size": 0,
    "data": ["10 samples, de8a0ce6cc4d5915"],
    "nodes": ["readers.file 6f2f1842", "random.uniform 2846cac6"]}"""


def test_stored_states_still_load(data_set):
    def graph():
        _, labels = fn.readers.file(**data_set(10), random_shuffle=True)
        return labels, fn.random.uniform(values=list(range(100)))

    outputs = make(graph, checkpoint=STORED_CHECKPOINT).run()
    assert [np.ravel(x).tolist() for x in outputs] == [[0, 3, 9, 4], [67, 28, 41, 24]]
    loader = Loader(make(graph), seed=0)
    loader.load_state_dict(json.loads(STORED_LOADER_STATE))
    assert [np.ravel(x).tolist() for x in next(iter(loader))] == [[5, 0, 3, 6], [23, 51, 57, 30]]

import itertools
import json
import os
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from running import feed, make

import stoker
from stoker import Loader, fn


def pipeline(data, device="cpu", size=8, **options):
    def graph():
        files, labels = fn.readers.file(**data)
        images = fn.resize(fn.decoders.image_random_crop(files, device=device), size=size)
        return labels, fn.random.uniform(), images

    return make(graph, **options)


def loader(data, batch_size=4, depth=2, threads=2, pipe_seed=None, **options):
    pipe = pipeline(
        data, batch_size=batch_size, prefetch_queue_depth=depth, num_threads=threads, seed=pipe_seed
    )
    return Loader(pipe, **options)


def indices(batches):
    return [list(batch.indices) for batch in batches]


def contents(batches):
    """All that the valid samples hold, in order."""
    return [
        (batch.epoch, index, *(output[i].tobytes() for output in batch))
        for batch in batches
        for i, index in enumerate(batch.indices)
        if batch.valid[i]
    ]


def interleaved(loaders):
    return [batch for step in zip(*loaders, strict=True) for batch in step]


@pytest.mark.parametrize("depth", range(1, 9))
def test_epochs_are_exact_at_any_depth(data_set, depth):
    batches = loader(data_set(10), depth=depth)
    for epoch in range(3):
        got = list(batches)
        assert indices(got) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
        assert all(x.epoch == epoch and np.array_equal(x[0][:, 0], x.indices) for x in got)
        assert len(batches) == 3


@pytest.mark.parametrize(("count", "batch_size"), [(26, 6), (10, 3), (3, 2), (24, 6), (1, 1)])
@pytest.mark.parametrize("last_batch", ["keep", "pad", "drop"])
def test_ranks_share_an_epoch(data_set, count, batch_size, last_batch):
    options = {"world_size": 4, "shuffle": True, "last_batch": last_batch}
    data = data_set(count)
    ranks = [loader(data, batch_size, rank=rank, **options) for rank in range(4)]
    for _ in range(2):
        got = interleaved(ranks)
        valid = [index for _, index, *_ in contents(got)]
        assert (
            len(valid)
            == len(set(valid))
            == count - (last_batch == "drop") * (count % (4 * batch_size))
        )
        assert len(got) == 4 * len(ranks[0])
        for batch in got:
            assert len(batch[0]) == (
                max(batch.valid.sum(), 1) if last_batch == "keep" else batch_size
            )


def test_rank_and_world_size_come_from_torchrun(data_set, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert indices(loader(data_set(10), 3)) == [[3, 4, 5], [2]]
    assert len(loader(data_set(10), 3, world_size=1)) == 4


@pytest.mark.parametrize("taken", [0, 1, 3])
def test_iterating_again_gives_a_whole_new_epoch(data_set, taken):
    data = {**data_set(10), "random_shuffle": True}
    whole, broken = loader(data), loader(data)
    epochs = [contents(whole) for _ in range(2)]
    old = iter(broken)
    list(itertools.islice(old, taken))
    assert contents(broken) == epochs[taken > 0]
    assert [x[1] for x in epochs[0]] != [x[1] for x in epochs[1]]
    assert next(old, None) is None


def test_draws_differ_by_seed_rank_and_epoch_and_never_by_threads(data_set):
    def draws(**options):
        batches = loader(data, **options)
        return [next(iter(batches))[1].tobytes() for _ in range(2)]

    data = data_set(8)
    assert len({*draws(), *draws(seed=1), *draws(rank=1, world_size=2)}) == 6
    assert draws(threads=1) == draws(threads=8)
    assert draws(seed=5) == draws(pipe_seed=5)


def test_prefetching_crosses_the_end_of_an_epoch(data_set):
    batches = loader(data_set(8))
    list(batches)
    batches.pipeline._stoker.engine.core.settle()
    assert batches.pipeline.executor_statistics()["readers.file#0"]["samples"] == 16


def test_readers_keep_in_step_and_ragged_outputs_are_lists(data_set):
    def graph():
        (files, first), (_, second) = (
            fn.readers.file(**data, random_shuffle=x) for x in (True, False)
        )
        return first, second, fn.decoders.image(files)

    data = data_set(5)
    ((first, second, images),) = Loader(make(graph, batch_size=5), seed=0)
    assert list(first) == list(second) != sorted(first)
    assert isinstance(images, list)
    assert [x.shape[1] - 16 for x in images] == list(first)


def test_others_may_use_the_pipeline_in_between(data_set):
    data = data_set(10)
    batches, plain = loader(data, pipe_seed=1), pipeline(data)
    got = []
    for batch in batches:
        got.append(batch)
        assert np.array_equal(batches.pipeline.run()[1], plain.run()[1])
        assert len(list(Loader(batches.pipeline))) == 3
    assert contents(got) == contents(loader(data, pipe_seed=1))


class Sampler:
    epoch = 0

    def __len__(self):
        return 5

    def __iter__(self):
        return iter(np.arange(5) + self.epoch)


def test_a_sampler_is_asked_anew_for_each_epoch(data_set):
    sampler = Sampler()
    ranks = [
        loader(data_set(9), sampler=sampler, rank=r, world_size=2, last_batch="pad") for r in (0, 1)
    ]
    for sampler.epoch in range(3):
        first, second = map(list, ranks)
        expected = np.add([[0, 1, 2, 3], [4] * 4], sampler.epoch).tolist()
        assert indices(first) == indices(second) == expected
        assert (len(ranks[0]), list(first[1].valid)) == (2, [True, False, False, False])
        assert not np.array_equal(first[0][1], second[0][1])


def test_samplers_that_are_endless_or_wrong(data_set):
    data = data_set(3)
    endless = loader(data, sampler=itertools.cycle([2, 0]))
    assert indices(itertools.islice(endless, 2)) == [[2, 0, 2, 0]] * 2
    with pytest.raises(TypeError, match="no length"):
        len(endless)
    for sampler, error, message in [
        ([3], IndexError, "index 3"),
        ([0.5], TypeError, "float"),
        ((1 // x for x in [0]), ZeroDivisionError, "zero"),
    ]:
        with pytest.raises(error, match=message):
            list(loader(data, sampler=sampler))


@pytest.mark.parametrize("steps", [0, 1, 3, 4])
@pytest.mark.parametrize(("world_size", "batch_size"), [(2, 3), (1, 5), (4, 1)])
def test_resuming_gives_the_same_samples_and_draws(data_set, steps, world_size, batch_size):
    data = data_set(23)
    whole = loader(data, shuffle=True, seed=7)
    expected = [x for _ in range(3) for x in contents(whole)]
    before = [loader(data, 3, shuffle=True, seed=7, rank=r, world_size=2) for r in range(2)]
    got = interleaved(before) + interleaved([itertools.islice(x, steps) for x in before])
    state = json.loads(json.dumps(before[0].state_dict()))
    assert state == before[1].state_dict()

    moved = data_set(23, "moved")
    after = [loader(moved, batch_size, rank=r, world_size=world_size) for r in range(world_size)]
    for each in after:
        each.load_state_dict(state)
    while after[0].epoch < 3:
        length, rest = len(after[0]), interleaved(after)
        assert len(rest) == length * world_size
        got += rest
    assert contents(got) == expected


def test_resuming_with_a_sampler(data_set):
    data, order = data_set(9), [8, 1, 1, 5, 0, 3, 2]
    before, after = loader(data, sampler=order), loader(data, 2, sampler=order)
    first = next(iter(before))
    after.load_state_dict(before.state_dict())
    assert len(after) == 2
    assert contents([first, *after]) == contents(loader(data, sampler=order))
    with pytest.raises(ValueError, match="world size must stay 1"):
        loader(data, sampler=order, world_size=2).load_state_dict(before.state_dict())


def test_a_state_of_something_else_is_refused(data_set):
    data = data_set(6)
    state = Loader(pipeline(data)).state_dict()
    Loader(pipeline({**data, "name": "mine"}, device="mixed", size=8.0)).load_state_dict(state)
    for pipe, changes, message in [
        (pipeline(data_set(7, "more")), {}, r"data set: .*6 samples.*7 samples"),
        (pipeline({**data, "labels": [0] * 6}), {}, "another data set"),
        (pipeline(data, size=9), {}, "node 2, resize, had other arguments"),
        (
            make(lambda: fn.readers.file(**data)),
            {},
            "was decoders.image_random_crop, and is now nothing",
        ),
        (pipeline(data, seed=2), {}, "seed was 1 and is now 2"),
        (pipeline(data), {"version": 2}, "newer Stoker"),
        (pipeline(data), {"place": -1}, "impossible"),
        (pipeline(data), {"epoch": "one"}, "whole number"),
    ]:
        with pytest.raises(ValueError, match=message):
            Loader(pipe).load_state_dict(state | changes)


@pytest.mark.parametrize("device", ["cpu", "mixed"])
def test_bad_samples_are_replaced(data_set, device):
    data = data_set(12)
    good = contents(Loader(pipeline(data, device)))
    (data["file_root"] / "2.jpg").write_text("junk")
    (data["file_root"] / "3.jpg").unlink()
    (data["file_root"] / "11.jpg").write_text("")
    batches = Loader(pipeline(data, device), on_error="replace")
    with pytest.warns(UserWarning, match="is replaced by another") as caught:
        first, _ = list(batches), list(batches)
    assert len(caught) == 3
    assert contents(first) == [x for x in good if x[1] not in (2, 3, 11)]
    assert all(np.array_equal(x[0][:, 0], x.indices) and len(x[0]) == 4 for x in first)
    assert sorted((x.index, x.source) for x in batches.errors) == [
        (i, str(data["file_root"] / f"{i}.jpg")) for i in (2, 3, 11)
    ]
    with pytest.warns(UserWarning, match="replaced"):
        again = list(Loader(pipeline(data, batch_size=5, num_threads=1), on_error="replace"))
    assert sum(indices(again), []) == sum(indices(first), [])  # noqa: RUF017


@pytest.mark.filterwarnings("ignore:sample .* is replaced")
def test_many_bad_samples_cost_their_batch_few_runs(tmp_path):
    names = [tmp_path / str(i) for i in range(400)]
    for i, name in enumerate(names):
        name.write_text("good" if i % 10 else "")
    epochs = []
    for threads in (1, 8):
        graph = lambda: fn.readers.file(files=list(map(str, names)), name="reader")[1]
        pipe = make(graph, batch_size=400, num_threads=threads, prefetch_queue_depth=1)
        batches = Loader(pipe, on_error="replace", max_errors=40, sampler=range(400))
        (batch,) = batches
        assert [i for i in range(400) if not batch.valid[i]] == list(range(0, 400, 10))
        assert all(index % 10 for index in batch.indices)
        assert pipe.executor_statistics()["reader"]["samples"] <= 5 * 400
        epochs.append((list(batch.indices), [x.index for x in batches.errors]))
    assert epochs[0] == epochs[1]


@pytest.mark.filterwarnings("ignore:sample .* is replaced")
def test_what_is_not_replaced(data_set):
    data = data_set(8)
    failing = make(lambda: fn.readers.file(**data)[1] // 0)
    with pytest.raises(stoker.Error, match="zero"):
        list(Loader(failing, on_error="replace"))
    for name in ("0.jpg", "1.jpg"):
        (data["file_root"] / name).write_text("junk")
    with pytest.raises(stoker.Error, match=r"more than max_errors=1 .*1\.jpg"):
        list(loader(data, on_error="replace", max_errors=1))
    with pytest.raises(stoker.Error, match="no sample can be loaded"):
        list(loader({**data, "files": data["files"][:2]}, on_error="replace"))
    steps = iter(loader(data))
    with pytest.raises(stoker.Error, match=r"0\.jpg"):
        next(steps)
    assert indices(steps) == [[4, 5, 6, 7]]


def test_replay(data_set):
    def graph():
        image = fn.decoders.image_random_crop(fn.readers.file(**data)[0], name="window")
        coin = fn.random.coin_flip(name="coin")
        return stoker.cond(coin, lambda: fn.flip(image), lambda: image), coin

    data = data_set(9)
    batches = Loader(make(graph), shuffle=True, seed=0, ragged=[0])
    list(batches)
    for batch in batches:
        for index, image, coin in zip(batch.indices, *batch, strict=True):
            replay = batches.replay(1, index)
            assert np.array_equal(replay.outputs[0], image)
            assert replay.source == str(data["file_root"] / f"{index}.jpg")
            assert [*replay.branches.values()] == replay.draws["coin"] == [coin]
            assert replay.draws["window"][2:] == list(image.shape[:2])
    assert re.search(r"coin at .*test_loader.py:\d+ drew .*\n.* took branch", str(replay))
    with pytest.raises(IndexError, match="no sample 9"):
        batches.replay(0, 9)


def test_what_a_loader_refuses(data_set):
    with pytest.raises(TypeError, match="call a pipeline_def"):
        Loader(pipeline)
    data = data_set(4)
    for pipe, options, message in [
        (pipeline({**data, "num_shards": 2}), {}, "loader shards and pads"),
        (pipeline({**data, "pad_last_batch": True}), {}, "loader shards and pads"),
        (make(fn.random.uniform), {}, "has a reader"),
        (make(lambda: feed([0])), {}, "readers.indexed"),
        (make(lambda: [fn.readers.file(**x)[0] for x in (data, data_set(5))]), {}, "in step"),
        (pipeline(data), {"rank": 2, "world_size": 2}, "no rank 2"),
        (pipeline(data), {"shuffle": "yes"}, "None, True, False"),
        (pipeline(data), {"last_batch": "fill"}, "'keep', 'pad', 'drop'"),
        (pipeline(data), {"shuffle": True, "sampler": [0]}, "sampler sets the order"),
    ]:
        with pytest.raises(ValueError, match=message):
            Loader(pipe, **options)


class Items:
    def __init__(self, count, read):
        self.count, self.read = count, read

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.read(index)
        return index


def item_loader(count, read, **options):
    source = Items(count, read)
    return Loader(make(lambda: fn.readers.indexed(source, num_outputs=1)), **options)


def test_a_signal_handler_can_save_the_state():
    saved, places = threading.Event(), []

    def read(index):
        if index == 4 and not saved.is_set():
            os.kill(os.getpid(), signal.SIGTERM)
            saved.wait(10)

    def save(*_):
        saved.set()
        places.append(batches.state_dict()["place"])

    batches = item_loader(8, read)
    previous = signal.signal(signal.SIGTERM, save)
    try:
        assert indices(batches) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert places in ([0], [4])


def test_during_a_step_only_its_own_thread_may_read_the_loader(data_set):
    class Inquisitive:
        def __iter__(self):
            with pytest.raises(RuntimeError, match="can only be read"):
                iter(batches)
            with ThreadPoolExecutor() as pool, pytest.raises(RuntimeError, match="another thread"):
                pool.submit(list, Loader(batches.pipeline)).result()
            yield batches.epoch

    batches = loader(data_set(3), sampler=Inquisitive())
    assert [indices(batches) for _ in range(2)] == [[[0]], [[1]]]


@pytest.mark.filterwarnings("ignore:sample .* is replaced")
def test_ctrl_c_is_heard_among_replacements():
    reads = itertools.count()

    def read(_):
        if next(reads) == 20:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.002)
        raise OSError("the disk is gone")

    batches = item_loader(10_000, read, on_error="replace", max_errors=500)
    with pytest.raises(KeyboardInterrupt):
        list(batches)
    assert len(batches.errors) < 500


def test_resuming_after_a_sampler_has_raised(data_set):
    data, order = data_set(12), [0, 1, "two", *range(3, 12)]
    before, after = (loader(data, sampler=x) for x in (order, range(12)))
    steps = iter(before)
    with pytest.raises(TypeError):
        next(steps)
    assert list(next(steps).indices) == [3, 4, 5, 6]
    after.load_state_dict(before.state_dict())
    assert indices(after) == indices(steps) == [[7, 8, 9, 10], [11]]

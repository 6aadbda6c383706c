"""Loader(map=). tests/training/test_signals.py interrupts it."""

import collections
import queue
import random
import threading

import numpy as np
import pytest
from running import make

from stoker import Loader, fn
from stoker.errors import CallbackError, DataError


def numbers(count=10, **options):
    return make(lambda: {"x": fn.readers.indexed(np.arange(count))}, **options)


def map_threads():
    return [x for x in threading.enumerate() if x.name == "stoker map"]


def listed(batch):
    return {"y": batch["x"].tolist()}


@pytest.mark.parametrize("depth", [1, 2])
def test_it_runs_one_batch_ahead_on_its_own_thread(depth):
    calls = queue.SimpleQueue()
    note = lambda batch: calls.put((threading.current_thread(), batch["x"][0])) or batch
    loader = Loader(numbers(prefetch_queue_depth=depth), map=note)
    steps = iter(loader)
    next(steps)
    (thread,) = map_threads()
    assert [calls.get(timeout=60) for _ in range(2)] == [(thread, 0), (thread, 4)]
    assert loader.state_dict()["place"] == 4
    assert len(list(steps)) == 2
    assert (calls.get(), calls.empty()) == ((thread, 8), True)


def test_a_batch_does_not_wait_for_the_next_ones_call():
    release = threading.Event()
    steps = iter(Loader(numbers(), map=lambda x: x["x"][0] == 0 or release.wait(60)))
    assert next(steps)
    release.set()
    assert list(steps) == [True, True]


Pair = collections.namedtuple("Pair", "a b")


@pytest.mark.parametrize("result", [{"a": 1}, (1, 2), collections.UserDict(a=1)], ids=repr)
def test_attributes_stay_on_mappings_and_tuples(result):
    (got,) = Loader(numbers(3), map=lambda _: result)
    assert isinstance(got, type(result))
    assert (got, got.indices.tolist(), got.valid.all(), got.epoch) == (result, [0, 1, 2], True, 0)


@pytest.mark.parametrize("result", [None, 5, [1], Pair(1, 2)], ids=repr)
def test_other_results_are_left_alone(result):
    assert [x is result for x in Loader(numbers(), map=lambda _: result)] == [True] * 3


@pytest.mark.parametrize(("raised", "seen"), [(KeyError, KeyError), (StopIteration, CallbackError)])
def test_an_exception_comes_out_of_its_step(raised, seen):
    def fail_second(batch):
        if batch["x"][0] == 4:
            raise raised
        return listed(batch)

    loader = Loader(numbers(), map=fail_second)
    steps = iter(loader)
    assert next(steps) == {"y": [0, 1, 2, 3]}
    with pytest.raises(seen):
        next(steps)
    assert loader.state_dict()["place"] == 8
    assert list(steps) == [{"y": [8, 9]}]


def test_a_bad_sample_fails_its_own_step():
    graph = lambda: {"x": fn.decoders.number(fn.readers.indexed([b"0", b"?", b"?", b"3", b"4"]))}
    steps = iter(Loader(make(graph, batch_size=1), map=listed))
    assert next(steps) == {"y": [0]}
    for index in 1, 2:
        with pytest.raises(DataError, match=f"index {index}"):
            next(steps)
    assert list(steps) == [{"y": [3]}, {"y": [4]}]


def test_no_thread_is_left():
    loader = Loader(numbers(), map=listed)
    for end in list, next:
        end(iter(loader))
        assert not map_threads()
    for end in (
        lambda: setattr(loader, "epoch", 7),
        lambda: loader.load_state_dict(loader.state_dict()),
    ):
        steps = iter(loader)
        next(steps)
        assert len(map_threads()) == 1
        end()
        assert (map_threads(), list(steps)) == ([], [])
    with pytest.raises(ZeroDivisionError):
        list(Loader(numbers(), map=lambda _: 1 / 0))
    assert not map_threads()


@pytest.mark.parametrize("order", [{"shuffle": True, "seed": 1}, {"sampler": range(20, 2, -1)}])
@pytest.mark.parametrize("options", [{}, {"max_memory": 1 << 20, "exec_pipelined": False}])
def test_any_use_gives_what_it_does_without_map(order, options):
    def trace(function, **arguments):
        draw, seen = random.Random(0), []
        loader = Loader(numbers(23, **options), **order, **arguments)
        for _ in range(30):
            for batch in loader:
                seen.append((function(batch), batch.epoch, loader.state_dict()))
                if draw.random() < 0.1 and "sampler" not in order:
                    loader.replay(0, 1)
                if draw.random() < 0.2:
                    break
            if draw.random() < 0.4:
                loader.load_state_dict(draw.choice(seen)[2])
        return seen

    assert trace(dict, map=listed) == trace(listed)


def test_threads_share_the_iterator():
    steps, seen = iter(Loader(numbers(400), map=listed)), []
    take = lambda: seen.extend([x for batch in steps for x in batch["y"]])
    threads = [threading.Thread(target=take) for _ in range(3)]
    for method in threading.Thread.start, threading.Thread.join:
        list(map(method, threads))
    assert sorted(seen) == list(range(400))


def test_a_tokeniser(monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    tokenise = pytest.importorskip("transformers").ByT5Tokenizer()
    graph = lambda: fn.decoders.text(fn.readers.indexed([b"a cat", b"a"]))
    (batch,) = Loader(make(graph), map=lambda x: tokenise(x[0], padding=True, return_tensors="np"))
    assert batch.attention_mask.sum(1).tolist() == [6, 2]
    assert batch.indices.tolist() == [0, 1]


def test_it_must_be_a_function():
    with pytest.raises(TypeError, match="map must be a function"):
        Loader(numbers(), map="bert")

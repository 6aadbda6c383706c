"""Pipelines, loaders and iterators under several Python threads."""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import readers
from running import make

from stoker import Loader, fn
from stoker.errors import StateError

THREADS, STEPS, BATCH = 6, 40, 4


@pytest.fixture(autouse=True)
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def together(functions):
    barrier = threading.Barrier(len(functions))

    def call(function):
        barrier.wait()
        return function()

    with ThreadPoolExecutor(len(functions)) as pool:
        return list(pool.map(call, functions))


def counting():
    return fn.readers.indexed(np.arange(THREADS * STEPS * BATCH), name="reader")


def assert_each_came_once(shares, count=THREADS * STEPS * BATCH):
    assert sorted(np.concatenate([x for share in shares for x in share])) == list(range(count))


@pytest.mark.parametrize("way", readers.WAYS)
def test_separate_pipelines_work_side_by_side(tmp_path, way):
    def work(graph):
        take = readers.start(graph, way)
        return [x for _ in range(30) for x in readers.numbers(take())]

    graphs = [readers.write(tmp_path / reader, reader)[0] for reader in readers.READERS]
    got = together([lambda graph=graph: work(graph) for graph in graphs])
    assert got == [list(range(readers.COUNT)) * 10] * len(graphs)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("way", ["run", "iterator"])
@pytest.mark.parametrize("source", ["reader", "generator", "run_ahead"])
def test_each_batch_of_a_shared_pipeline_goes_to_one_thread(source, way, depth):
    def external():
        batches = (np.arange(at, at + BATCH) for at in itertools.count(0, BATCH))
        return fn.external_source(batches, run_ahead=source == "run_ahead")

    graph = counting if source == "reader" else external
    take = readers.start(graph, way, prefetch_queue_depth=depth)  # run() has yet to build it.
    assert_each_came_once(together([lambda: [take() for _ in range(STEPS)]] * THREADS))


def rest_of(iterator):
    """Without iter(), which would reset it."""
    return list(map(next, itertools.repeat(iterator)))


def test_threads_share_out_an_epoch_of_a_loader_or_an_iterator():
    loader, iterator = Loader(make(counting)), readers.Arrays(make(counting), reader_name="reader")
    for _ in range(3):
        batches = iter(loader)
        assert_each_came_once(together([lambda x=batches: [y[0] for y in x]] * THREADS))
        assert_each_came_once(together([lambda: rest_of(iterator)] * THREADS))
        iterator.reset()


def test_inputs_given_to_run_come_back_to_their_own_thread():
    pipe = make(lambda: fn.external_source(name="x") + 1, prefetch_queue_depth=1)

    def work(number):
        return {int(pipe.run(x=np.full(BATCH, number))[0].at(0)) for _ in range(STEPS)}

    got = together([lambda x=x: work(x) for x in range(THREADS)])
    assert got == [{x + 1} for x in range(THREADS)]


def test_feeding_builds_without_waiting_for_a_run():
    pipe = make(lambda: fn.external_source(name="x"), prefetch_queue_depth=1)
    with ThreadPoolExecutor(1) as pool, pipe._stoker.lock.current():
        pool.submit(pipe.feed_input, "x", np.arange(BATCH)).result(timeout=20)
    assert pipe.run()[0].as_array().tolist() == list(range(BATCH))


def test_a_thread_can_feed_while_another_waits():
    pipe = make(lambda: fn.external_source(name="x", blocking=True))

    def feed():
        for at in range(STEPS):
            pipe.feed_input("x", np.arange(BATCH) + at * BATCH)

    share, _ = together([lambda: [pipe.run()[0].as_array() for _ in range(STEPS)], feed])
    assert_each_came_once([share], STEPS * BATCH)


def test_run_and_loaders_on_one_pipeline_keep_their_own_batches():
    pipe = make(counting)
    epochs = [iter(Loader(pipe, shuffle=True, seed=seed)) for seed in range(2)]

    def load(batches):
        batches = list(batches)
        assert all(np.array_equal(x[0], x.indices) for x in batches)
        return [x[0] for x in batches]

    def run():
        return [pipe.run()[0].as_array() for _ in range(THREADS * STEPS)]

    for share in together([run, *(lambda x=x: load(x) for x in epochs)]):
        assert_each_came_once([share])


def test_what_cannot_wait_for_a_step_is_refused_and_changes_nothing():
    inside, leave = threading.Event(), threading.Event()

    def sampler():
        inside.set()
        leave.wait()
        yield from range(BATCH)

    def meddle():
        inside.wait()
        try:
            for call in (loader.pipeline.empty, loader.state_dict, loader.__iter__):
                with pytest.raises(StateError, match="in use by another thread"):
                    call()
        finally:
            leave.set()

    loader = Loader(make(counting), sampler=sampler())
    assert_each_came_once(together([lambda: [x[0] for x in loader], meddle])[:1], BATCH)

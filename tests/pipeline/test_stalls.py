"""A pipeline that gets nowhere says what it is waiting for, and goes on if that arrives."""

import contextlib
import multiprocessing
import threading
import time
import warnings

import numpy as np
import pytest

import stoker
from stoker import errors, fn, pipeline_def

STALLED = "the pipeline has made no progress for 1 s: it is waiting for "


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setenv("STOKER_STALL_SECONDS", "1")


@contextlib.contextmanager
def at_a_warning(relieve):
    """Gives the list of the warnings. Only a warning ends the stall, so none can come late."""
    heard = []

    def hear(message, *_):
        heard.append(str(message))
        relieve()

    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", "This process", DeprecationWarning)
        warnings.showwarning = hear
        yield heard


def make(graph, **options):
    return pipeline_def(graph, batch_size=2, num_threads=2, **options)()


def test_a_function_that_hangs_under_a_loader():
    relief = threading.Event()

    def graph():
        _, label = fn.readers.file(files=[__file__, __file__])
        return fn.python_function(label, function=lambda x: relief.wait() and x, name="slow")

    with at_a_warning(relief.set) as heard:
        steps = list(stoker.Loader(make(graph), shuffle=False))
    assert heard[0] == STALLED + "python_function in node 'slow'"
    assert np.asarray(steps[0][0]).ravel().tolist() == [0, 1]


def test_an_input_that_is_never_fed():
    pipe = make(lambda: fn.external_source(name="x", blocking=True), prefetch_queue_depth=1)
    with at_a_warning(lambda: pipe.feed_input("x", np.arange(2))) as heard:
        assert pipe.run()[0].as_array().tolist() == [0, 1]
    assert heard == [STALLED + "external_source in node 'x' to be fed"]


@pytest.mark.parametrize("place", ["run_ahead", "parallel"])
def test_a_source_that_hangs_on_another_thread_or_in_a_worker(place):
    relief = multiprocessing.get_context("fork").Event()

    def source(_):
        relief.wait()
        return np.arange(2)

    with at_a_warning(relief.set) as heard:
        pipe = make(lambda: fn.external_source(source, name="x", **{place: True}))
        assert pipe.run()[0].as_array().tolist() == [0, 1]
    assert heard[0].startswith(STALLED + "external_source in node 'x'")


def test_a_batch_that_is_slow_but_gets_on_is_no_stall(monkeypatch):
    monkeypatch.setenv("STOKER_STALL_SECONDS", "2")

    def graph():
        x = fn.random.coin_flip()
        for _ in range(12):
            x = fn.python_function(x, function=lambda x: time.sleep(0.1) or x)
        return x

    assert len(make(graph, prefetch_queue_depth=1).run()[0]) == 2  # A warning would be an error.


@pytest.mark.parametrize("text", ["0", "soon", "1.5"])
def test_the_patience_is_a_whole_number(monkeypatch, text):
    monkeypatch.setenv("STOKER_STALL_SECONDS", text)
    with pytest.raises(errors.ArgumentError, match=f"STOKER_STALL_SECONDS must be .*'{text}'"):
        make(fn.random.coin_flip).build()

"""A signal at any moment neither loses a batch nor makes a saved state skip one."""

import functools
import gc
import itertools
import json
import os
import random
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from running import make

import stoker
from stoker import Loader, fn
from stoker.plugin.base_iterator import _DaliBaseIterator

PACKAGE = str(Path(stoker.__file__).parent)
BATCH = 4


class Numbers(_DaliBaseIterator):
    def __next__(self):
        return self._next_outputs(lambda step: [outputs[0].as_array() for outputs, _ in step])


def counting(**options):
    graph = lambda: fn.readers.indexed(np.arange(1 << 20))
    return make(graph, enable_checkpointing=True, **options)


def fed(**options):
    graph = lambda: fn.external_source(lambda i: np.arange(BATCH * i, BATCH * (i + 1))[:, None])
    return make(graph, enable_checkpointing=True, **options)


# Each gives a function that takes a batch, and one that tells where a state saved now would go on.
# A test must not call C between getting a batch and keeping it, or the loss would be its own.


def by_loader(**options):
    loader = Loader(counting(), **options)
    return iter(loader).__next__, lambda: loader.state_dict()["place"]


def once(batch):
    """Its result is wrong if it gets the same memory twice."""
    return (-np.negative(batch[0], out=batch[0]),)


def resumed(build, checkpoint):
    return first_number(build(checkpoint=checkpoint).run())


def by_run(build):
    pipe = build()
    return pipe.run, lambda: resumed(build, pipe.checkpoint())


def by_iterator(build):
    batches = Numbers([build(), build()], size=1 << 20)

    def position():
        saved = batches.checkpoints()
        counted = json.loads(saved[0])["front"]["iterator"]["counter"] // 2
        assert [resumed(build, x) for x in saved] == [counted] * 2
        return counted

    return batches.__next__, position


WAYS = {
    "loader": by_loader,
    "loader, mapped": lambda: by_loader(map=once),
    "run": lambda: by_run(counting),
    "run, fed": lambda: by_run(fed),
    "iterator": lambda: by_iterator(counting),
}


def first_number(outputs):
    numbers = {int(np.ravel(x.as_array() if hasattr(x, "as_array") else x)[0]) for x in outputs}
    (number,) = numbers
    return number


def interrupt_at(moment, take, position):
    """Plays a handler where Python could run one. Gives the position that it saw, if it ran."""
    moments, seen = itertools.count(), []

    def hook(frame, event, _):
        is_ours = event in ("call", "c_return") and frame.f_code.co_filename.startswith(PACKAGE)
        if is_ours and next(moments) == moment:
            seen.append(position())
            raise KeyboardInterrupt

    gc.disable()  # An exception in a destructor would go nowhere.
    sys.setprofile(hook)
    try:
        take()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
        gc.enable()
    return seen


@pytest.mark.parametrize("way", WAYS)
def test_a_handler_at_each_moment_of_a_step(way):
    for moment in itertools.count():
        take, position = WAYS[way]()
        take()
        if not (seen := interrupt_at(moment, take, position)):
            break
        assert seen == [BATCH] == [position()], moment
        assert [first_number(take()) for _ in range(4)] == [4, 8, 12, 16], moment
    assert moment > 10


@pytest.mark.parametrize("way", WAYS)
def test_real_signals_at_random_times(way):
    take, _ = WAYS[way]()
    draw, batches, interruptions = random.Random(0), [], 0
    armed = done = False

    def interrupt(*_):
        nonlocal armed
        if armed:
            armed = False
            raise KeyboardInterrupt

    def pester():
        while not done:
            threading.Event().wait(draw.uniform(0, 0.001))
            os.kill(os.getpid(), signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, interrupt)
    (thread := threading.Thread(target=pester)).start()
    gc.disable()  # Hypothesis times collections in a callback, where an exception goes nowhere.
    try:
        while interruptions < 100 and len(batches) < 100_000:
            try:
                armed = True
                batch = take()
                armed = False
                batches.append(batch)
            except KeyboardInterrupt:
                interruptions += 1
    finally:
        armed, done = False, True
        gc.enable()
        thread.join()
        signal.signal(signal.SIGUSR1, previous)
    assert interruptions >= 10
    assert [first_number(x) for x in batches] == list(range(0, BATCH * len(batches), BATCH))


@pytest.mark.parametrize("length", [{"reader_name": "numbers"}, {"size": 6}], ids=str)
def test_a_handler_at_each_moment_of_an_automatic_reset(length):
    def at_the_end():
        pipe = make(lambda: fn.readers.indexed(np.arange(6), name="numbers"))
        batches = Numbers(pipe, auto_reset=True, **length)
        next(batches), next(batches)
        return batches

    def epochs(batches):
        return [[first_number(x) for x in iter(batches.__next__, None)] for _ in range(4)]

    expected = epochs(at_the_end())
    for moment in itertools.count():
        batches = at_the_end()
        if not interrupt_at(moment, functools.partial(next, batches, None), int):
            break
        assert epochs(batches) == expected, moment
    assert moment > 10

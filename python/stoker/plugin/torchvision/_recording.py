"""Steps that have been recorded for one image, and running them as one plan."""

from __future__ import annotations

import functools
import io
import itertools
import math
import os
import threading
import weakref
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from stoker import _core
from stoker._base.lock import ForkSafeLock
from stoker._graph.arguments import convert_arguments
from stoker._graph.schema import schema_of
from stoker._tensors.arrays import Array
from stoker.errors import DataError

# An operator, its constant arguments, how many more inputs it has, and its per-sample arguments.
Form: TypeAlias = tuple[str, tuple[tuple[str, Any], ...], int, tuple[str, ...]]

DECODER = "decoders.image_as_pillow"
_MAX_PLANS = 1024
_MAX_HELD_BYTES = 32 << 20  # of sources, between two looks at who still holds them
_MAX_RECENT_STEPS = 1 << 16


class _ThreadState(threading.local):
    def __init__(self) -> None:
        # What has run, while a loader is inside its data set on this thread; otherwise None.
        self.tally: Counter[str] | None = None
        self.runner: _core.Runner | None = None
        self.plans: dict[tuple[Form, ...], tuple[_core.Plan, list[tuple[int, str, str]]]] = {}
        self.recent: deque[weakref.ref[Step]] = deque(maxlen=_MAX_RECENT_STEPS)
        self.held_bytes = 0


thread = _ThreadState()
realizing = ForkSafeLock()  # for a data set whose threads share a deferred object
os.register_at_fork(after_in_child=lambda: setattr(thread, "runner", None))


def count(key: str) -> None:
    if thread.tally is not None:
        thread.tally[key] += 1


@functools.cache
def _sorted_names(operator: str, names: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of the arguments that may vary by sample, and those of the others."""
    params = schema_of(operator).params
    varying = tuple(x for x in names if x in params and params[x].per_sample)
    return varying, tuple(x for x in names if x not in varying)


def _frozen(value: Any) -> Any:
    return tuple(value) if type(value) is list else value


def _graph_of(forms: Sequence[Form], is_file: bool) -> _core.Graph:
    """The first source is the image. Each step's node comes right after its own sources."""
    graph = _core.Graph()

    def add(operator: str, inputs: list[_core.Port], arguments: dict[str, Any]) -> _core.Port:
        return graph.add(operator, inputs, arguments, b"a deferred image", False), 0

    port = add("external_source", [], {} if is_file else {"layout": [b"HWC"]})
    for operator, constants, input_count, names in forms:
        inputs = [add("external_source", [], {}) for _ in range(input_count)]
        arguments = {name: add("external_source", [], {}) for name in names}
        arguments |= convert_arguments(operator, dict(constants))
        port = add(operator, [port, *inputs], arguments)
    graph.add_output(port)
    return graph


def _timers(forms: Sequence[Form]) -> list[tuple[int, str, str]]:
    """For each step, its node in that graph and its keys in a tally."""
    nodes = itertools.accumulate(count + len(names) + 1 for _, _, count, names in forms)
    return [(x, f"runs {name}", f"ns {name}") for x, (name, *_) in zip(nodes, forms, strict=True)]


def _run(forms: tuple[Form, ...], inputs: list[Any], out: Array, is_file: bool) -> None:
    if thread.runner is None or len(thread.plans) >= _MAX_PLANS:
        thread.runner, thread.plans = _core.Runner(), {}
    if (plan := thread.plans.get(forms)) is None:
        plan = thread.plans[forms] = thread.runner.add(_graph_of(forms, is_file)), _timers(forms)
    elapsed_ns = thread.runner.run(plan[0], inputs, out)
    if (tally := thread.tally) is not None:
        for node, runs, spent in plan[1]:
            tally[runs] += 1
            tally[spent] += elapsed_ns[node]


def is_intact_jpeg(file: bytes) -> bool:
    answer = np.empty((), np.bool_)
    _run((("is_intact_jpeg", (), 0, ()),), [file], answer, is_file=True)
    return bool(answer)


class Step:
    """Bytes in HWC order that can be made from those of `parent`. Its result never changes, so any
    number of images and tensors may share it."""

    __slots__ = ("__weakref__", "data", "form", "parent", "shape", "uses", "values")

    def __init__(self, parent: Step | None, shape: tuple[int, ...]) -> None:
        self.parent, self.shape = parent, shape
        self.data: Any = None  # the result if it is kept, or a file
        self.form: Form = ("", (), 0, ())
        self.values: Sequence[Any] = ()
        self.uses = 0

    @staticmethod
    def source(data: Array) -> Step:
        """Of pixels or a file that nothing will change."""
        if thread.held_bytes + data.nbytes > _MAX_HELD_BYTES:
            _let_go_of_sources()
        thread.held_bytes += data.nbytes
        step = Step(None, data.shape)
        step.data = data
        return step

    def then(
        self,
        operator: str,
        arguments: Mapping[str, Any],
        inputs: Sequence[Any],
        shape: tuple[int, ...],
    ) -> Step:
        """Arguments that may vary by sample become inputs, so that one plan serves all values."""
        varying, fixed = _sorted_names(operator, tuple(arguments))
        constants = tuple([(x, _frozen(arguments[x])) for x in fixed]) if fixed else ()
        step = Step(self, shape)
        step.form = operator, constants, len(inputs), varying
        step.values = (*inputs, *map(arguments.__getitem__, varying))
        self.uses += 1
        thread.recent.append(weakref.ref(step))
        return step

    def pixels(self) -> Array:
        """The result, which must not be written to."""
        self.uses += 1
        if self.data is None and self.uses > 1:
            self.keep()
        return self.write(np.empty(self.shape, np.uint8)) if self.data is None else self.data

    def keep(self) -> None:
        self.data = self.write(np.empty(self.shape, np.uint8))
        self.parent = None
        thread.held_bytes += self.data.nbytes

    def held_bytes(self) -> int:
        """Of the data that it would be made from."""
        step = self
        while (parent := step.parent) and step.data is None:
            step = parent
        return step.data.nbytes  # type: ignore[no-any-return]

    def write(self, out: Array) -> Array:
        """Runs the steps since the last result that is kept. One that several steps read is made
        whole and kept, so all views of an image share its decoding."""
        steps: list[Step] = []
        start = self
        while (parent := start.parent) and start.data is None:  # Another thread may be keeping it.
            if steps and start.uses > 1:
                start.keep()
            else:
                steps.append(start)
                start = parent
        if not steps:
            out[...] = start.data
            return out
        steps.reverse()
        inputs = [start.data, *(value for step in steps for value in step.values)]
        is_file = steps[0].form[0] == DECODER
        try:
            _run(tuple([step.form for step in steps]), inputs, out, is_file)
        except DataError as error:
            if error.operator != DECODER:
                raise
            steps[0].data = _decode_with_pillow(start.data, steps[0].shape)
            thread.held_bytes += steps[0].data.nbytes
            return self.write(out)
        return out


def _decode_with_pillow(file: Array, shape: tuple[int, ...]) -> Array:
    """Decoders differ in what they make of damage."""
    count("python Pillow decoded a damaged JPEG")
    return np.asarray(JpegImageFile(io.BytesIO(file.data))).reshape(shape)


def _let_go_of_sources() -> None:
    """A thumbnail in a cache or a shuffle buffer must not hold on to a large file. Later steps go
    first, so those that only they held are gone before their turn."""
    while thread.recent:
        step = thread.recent.pop()()
        if step and step.data is None and math.prod(step.shape) < step.held_bytes():
            step.keep()
    thread.held_bytes = 0

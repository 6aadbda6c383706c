"""All that a pipeline keeps: its graph, its engine once it is built, and how far it has run."""

from __future__ import annotations

import time
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, cast

from stoker import _core
from stoker._base.lock import ForkSafeLock
from stoker._graph.operation import Operation
from stoker._runtime.engine import Engine
from stoker._tensors.streams import Stream
from stoker.errors import StateError
from stoker.pipeline._building import build_core
from stoker.pipeline._checkpoint import Checkpoints
from stoker.pipeline._definition import Definition
from stoker.pipeline._outputs import with_names
from stoker.pipeline._settings import Settings


class Owner(Protocol):
    """The methods of a Pipeline that a subclass may override, and that the driver calls."""

    def __enter__(self) -> Owner: ...
    def __exit__(self, *exception: object) -> None: ...
    def define_graph(self) -> Any: ...
    def iter_setup(self) -> None: ...


class Driver:
    built: Engine | None = None

    def __init__(self, owner: Owner, settings: Settings, definition: Definition) -> None:
        self._owner = weakref.ref(owner)  # A cycle would keep the threads until a collection.
        self.settings = settings
        self.definition = definition
        self.checkpoints = Checkpoints(settings)
        self.checks_style = True
        self.lock = ForkSafeLock()  # for running; feeding must never wait for it
        self._build_lock = ForkSafeLock()
        self._style: str | None = None  # "run" or "schedule_run", once one has been used
        self._starting = True  # Nothing of this epoch has been scheduled.
        self._exhausted = False
        self._prescheduled = 0  # iterations that a preview scheduled before they were asked for

    def __del__(self) -> None:
        if self.built:
            self.built.close()

    @property
    def _pipeline(self) -> Owner:
        return cast(Owner, self._owner())

    # Building.

    def output_count(self) -> int:
        if not self.definition.is_complete:
            self._define()
        return self.definition.output_count()

    def output_names(self) -> tuple[str, ...] | None:
        self.output_count()
        return self.definition.names

    def output_keys(self) -> Sequence[str | int]:
        """The outputs' names, or else their positions."""
        count = self.output_count()
        return self.definition.names or range(count)

    def _define(self) -> None:
        with self._build_lock.current(), self._pipeline as pipeline:
            if not self.definition.is_complete:
                self.definition.set_returned(pipeline.define_graph())

    def lower(self) -> tuple[_core.Graph, list[Operation]]:
        count = self.output_count()
        graph, operations = self.definition.lower()
        self.settings.expect_outputs(graph, count)
        return graph, operations

    @property
    def engine(self) -> Engine:
        return self.built or self._build()

    def _build(self) -> Engine:
        with self._build_lock.current():
            if self.built is None:
                graph, operations = self.lower()
                engine = Engine(build_core(graph, self.settings, will_run=True), operations)
                self.checkpoints.restore(engine)
                engine.feeder.start(self.settings.workers())
                self.built, self.definition.is_built = engine, True
            return self.built

    def keep_damaged_shards(self) -> None:
        """Makes that the option's default, if it is not too late."""
        if self.built is None and self.settings.keep_damaged_shards is None:
            self.settings.keep_damaged_shards = True

    def planned(self) -> _core.Pipeline:
        if self.built:
            return self.built.core
        return build_core(self.lower()[0], self.settings, will_run=False)

    # Running.

    def use_style(self, style: str) -> None:
        if self.checks_style and self._style not in (None, style):
            raise StateError(f"this pipeline is driven by {self._style}(), so not by {style}() too")
        self._style = style

    def _schedule(self, count: int) -> None:
        engine = self.engine
        for _ in range(count):
            if self._exhausted:
                break
            start = time.monotonic_ns()
            try:
                self._pipeline.iter_setup()
                engine.feeder.pull()
            except StopIteration:
                self._exhausted = True
            else:
                engine.core.note_input(time.monotonic_ns() - start)
                engine.core.schedule()
                self._starting = False
        if not self.settings.exec_async:
            engine.core.settle()

    def _feed_and_fill(self, inputs: Mapping[str, object]) -> None:
        engine = self.engine
        if inputs:
            if engine.depth > 1:
                raise StateError("run() takes inputs only with prefetch_queue_depth=1")
            engine.feeder.feed(inputs)
        self._schedule(engine.depth - engine.core.pending())

    def schedule_next(self) -> None:
        with self.lock.current():
            prescheduled, self._prescheduled = self._prescheduled, 0
            self._schedule((self.engine.depth if self._starting else 1) - prescheduled)
            self._starting &= not prescheduled

    def schedule_in_advance(self) -> None:
        """Has one iteration under way, which counts as the next that is asked for."""
        if self.is_empty():
            starting = self._starting
            self._schedule(1)
            self._starting, self._prescheduled = starting, self.engine.core.pending()

    def is_empty(self) -> bool:
        return not self.built or self.built.core.pending() == 0

    def fetch(
        self, stream: Stream | None, inputs: Mapping[str, object] | None = None
    ) -> tuple[Any, ...]:
        """With `inputs`, it first feeds those and fills the queue."""
        lock = self.lock.current()
        lock.held = True
        try:
            if inputs is not None:
                self._feed_and_fill(inputs)
            if self.is_empty():
                raise StopIteration
            self._prescheduled = 0
            engine = self.engine
            outputs = with_names(engine.peek(stream), self.definition.names)
            del engine.core.peeked
            return outputs
        finally:
            del lock.held

    def reset(self) -> None:
        with self.lock.current():
            if self._exhausted:
                self._exhausted, self._starting = False, True
                self.engine.feeder.next_epoch()

    def position(self) -> dict[str, Any]:
        """What a checkpoint would hold now."""
        with self.lock.current():
            return self.checkpoints.state(self.engine)

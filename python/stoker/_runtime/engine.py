"""A built pipeline: the C object, and all the Python objects that its threads may touch."""

from __future__ import annotations

import atexit
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from stoker import _core
from stoker._graph.callback import on_engine_thread, unwrap
from stoker._graph.operation import Operation
from stoker._runtime import credentials
from stoker._sources.feeder import Feeder
from stoker._tensors.base import wrap_batch
from stoker._tensors.streams import Stream
from stoker.errors import CallbackError, Error, OutOfMemoryError, StateError

T = TypeVar("T")

_STOP_TIMEOUT_MS = 2000  # for a callback that is under way when its pipeline is dropped


class Options(NamedTuple):
    """stk_options."""

    batch_size: int
    num_threads: int
    seed: int
    cpu_queue_depth: int
    gpu_queue_depth: int
    concurrency: int
    queue_policy: int
    set_affinity: bool
    device_id: int
    stream_policy: int
    max_streams: int
    max_memory: int
    retry_seconds: float
    read_ahead_bytes: int
    stall_seconds: int
    max_pixels: int
    max_sample_bytes: int
    max_jpeg_scans: int
    jpeg_index: bytes | None
    jpeg_index_group: bytes | None
    jpeg_index_bytes: int
    cache: bytes | None
    cache_bytes: int
    keep_damaged_shards: bool
    max_video_frames: int
    max_clip_frames: int
    max_audio_samples: int
    max_sample_rate: int


class NodeInfo(NamedTuple):
    """stk_node_info."""

    name: str
    operator: str
    id: int
    unit: int
    is_reader: bool
    samples: int
    bytes: int
    seconds: float
    number: int
    backend: int
    falls_back: bool
    stream: int
    sends: bool
    waits: list[int]
    extra_streams: int
    leader: int


def nodes_of(core: _core.Pipeline) -> list[NodeInfo]:
    return [NodeInfo(*row) for row in core.nodes()]


class Engine:
    def __init__(self, core: _core.Pipeline, operations: Sequence[Operation]) -> None:
        """`operations` are the graph's nodes, or empty if it was not defined in Python."""
        self.core = core
        self.options = Options(*self.core.options())
        self.names = {operations[n.id]: n.name for n in self.nodes() if operations and n.id >= 0}
        self.depth = self.core.depth()
        queues = {name: x.input_queue for x, name in self.names.items() if x.input_queue}
        self.feeder = Feeder(self.core, self.options.batch_size, self.options.stall_seconds, queues)
        self._process = os.getpid()
        _engines[id(self)] = self
        if _exiting and threading.current_thread().daemon:
            raise StateError("a daemon thread cannot build a pipeline while the program exits")

    def nodes(self) -> list[NodeInfo]:
        return nodes_of(self.core)

    def peek(self, stream: Stream | None) -> tuple[Any, ...]:
        """The oldest iteration's outputs. `del core.peeked` consumes it."""
        batches = self.wait_for(self.core.peek)
        try:
            return self.wrap(batches, stream)
        except Exception:
            del self.core.peeked
            raise

    @staticmethod
    def wrap(batches: list[_core.Batch], stream: Stream | None = None) -> tuple[Any, ...]:
        return tuple(wrap_batch(x, stream) for x in batches)

    def wait_for(self, result_of: Callable[[], T]) -> T:
        """Calls the library, and passes on its warnings and the exceptions of callbacks."""
        try:
            result = result_of()
        except (CallbackError, OutOfMemoryError) as error:
            failure = [error]
        else:
            self.core.issue_warnings()
            return result
        # Raised outside `except` to keep its context, and popped so that this frame makes no cycle.
        raise unwrap(failure.pop())

    def close(self) -> None:
        """Stops the threads. Until that works, what they use is kept alive."""
        if self._process != os.getpid():
            return
        _stopping.add(self)
        if self.core.stop(0 if on_engine_thread() else _STOP_TIMEOUT_MS):
            _stopping.discard(self)
        self.feeder.close()
        for engine in list(_stopping):
            if engine.core.stop(0):
                _stopping.discard(engine)


# Unlike a WeakSet, this can be listed while other threads add to it.
_engines: weakref.WeakValueDictionary[int, Engine] = weakref.WeakValueDictionary()
_stopping: set[Engine] = set()
_exiting = False


def _silence_daemon_threads() -> None:
    """They are about to find their pipelines stopped. A traceback would be noise, and Python aborts
    if one is being written as it finishes."""
    report = threading.excepthook

    def report_others(failure: threading.ExceptHookArgs) -> None:
        if not (issubclass(failure.exc_type, Error) and failure.thread and failure.thread.daemon):
            report(failure)

    threading.excepthook = report_others


# Before the next, so that the source is still there while the pipelines stop.
credentials.install()


@atexit.register
def _close_all() -> None:
    """No callback may start once the interpreter is shutting down."""
    global _exiting
    _exiting = True
    _silence_daemon_threads()
    engines = {engine for each in _engines.valuerefs() if (engine := each())} | _stopping
    for engine in engines:
        engine.core.stop(0)
    for engine in engines:
        engine.close()

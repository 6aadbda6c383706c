"""Pipeline."""

from __future__ import annotations

import inspect
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from stoker import _core, _graph
from stoker._engine import Engine, Options, nodes_of
from stoker._enums import DALIDataType
from stoker._streams import Stream, as_stream
from stoker.data_node import DataNode
from stoker.errors import ArgumentError, Error, StateError
from stoker.pipeline._checkpoint import Checkpoints
from stoker.pipeline._definition import Definition
from stoker.pipeline._pickling import State, restore, state_of
from stoker.pipeline._plan import Plan, plan_of
from stoker.pipeline._preview import Preview
from stoker.pipeline._profile import Profile
from stoker.pipeline._settings import (
    OperatorConcurrency,
    QueueDepthPolicy,
    Settings,
    StreamPolicy,
    keywords_for,
)
from stoker.pipeline.stream_passes import _build

T = TypeVar("T")


class _Setting(Generic[T]):
    """Reads a setting. A subclass may still use the name for an attribute of its own."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, pipeline: Pipeline, owner: type | None = None) -> T:
        value: T = self if pipeline is None else getattr(pipeline._settings, self._name)
        return value


class Pipeline(Definition):
    """A graph of operators, and the threads that run it ahead of the program.

    Parameters
    ----------
    batch_size
        Samples per batch. An external source may give fewer.
    num_threads
        By default, one per core.
    seed
        The same seed gives the same samples. By default, another one each time.
    prefetch_queue_depth
        How many iterations are under way at once: a number, or {"cpu_size": a, "gpu_size": b}.
    exec_pipelined
        If false, the depth is 1: nothing runs ahead of `run()`.
    exec_async
        If false, scheduling returns only once the work is done: nothing runs between calls.
    concurrency, queue_policy
        See `OperatorConcurrency` and `QueueDepthPolicy`.
    device_id
        The GPU, if the graph uses one. By default, the current one when the pipeline is built.
    stream_policy, max_streams
        See `StreamPolicy`. There are at most 8 streams by default.
    stream_passes, profile
        Functions of `(graph, streams)` that move nodes between streams, and a profile, or the path
        of a saved one, that tells them each node's cost. See `stoker.pipeline.stream_passes`.
    max_memory
        Bytes for the pools and queues, on all devices together. Less is then prefetched.
    set_affinity
        Ties each thread to a core.
    output_dtype, output_ndim, output_layout
        What each output must have: one value for all, or a list in which None allows anything.
    enable_checkpointing, checkpoint
        Whether `checkpoint()` may be called, and a result of it to go on from.
    py_num_workers, py_start_method, py_callback_pickler
        For external sources with `parallel=True`.

    Accepted for DALI's sake, with no effect: bytes_per_sample, enable_memory_stats, exec_dynamic,
    experimental_exec_dynamic, default_cuda_stream_priority.
    """

    batch_size = _Setting[int]()
    max_batch_size = _Setting[int]("batch_size")
    device_id = _Setting[int | None]()
    seed = _Setting[int | None]()
    exec_pipelined = _Setting[bool]()
    exec_async = _Setting[bool]()
    exec_dynamic = _Setting[bool]()
    exec_separated = _Setting[bool]("separated")
    prefetch_queue_depth = _Setting[Any]()
    set_affinity = _Setting[bool]()
    max_streams = _Setting[int | None]()
    max_memory = _Setting[int | None]()
    default_cuda_stream_priority = _Setting[int | None]()
    enable_memory_stats = _Setting[bool]()
    py_num_workers = _Setting[int]()
    py_start_method = _Setting[str]()
    stream_policy = _Setting[StreamPolicy | None]()
    concurrency = _Setting[OperatorConcurrency | None]()
    queue_policy = _Setting[QueueDepthPolicy | None]()

    _built: Engine | None = None

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        super().__init__()
        self._settings = Settings(*positional, **keywords)
        self._checkpoints = Checkpoints(self._settings)
        self._style: str | None = None  # "run" or "schedule_run", once one has been used
        self._checks_style = True
        self._starting = True  # Nothing of this epoch has been scheduled.
        self._exhausted = False
        self._advance = 0  # iterations that preview() scheduled before they were asked for

    __signature__ = inspect.signature(Settings).replace(return_annotation=inspect.Signature.empty)

    def __del__(self) -> None:
        if self._built:
            self._built.close()

    def __getstate__(self) -> State:
        """A pickle or a copy is not built, and starts where this one did."""
        return state_of(self)

    def __setstate__(self, state: State) -> None:
        restore(self, state)

    @property
    def num_threads(self) -> int | None:
        return self._built.options.num_threads if self._built else self._settings.num_threads

    @property
    def cpu_queue_size(self) -> int:
        return self._settings.depth("cpu_size")

    @property
    def gpu_queue_size(self) -> int:
        return self._settings.depth("gpu_size")

    def output_dtype(self) -> list[DALIDataType | None]:
        return self._settings.per_output("output_dtype", self.num_outputs)

    def output_ndim(self) -> list[int | None]:
        return self._settings.per_output("output_ndim", self.num_outputs)

    def _lower(self) -> tuple[_core.Graph, list[_graph.Operation]]:
        graph, operations = super()._lower()
        self._settings.expect_outputs(graph, self.num_outputs)
        return graph, operations

    def _options(self) -> Options:
        if self._settings.batch_size is None:
            raise ArgumentError("the pipeline needs a batch_size")
        return self._settings.options()

    def _make_core(self, graph: _core.Graph, will_run: bool) -> _core.Pipeline:
        passes, profile = self._settings.stream_passes or (), self._settings.profile
        return _build(graph, self._options(), will_run, passes, profile)

    @property
    def _engine(self) -> Engine:
        if self._built is None:
            graph, operations = self._lower()
            engine = Engine(self._make_core(graph, will_run=True), operations)
            self._checkpoints.restore(engine)
            engine.feeder.start(self)
            self._built, self._frozen = engine, True
        return self._built

    def build(self) -> None:
        """Checks and plans the graph, and opens its readers. Whatever needs that calls it."""
        self._engine.core.issue_warnings()

    def _planned(self) -> _core.Pipeline:
        if self._built:
            return self._built.core
        return self._make_core(self._lower()[0], will_run=False)

    def plan(self) -> Plan:
        """The nodes that will run, with their units, streams and events. It needs no GPU."""
        return plan_of(nodes_of(self._planned()))

    def start_py_workers(self) -> None:
        """Starts the processes of parallel sources. It builds, which starts no threads."""
        self.build()

    def iter_setup(self) -> None:
        """A subclass may call `feed_input` here. It runs before each iteration is scheduled."""

    def feed_input(
        self,
        data_node: DataNode | str,
        data: object,
        layout: str | None = None,
        cuda_stream: object = None,
        use_copy_kernel: bool = False,
    ) -> None:
        """Queues a batch for an external source that has no `source`, given by node or by name."""
        if isinstance(data_node, DataNode):
            data_node = self._engine.names.get(data_node.source, data_node.name)
        self._engine.feeder.feed({data_node: data}, layout, as_stream(cuda_stream))

    def input_feed_count(self, input_name: str) -> int:
        """How many batches an input needs before the first `run()`."""
        return self._engine.depth

    def _use_style(self, style: str) -> None:
        if self._checks_style and self._style not in (None, style):
            raise StateError(f"this pipeline is driven by {self._style}(), so not by {style}() too")
        self._style = style

    def enable_api_check(self, enable: bool) -> None:
        """Whether mixing `run()` with `schedule_run()` is an error."""
        self._checks_style = enable

    def _schedule(self, count: int) -> None:
        engine = self._engine
        for _ in range(count):
            if self._exhausted:
                break
            start = time.monotonic_ns()
            try:
                self.iter_setup()
                engine.feeder.pull()
            except StopIteration:
                self._exhausted = True
            else:
                engine.core.note_input(time.monotonic_ns() - start)
                engine.core.schedule()
                self._starting = False
        if not self._settings.exec_async:
            engine.core.settle()

    def _fetch(self, stream: Stream | None) -> tuple[Any, ...]:
        if self.empty():
            raise StopIteration
        self._advance = 0
        return self._engine.fetch(stream)

    def run(self, cuda_stream: object = None, **inputs: object) -> tuple[Any, ...]:
        """Gives the next batch of each output. They are the caller's for as long as it likes.

        Other keywords feed external sources by name, which needs a queue depth of 1. StopIteration
        means that a source has run out. After any other exception, the next call goes on.
        `cuda_stream` will use the outputs on the GPU: their memory outlasts its work.
        """
        self._use_style("run")
        if inputs:
            if self._engine.depth > 1:
                raise StateError("run() takes inputs only with prefetch_queue_depth=1")
            self._engine.feeder.feed(inputs)
        engine = self._engine
        self._schedule(engine.depth - engine.core.pending())
        return self._fetch(as_stream(cuda_stream))

    def schedule_run(self) -> None:
        """Asks for one more iteration; at the start of an epoch, for as many as fill the queue."""
        self._use_style("schedule_run")
        advance, self._advance = self._advance, 0
        self._schedule((self._engine.depth if self._starting else 1) - advance)
        self._starting &= not advance

    def share_outputs(self, cuda_stream: object = None) -> tuple[Any, ...]:
        """Waits for the oldest iteration that was scheduled. With none, raises StopIteration."""
        self._use_style("schedule_run")
        return self._fetch(as_stream(cuda_stream))

    outputs = share_outputs

    def release_outputs(self) -> None:
        """Only checks the calling style: a batch is released when its last reference goes."""
        self._use_style("schedule_run")

    def empty(self) -> bool:
        """Whether no iteration is scheduled and unfetched."""
        return not self._built or self._built.core.pending() == 0

    def reset(self) -> None:
        """Starts the next epoch if a source has run out, and otherwise does nothing."""
        if self._exhausted:
            self._exhausted, self._starting = False, True
            self._engine.feeder.next_epoch()

    def checkpoint(self, filename: str | os.PathLike[str] | None = None) -> bytes:
        """JSON from which the same pipeline goes on after the last batch that was fetched."""
        json = self._checkpoints.write(self._checkpoints.state(self._engine))
        if filename is not None:
            Path(filename).write_bytes(json)
        return json

    @property
    def is_restored_from_checkpoint(self) -> bool:
        return self._settings.checkpoint is not None

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """How the reader `name` divides its data set; with no name, that for each reader."""
        if name is not None:
            return self._engine.core.reader(name)
        return {x.name: self.reader_meta(x.name) for x in self._engine.nodes() if x.is_reader}

    def epoch_size(self, name: str | None = None) -> Any:
        """The reader's number of samples, padding included; with no name, that for each reader."""
        if name is not None:
            return self.reader_meta(name)["epoch_size_padded"]
        return {reader: self.epoch_size(reader) for reader in self.reader_meta()}

    def executor_statistics(self) -> dict[str, dict[str, Any]]:
        """For each node of the plan: its operator and unit, and the seconds, samples and output
        bytes of its work so far. Prefetched work counts, and seconds are summed over threads."""
        keys = ("operator", "unit", "seconds", "samples", "bytes")
        return {x.name: {key: getattr(x, key) for key in keys} for x in self._engine.nodes()}

    def profile(self) -> Profile:
        """Records where the time goes: `with pipe.profile() as p: ...`, then `print(p)`."""
        return Profile(self._engine.core.profile())

    def preview(self, output: int | None = None, count: int = 64) -> Preview:
        """A contact sheet of the next batch, which the pipeline still gives afterwards.

        It shows the first `count` samples of `output`, by default the first that holds images,
        with normalising undone. If another output has a number for each, that is written below.
        """
        if output is not None and output < 0:
            raise ArgumentError(f"output must not be negative, but is {output}")
        engine = self._engine
        if self.empty():
            starting = self._starting
            self._schedule(1)
            self._starting, self._advance = starting, engine.core.pending()
        if self.empty():
            raise StateError("there is no batch to preview: a source has run out")
        chosen = -1 if output is None else output
        return Preview(*engine.wait_for(lambda: engine.core.preview(chosen, count)))

    def serialize(
        self,
        define_graph: Callable[[], Any] | None = None,
        filename: str | os.PathLike[str] | None = None,
    ) -> bytes:
        """The graph and its settings as JSON, which is also written to `filename` if that is given.

        External sources are saved without their `source`, as inputs to be fed by name.
        """
        if define_graph:
            with self:
                self._set_returned(define_graph())
        json = self._lower()[0].save(self._settings.options())
        if filename is not None:
            Path(filename).write_bytes(json)
        return json

    @classmethod
    def deserialize(
        cls,
        serialized_pipeline: bytes | str | None = None,
        filename: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> Self:
        """Makes a pipeline of what `serialize` gave. Keywords replace the saved settings."""
        graph, options = _load(serialized_pipeline, filename)
        pipeline = cls(**keywords_for(options) | settings)
        pipeline._loaded, pipeline._frozen = graph, True
        return pipeline

    def deserialize_and_build(self, serialized_pipeline: bytes | str) -> None:
        """Takes the saved graph, and the saved batch size and seed where this has none."""
        self._check_not_frozen()
        self._loaded, options = _load(serialized_pipeline, None)
        self._frozen = True
        for name in ("batch_size", "seed"):
            if getattr(self._settings, name) is None:
                setattr(self._settings, name, keywords_for(options)[name])
        self.build()

    def save_graph_to_dot_file(
        self,
        filename: str | os.PathLike[str],
        *,
        show_tensors: bool = False,
        show_ids: bool | None = None,
        use_colors: bool = False,
    ) -> None:
        """Draws the plan for Graphviz. Dashed edges are arguments, and bold ones carry windows."""
        Path(filename).write_bytes(self._planned().dot(show_tensors, bool(show_ids), use_colors))


def _load(
    json: bytes | str | None, filename: str | os.PathLike[str] | None
) -> tuple[_core.Graph, Options]:
    if filename is not None and json is None:
        try:
            return _load(Path(filename).read_bytes(), None)
        except Error as error:
            raise type(error)(f"{os.fspath(filename)}: {error}") from None
    if filename is not None or json is None:
        raise ArgumentError("give either a serialized pipeline or a filename")
    graph, options = _core.load(json.encode() if isinstance(json, str) else bytes(json))
    return graph, Options(*options)

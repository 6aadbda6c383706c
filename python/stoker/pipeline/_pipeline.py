"""Pipeline."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from stoker import _core
from stoker._base.paths import local_path
from stoker._graph.scope import Scope, scopes
from stoker._runtime.engine import Options, nodes_of
from stoker._tensors.enums import DALIDataType
from stoker._tensors.streams import as_stream
from stoker.data_node import DataNode
from stoker.errors import ArgumentError, Error, StateError
from stoker.jpeg_index import Info, _info_from
from stoker.pipeline._checkpoint import write_checkpoint
from stoker.pipeline._definition import Definition
from stoker.pipeline._driver import Driver
from stoker.pipeline._outputs import position_of
from stoker.pipeline._pickling import restore, state_of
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

T = TypeVar("T")


class _Setting(Generic[T]):
    """Reads a setting. A subclass may still use the name for an attribute of its own."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, pipeline: Pipeline, owner: type | None = None) -> T:
        value: T = self if pipeline is None else getattr(pipeline._stoker.settings, self._name)
        return value


class Pipeline:
    """A graph of operators, and the threads that run it ahead of the program.

    Parameters
    ----------
    batch_size
        Samples per batch. An external source may give fewer.
    num_threads
        By default, one for each CPU of this process's share among the ranks on the machine.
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
        Ties each thread to a CPU of that share.
    retry_seconds
        For how long a failing read of storage is retried; 0 for not at all. Like the next ten,
        it has an environment variable for its default: STOKER_RETRY_SECONDS, and so on.
    read_ahead_bytes
        The most that is read ahead of the workers when storage is slow.
    stall_seconds
        How long the pipeline may make no progress before it warns.
    max_pixels, max_sample_bytes, max_jpeg_scans, max_video_frames, max_clip_frames
        Limits on the data. Going past one raises `LimitError` before the memory is taken.
    max_audio_samples, max_sample_rate
        The same, for the samples in all channels of an audio file, and for their rate in Hz.
    jpeg_index, jpeg_index_bytes, jpeg_index_group
        Where the JPEG index is: True for shared memory, False for nowhere, or a folder. Its
        budget. And a name that keeps it apart from the index of the user's other jobs.
    cache, cache_bytes
        The folder of the disk cache for remote data, and its budget; 0 for no cache.
    keep_damaged_shards
        A shard that is cut short or damaged gives a warning, and its samples up to that point.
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
    retry_seconds = _Setting[float | None]()
    read_ahead_bytes = _Setting[int | None]()
    stall_seconds = _Setting[int | None]()
    max_pixels = _Setting[int | None]()
    max_sample_bytes = _Setting[int | None]()
    max_jpeg_scans = _Setting[int | None]()
    jpeg_index = _Setting[bool | str | os.PathLike[str] | None]()
    jpeg_index_group = _Setting[str | None]()
    jpeg_index_bytes = _Setting[int | None]()
    cache = _Setting[str | os.PathLike[str] | None]()
    cache_bytes = _Setting[int | None]()
    keep_damaged_shards = _Setting[bool | None]()
    max_video_frames = _Setting[int | None]()
    max_clip_frames = _Setting[int | None]()
    max_audio_samples = _Setting[int | None]()
    max_sample_rate = _Setting[int | None]()
    default_cuda_stream_priority = _Setting[int | None]()
    enable_memory_stats = _Setting[bool]()
    py_num_workers = _Setting[int]()
    py_start_method = _Setting[str]()
    stream_policy = _Setting[StreamPolicy | None]()
    concurrency = _Setting[OperatorConcurrency | None]()
    queue_policy = _Setting[QueueDepthPolicy | None]()

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        super().__init__()
        # This is our only private name, so that a subclass may use any other.
        self._stoker = Driver(self, Settings(*positional, **keywords), Definition())

    __signature__ = inspect.signature(Settings).replace(return_annotation=inspect.Signature.empty)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy is not built, and starts where this one did."""
        return state_of(self, self._stoker)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._stoker = restore(self, state)

    @property
    def num_threads(self) -> int | None:
        engine = self._stoker.built
        return engine.options.num_threads if engine else self._stoker.settings.num_threads

    @property
    def cpu_queue_size(self) -> int:
        return self._stoker.settings.depth("cpu_size")

    @property
    def gpu_queue_size(self) -> int:
        return self._stoker.settings.depth("gpu_size")

    def output_dtype(self) -> list[DALIDataType | None]:
        return self._stoker.settings.per_output("output_dtype", self.num_outputs)

    def output_ndim(self) -> list[int | None]:
        return self._stoker.settings.per_output("output_ndim", self.num_outputs)

    @property
    def num_outputs(self) -> int:
        return self._stoker.output_count()

    def output_names(self) -> tuple[str, ...] | None:
        """The keys of the dict that the definition returned, if it did."""
        return self._stoker.output_names()

    @staticmethod
    def current() -> Pipeline | None:
        """The pipeline that this thread is defining."""
        return scopes.current.pipeline if scopes.current else None

    @staticmethod
    def push_current(pipeline: Pipeline | None) -> Pipeline | None:
        """Makes `pipeline` the one that is being defined, and gives the one that was."""
        previous = Pipeline.current()
        scope = (
            None if pipeline is None else Scope(pipeline, pipeline._stoker.definition.operations)
        )
        scopes.stack.append(scope)
        return previous

    @staticmethod
    def pop_current() -> None:
        """Undoes `push_current`."""
        if not scopes.stack:
            raise StateError("pop_current() has no push_current() before it")
        scopes.stack.pop()

    def __enter__(self) -> Self:
        self.push_current(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.pop_current()

    def define_graph(self) -> Any:
        """A subclass may define the graph here, and return its outputs."""
        raise StateError("the pipeline has no outputs: call set_outputs() or write define_graph()")

    def set_outputs(self, *output_data_nodes: object) -> None:
        """Says what `run()` returns, or names it with one dict. Numbers and arrays become
        constants."""
        self._stoker.definition.set_outputs(output_data_nodes)

    def add_sink(self, edge: DataNode) -> None:
        """Has a node run although no output needs it."""
        self._stoker.definition.add_sink(edge)

    def build(self) -> None:
        """Checks and plans the graph, and opens its readers. Whatever needs that calls it."""
        self._stoker.engine.core.issue_warnings()

    def plan(self) -> Plan:
        """The nodes that will run, with their units, streams and events. It needs no GPU."""
        return plan_of(nodes_of(self._stoker.planned()))

    def jpeg_index_info(self) -> Info:
        """Describes the JPEG index that this pipeline would open if it were built now."""
        return _info_from(_core.jpeg_index_info(self._stoker.settings.options()))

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
            data_node = self._stoker.engine.names.get(data_node.source, data_node.name)
        self._stoker.engine.feeder.feed({data_node: data}, layout, as_stream(cuda_stream))

    def input_feed_count(self, input_name: str) -> int:
        """How many batches an input needs before the first `run()`."""
        return self._stoker.engine.depth

    def enable_api_check(self, enable: bool) -> None:
        """Whether mixing `run()` with `schedule_run()` is an error."""
        self._stoker.checks_style = enable

    def run(self, cuda_stream: object = None, **inputs: object) -> tuple[Any, ...]:
        """Gives the next batch of each output. They are the caller's for as long as it likes.

        The result is a tuple. If the outputs have names, it takes those as indices too.
        Other keywords feed external sources by name, which needs a queue depth of 1. StopIteration
        means that a source has run out. After any other exception, the next call goes on.
        `cuda_stream` will use the outputs on the GPU: their memory outlasts its work.
        """
        self._stoker.use_style("run")
        return self._stoker.fetch(as_stream(cuda_stream), inputs)

    def schedule_run(self) -> None:
        """Asks for one more iteration; at the start of an epoch, for as many as fill the queue."""
        self._stoker.use_style("schedule_run")
        self._stoker.schedule_next()

    def share_outputs(self, cuda_stream: object = None) -> tuple[Any, ...]:
        """Waits for the oldest iteration that was scheduled. With none, raises StopIteration."""
        self._stoker.use_style("schedule_run")
        return self._stoker.fetch(as_stream(cuda_stream))

    outputs = share_outputs

    def release_outputs(self) -> None:
        """Only checks the calling style: a batch is released when its last reference goes."""
        self._stoker.use_style("schedule_run")

    def empty(self) -> bool:
        """Whether no iteration is scheduled and unfetched."""
        return self._stoker.is_empty()

    def reset(self) -> None:
        """Starts the next epoch if a source has run out, and otherwise does nothing."""
        self._stoker.reset()

    def checkpoint(self, filename: str | os.PathLike[str] | None = None) -> bytes:
        """JSON from which the same pipeline goes on after the last batch that was fetched."""
        json = write_checkpoint(self._stoker.position())
        if filename is not None:
            local_path(filename).write_bytes(json)
        return json

    @property
    def is_restored_from_checkpoint(self) -> bool:
        return self._stoker.settings.checkpoint is not None

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """How the reader `name` divides its data set; with no name, that for each reader."""
        if name is not None:
            return self._stoker.engine.core.reader(name)
        return {
            x.name: self.reader_meta(x.name) for x in self._stoker.engine.nodes() if x.is_reader
        }

    def epoch_size(self, name: str | None = None) -> Any:
        """The reader's number of samples, padding included; with no name, that for each reader."""
        if name is not None:
            return self.reader_meta(name)["epoch_size_padded"]
        return {reader: self.epoch_size(reader) for reader in self.reader_meta()}

    def class_names(self, name: str | None = None) -> list[str]:
        """The names that the labels of the reader `name` stand for: of its class folders, or of
        its labels with label_kind="name". `name` is needed only if readers differ in those."""
        readers = self.reader_meta() if name is None else [name]
        found = [names for x in readers if (names := self._stoker.engine.core.class_names(x))]
        if not found:
            raise ArgumentError('only class folders and label_kind="name" give classes names')
        if any(names != found[0] for names in found):
            raise ArgumentError("the readers have different classes, so give the name of one")
        return found[0]

    def executor_statistics(self) -> dict[str, dict[str, Any]]:
        """For each node of the plan: its operator and unit, and the seconds, samples and output
        bytes of its work so far. Prefetched work counts, and seconds are summed over threads."""
        keys = ("operator", "unit", "seconds", "samples", "bytes")
        return {x.name: {key: getattr(x, key) for key in keys} for x in self._stoker.engine.nodes()}

    def profile(self) -> Profile:
        """Records where the time goes: `with pipe.profile() as p: ...`, then `print(p)`."""
        return Profile(self._stoker.engine.core.profile())

    def preview(self, output: int | str | None = None, count: int = 64) -> Preview:
        """A contact sheet of the next batch, which the pipeline still gives afterwards.

        It shows the first `count` samples of `output`, by default the first that holds images,
        with normalising undone, or else spectrograms or audio. If another output has a number for
        each, that is written below, and so is one that is text.
        """
        if isinstance(output, str):
            output = position_of(output, self._stoker.output_keys(), "preview")
        if output is not None and output < 0:
            raise ArgumentError(f"output must not be negative, but is {output}")
        engine = self._stoker.engine
        with self._stoker.lock.current():
            self._stoker.schedule_in_advance()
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
                self._stoker.definition.set_returned(define_graph())
        json = self._stoker.lower()[0].save(self._stoker.settings.options())
        if filename is not None:
            local_path(filename).write_bytes(json)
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
        pipeline._stoker.definition.load(graph)
        return pipeline

    def deserialize_and_build(self, serialized_pipeline: bytes | str) -> None:
        """Takes the saved graph, and the saved batch size and seed where this has none."""
        graph, options = _load(serialized_pipeline, None)
        self._stoker.definition.load(graph)
        for name in ("batch_size", "seed"):
            if getattr(self._stoker.settings, name) is None:
                setattr(self._stoker.settings, name, keywords_for(options)[name])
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
        local_path(filename).write_bytes(
            self._stoker.planned().dot(show_tensors, bool(show_ids), use_colors)
        )


def _load(
    json: bytes | str | None, filename: str | os.PathLike[str] | None
) -> tuple[_core.Graph, Options]:
    if filename is not None and json is None:
        saved = local_path(filename).read_bytes()
        try:
            return _load(saved, None)
        except Error as error:
            raise type(error)(f"{os.fspath(filename)}: {error}") from None
    if filename is not None or json is None:
        raise ArgumentError("give either a serialized pipeline or a filename")
    graph, options = _core.load(json.encode() if isinstance(json, str) else bytes(json))
    return graph, Options(*options)

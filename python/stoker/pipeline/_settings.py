"""A pipeline's settings, and what the engine makes of them."""

import enum
import numbers
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias

from stoker import _core
from stoker._runtime.engine import Options
from stoker._sources.source import WorkerSettings
from stoker._tensors.enums import DALIDataType, to_dali_type
from stoker.errors import ArgumentError
from stoker.pipeline.stream_passes import StreamPass


class _Savable(Protocol):
    def to_json(self) -> str: ...


ProfileSource: TypeAlias = str | os.PathLike[str] | _Savable


class OperatorConcurrency(enum.Enum):
    """How many scheduling units run at a time. The samples of one always run in parallel."""

    FULL = 0
    BACKEND = 1
    NONE = 2


class QueueDepthPolicy(enum.Enum):
    """Which units may be more than one iteration ahead of their consumers."""

    FULLY_BUFFERED = 0
    BACKEND_CHANGE = 1
    OUTPUT_ONLY = 2


class StreamPolicy(enum.Enum):
    """How the nodes that use a GPU share its streams."""

    PER_BACKEND = 0
    SINGLE = 1
    PER_OPERATOR = 2


def _positive(name: str, value: Any, bits: int = 31) -> int:
    if not hasattr(value, "__index__") or not 0 < operator.index(value) < 2**bits:
        raise ArgumentError(f"{name} must be a positive integer, not {value!r}")
    return operator.index(value)


def _amount(name: str, value: object) -> int:
    return 0 if value is None else _positive(name, value, 63)


def _retry_seconds(value: object) -> float:
    if value is None:
        return 0
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise ArgumentError(f"retry_seconds must be a number, 0 or more, not {value!r}")
    return float(value) or -1


def _text(name: str, value: object) -> bytes | None:
    if value is None:
        return None
    if not isinstance(value, str) or "\0" in value:
        raise ArgumentError(f"{name} must be a string with no null character, not {value!r}")
    return os.fsencode(value)


def _index_place(value: object) -> bytes | None:
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, os.PathLike):
        value = os.path.join(os.curdir, os.fsdecode(value))  # A folder may be named "off".
    elif not isinstance(value, str | None):
        raise ArgumentError(f"jpeg_index must be True, False or a folder, not {value!r}")
    return _text("jpeg_index", value)


def _cache_folder(value: object) -> bytes | None:
    if not isinstance(value, str | os.PathLike | None) or value == "":
        raise ArgumentError(f"cache must be a folder, not {value!r}; cache_bytes=0 turns it off")
    return _text("cache", None if value is None else os.fsdecode(value))


def _cache_bytes(value: Any) -> int:
    if value is None:
        return 0
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) < 2**63:
        raise ArgumentError(f"cache_bytes must be an integer, 0 or more, not {value!r}")
    return operator.index(value) or -1


def _flag(name: str, value: object) -> bool:
    if value not in (None, False, True):
        raise ArgumentError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _decoded(text: bytes | None) -> str | None:
    return None if text is None else os.fsdecode(text)


def _policy(name: str, value: object, members: type[enum.Enum]) -> int:
    if value is not None and not isinstance(value, members):
        raise ArgumentError(f"{name} must be a member of {members.__name__}, not {value!r}")
    return int(value.value) if value else 0


def keywords_for(options: Options) -> dict[str, Any]:
    """The settings that give these options, in which 0 is the default."""
    cpu, gpu = options.cpu_queue_depth or 2, options.gpu_queue_depth or 2
    return {
        "batch_size": options.batch_size or None,
        "num_threads": options.num_threads or None,
        "seed": None if options.seed < 0 else options.seed,
        "prefetch_queue_depth": cpu if cpu == gpu else {"cpu_size": cpu, "gpu_size": gpu},
        "concurrency": OperatorConcurrency(options.concurrency),
        "queue_policy": QueueDepthPolicy(options.queue_policy),
        "set_affinity": options.set_affinity,
        "device_id": None if options.device_id == -1 else options.device_id,
        "stream_policy": StreamPolicy(options.stream_policy),
        "max_streams": options.max_streams or None,
        "max_memory": options.max_memory or None,
        "retry_seconds": max(options.retry_seconds, 0) if options.retry_seconds else None,
        "read_ahead_bytes": options.read_ahead_bytes or None,
        "stall_seconds": options.stall_seconds or None,
        "max_pixels": options.max_pixels or None,
        "max_sample_bytes": options.max_sample_bytes or None,
        "max_jpeg_scans": options.max_jpeg_scans or None,
        "jpeg_index": _decoded(options.jpeg_index),
        "jpeg_index_group": _decoded(options.jpeg_index_group),
        "jpeg_index_bytes": options.jpeg_index_bytes or None,
        "cache": _decoded(options.cache) or None,
        "cache_bytes": max(options.cache_bytes, 0) if options.cache_bytes else None,
        "keep_damaged_shards": options.keep_damaged_shards or None,
        "max_video_frames": options.max_video_frames or None,
        "max_clip_frames": options.max_clip_frames or None,
        "max_audio_samples": options.max_audio_samples or None,
        "max_sample_rate": options.max_sample_rate or None,
    }


@dataclass
class Settings:
    """The arguments of `Pipeline`, which documents them."""

    batch_size: int | None = None
    num_threads: int | None = None
    device_id: int | None = None
    seed: int | None = None
    exec_pipelined: bool = True
    prefetch_queue_depth: int | Mapping[str, int] = 2
    exec_async: bool = True
    bytes_per_sample: int = 0
    set_affinity: bool = False
    max_streams: int | None = None
    default_cuda_stream_priority: int | None = None
    _: KW_ONLY
    enable_memory_stats: bool = False
    enable_checkpointing: bool = False
    checkpoint: bytes | str | None = None
    py_num_workers: int = 1
    py_start_method: str = "fork"
    py_callback_pickler: Any = None
    output_dtype: DALIDataType | Sequence[DALIDataType | None] | None = None
    output_ndim: int | Sequence[int | None] | None = None
    output_layout: str | Sequence[str | None] | None = None
    exec_dynamic: bool | None = None
    experimental_exec_dynamic: bool | None = None
    stream_policy: StreamPolicy | None = None
    concurrency: OperatorConcurrency | None = None
    queue_policy: QueueDepthPolicy | None = None
    stream_passes: Sequence[StreamPass] | None = None
    profile: ProfileSource | None = None
    max_memory: int | None = None
    retry_seconds: float | None = None
    read_ahead_bytes: int | None = None
    stall_seconds: int | None = None
    max_pixels: int | None = None
    max_sample_bytes: int | None = None
    max_jpeg_scans: int | None = None
    jpeg_index: bool | str | os.PathLike[str] | None = None
    jpeg_index_group: str | None = None
    jpeg_index_bytes: int | None = None
    cache: str | os.PathLike[str] | None = None
    cache_bytes: int | None = None
    keep_damaged_shards: bool | None = None
    max_video_frames: int | None = None
    max_clip_frames: int | None = None
    max_audio_samples: int | None = None
    max_sample_rate: int | None = None

    def __post_init__(self) -> None:
        if self.seed is not None and self.seed < 0:
            warnings.warn("a negative seed counts as none; pass None", stacklevel=4)
            self.seed = None
        if self.exec_dynamic is None:
            self.exec_dynamic = self.experimental_exec_dynamic
        if self.exec_dynamic is None:
            self.exec_dynamic = self.exec_async and self.exec_pipelined and not self.separated
        # Older programs write -1 for "not given".
        self.batch_size = None if self.batch_size == -1 else self.batch_size
        self.num_threads = None if self.num_threads == -1 else self.num_threads
        self.max_streams = None if self.max_streams == -1 else self.max_streams
        passes = self.stream_passes or ()
        if not isinstance(passes, Sequence) or not all(map(callable, passes)):
            raise ArgumentError(f"stream_passes must be a list of functions, not {passes!r}")
        self.options()

    @property
    def separated(self) -> bool:
        return isinstance(self.prefetch_queue_depth, Mapping)

    def depth(self, stage: str) -> int:
        depth = self.prefetch_queue_depth
        if isinstance(depth, Mapping):
            if set(depth) != {"cpu_size", "gpu_size"}:
                raise ArgumentError(
                    f"prefetch_queue_depth needs the keys cpu_size and gpu_size, not {list(depth)}"
                )
            depth = depth[stage]
        depth = _positive("prefetch_queue_depth", depth)
        return depth if self.exec_pipelined else 1

    def options(self) -> Options:
        return Options(
            0 if self.batch_size is None else _positive("batch_size", self.batch_size),
            0 if self.num_threads is None else _positive("num_threads", self.num_threads),
            -1 if self.seed is None else operator.index(self.seed) % 2**63,
            self.depth("cpu_size"),
            self.depth("gpu_size"),
            _policy("concurrency", self.concurrency, OperatorConcurrency),
            _policy("queue_policy", self.queue_policy, QueueDepthPolicy),
            self.set_affinity,
            -1 if self.device_id is None else operator.index(self.device_id),
            _policy("stream_policy", self.stream_policy, StreamPolicy),
            0 if self.max_streams is None else _positive("max_streams", self.max_streams),
            _amount("max_memory", self.max_memory),
            _retry_seconds(self.retry_seconds),
            _amount("read_ahead_bytes", self.read_ahead_bytes),
            _amount("stall_seconds", self.stall_seconds),
            _amount("max_pixels", self.max_pixels),
            _amount("max_sample_bytes", self.max_sample_bytes),
            _amount("max_jpeg_scans", self.max_jpeg_scans),
            _index_place(self.jpeg_index),
            _text("jpeg_index_group", self.jpeg_index_group),
            _amount("jpeg_index_bytes", self.jpeg_index_bytes),
            _cache_folder(self.cache),
            _cache_bytes(self.cache_bytes),
            _flag("keep_damaged_shards", self.keep_damaged_shards),
            _amount("max_video_frames", self.max_video_frames),
            _amount("max_clip_frames", self.max_clip_frames),
            _amount("max_audio_samples", self.max_audio_samples),
            _amount("max_sample_rate", self.max_sample_rate),
        )

    def workers(self) -> WorkerSettings:
        return WorkerSettings(self.py_num_workers, self.py_start_method, self.py_callback_pickler)

    def per_output(self, name: str, count: int) -> list[Any]:
        value = getattr(self, name)
        values = list(value) if isinstance(value, list | tuple) else [value] * count
        if len(values) != count:
            raise ArgumentError(f"{name} has {len(values)} entries, for {count} outputs")
        return values

    def expect_outputs(self, graph: _core.Graph, count: int) -> None:
        columns = (self.per_output(f"output_{x}", count) for x in ("dtype", "ndim", "layout"))
        for index, (dtype, ndim, layout) in enumerate(zip(*columns, strict=True)):
            if (dtype, ndim, layout) != (None, None, None):
                dtype = -1 if dtype is None else to_dali_type(dtype)
                graph.expect_output(index, dtype, -1 if ndim is None else ndim, layout)

"""Stoker: a data loading and augmentation engine for deep learning."""

from stoker import (
    _core,
    _old_pickles,  # noqa: F401 (It installs the modules that they name.)
    audio,
    backend,
    buckets,
    errors,
    fn,
    jpeg_index,
    math,
    ops,
    pickling,
    plugin_manager,
    simulator,
    sysconfig,
    tensors,
    tfrecord,
    types,
)
from stoker._base.exports import set_module as _set_module
from stoker._conditionals.functional import cond, switch
from stoker._conditionals.mixing import mix
from stoker._conditionals.snapshots import watch_imports as _watch_imports
from stoker.data_node import newaxis
from stoker.errors import Error
from stoker.loader import Loader
from stoker.pipeline import (
    OperatorConcurrency,
    Pipeline,
    QueueDepthPolicy,
    StreamPolicy,
    pipeline_def,
)
from stoker.pipeline.stream_passes import balance_streams

__version__ = _core.version

_set_module(__name__, cond, mix, switch)
_watch_imports()

__all__ = [
    "Error",
    "Loader",
    "OperatorConcurrency",
    "Pipeline",
    "QueueDepthPolicy",
    "StreamPolicy",
    "audio",
    "backend",
    "balance_streams",
    "buckets",
    "cond",
    "errors",
    "fn",
    "jpeg_index",
    "math",
    "mix",
    "newaxis",
    "ops",
    "pickling",
    "pipeline_def",
    "plugin_manager",
    "simulator",
    "switch",
    "sysconfig",
    "tensors",
    "tfrecord",
    "types",
]

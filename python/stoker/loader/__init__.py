"""Loader: a pipeline as an ordinary iterable, with exact epochs."""

from stoker._base.exports import set_module
from stoker.loader._batches import Batch, NamedBatch
from stoker.loader._loader import Loader, LoadError
from stoker.loader._replay import Replay

__all__ = ["Batch", "LoadError", "Loader", "NamedBatch", "Replay"]

set_module(__name__, Batch, LoadError, Loader, NamedBatch, Replay)

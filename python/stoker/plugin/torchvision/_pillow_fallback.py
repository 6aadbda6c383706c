"""Pillow, as a graph's decoder for the files that ours refuses or would give other pixels for."""

import io
import os

import numpy as np
import PIL.Image

from stoker import _core
from stoker._graph.callback import Callback
from stoker._operators.indexed import is_resource_error
from stoker._tensors.arrays import Array
from stoker.errors import CallbackError, DataError, OutOfMemoryError
from stoker.plugin.torchvision._errors import combined


class PillowFallback(Callback):
    def __init__(self) -> None:
        super().__init__()
        self.capsule = _core.fallback(self)

    def decode(self, file: bytes, name: bytes, fault: str) -> Array:
        try:
            return np.asarray(PIL.Image.open(io.BytesIO(file)).convert("RGB"))
        except Exception as stock:
            cause = fault or f"Pillow cannot decode it: {stock}"
            if is_resource_error(stock):
                raise self.wrap(OutOfMemoryError(cause), stock) from None
            source = os.fsdecode(name)
            error = combined(DataError, f"'{source}': {cause}", stock.with_traceback(None))
            error.cause, error.source, error.bad_sample = cause, source, True
            raise self.wrap(CallbackError(cause), error) from None

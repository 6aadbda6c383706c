"""CUDA streams, in whatever form the program has them."""

import ctypes
from typing import Any, NamedTuple

from stoker._base.records import pickled_as

LEGACY_STREAM = 1


@pickled_as("stream", "handle owner")
class Stream(NamedTuple):
    handle: int  # never 0, which may mean either default stream
    owner: object  # kept alive, since its destructor may destroy the stream


def _handle_of(stream: Any) -> object:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return (protocol() if callable(protocol) else protocol)[1]
    if isinstance(stream, ctypes.c_void_p):
        return stream.value or 0
    for name in ("cuda_stream", "ptr", "handle"):  # PyTorch, CuPy, Numba
        if hasattr(stream, name):
            return _handle_of(getattr(stream, name))
    return stream


def as_stream(stream: object) -> Stream | None:
    if stream is None or isinstance(stream, Stream):
        return stream
    handle = _handle_of(stream)
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 2**64:
        raise TypeError(f"expected a CUDA stream or its handle, but got {stream!r:.60}")
    return Stream(handle or LEGACY_STREAM, stream)

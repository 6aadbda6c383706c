"""Passing objects between processes in anonymous shared memory, which no crash can leak."""

import ctypes
import mmap
import os
import pickle
import struct
import weakref
from typing import Any

import numpy as np

_WORD = struct.Struct("q")
_ALIGNMENT = 64
_MFD_CLOEXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)


def create_memfd() -> int:
    """From the C library, since a Python built for an old one has no os.memfd_create."""
    descriptor: int = _libc.memfd_create(b"stoker", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def write(descriptor: int, value: object) -> None:
    """Writes where the index is, the elements of each array, and the index."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, 5, buffer_callback=buffers.append)
    spans = []
    with open(descriptor, "wb", buffering=1 << 16, closefd=False) as file:
        end = file.seek(_ALIGNMENT)
        for buffer in buffers:
            spans.append((end, end := end + file.write(buffer.raw())))
            end += file.write(bytes(-end % _ALIGNMENT))
        pickle.dump((pickled, spans), file)
        file.seek(0)
        file.write(_WORD.pack(end))


class Block:
    """Memory that grows to fit what is written. Using it again spares the page faults."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = create_memfd() if descriptor is None else descriptor
        weakref.finalize(self, os.close, self.descriptor).atexit = False
        self._map: mmap.mmap | None = None
        self._readers: list[weakref.ref[Any]] = []

    def is_read(self) -> bool:
        """Whether any array that came from `read` is still alive."""
        self._readers = [reader for reader in self._readers if reader() is not None]
        return bool(self._readers)

    def read(self) -> Any:
        """What was written. Its arrays lie in this block."""
        if self._map is None or len(self._map) < self._map.size():
            self._map = mmap.mmap(self.descriptor, 0)
        whole = np.frombuffer(self._map, np.uint8)
        self._readers.append(weakref.ref(whole))
        view = whole.data
        pickled, spans = pickle.loads(view[_WORD.unpack_from(view)[0] :])
        return pickle.loads(pickled, buffers=[view[start:end] for start, end in spans])

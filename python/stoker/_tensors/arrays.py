"""Whatever holds numbers, as a NumPy array that the engine can read."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class _Capsule:
    """Lets NumPy take a bare DLPack capsule."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def is_capsule(data: object) -> bool:
    return type(data).__name__ == "PyCapsule"


def _view(data: Any) -> Array:
    if is_capsule(data):
        data = _Capsule(data)
    if isinstance(data, bytes):
        return np.frombuffer(data, np.uint8)
    if hasattr(data, "requires_grad"):
        data = data.detach()
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        return np.asarray(data) if hasattr(data, "__array_interface__") else np.from_dlpack(data)
    return np.asarray(data)


def is_readable(dtype: np.dtype[Any]) -> bool:
    """Whether the engine has this element type, in one byte order or the other."""
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def as_array(data: object) -> Array:
    """Takes arrays of any framework, buffers, numbers and lists of them; copies only if it must."""
    array = data if type(data) is np.ndarray else _view(data)
    if not is_readable(array.dtype):
        held = f"an array of {array.dtype}" if isinstance(data, np.ndarray) else f"{data!r:.60}"
        raise TypeError(f"expected integers, floats or bools, but got {held}")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))

"""Constants in a graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker._graph.builder import add_operation
from stoker._graph.operation import Operation, Output
from stoker._tensors.arrays import Array, as_array
from stoker._tensors.enums import DALIDataType, to_dali_type, to_numpy_type


def _narrowed(array: Array) -> Array:
    """64 bits become 32, as in DALI, but integers that do not fit stay as they are."""
    if array.itemsize < 8:
        return array
    with np.errstate(over="ignore"):
        narrow = array.astype(f"{array.dtype.kind}4")
    return narrow if array.dtype.kind == "f" or np.array_equal(narrow, array) else array


def constant_array(value: object, dtype: DALIDataType | None = None) -> Array:
    """A copy of `value`, of the type that it has in a graph."""
    if isinstance(value, ScalarConstant) and dtype is None:
        dtype = value.dtype
    array = as_array(value)
    return _narrowed(array).copy() if dtype is None else array.astype(to_numpy_type(dtype))


def numpy_scalar_type(value: object) -> DALIDataType | None:
    """The type of a NumPy scalar or 0-d array. Unlike other constants, these keep 64 bits."""
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return to_dali_type(as_array(value).dtype)
    return None


class ScalarConstant:
    """A number with an element type, for arithmetic on nodes."""

    shape = ()

    def __init__(self, value: Any, dtype: DALIDataType | None = None) -> None:
        dtype = numpy_scalar_type(value) if dtype is None else to_dali_type(dtype)
        array = constant_array(value, dtype)
        if array.ndim:
            raise TypeError(f"expected one number, but got {value!r:.60}")
        self.dtype = to_dali_type(array.dtype)
        self.value: Any = float(value) if array.dtype.kind == "f" else array.item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.value, dtype or to_numpy_type(self.dtype))

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Output):
            return NotImplemented
        return self.value == getattr(other, "value", other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{self.value}:{self.dtype}"

    def __getattr__(self, name: str) -> Any:
        """`uint8()`, `float32()` and so on give the same number in another type."""
        if name not in _CONVERTERS:
            raise AttributeError(f"a ScalarConstant has no attribute {name!r}")
        return lambda: ScalarConstant(self.value, to_dali_type(name))


_CONVERTERS = {"bool", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def add_constant(
    value: object,
    dtype: DALIDataType | None = None,
    shape: int | Sequence[int] | None = None,
    layout: str | None = None,
    **arguments: Any,
) -> Operation:
    array = constant_array(value, dtype and to_dali_type(dtype))
    if shape is not None:
        array = np.full(shape, array.item(), array.dtype) if array.size == 1 else array
        array = array.reshape(shape)
    return add_operation("constant", (), {"value": array, "layout": layout, **arguments})

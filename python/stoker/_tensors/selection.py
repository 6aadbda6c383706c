"""Indices or a mask, from any library, as indices."""

from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker.errors import ArgumentError, OutOfRangeError


def indices_or_mask(select: Any, name: str) -> Array:
    array = np.asarray(select)
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "biu"):
        raise ArgumentError(
            f"{name} must be indices or a mask of bools, with none missing, not {select!r:.60}"
        )
    if array.dtype != bool and len(array) > 2 and array.min() >= 0 and array.max() == 1:
        raise ArgumentError(f"{name} has only zeros and ones, and a mask must be of bools")
    return array


def selected_indices(select: Any, length: int, name: str = "select") -> Array:
    array = indices_or_mask(select, name)
    if array.dtype == bool:
        if len(array) != length:
            raise ArgumentError(f"{name} is a mask of {len(array)}, for {length} samples")
        return np.flatnonzero(array)
    outside = array[(array < 0) | (array >= length)]
    if len(outside):
        raise OutOfRangeError(f"{name} has the index {outside[0]}, and there are {length} samples")
    return array.astype(np.int64)

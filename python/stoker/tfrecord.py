"""Describes the features that `fn.readers.tfrecord` is to take from each record."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stoker.errors import ArgumentError

__all__ = ["Feature", "FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64, string, float32 = range(3)
_ELEMENTS = {int64: "int64", string: "uint8", float32: "float32"}


@dataclass(frozen=True)
class Feature:
    """What `FixedLenFeature` and `VarLenFeature` give."""

    shape: tuple[int, ...]  # A first extent of -1 follows from the record.
    element: str  # NumPy's name for the tensor's type
    default: bytes | None
    lengths: bool = False

    def __post_init__(self) -> None:
        if self.lengths and self.element != "uint8":
            raise ArgumentError(f"'lengths' is for strings, not for a feature of {self.element}")


def _element(dtype: Any) -> str:
    if type(dtype) is not int or dtype not in _ELEMENTS:
        raise ArgumentError(
            f"a feature's type must be tfrecord.int64, .float32 or .string, not {dtype!r}"
        )
    return _ELEMENTS[dtype]


def _extents(shape: Iterable[int]) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape))
    if any(extent < 0 for extent in extents):
        raise ArgumentError(f"a feature's shape is {extents}; if it varies, use VarLenFeature")
    return extents


def _as_bytes(default: Any, element: str) -> bytes:
    if element == "uint8" and isinstance(default, str | bytes):
        return default.encode() if isinstance(default, str) else default
    values = np.asarray(default)
    if values.dtype.kind not in {"int64": "biu", "float32": "biuf", "uint8": ""}[element]:
        kind = "string" if element == "uint8" else element
        raise ArgumentError(f"{default!r:.80} cannot be the default of a feature of type {kind}")
    return values.astype(element).tobytes()


def FixedLenFeature(
    shape: Iterable[int], dtype: int, default_value: Any = None, *, lengths: bool = False
) -> Feature:
    """A feature of one shape in all records.

    A record that lacks the feature gets `default_value`, or is an error if that is None.
    One string comes as its bytes. Several come in the shape (*shape, longest), padded with zeros.
    With `lengths`, the reader gives a pair: the strings, and their int32 lengths.
    """
    element = _element(dtype)
    default = None if default_value is None else _as_bytes(default_value, element)
    return Feature(_extents(shape), element, default, lengths)


def VarLenFeature(*arguments: Any, lengths: bool = False) -> Feature:
    """`VarLenFeature([partial_shape,] dtype[, default_value])`: any number of values.

    They come in the shape (n, *partial_shape). A record that lacks the feature gets n = 0, so the
    default is not used. Strings and `lengths` are as for `FixedLenFeature`.
    """
    has_shape = bool(arguments) and isinstance(arguments[0], Iterable)
    shape, *rest = arguments if has_shape else ((), *arguments)
    if len(rest) not in (1, 2):
        raise TypeError("VarLenFeature takes ([partial_shape,] dtype[, default_value])")
    return Feature((-1, *_extents(shape)), _element(rest[0]), None, lengths)

"""What a loader hands over."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from stoker import _core
from stoker._tensors.arrays import Array

Key: TypeAlias = str | int  # An output's name, or its position if it has none.


class _Attributes:
    """What a batch has besides its outputs."""

    indices: Array  # In the data set; with a mix, each in its source.
    sources: Array  # Of a mix; otherwise all 0.
    bucket: Any  # Its key, or None without buckets.
    valid: Array  # False for repeats and substitutes.
    epoch: int
    shapes: dict[Key, Array]  # For each padded output, a row for each sample.
    lengths: dict[Key, Array]  # The first column of those.


class Step(NamedTuple):
    """As the binding gives it."""

    outputs: list[_core.Batch]
    epoch: int
    indices: bytearray
    valid: bytearray
    sources: bytearray
    bucket: int

    def attributes(self, shapes: dict[Key, Array], bucket_keys: Sequence[Any]) -> dict[str, Any]:
        return {
            "indices": np.frombuffer(self.indices, np.int64),
            "valid": np.frombuffer(self.valid, np.bool_),
            "sources": np.frombuffer(self.sources, np.int32),
            "bucket": bucket_keys[self.bucket] if bucket_keys else None,
            "epoch": self.epoch,
            "shapes": shapes,
            "lengths": {key: rows[:, 0].copy() for key, rows in shapes.items()},
        }


class Batch(_Attributes, tuple[Any, ...]):
    """An array for each of the pipeline's outputs. Text is a list of str, and samples whose shapes
    differ are a list of arrays."""


class NamedBatch(_Attributes, dict[str, Any]):
    """The same by name, from a pipeline that returns a dict."""

    def to(self, device: Any = None, *others: Any, **options: Any) -> Self:
        """A batch with the same attributes, whose PyTorch tensors have been through their `to`.
        As with a module's, a dtype is for floats alone. Lightning and Accelerate call this."""
        moved = type(self)(_moved(dict(self), lambda x: _tensor_to(x, (device, *others), options)))
        vars(moved).update(vars(self))
        return moved


def _tensor_to(tensor: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if not hasattr(tensor, "is_floating_point") or tensor.is_floating_point():
        return tensor.to(*arguments, **options)
    dtype_class = type(tensor.dtype)
    return tensor.to(
        *(tensor.dtype if isinstance(x, dtype_class) else x for x in arguments),
        **{name: x for name, x in options.items() if name != "dtype"},
    )


def _moved(value: Any, move: Callable[[Any], Any]) -> Any:
    if hasattr(value, "to"):
        return move(value)
    if type(value) in (list, tuple):
        return type(value)(_moved(x, move) for x in value)
    if type(value) is dict:
        return {key: _moved(x, move) for key, x in value.items()}
    return value


def with_attributes(result: Any, attributes: Mapping[str, Any]) -> Any:
    """Gives them to a mapping or a tuple that can take them, and leaves all else as it is."""
    if type(result) is dict:
        result = NamedBatch(result)
    elif type(result) is tuple:
        result = Batch(result)
    if isinstance(result, Mapping | tuple) and hasattr(result, "__dict__"):
        vars(result).update(attributes)
    return result

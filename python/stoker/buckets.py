"""Keys for `Loader(buckets=)`, from aspect ratios or from lengths."""

import operator
from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker.errors import ArgumentError

__all__ = ["aspect_shapes", "by_aspect_ratio", "by_length"]


def _numbers(name: str, values: Any, may_be_zero: bool = False) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or array.ndim != 1 or not len(array):
        raise ArgumentError(
            f"{name} must be a list of numbers, with none missing, not {values!r:.60}"
        )
    wrong = np.flatnonzero(~np.isfinite(array) | (array < 0 if may_be_zero else array <= 0))
    if len(wrong):
        raise ArgumentError(f"{name}[{wrong[0]}] is {array[wrong[0]]}")
    return array


def aspect_shapes(size: int = 512, step: int = 64, max_ratio: float = 2.0) -> Array:
    """Rows of a height and a width, from tall to wide, with at most the area of `size` x `size`.

    The sides are multiples of `step`, and the longer is at most `max_ratio` times the shorter.
    """
    if not 0 < step <= size or not max_ratio >= 1:
        raise ArgumentError("step must be from 1 to size, and max_ratio at least 1")
    sides = [(x, size * size // x // step * step) for x in range(step, size + 1, step)]
    wide = {(short, long) for short, long in sides if long <= short * max_ratio}
    wide.add((size // step * step,) * 2)
    shapes = wide | {(width, height) for height, width in wide}
    return np.array(sorted(shapes, key=lambda x: x[1] / x[0]), np.int32)


def by_aspect_ratio(*, heights: Any, widths: Any, shapes: Any) -> Array:
    """For each picture, the number of the row of `shapes` whose aspect ratio is nearest to its own.

    A row is a height and a width. In the graph, `fn.bucket(values=shapes)` gives the batch's.
    """
    heights, widths, shapes = (
        _numbers("heights", heights),
        _numbers("widths", widths),
        np.asarray(shapes),
    )
    if len(heights) != len(widths):
        raise ArgumentError(f"there are {len(heights)} heights and {len(widths)} widths")
    if shapes.shape[1:] != (2,):
        raise ArgumentError(f"shapes must be rows of a height and a width, not {shapes.shape}")
    ratios = _numbers("the shapes' widths", shapes[:, 1]) / _numbers("their heights", shapes[:, 0])
    ratios, rows = np.unique(ratios, return_index=True)
    keys: Array = rows[np.searchsorted(np.sqrt(ratios[:-1] * ratios[1:]), widths / heights)]
    return keys


def by_length(lengths: Any, limits: Any = 10) -> Array:
    """For each sample, the least of `limits` that is not below its length.

    With a number for `limits`, it chooses up to that many, so that the buckets are about equally
    full. As a key is a length, `batch_sizes=lambda length: 4096 // length` sets a budget.
    """
    lengths = _numbers("lengths", lengths, may_be_zero=True)
    if np.ndim(limits) == 0:
        count = operator.index(limits)
        if count < 1:
            raise ArgumentError(f"there must be at least one bucket, not {count}")
        limits = np.sort(lengths)[(np.arange(1, count + 1) * len(lengths) - 1) // count]
    limits = np.unique(_numbers("limits", limits, may_be_zero=True))
    if lengths.max() > limits[-1]:
        raise ArgumentError(
            f"lengths[{lengths.argmax()}] is {lengths.max()}, and the last limit is {limits[-1]}"
        )
    keys: Array = limits[np.searchsorted(limits, lengths)]
    return keys

"""`select=`, `buckets=` and `batch_sampler=`, as the library takes them."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stoker._tensors.arrays import Array
from stoker._tensors.selection import selected_indices
from stoker.errors import ArgumentError, DataError

BatchSizes: TypeAlias = Mapping[Any, int] | Sequence[int] | Callable[[Any], int] | None


def _parts(value: Any, lengths: Sequence[int], name: str) -> list[tuple[Any, int, str]]:
    """What was given for each source, with its length and a name; or all of it, as one part."""
    is_by_source = (
        isinstance(value, list | tuple)
        and len(value) == len(lengths) != sum(lengths)
        and all(x is None or (isinstance(x, Sized) and not isinstance(x, str)) for x in value)
    )
    if not is_by_source:
        return [(value, sum(lengths), name)]
    return [(value[i], length, f"{name}[{i}]") for i, length in enumerate(lengths)]


def selection_of(select: Any, lengths: Sequence[int]) -> bytes | None:
    """The indices, counted through all sources."""
    if select is None:
        return None
    chosen, first = [], 0
    for part, length, name in _parts(select, lengths, "select"):
        own = np.arange(length) if part is None else selected_indices(part, length, name)
        chosen.append(first + own)
        first += length
    return np.concatenate(chosen).tobytes()


def _keys_of(value: Any, length: int, name: str) -> Array:
    keys = np.asarray(value)
    if keys.ndim not in (1, 2) or len(keys) != length:
        given = f"{len(keys)} keys" if keys.ndim in (1, 2) else f"{value!r:.60}"
        raise ArgumentError(f"{name} needs a key for each of the {length} samples, but has {given}")
    if keys.dtype == object and all(isinstance(x, str) for x in keys):
        return keys.astype(str)
    if keys.dtype.kind not in "biufU" or (keys.dtype.kind == "f" and np.isnan(keys).any()):
        raise ArgumentError(
            f"{name} must be numbers, rows of numbers or strings, with none missing"
        )
    return keys


def _size_for(key: Any, sizes: BatchSizes, default: int) -> int:
    if sizes is None or (isinstance(sizes, Mapping) and key not in sizes):
        return default
    try:
        size = sizes(key) if callable(sizes) else sizes[key]
    except (KeyError, IndexError):
        raise ArgumentError(f"batch_sizes has no size for the key {key!r}") from None
    if not 1 <= operator.index(size) <= default:
        raise ArgumentError(
            f"batch_sizes gives {size} for the key {key!r}; a size must be from 1 to the "
            f"pipeline's batch_size, which is {default}"
        )
    return size


class Buckets(NamedTuple):
    keys: list[Any]  # Of each bucket, in sorted order.
    arrays: tuple[bytes | None, ...]  # Each sample's bucket; what the graph sees; batch sizes.


def buckets_of(value: Any, sizes: BatchSizes, lengths: Sequence[int], batch_size: int) -> Buckets:
    if value is None:
        if sizes is not None:
            raise ArgumentError("batch_sizes needs buckets")
        return Buckets([], (None, None, None))
    given = np.concatenate([_keys_of(*part) for part in _parts(value, lengths, "buckets")])
    distinct, numbers = np.unique(given, return_inverse=True, axis=0 if given.ndim == 2 else None)
    keys = [tuple(key) if given.ndim == 2 else key for key in distinct.tolist()]
    if isinstance(sizes, Mapping) and sizes and not any(key in sizes for key in keys):
        raise ArgumentError(f"batch_sizes has none of the keys of buckets, which are {keys!r:.80}")
    are_whole = given.ndim == 1 and given.dtype.kind in "biu"
    arrays = (
        numbers.astype(np.int32).tobytes(),
        distinct.astype(np.int64).tobytes() if are_whole else None,
        np.array([_size_for(key, sizes, batch_size) for key in keys], np.int32).tobytes(),
    )
    return Buckets(keys, arrays)


def batches_after(batch_sampler: Iterable[Iterable[int]], consumed: int) -> Iterator[list[int]]:
    """Its batches, but for those that hold the first `consumed` indices."""
    batches = map(_as_batch, batch_sampler)
    while consumed > 0 and (batch := next(batches, None)):
        consumed -= len(batch)
    if consumed != 0:
        raise DataError(
            "the batch sampler gives other batches than it did when the state was saved"
        )
    return batches


def _as_batch(batch: Iterable[int]) -> list[int]:
    if not isinstance(batch, Iterable):
        raise TypeError(f"a batch sampler must give lists of indices, not {batch!r:.60}")
    if not (indices := list(batch)):
        raise ArgumentError("the batch sampler gave an empty batch")
    return indices

"""fn.readers.indexed: arrays, or any object with a length and items, as a reader."""

import errno
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import _core
from stoker._arrays import Array, as_array, is_readable
from stoker._callback import Callback
from stoker._calling import call
from stoker.errors import ArgumentError, CallbackError, OutOfMemoryError

_MOST_OUTPUTS = 256


class _Arrays(Callback):
    def __init__(self, arrays: Sequence[Array]) -> None:
        super().__init__()
        self._arrays = [np.asarray(x).view() for x in arrays]  # A view keeps resize() away.
        self.capsule = _core.array_data_set(self._arrays, len(arrays[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._arrays,)


def is_shortage(error: BaseException) -> bool:
    """Whether the process lacks memory or descriptors, for which no sample is to be replaced."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOMEM, errno.EMFILE, errno.ENFILE)
    return isinstance(error, MemoryError)


class _Items(Callback):
    def __init__(self, source: Any, output_count: int) -> None:
        super().__init__()
        self._source = source
        self._output_count = output_count
        self.capsule = _core.item_data_set(self, len(source), output_count)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source, self._output_count)

    def read(self, index: int) -> list[Array]:
        try:
            return self._arrays_of(self._source[index])
        except BaseException as error:
            mark = f"source[{index}] raised {type(error).__name__}"
            self.hold(mark, error)
            text = f"{error!s:.1000}".encode(errors="backslashreplace").decode()
            messenger = OutOfMemoryError if is_shortage(error) else CallbackError
            raise messenger(f"{mark}: {text}") from None

    def _arrays_of(self, item: Any) -> list[Array]:
        several = isinstance(item, tuple) or (isinstance(item, list) and self._output_count > 1)
        parts = item if several else (item,)
        if len(parts) != self._output_count:
            raise ValueError(f"the item has {len(parts)} parts, not {self._output_count}")
        return [as_array(part) for part in parts]


class _Zipped:
    """Columns of which some cannot be read in place."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(column[index] for column in self._columns)


def _check_indexable(source: object) -> None:
    indexable = hasattr(source, "__len__") and hasattr(source, "__getitem__")
    if not indexable or isinstance(source, str) or getattr(source, "ndim", None) == 0:
        raise TypeError(f"readers.indexed: expected a length and items, but got {source!r:.60}")


def _columns_of(source: Any, num_outputs: int | None) -> Sequence[Any]:
    """What each output is read from, or nothing if the items of `source` are the samples."""
    if isinstance(source, np.ndarray) and source.dtype != object:
        return [source]
    if not isinstance(source, tuple | list) or (num_outputs == 1 and len(source) > 1):
        return []
    if not source or not isinstance(source[0], np.ndarray):
        return []
    for column in source:
        _check_indexable(column)
    lengths = {len(column) for column in source}
    if len(lengths) > 1 or len(source) > _MOST_OUTPUTS:
        raise ArgumentError(
            f"readers.indexed: there may be {_MOST_OUTPUTS} equally long arrays, but "
            f"{len(source)} have {min(lengths)} to {max(lengths)} rows; "
            "if each is a sample, pass num_outputs=1"
        )
    return source


def _is_plain(column: object) -> bool:
    return isinstance(column, np.ndarray) and is_readable(column.dtype) and column.dtype.isnative


def _count_parts(source: Any) -> int:
    try:
        item = source[0] if len(source) else None
    except Exception as error:
        error.add_note("readers.indexed read item 0 to count its parts; num_outputs spares that")
        raise
    return len(item) if isinstance(item, tuple) else 1


def indexed(
    source: Any,
    *,
    num_outputs: int | None = None,
    layouts: str | Sequence[str] | None = None,
    **arguments: Any,
) -> Any:
    """Reads the program's own data, epoch after epoch. A sample's source_info is like "index 17".

    It shuffles, shards and pads by the same arguments as `readers.file`.

    Parameters
    ----------
    source
        A NumPy array, or a tuple or list of equally long ones, which give an output each. They
        are read in place, with no GIL.
        Or any object with `__len__` and `__getitem__`, whose items are arrays, numbers, bytes, PIL
        images or tuples of them. It is asked for one item at a time, on the engine's threads, and
        its exceptions come out of the step that needed the item.
    num_outputs
        How many parts an item has. By default, item 0 is read to find out. With 1, a list of
        arrays is a list of samples.
    layouts
        A layout for the first output, or a list with one for each of the first.
    """
    _check_indexable(source)
    columns = _columns_of(source, num_outputs)
    if num_outputs is None:
        num_outputs = len(columns) or _count_parts(source)
    elif columns and num_outputs != len(columns):
        raise ArgumentError(
            f"readers.indexed: num_outputs={num_outputs}, but there are {len(columns)} arrays"
        )
    arguments |= {"num_outputs": num_outputs, "layouts": layouts}
    if columns and all(map(_is_plain, columns)):
        return call("readers.indexed", [], {"source": _Arrays(columns), **arguments})
    items = _Items(_Zipped(columns) if columns else source, operator.index(num_outputs))
    return call("readers.indexed_items", [], {"source": items, **arguments})

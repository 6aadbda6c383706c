"""fn.readers.indexed: arrays, or any object with a length and items, as a reader."""

import errno
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import _core
from stoker._base.records import pickled_as
from stoker._graph.callback import Callback
from stoker._operators.calling import call
from stoker._tensors.arrays import Array, as_array, is_readable
from stoker.errors import ArgumentError, CallbackError, OutOfMemoryError

_MAX_OUTPUTS = 256


@pickled_as("arrays", "arrays")
class ArrayDataSet(Callback):
    def __init__(self, arrays: Sequence[Array]) -> None:
        super().__init__()
        self.arrays = [np.asarray(x).view() for x in arrays]  # A view keeps resize() away.
        self.capsule = _core.array_data_set(self.arrays, len(arrays[0]))


def is_resource_error(error: BaseException) -> bool:
    """Whether the process ran out of memory or descriptors, which is not the sample's fault."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOMEM, errno.EMFILE, errno.ENFILE)
    return isinstance(error, MemoryError)


@pickled_as("items", "source output_count")
class ItemDataSet(Callback):
    def __init__(self, source: Any, output_count: int) -> None:
        super().__init__()
        self.source = source
        self.output_count = output_count
        self.capsule = _core.item_data_set(self, len(source), output_count)

    def read(self, index: int) -> list[Array]:
        try:
            return self._arrays_of(self.source[index])
        except BaseException as error:
            text = f"{error!s:.1000}".encode(errors="backslashreplace").decode()
            kind = OutOfMemoryError if is_resource_error(error) else CallbackError
            message = f"source[{index}] raised {type(error).__name__}: {text}"
            raise self.wrap(kind(message), error) from None

    def _arrays_of(self, item: Any) -> list[Array]:
        several = isinstance(item, tuple) or (isinstance(item, list) and self.output_count > 1)
        parts = item if several else (item,)
        if len(parts) != self.output_count:
            raise ValueError(f"the item has {len(parts)} parts, not {self.output_count}")
        return [as_array(part) for part in parts]


@pickled_as("columns", "columns")
class ZippedColumns:
    """Columns of which some cannot be read in place."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(column[index] for column in self.columns)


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
    if len(lengths) > 1 or len(source) > _MAX_OUTPUTS:
        raise ArgumentError(
            f"readers.indexed: there may be {_MAX_OUTPUTS} equally long arrays, but "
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
        return call("readers.indexed", [], {"source": ArrayDataSet(columns), **arguments})
    items = ItemDataSet(ZippedColumns(columns) if columns else source, operator.index(num_outputs))
    return call("readers.indexed_items", [], {"source": items, **arguments})

"""fn.readers.indexed: arrays, or any object with a length and items, as a reader."""

import errno
import itertools
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from stoker import _core
from stoker._base.records import pickled_as
from stoker._graph.callback import Callback
from stoker._operators.calling import call
from stoker._operators.dict_items import DictItems, is_dict_of_columns, paths_in, selected
from stoker._tensors.arrays import Array, as_array, is_readable
from stoker._tensors.text import TEXT_LAYOUT
from stoker.errors import ArgumentError, CallbackError, OutOfMemoryError

Layouts: TypeAlias = str | Sequence[str] | None

_MAX_OUTPUTS = 256
_TEXT = (str, os.PathLike)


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


def _split(item: Any, count: int) -> Sequence[Any]:
    """A list is one array, unless there are to be several parts."""
    return item if isinstance(item, tuple) or (isinstance(item, list) and count > 1) else (item,)


@pickled_as("items", "source output_count")
class ItemDataSet(Callback):
    def __init__(self, source: Any, output_count: int) -> None:
        super().__init__()
        self.source = source
        self.output_count = output_count
        self.capsule = _core.item_data_set(self, len(source), output_count)

    def read(self, index: int) -> list[Array | str]:
        try:
            return self._parts_of(self.source[index])
        except BaseException as error:
            text = f"{error!s:.1000}".encode(errors="backslashreplace").decode()
            kind = OutOfMemoryError if is_resource_error(error) else CallbackError
            message = f"source[{index}] raised {type(error).__name__}: {text}"
            raise self.wrap(kind(message), error) from None

    def _parts_of(self, item: Any) -> list[Array | str]:
        if isinstance(item, Mapping):
            raise TypeError("the item is a dict, but item 0 is not, or num_outputs was given")
        parts = _split(item, self.output_count)
        if len(parts) != self.output_count:
            raise ValueError(f"the item has {len(parts)} parts, not {self.output_count}")
        return [self._converted(at, part) for at, part in enumerate(parts)]

    def _converted(self, at: int, part: Any) -> Array | str:
        try:
            return os.fspath(part) if isinstance(part, _TEXT) else as_array(part)
        except (TypeError, ValueError) as error:
            if not isinstance(self.source, DictItems):
                raise
            raise TypeError(
                f"{self.source.names[at]!r}: {error}; columns= can leave it out"
            ) from None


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


def _begins_with_texts(source: Sequence[Any]) -> bool:
    """As (captions, labels) does. A list of lists is rows, unless one of them is an array."""
    first = source[0]
    if not (isinstance(first, list) and first and all(isinstance(x, _TEXT) for x in first)):
        return False
    return isinstance(source, tuple) or any(isinstance(x, np.ndarray) for x in source)


def _columns_of(source: Any, num_outputs: int | None) -> Sequence[Any]:
    """What each output is read from, or nothing if the items of `source` are the samples."""
    if isinstance(source, np.ndarray) and source.dtype != object:
        return [source]
    if not isinstance(source, tuple | list) or (num_outputs == 1 and len(source) > 1):
        return []
    if not source or not (isinstance(source[0], np.ndarray) or _begins_with_texts(source)):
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


def _by_position(column: Any) -> Any:
    """A series of pandas would look an index up among its labels."""
    return column.to_numpy() if hasattr(column, "iloc") and column.ndim == 1 else column


def _check_count(num_outputs: int | None, count: int) -> None:
    if num_outputs not in (None, count):
        raise ArgumentError(
            f"readers.indexed: num_outputs={num_outputs}, but there are {count} arrays"
        )


def _first_item(source: Any) -> Any:
    try:
        return source[0] if len(source) else None
    except Exception as error:
        error.add_note("readers.indexed read item 0 to count its parts; num_outputs spares that")
        raise


def _glance(source: Any) -> Any:
    """Item 0, unless that would run the program's code."""
    return source[0] if type(source) in (list, tuple, np.ndarray) and len(source) else None


def _with_text(layouts: Layouts, parts: Sequence[Any]) -> Layouts:
    """So that the graph knows at build which outputs are text."""
    if not any(isinstance(part, _TEXT) for part in parts):
        return layouts
    given = [layouts] if isinstance(layouts, str) else layouts or []
    pairs = itertools.zip_longest(given, parts)
    return [layout or TEXT_LAYOUT * isinstance(part, _TEXT) for layout, part in pairs]


def _read_items(source: Any, count: int, layouts: Layouts, arguments: dict[str, Any]) -> Any:
    items = ItemDataSet(source, operator.index(count))
    own = {"source": items, "num_outputs": count, "layouts": layouts}
    return call("readers.indexed_items", [], own | arguments)


def _read_columns(columns: Sequence[Any], layouts: Layouts, arguments: dict[str, Any]) -> Any:
    if all(map(_is_plain, columns)):
        own = {"source": ArrayDataSet(columns), "num_outputs": len(columns), "layouts": layouts}
        return call("readers.indexed", [], own | arguments)
    row = list(map(_glance, columns))
    return _read_items(ZippedColumns(columns), len(columns), _with_text(layouts, row), arguments)


def _read_dicts(
    source: Any, first: Mapping[Any, Any], wanted: Any, layouts: Any, arguments: dict[str, Any]
) -> dict[str, Any]:
    """`first` is the source itself if that is a dict of columns, and otherwise its item 0."""
    paths = selected(paths_in(first), [wanted] if isinstance(wanted, str) else wanted, "columns")
    items = DictItems(source, paths)
    if isinstance(layouts, Mapping):
        selected(paths, list(layouts), "layouts")
        layouts = [layouts.get(name, "") for name in paths]
    parts = items.parts_of(first)
    if first is source:
        nodes = _read_columns(_checked_columns(list(paths), parts), layouts, arguments)
    else:
        nodes = _read_items(items, len(paths), _with_text(layouts, parts), arguments)
    return dict(zip(paths, nodes if len(paths) > 1 else [nodes], strict=True))


def _checked_columns(names: Sequence[str], columns: Sequence[Any]) -> list[Any]:
    for column in columns:
        _check_indexable(column)
    lengths = dict(zip(names, map(len, columns), strict=True))
    if len(set(lengths.values())) > 1:
        raise ArgumentError(f"readers.indexed: the columns differ in length: {lengths}")
    return list(map(_by_position, columns))


def indexed(
    source: Any,
    *,
    num_outputs: int | None = None,
    layouts: Layouts | Mapping[str, str] = None,
    columns: str | Sequence[str] | None = None,
    **arguments: Any,
) -> Any:
    """Reads the program's own data, epoch after epoch. A sample's source_info is like "index 17".

    It shuffles, shards and pads by the same arguments as `readers.file`.

    Parameters
    ----------
    source
        A NumPy array, or a tuple, list or dict of equally long columns, which give an output each.
        If all are arrays of numbers, they are read in place, with no GIL.
        Or any object with `__len__` and `__getitem__`, whose items are arrays, numbers, bytes,
        strings, PIL images, or tuples or dicts of them. It is asked for one item at a time, on the
        engine's threads, and its exceptions come out of the step that needed the item.
        A string or a path gives text, and dicts give a dict of nodes.
    num_outputs
        How many parts an item has, unless it is a dict. By default, item 0 is read to find out.
        With 1, a list of arrays is a list of samples.
    layouts
        A layout for the first output, or a list with one for each of the first; for dicts, also a
        dict of them.
    columns
        Of dicts, the keys to read; by default all. A dot reaches into an inner dict.
    """
    if is_dict_of_columns(source):
        nodes = _read_dicts(source, source, columns, layouts, arguments)
        _check_count(num_outputs, len(nodes))
        return nodes
    _check_indexable(source)
    source = _by_position(source)
    arrays = _columns_of(source, num_outputs)
    first = _glance(source) if arrays or num_outputs is not None else _first_item(source)
    if isinstance(first, Mapping) and num_outputs is None:
        return _read_dicts(source, first, columns, layouts, arguments)
    if columns is not None or isinstance(layouts, Mapping):
        raise ArgumentError(
            "readers.indexed: only dicts have names, for columns= and layouts=; items that are "
            "dicts take no num_outputs"
        )
    if arrays:
        _check_count(num_outputs, len(arrays))
        return _read_columns(list(map(_by_position, arrays)), layouts, arguments)
    parts = _split(first, num_outputs or 1)
    count = len(parts) if num_outputs is None else num_outputs
    return _read_items(source, count, _with_text(layouts, parts[:count]), arguments)

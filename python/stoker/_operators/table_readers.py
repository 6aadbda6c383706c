"""fn.readers.arrow and fn.readers.parquet."""

import importlib.util
from collections.abc import Iterable
from typing import Any

import numpy as np

from stoker._operators.calling import call
from stoker._tables.arrow import ArrowTable
from stoker._tensors.arrays import Array
from stoker._tensors.selection import indices_or_mask
from stoker.errors import ArgumentError


def _names(operator: str, columns: str | Iterable[str]) -> list[str]:
    names = (
        list(columns)
        if isinstance(columns, Iterable) and not isinstance(columns, str)
        else [columns]
    )
    if not names or not all(isinstance(name, str) for name in names):
        raise ArgumentError(
            f"{operator}: 'columns' must be one or more names, not {columns!r:.200}"
        )
    return names


def _rows(operator: str, select: Any) -> Array | None:
    if select is None:
        return None
    rows = indices_or_mask(select, f"{operator}: 'select'")
    return rows if rows.dtype == bool else rows.astype(np.int64, copy=False)


def arrow(table: Any, columns: str | Iterable[str], *, select: Any = None, **arguments: Any) -> Any:
    """Reads the rows of a table in place, and gives an output for each column.

    A sample's source_info is like 'row 17, column "caption"'. A null is a bad sample. It shuffles,
    shards and pads by the same arguments as `readers.file`.

    Parameters
    ----------
    table
        Whatever offers Arrow's C interface, such as a table of pyarrow or a data frame of pandas
        or Polars; or a Hugging Face `Dataset`, with its selection and order.
    columns
        Their names. Dots reach into structs, and a number picks an item of a list. A struct of
        `bytes` and `path`, such as an `Image` of Hugging Face, gives the file's bytes.
    select
        The rows that make the data set: their indices, or a bool for each row.
    """
    names = _names("readers.arrow", columns)
    arguments |= {"columns": names, "select": _rows("readers.arrow", select)}
    return call("readers.arrow", [], {"source": ArrowTable(table, names), **arguments})


def parquet(
    paths: Any,
    columns: str | Iterable[str],
    *,
    select: Any = None,
    memory_bytes: int | None = None,
    **arguments: Any,
) -> Any:
    """Reads the rows of Parquet files, and gives an output for each column. It needs pyarrow.

    A sample's source_info is like 'FILE at row 17, column "caption"'. A null is a bad sample. It
    shuffles, shards and pads by the same arguments as `readers.file`.

    Parameters
    ----------
    paths : str or list of str
        Files or folders, local or remote, or patterns such as `train-{000..146}.parquet` and
        `data/train-*.parquet`.
    columns
        Their names, as for `readers.arrow`. The others are not read.
    select
        The rows that make the data set: their indices, or a bool for each row. Rows count on from
        one file to the next.
    memory_bytes
        The size of the cache of decoded rows; 512 MiB by default. Data that does not fit in it is
        shuffled by blocks.
    """
    if not importlib.util.find_spec("pyarrow"):
        raise ModuleNotFoundError(
            "readers.parquet needs pyarrow: pip install 'stoker[parquet]'", name="pyarrow"
        )
    from stoker._tables.parquet import ParquetDecoder

    names = _names("readers.parquet", columns)
    arguments |= {"paths": paths, "columns": names, "memory_bytes": memory_bytes}
    arguments["select"] = _rows("readers.parquet", select)
    return call("readers.parquet", [], {"decoder": ParquetDecoder(names), **arguments})

"""A table of any library, as the C library reads it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import _core
from stoker._base.records import pickled_as
from stoker._graph.callback import Callback
from stoker.errors import ArgumentError


def _comes_from(value: object, package: str, name: str) -> bool:
    """As isinstance(), without importing the package."""
    classes = type(value).__mro__
    return any(x.__name__ == name and x.__module__.partition(".")[0] == package for x in classes)


def _keep_columns(frame: Any, columns: Sequence[str]) -> Any:
    """A data frame converts every column that it exports, and may fail at one that is not read."""
    kept = []
    for wanted in columns:
        found = [own for own in frame.columns if f"{wanted}.".startswith(f"{own}.")]
        if not found:
            names = ", ".join(f'"{own}"' for own in frame.columns)
            raise ArgumentError(
                f'readers.arrow: there is no column "{wanted}"; the columns are {names:.3000}'
            )
        kept += found
    return frame[list(dict.fromkeys(kept))]


def _export(table: Any) -> object:
    if hasattr(table, "__arrow_c_stream__"):
        return table.__arrow_c_stream__()
    if hasattr(table, "__arrow_c_array__"):
        return tuple(table.__arrow_c_array__())
    advice = ""
    if _comes_from(table, "datasets", "DatasetDict"):
        advice = f"; pick one of its splits: {', '.join(map(str, table))}"
    elif _comes_from(table, "datasets", "IterableDataset"):
        advice = "; load it without streaming, or give its files to readers.parquet"
    raise TypeError(
        "readers.arrow: expected a table with __arrow_c_stream__ or __arrow_c_array__, or a "
        f"datasets.Dataset, but got a {type(table).__name__}{advice}"
    )


@pickled_as("arrow table", "table columns")
class ArrowTable(Callback):
    def __init__(self, table: Any, columns: Sequence[str]) -> None:
        super().__init__()
        if _comes_from(table, "pandas", "DataFrame"):
            table = _keep_columns(table, columns).reset_index(drop=True)
        elif _comes_from(table, "polars", "DataFrame"):
            table = _keep_columns(table, columns)
        self.table = table
        self.columns = columns
        order = None
        if _comes_from(table, "datasets", "Dataset"):
            # select(), shuffle() and filter() leave the data alone, and note the rows only here.
            if table._indices is not None:
                order = np.array(table._indices.column(0).to_numpy(), np.int64)
            table = table.data.table
        self.capsule = _core.arrow_table(_export(table), order)

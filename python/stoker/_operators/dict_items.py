"""Dicts, for fn.readers.indexed."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from stoker._base.records import pickled_as
from stoker.errors import ArgumentError

Paths: TypeAlias = dict[str, tuple[Any, ...]]  # For each name, the keys that lead to its value.


def is_dict_of_columns(source: object) -> bool:
    """A dict whose keys are numbers is a data set of items."""
    return isinstance(source, Mapping) and isinstance(next(iter(source), None), str)


def paths_in(item: Mapping[Any, Any]) -> Paths:
    """The values of an inner dict have names such as "image.bytes"."""
    paths: Paths = {}
    for key, value in item.items():
        if isinstance(value, Mapping):
            paths |= {f"{key}.{name}": (key, *path) for name, path in paths_in(value).items()}
        else:
            paths[str(key)] = (key,)
    return paths


def selected(paths: Paths, names: Sequence[str] | None, argument: str) -> Paths:
    if missing := [name for name in names or () if name not in paths]:
        raise ArgumentError(
            f"readers.indexed: {argument}: there is no {missing[0]!r}, only {list(paths)}"
        )
    return paths if names is None else {name: paths[name] for name in names}


@pickled_as("dict items", "source paths")
class DictItems:
    """A data set of dicts, as one of tuples."""

    def __init__(self, source: Any, paths: Paths) -> None:
        self.source, self.paths = source, paths
        self.names = list(paths)

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return self.parts_of(self.source[index])

    def parts_of(self, item: Mapping[Any, Any]) -> tuple[Any, ...]:
        return tuple(functools.reduce(operator.getitem, keys, item) for keys in self.paths.values())

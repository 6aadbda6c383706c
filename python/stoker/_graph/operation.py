"""The graph's nodes and edges."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stoker._base.records import pickled_as
from stoker._sources.source import InputQueue

_serials = itertools.count()


@pickled_as("output", "source _index device", construct=False)
class Output:
    """One output of one operation. Programs see the subclass DataNode, which adds arithmetic."""

    def __init__(self, source: Operation, index: int = 0) -> None:
        self.source = source
        self._index = index
        self.device = "cpu" if source.arguments.get("device", [b"cpu"]) == [b"cpu"] else "gpu"


@pickled_as("branch", "token outer")
@dataclass(frozen=True, eq=False)
class Branch:
    """One side of a conditional. Its nodes run for the samples that `token` has."""

    token: Output
    outer: Branch | None


@pickled_as(
    "operation", "operator inputs arguments output_count origin original branch input_queue serial"
)
@dataclass(eq=False, repr=False)
class Operation:
    """One call of an operator. Its arguments are outputs, or values as the binding reads them."""

    operator: str
    inputs: tuple[Output, ...]
    arguments: dict[str, Any]
    output_count: int
    origin: str  # the user's file and line
    original: Operation | None = None  # the previous clone, whose random draws it repeats
    branch: Branch | None = None
    input_queue: InputQueue | None = None  # of an external source
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def name(self) -> str:
        given = self.arguments.get("name")
        return os.fsdecode(given[0]) if given else self.operator

    def preserve(self) -> None:
        """Has it run although no output needs it."""
        self.arguments["preserve"] = np.array(True)

    def dependencies(self) -> list[Operation]:
        read = [*self.inputs, *(x for x in self.arguments.values() if isinstance(x, Output))]
        return [output.source for output in read] + ([self.original] if self.original else [])


def number_after(operation: Operation) -> None:
    """Has new operations come after this one, which another process may have numbered."""
    while next(_serials) < operation.serial:
        pass


def needed_by(operations: Iterable[Operation], outputs: Sequence[Output]) -> list[Operation]:
    """These and all that they need, in the order in which they were made."""
    found: set[Operation] = set()
    pending = [*operations, *(output.source for output in outputs)]
    while pending:
        if (operation := pending.pop()) not in found:
            found.add(operation)
            pending += operation.dependencies()
    return sorted(found, key=lambda operation: operation.serial)

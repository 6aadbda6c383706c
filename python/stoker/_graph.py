"""The graph while it is being defined, and its way into the C library."""

from __future__ import annotations

import inspect
import itertools
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from stoker import _core
from stoker._arguments import convert_arguments
from stoker._callback import Callback
from stoker._streams import Stream
from stoker.data_node import DataNode
from stoker.errors import BranchError

if TYPE_CHECKING:
    from stoker._sources.source import Source
    from stoker.pipeline import Pipeline

_PACKAGE = os.path.dirname(__file__) + os.sep
_serials = itertools.count()


@dataclass(frozen=True)
class Inlet:
    """How an external source's node gets its batches."""

    source: Source | None  # With none, the program feeds it.
    position: int  # among the source's nodes
    borrow: bool
    stream: Stream | None  # on which memory on a GPU is ready


@dataclass(frozen=True, eq=False)
class Branch:
    """One side of a conditional. Its nodes run for the samples that `token` has."""

    token: DataNode
    outer: Branch | None


@dataclass(eq=False, repr=False)
class Operation:
    """One call of an operator. Its arguments are nodes, or as the C library takes them."""

    operator: str
    inputs: tuple[DataNode, ...]
    arguments: dict[str, Any]
    output_count: int
    origin: str
    original: Operation | None = None  # The clone before it, whose random draws it repeats.
    branch: Branch | None = None
    inlet: Inlet | None = None
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def name(self) -> str:
        given = self.arguments.get("name")
        return os.fsdecode(given[0]) if given else self.operator

    def preserve(self) -> None:
        """Has it run although no output needs it."""
        self.arguments["preserve"] = np.array(True)

    def dependencies(self) -> list[Operation]:
        nodes = [*self.inputs, *(x for x in self.arguments.values() if isinstance(x, DataNode))]
        return [node.source for node in nodes] + ([self.original] if self.original else [])


class _Scopes(threading.local):
    """The pipelines that this thread is defining, innermost last."""

    def __init__(self) -> None:
        self.stack: list[Pipeline | None] = []
        self.branch: Branch | None = None

    @property
    def current(self) -> Pipeline | None:
        return self.stack[-1] if self.stack else None


scopes = _Scopes()


def users_line() -> str:
    """Where the innermost frame that is not Stoker's own stands."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "an unknown line"


def _wire(
    inputs: Iterable[DataNode], arguments: Mapping[str, Any], ids: Mapping[Operation, int]
) -> tuple[list[_core.Port], dict[str, _core.Value]]:
    def port(node: DataNode) -> _core.Port:
        return (ids.get(node.source, -1), node._index)

    def wired(value: Any) -> Any:
        if isinstance(value, Callback):
            return value.capsule or value
        return port(value) if isinstance(value, DataNode) else value

    return [port(node) for node in inputs], {key: wired(x) for key, x in arguments.items()}


def is_in_reach(node: DataNode) -> bool:
    """Whether it has all the samples of the branch that is being defined."""
    branch = scopes.branch
    while branch and branch is not node.source.branch:
        branch = branch.outer
    return branch is node.source.branch


def check_reach(values: Iterable[object]) -> None:
    for node in values:
        if isinstance(node, DataNode) and not is_in_reach(node):
            raise BranchError(
                f"the result of {node.source.name} at {node.source.origin} exists only for the "
                "samples of its branch; to use it elsewhere, assign it to a variable in each branch"
            )


def _branch_for(operator: str, inputs: Sequence[DataNode]) -> Branch | None:
    """As in DALI, a source of the user's is asked for every sample, so that what it gives does not
    depend on a predicate. Readers and random operators need no such care."""
    whole = not inputs and operator in ("constant", "external_source", "python_function")
    return None if whole else scopes.branch


def add_node(
    operator: str,
    inputs: Sequence[DataNode],
    arguments: Mapping[str, object],
    original: Operation | None = None,
) -> list[DataNode]:
    """Checks a call, adds it to the pipeline that is being defined, and gives its outputs."""
    converted = convert_arguments(operator, arguments)
    check_reach([*(() if operator == "merge" else inputs), *converted.values()])
    if any(node.device == "gpu" for node in inputs):
        converted.setdefault("device", [b"gpu"])
    if branch := _branch_for(operator, inputs):
        converted.setdefault("only_for", branch.token)
    count = _core.check_node(operator, *_wire(inputs, converted, {}))
    operation = Operation(operator, tuple(inputs), converted, count, users_line(), original, branch)
    if scopes.current:
        scopes.current._stoker.definition.operations.append(operation)
    return [DataNode(operation, index) for index in range(count)]


def number_after(operation: Operation) -> None:
    """Has new operations come after this one, which another process may have numbered."""
    while next(_serials) < operation.serial:
        pass


def needed_by(operations: Iterable[Operation], outputs: Sequence[DataNode]) -> list[Operation]:
    """These and all that they need, in the order of their making."""
    found: set[Operation] = set()
    pending = [*operations, *(node.source for node in outputs)]
    while pending:
        if (operation := pending.pop()) not in found:
            found.add(operation)
            pending += operation.dependencies()
    return sorted(found, key=lambda operation: operation.serial)


def lower(
    operations: Iterable[Operation], outputs: Sequence[DataNode]
) -> tuple[_core.Graph, list[Operation]]:
    """Makes the C graph of these and all that they need. Gives its nodes too, by their numbers."""
    graph = _core.Graph()
    ids: dict[Operation, int] = {}
    for operation in needed_by(operations, outputs):
        wiring = _wire(operation.inputs, operation.arguments, ids)
        origin = os.fsencode(operation.origin)
        ids[operation] = graph.add(operation.operator, *wiring, origin, bool(operation.original))
    for port in _wire(outputs, {}, ids)[0]:
        graph.add_output(port)
    return graph, list(ids)

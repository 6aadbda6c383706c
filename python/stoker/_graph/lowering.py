"""From operations to the C library's graph."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from stoker import _core
from stoker._graph.callback import Callback
from stoker._graph.operation import Operation, Output, needed_by

Wiring: TypeAlias = "tuple[list[_core.Port], dict[str, _core.Value]]"


def wire(
    inputs: Iterable[Output], arguments: Mapping[str, Any], ids: Mapping[Operation, int]
) -> Wiring:
    """Inputs and arguments as the binding takes them. `ids` has the C graph's node numbers."""

    def port(output: Output) -> tuple[int, int]:
        return (ids.get(output.source, -1), output._index)

    def wired(value: Any) -> Any:
        if isinstance(value, Callback):
            return value.capsule or value
        return port(value) if isinstance(value, Output) else value

    return [port(x) for x in inputs], {key: wired(x) for key, x in arguments.items()}


def lower(
    operations: Iterable[Operation], outputs: Sequence[Output]
) -> tuple[_core.Graph, list[Operation]]:
    """Makes the C graph of these and all that they need. Gives its nodes too, by their numbers."""
    graph = _core.Graph()
    ids: dict[Operation, int] = {}
    for operation in needed_by(operations, outputs):
        wiring = wire(operation.inputs, operation.arguments, ids)
        origin = os.fsencode(operation.origin)
        ids[operation] = graph.add(operation.operator, *wiring, origin, bool(operation.original))
    for port in wire(outputs, {}, ids)[0]:
        graph.add_output(port)
    return graph, list(ids)

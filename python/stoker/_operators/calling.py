"""Calling an operator as DALI does: with constants and lists of nodes among the inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

from stoker._operators.nodes import add_node, constant_node
from stoker.data_node import DataNode
from stoker.errors import ArgumentError


def _is_input_set(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(x, DataNode) for x in value)


def as_node(value: object, what: str) -> DataNode:
    """`value` itself if it is a node, and otherwise a constant. `what` names it in errors."""
    if isinstance(value, DataNode):
        return value
    try:
        return constant_node(value)
    except (TypeError, ValueError):
        raise TypeError(f"{what} must be a node or numbers, not {value!r:.80}") from None


def _input_sets(operator: str, inputs: Sequence[Any]) -> list[Sequence[DataNode]]:
    """The inputs of each clone. Lists go one node to a clone, and the rest to all of them."""
    columns = [
        [
            as_node(x, f"{operator}: input {at}")
            for x in (value if _is_input_set(value) else [value])
        ]
        for at, value in enumerate(inputs)
    ]
    lengths = {len(column) for column in columns} - {1} or {1}
    if len(lengths) > 1:
        raise ArgumentError(f"{operator}: lists of inputs differ in length: {sorted(lengths)}")
    return [[column[i % len(column)] for column in columns] for i in range(lengths.pop())]


def _unwrap(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None


def call(operator: str, inputs: Sequence[Any], arguments: Mapping[str, object]) -> Any:
    """Gives a node, or a list of them by output, and then by input set."""
    clones: list[list[DataNode]] = []
    for input_set in _input_sets(operator, inputs):
        original = clones[-1][0].source if clones and clones[-1] else None
        if clones and arguments.get("name"):
            own_arguments = {**arguments, "name": f"{arguments['name']}#{len(clones)}"}
        else:
            own_arguments = dict(arguments)
        clones.append(add_node(operator, input_set, own_arguments, original))
    return _unwrap([_unwrap(list(by_set)) for by_set in zip(*clones, strict=True)])

"""Arithmetic and subscripts, as the operations that do them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from stoker._base.records import pickled_as
from stoker._graph.builder import add_operation
from stoker._graph.constant import ScalarConstant, add_constant, numpy_scalar_type
from stoker._graph.operation import Operation, Output


@pickled_as("new axis", "name")
@dataclass(frozen=True)
class _NewAxis:
    """In a subscript, `newaxis` inserts an axis, and `newaxis("C")` one with a layout letter."""

    name: str | None = None

    def __call__(self, name: str | None = None) -> _NewAxis:
        if name is not None and not (isinstance(name, str) and len(name) == 1):
            raise ValueError(f"the name of an axis is one letter, not {name!r}")
        return _NewAxis(name)


def _operand(value: object) -> Output:
    """An np.float64 counts as the Python float that it is, so `x * np.sqrt(2)` stays float32."""
    if isinstance(value, Output):
        return value
    try:
        dtype = None if isinstance(value, float) else numpy_scalar_type(value)
        return Output(add_constant(value, dtype))
    except (TypeError, ValueError):
        raise TypeError(f"an operand must be a node or numbers, not {value!r:.80}") from None


def add_arithmetic(expression: str, *operands: object) -> Operation:
    """In `expression`, $0, $1 and so on are the operands."""
    inputs = [_operand(value) for value in operands]
    return add_operation("arithmetic", inputs, {"expression": expression})


def _index_text(index: Any, inputs: list[Output]) -> str:
    if isinstance(index, Output):
        inputs.append(index)
        return f"${len(inputs) - 1}"
    number = index.value if isinstance(index, ScalarConstant) else index
    try:
        return str(int(number.__index__()))
    except (AttributeError, TypeError):
        raise TypeError(f"an index must be an integer or a node, not {index!r:.80}") from None


def _subscript_text(item: object, inputs: list[Output]) -> str:
    if item is None:
        return ":"
    if item is ...:
        return "..."
    if isinstance(item, _NewAxis):
        return f"newaxis({item.name})" if item.name else "newaxis"
    if isinstance(item, slice):
        parts = [item.start, item.stop] + ([] if item.step is None else [item.step])
        return ":".join("" if part is None else _index_text(part, inputs) for part in parts)
    return _index_text(item, inputs)


def add_subscript(node: Output, key: object) -> Operation:
    inputs = [node]
    items = key if isinstance(key, tuple) else (key,)
    text = ", ".join(_subscript_text(item, inputs) for item in items) or "..."
    return add_operation("subscript", inputs, {"subscripts": text})

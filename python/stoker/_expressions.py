"""Arithmetic and subscripts, as the nodes that do them."""

from typing import Any

from stoker import _graph
from stoker._constant import ScalarConstant, constant_node, numpy_scalar_type
from stoker.data_node import DataNode, _NewAxis


def _operand(value: object) -> DataNode:
    """An np.float64 counts as the Python float that it is, so `x * np.sqrt(2)` stays float32."""
    if isinstance(value, DataNode):
        return value
    try:
        return constant_node(value, None if isinstance(value, float) else numpy_scalar_type(value))
    except (TypeError, ValueError):
        raise TypeError(f"an operand must be a node or numbers, not {value!r:.80}") from None


def evaluate(expression: str, *operands: object) -> DataNode:
    """A node for `expression`, in which $0, $1 and so on are the operands."""
    inputs = [_operand(value) for value in operands]
    return _graph.add_node("arithmetic", inputs, {"expression": expression})[0]


def _index_text(index: Any, inputs: list[DataNode]) -> str:
    if isinstance(index, DataNode):
        inputs.append(index)
        return f"${len(inputs) - 1}"
    number = index.value if isinstance(index, ScalarConstant) else index
    try:
        return str(int(number.__index__()))
    except (AttributeError, TypeError):
        raise TypeError(f"an index must be an integer or a node, not {index!r:.80}") from None


def _subscript_text(item: object, inputs: list[DataNode]) -> str:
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


def subscript(node: DataNode, key: object) -> DataNode:
    inputs = [node]
    items = key if isinstance(key, tuple) else (key,)
    text = ", ".join(_subscript_text(item, inputs) for item in items) or "..."
    return _graph.add_node("subscript", inputs, {"subscripts": text})[0]

"""Adding operations, with DataNodes as the results."""

from collections.abc import Mapping, Sequence
from typing import Any

from stoker._graph.builder import add_operation
from stoker._graph.constant import ScalarConstant, add_constant, numpy_scalar_type
from stoker._graph.operation import Operation
from stoker._tensors.enums import DALIDataType, Member
from stoker.data_node import DataNode


def add_node(
    operator: str,
    inputs: Sequence[DataNode],
    arguments: Mapping[str, object],
    original: Operation | None = None,
) -> list[DataNode]:
    operation = add_operation(operator, inputs, arguments, original)
    return [DataNode(operation, index) for index in range(operation.output_count)]


def constant_node(*positional: Any, **arguments: Any) -> DataNode:
    """Takes what `add_constant` does."""
    return DataNode(add_constant(*positional, **arguments))


def Constant(
    value: object,
    dtype: DALIDataType | None = None,
    shape: int | Sequence[int] | None = None,
    layout: str | None = None,
    device: str | None = None,
    **arguments: Any,
) -> Any:
    """A ScalarConstant for a plain number, and otherwise a node that gives `value` as each sample.

    Without a `dtype`, 64-bit numbers become 32-bit ones, except for a lone NumPy scalar.
    One number with a `shape` fills it.
    """
    is_plain = isinstance(value, int | float) and not isinstance(value, Member)
    is_number = is_plain or numpy_scalar_type(value) is not None
    if is_number and shape in (None, (), []) and not (layout or device or arguments):
        return ScalarConstant(value, dtype)
    return constant_node(value, dtype, shape, layout, device=device, **arguments)

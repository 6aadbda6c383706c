"""The handles that a pipeline's definition passes from operator to operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from stoker._graph.builder import add_operation
from stoker._graph.expressions import _NewAxis, add_arithmetic, add_subscript
from stoker._graph.operation import Output
from stoker._tensors.enums import DALIDataType

__all__ = ["DataNode", "newaxis"]


newaxis = _NewAxis()


def _operator(expression: str) -> Callable[..., DataNode]:
    def method(*operands: object) -> DataNode:
        return DataNode(add_arithmetic(expression, *operands))

    return method


def _both_ways(symbol: str) -> tuple[Callable[..., DataNode], Callable[..., DataNode]]:
    return _operator(f"$0 {symbol} $1"), _operator(f"$1 {symbol} $0")


class DataNode(Output):
    """One output of one operator. It stands for a batch that exists only once the pipeline runs.

    Python's operators and subscripts apply to each sample. Shapes broadcast as in NumPy, types are
    promoted as in DALI, and integers wrap around. `//` and `%` are C's `/` and `%`.
    """

    @property
    def name(self) -> str:
        """The operator's name, or the one that it was given, and which of its outputs this is."""
        suffix = f"[{self._index}]" if self.source.output_count > 1 else ""
        return f"{self.source.name}{suffix}"

    def cpu(self) -> DataNode:
        """The same data on the CPU."""
        return self if self.device == "cpu" else self._apply("to_device", device="cpu")

    def gpu(self) -> DataNode:
        """The same data on the GPU."""
        return self if self.device == "gpu" else self._apply("to_device", device="gpu")

    def __repr__(self) -> str:
        return f"DataNode(name={self.name!r}, device={self.device!r})"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"the result of {self.name} differs by sample, so it is neither true nor false here. "
            "Use stoker.cond, or `if` under enable_conditionals=True. That needs the function's "
            "source as it was imported, and does not cover `while`, `assert` or generators."
        )

    def __getitem__(self, key: object) -> DataNode:
        """As in NumPy, but `None` is `:`, and `newaxis` inserts an axis. Numbers may be nodes."""
        return DataNode(add_subscript(self, key))

    def __pos__(self) -> DataNode:
        return self

    __neg__ = _operator("-$0")
    __invert__ = _operator("~$0")
    __abs__ = _operator("abs($0)")

    __add__, __radd__ = _both_ways("+")
    __sub__, __rsub__ = _both_ways("-")
    __mul__, __rmul__ = _both_ways("*")
    __truediv__, __rtruediv__ = _both_ways("/")
    __floordiv__, __rfloordiv__ = _both_ways("//")
    __mod__, __rmod__ = _both_ways("%")
    __pow__, __rpow__ = _both_ways("**")
    __and__, __rand__ = _both_ways("&")
    __or__, __ror__ = _both_ways("|")
    __xor__, __rxor__ = _both_ways("^")
    __lshift__, __rlshift__ = _both_ways("<<")
    __rshift__, __rrshift__ = _both_ways(">>")

    __eq__ = _operator("$0 == $1")  # type: ignore[assignment]
    __ne__ = _operator("$0 != $1")  # type: ignore[assignment]
    __lt__ = _operator("$0 < $1")
    __le__ = _operator("$0 <= $1")
    __gt__ = _operator("$0 > $1")
    __ge__ = _operator("$0 >= $1")

    __hash__ = None  # type: ignore[assignment]
    __iter__ = None  # Python would otherwise subscript a node for ever.
    __array_ufunc__ = None  # An array on the left of an operator then defers to the node.

    def shape(self, *, dtype: DALIDataType | None = None, device: str = "cpu") -> DataNode:
        """The extents of each sample, as a vector of int64 unless `dtype` says otherwise."""
        return self._apply("shapes", dtype=dtype, device=device)

    def source_info(self, *, device: str = "cpu") -> DataNode:
        """The name of the file that each sample came from, as a vector of bytes."""
        return self.property("source_info", device=device)

    def property(self, key: str, *, device: str = "cpu") -> DataNode:
        """Each sample's "source_info" or "layout", as a vector of bytes."""
        return self._apply("get_property", key=key, device=device)

    def _apply(self, operator: str, **arguments: object) -> DataNode:
        return DataNode(add_operation(operator, [self], arguments))

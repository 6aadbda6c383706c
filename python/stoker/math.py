"""Functions of each element of a node.

Operands are nodes, numbers or arrays, and broadcast as in NumPy. `abs`, `min`, `max`, `pow` and
`clamp` give their operands' common type, and the others give float32 for integers.
"""

from collections.abc import Callable

from stoker._graph.expressions import add_arithmetic
from stoker.data_node import DataNode

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "clamp",
    "cos",
    "cosh",
    "exp",
    "fabs",
    "floor",
    "fpow",
    "log",
    "log2",
    "log10",
    "max",
    "min",
    "pow",
    "rsqrt",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]


def _evaluate(expression: str, *operands: object) -> DataNode:
    return DataNode(add_arithmetic(expression, *operands))


def _unary(name: str, meaning: str) -> Callable[[object], DataNode]:
    def function(input: object) -> DataNode:
        return _evaluate(f"{name}($0)", input)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The {meaning} of each element."
    return function


abs = _unary("abs", "absolute value")
fabs = _unary("fabs", "absolute value, as a float,")
floor = _unary("floor", "floor, as a float,")
ceil = _unary("ceil", "ceiling, as a float,")
sqrt = _unary("sqrt", "square root")
rsqrt = _unary("rsqrt", "reciprocal of the square root")
cbrt = _unary("cbrt", "cube root")
exp = _unary("exp", "exponential")
log = _unary("log", "natural logarithm")
log2 = _unary("log2", "logarithm to base 2")
log10 = _unary("log10", "logarithm to base 10")
sin = _unary("sin", "sine")
cos = _unary("cos", "cosine")
tan = _unary("tan", "tangent")
asin = _unary("asin", "inverse sine")
acos = _unary("acos", "inverse cosine")
atan = _unary("atan", "inverse tangent")
sinh = _unary("sinh", "hyperbolic sine")
cosh = _unary("cosh", "hyperbolic cosine")
tanh = _unary("tanh", "hyperbolic tangent")
asinh = _unary("asinh", "inverse hyperbolic sine")
acosh = _unary("acosh", "inverse hyperbolic cosine")
atanh = _unary("atanh", "inverse hyperbolic tangent")


def min(left: object, right: object) -> DataNode:
    """The lesser of each pair, or `right` if either is NaN."""
    return _evaluate("min($0, $1)", left, right)


def max(left: object, right: object) -> DataNode:
    """The greater of each pair, or `right` if either is NaN."""
    return _evaluate("max($0, $1)", left, right)


def clamp(value: object, lo: object, hi: object) -> DataNode:
    """`value`, raised to `lo` and then lowered to `hi`. NaN stays NaN."""
    return _evaluate("min($2, max($1, $0))", value, lo, hi)


def pow(base: object, exponent: object) -> DataNode:
    """`base ** exponent`. An integer to a negative power is 0."""
    return _evaluate("$0 ** $1", base, exponent)


def fpow(base: object, exponent: object) -> DataNode:
    """`base ** exponent`, in floating point even for integers."""
    return _evaluate("fpow($0, $1)", base, exponent)


def atan2(x: object, y: object) -> DataNode:
    """The inverse tangent of `x / y`, in the quadrant that their signs give."""
    return _evaluate("atan2($0, $1)", x, y)

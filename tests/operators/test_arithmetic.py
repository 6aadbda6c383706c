"""Arithmetic on nodes, against NumPy, fused and step by step."""

import itertools
import operator as op
import os
from collections.abc import Hashable, Iterable
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import assert_same, collect, feed, make, samples

import stoker
from stoker import errors, fn, math, types
from stoker._operators.nodes import add_node

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "ui" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype(f"f{size}") for size in (2, 4, 8)]
TYPES = [*INTEGERS, *FLOATS, np.dtype(bool)]
COMPARISONS = [op.eq, op.ne, op.lt, op.le, op.gt, op.ge]
BITWISE = [op.and_, op.or_, op.xor]
SHIFTS = [op.lshift, op.rshift]
DIVISIONS = [op.floordiv, op.mod]
BINARY = [op.add, op.sub, op.mul, op.truediv, math.min, math.max]
BINARY += COMPARISONS + BITWISE + SHIFTS + DIVISIONS
UNARY = [op.neg, op.abs, op.invert]


def promote(a, b):
    if (a.kind == "f") != (b.kind == "f"):
        return a if a.kind == "f" else b
    common = np.promote_types(a, b)
    return common if a.kind == "f" or common.kind != "f" else np.dtype(np.int64)


def takes(function, dtype):
    if dtype.kind == "b":
        return function in [op.mul, op.invert, math.min, math.max, *COMPARISONS, *BITWISE]
    return dtype.kind != "f" or function not in [op.invert, *BITWISE, *SHIFTS]


def quotient(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


STAND_INS = {
    op.floordiv: quotient,
    op.mod: np.fmod,
    math.min: lambda a, b: np.where(a < b, a, b),
    math.max: lambda a, b: np.where(a > b, a, b),
}


def model(function, *operands):
    """What `function` should give, or None if it should fail."""
    dtype = promote(operands[0].dtype, operands[-1].dtype)
    if not takes(function, dtype):
        return None
    if function in COMPARISONS and dtype.kind != "f":
        return np.asarray(function(*(x.astype(object) for x in operands)), bool)
    if function is op.truediv and dtype.kind != "f":
        dtype = np.dtype(np.float32)
    with np.errstate(all="ignore"):
        operands = [x.astype(np.float32 if dtype == np.float16 else dtype) for x in operands]
        if function in DIVISIONS and dtype.kind != "f" and is_undefined(function, *operands):
            return None
        result = np.asarray(STAND_INS.get(function, function)(*operands))
        return result if function in COMPARISONS else result.astype(dtype)


def is_undefined(function, a, b):
    overflows = function is op.floordiv and a.dtype in (np.int32, np.int64)
    return (b == 0).any() or (overflows and ((a == np.iinfo(a.dtype).min) & (b == -1)).any())


def extremes(dtype):
    if dtype.kind == "f":
        return np.array([0, 1, -1, 0.1, -7.5, 300, 65504, np.inf, np.nan], dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([0, 1, 2, 7, 8, 33, 64, high, low] + ([-1, -7] if low else []), dtype)


def outputs(graph, **options):
    return [samples(batch)[0] for batch in make(graph, batch_size=1, **options).run()]


def one(graph):
    return outputs(graph)[0]


def count_nodes(pipe, tmp_path):
    pipe.save_graph_to_dot_file(str(tmp_path / "plan.dot"))
    return (tmp_path / "plan.dot").read_text().count('label="arithmetic')


@pytest.mark.parametrize("left", TYPES, ids=str)
def test_every_operator_on_the_extremes_of_every_pair_of_types(left):
    a = extremes(left)[:, None]
    calls = [(function, a) for function in UNARY]
    for function, right in itertools.product(BINARY, TYPES):
        b = extremes(right)
        calls.append((function, a, b[b > 0][:3] if function in DIVISIONS else b))
    calls = [call for call in calls if model(*call) is not None]

    def graph():
        return [f(*(types.Constant(x, x.dtype) for x in operands)) for f, *operands in calls]

    for call, got in zip(calls, outputs(graph), strict=True):
        np.testing.assert_array_equal(got, model(*call), strict=True, err_msg=repr(call))


def random_tree(rng, shape, depth):
    """A function that makes a node, and the value that the node should have."""
    if depth == 0 or rng.random() < 0.1:
        own = [extent if rng.random() < 0.7 else 1 for extent in shape]
        own = own[rng.integers(len(shape) + 1) :] if rng.random() < 0.3 else own
        dtype = TYPES[rng.integers(len(TYPES))]
        steps = rng.choice([1, 1, 1, -1, 2], len(own))
        whole = np.asarray(rng.choice(extremes(dtype), tuple(own * abs(steps))))
        key = tuple(slice(None, None, step) for step in steps)
        return lambda: feed([whole])[key], np.asarray(whole[key])
    arity = 1 if rng.random() < 0.2 else 2
    makers, values = zip(*(random_tree(rng, shape, depth - 1) for _ in range(arity)), strict=True)
    for function in rng.permutation(UNARY if arity == 1 else BINARY):
        if (value := model(function, *values)) is not None:
            break
    return lambda: function(*(maker() for maker in makers)), value


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.lists(st.sampled_from([1, 2, 3, 5, 41]), max_size=4).filter(lambda s: np.prod(s) < 9000),
    st.integers(1, 4),
    st.integers(0, 2**32),
)
def test_random_expressions_equal_numpy_whether_fused_or_not(shape, depth, seed):
    graph, expected = random_tree(np.random.default_rng(seed), shape, depth)
    assert_same(one(graph), expected)
    with mock.patch.dict(os.environ, STOKER_OPTIMIZE="0"):
        assert_same(one(graph), expected)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    "other", [(), (3,), (7, 3), (61, 7, 3), (61, 1, 1), (5, 61, 7, 1), (5, 1, 1, 1), (5, 1, 7, 3)]
)
def test_broadcasting_across_blocks(other, dtype):
    rng = np.random.default_rng(0)
    a, b = (np.asarray(rng.integers(0, 100, shape), dtype) for shape in [(5, 61, 7, 3), other])
    assert_same(one(lambda: feed([a]) - feed([b]) * feed([b])), a - b * b)


INVERTIBLE = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
NAMES = ["sqrt", "cbrt", "exp", "log", "log2", "log10", "fabs", "floor", "ceil", *INVERTIBLE]
FUNCTIONS = {name: getattr(np, name) for name in NAMES} | {"rsqrt": lambda x: x**-0.5}
FUNCTIONS |= {f"a{name}": getattr(np, f"arc{name}") for name in INVERTIBLE}


@pytest.mark.parametrize(("dtype", "result"), [("i8", "f4"), *((t, t) for t in FLOATS)])
def test_math(dtype, result):
    x = np.array([-3, -0.5, 0, 0.25, 1, 2.5, 9]).astype(dtype)

    def graph():
        node = feed([x])
        unary = [getattr(math, name)(node) for name in FUNCTIONS]
        return [*unary, math.atan2(node, 2), math.fpow(2, node)]

    with np.errstate(all="ignore"):
        wide = x.astype(float)
        expected = [*(f(wide) for f in FUNCTIONS.values()), np.arctan2(wide, 2), 2**wide]
    for got, wanted in zip(outputs(graph), expected, strict=True):
        assert got.dtype == result
        np.testing.assert_allclose(got, wanted, rtol=4 * np.finfo(result).eps)


def test_integer_powers_wrap_and_negative_ones_are_zero():
    exponents = np.array([0, 1, 5, 40, 2**31 - 1, -1], np.int32)
    expected = [pow(-3, int(e), 2**32) if e >= 0 else 0 for e in exponents]
    assert_same(one(lambda: (-3) ** feed([exponents])), np.uint32(expected).view(np.int32))


def test_clamp():
    x = np.float32([-1, 0.5, 2, np.nan])
    assert_same(one(lambda: math.clamp(feed([x]), 0, 1)), np.clip(x, 0, 1))


@pytest.mark.parametrize(
    ("operand", "dtype"),
    [
        (True, "u1"),
        (1, "i4"),
        (2**40, "i8"),
        (0.5, "f4"),
        (np.sqrt(4), "f4"),
        (np.uint8(1), "u1"),
        (np.int64(1), "i8"),
        (np.array(1.0), "f8"),
        (np.array([1.0, 2.0]), "f4"),
        ([1, 2], "i4"),
        (types.Constant(1).int16(), "i2"),
        (types.Constant(0.1, types.FLOAT64), "f8"),
    ],
    ids=repr,
)
def test_constants_on_either_side(operand, dtype):
    x = np.uint8([200, 0])
    right, left, less = outputs(
        lambda: (feed([x]) - operand, operand - feed([x]), operand < feed([x]))
    )
    assert_same(right, x.astype(dtype) - np.asarray(operand, dtype))
    assert_same(left, np.asarray(operand, dtype) - x.astype(dtype))
    assert_same(less, np.asarray(operand) < x)


def test_samples_may_differ_in_shape_and_be_empty():
    a = [np.ones(shape, np.uint8) for shape in [(2, 3), (0, 3), (1, 1), (4, 1)]]
    b = [np.arange(extent, dtype=np.int8) for extent in (3, 1, 0, 5)]
    for got, x, y in zip(collect(lambda: feed(a) + -feed(b)), a, b, strict=True):
        assert_same(got, x - y)


def test_types_may_change_between_iterations():
    values = itertools.cycle([np.uint8([200]), np.float32([200])])

    def graph():
        return -fn.python_function(function=lambda: next(values))

    first, second = collect(graph, 2, batch_size=1, num_threads=1)
    assert_same(first, np.uint8([56]))
    assert_same(second, np.float32([-200]))


@pytest.mark.parametrize("source", [lambda x, layout: feed([x], layout), types.Constant])
@pytest.mark.parametrize(
    ("layouts", "expected"),
    [
        (["HWC", "C"], "HWC"),
        (["...", "HWC"], "HWC"),
        (["...", "C", "XYZ"], "XYZ"),
        (["C", ".."], ""),
    ],
)
def test_layouts(source, layouts, expected):
    def graph():
        return sum(source(np.ones([2] * len(x)), layout=x.strip(".")) for x in layouts)

    assert make(graph, batch_size=1).run()[0].layout() == expected


MISMATCHES = [
    (lambda c: c(np.ones((2, 3))) + c(np.ones(4)), r"\(2, 3\) and float\d+ \(4\) do not broadcast"),
    (lambda c: c(np.ones(2), layout="H") * c(np.ones(2), layout="W"), "layouts 'H' and 'W'"),
    (lambda c: c(np.float32([1])) & 1, "'&' does not take float32 and int32"),
    (lambda c: c(np.array([True])) + True, r"'\+' does not take bool and bool"),
    (lambda c: -c(np.array([True])), "'-' does not take bool;"),
]


@pytest.mark.parametrize(("graph", "message"), MISMATCHES)
def test_mismatches_fail_at_build_if_known_and_else_when_run(graph, message):
    with pytest.raises(errors.DataError, match=message):
        make(lambda: graph(types.Constant)).build()
    with pytest.raises(errors.DataError, match=message):
        one(lambda: graph(lambda x, layout=None: feed([x], layout)))


@pytest.mark.parametrize("shape", [(), (5000,)])
@pytest.mark.parametrize(
    ("function", "a", "b"), [(op.floordiv, 1, 0), (op.mod, 1, 0), (op.floordiv, -(2**31), -1)]
)
def test_undefined_division_is_an_error(function, a, b, shape):
    with pytest.raises(errors.DataError, match="integer division by zero"):
        one(lambda: function(feed([np.full(shape, a, np.int32)]), b))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_division_is_exact(dtype):
    rng, bits = np.random.default_rng(0), 8 * dtype.itemsize
    a, b = rng.integers(np.iinfo(dtype).min + 1, np.iinfo(dtype).max, (2, 9999), dtype)
    b = b >> rng.integers(0, bits, b.size, dtype) | dtype.type(1)
    got = outputs(lambda: (feed([a]) // feed([b]), feed([a]) % feed([b])))
    assert_same(got[0], quotient(a, b))
    assert_same(got[1], np.fmod(a, b))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8"])
def test_the_least_integer_modulo_minus_one_is_zero(dtype):
    least, minus_one = (np.full(99, x, dtype) for x in (np.iinfo(dtype).min, -1))
    assert_same(one(lambda: feed([least]) % feed([minus_one])), np.zeros(99, dtype))


def test_an_error_in_a_fused_chain_names_its_lines():
    def graph():
        broken = feed([np.int32(1)]) // 0
        return broken + 1

    line = graph.__code__.co_firstlineno
    with pytest.raises(errors.DataError, match=rf"\.py:{line + 1}, .*\.py:{line + 2}$"):
        one(graph)


def test_a_chain_becomes_one_node_unless_a_step_is_shared_or_named(tmp_path):
    def chain(share=False, **arguments):
        x = fn.random.uniform()
        step = add_node("arithmetic", [x * 2], {"expression": "-$0", **arguments})[0]
        return step * (step if share else x) + 1

    assert count_nodes(make(lambda: chain()), tmp_path) == 1
    assert count_nodes(make(lambda: chain(share=True)), tmp_path) == 2
    assert count_nodes(make(lambda: chain(preserve=True)), tmp_path) == 3
    assert count_nodes(make(lambda: chain(name="arithmetic step")), tmp_path) == 3


def test_a_long_chain_is_fused_in_pieces(tmp_path):
    def graph():
        x = feed([np.int32([0, 1])])
        for i in range(500):
            x = -(i - x)
        return x

    pipe = make(graph, batch_size=1)
    assert_same(samples(pipe.run()[0])[0], np.int32([0, 1]) - sum(range(500)))
    assert 1 < count_nodes(pipe, tmp_path) < 30


def written(text, *inputs):
    return add_node("arithmetic", inputs, {"expression": text})[0]


def test_written_expressions_may_repeat_inputs():
    x, y = np.int32([3, -5]), np.int32([2, 1])
    got = one(lambda: written("max( $1,-$0)*($0 --$1)", -feed([x]), feed([y]) + 1))
    assert_same(got, np.maximum(y + 1, x) * (y + 1 - x))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "an operand at character 1"),
        ("$0", "an operator"),
        ("$0 + $2", "the number of an input"),
        ("$0 + $-1", "the number of an input"),
        ("$0 + $1 * $1", "need parentheses"),
        ("($0 + $1", r"'\)'"),
        ("-$1", r"does not use \$0"),
        ("sin($0, $1)", "no function 'sin' of two operands"),
        ("(" * 9999, "up to 63 terms"),
        ("-" * 70 + "$0", "up to 63 terms"),
    ],
    ids=lambda text: text[:16],
)
def test_malformed_expressions(text, message):
    with pytest.raises(stoker.Error, match=message):
        make(lambda: written(text, fn.random.uniform(), fn.random.uniform())).build()


def test_nodes_are_neither_iterable_nor_hashable_and_take_only_numbers():
    node = fn.random.uniform()
    assert not isinstance(node, Iterable | Hashable)
    with pytest.raises(TypeError, match="not iterable"):
        list(node)
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(node > 0)
    for operand in ["1", None, [node], 2**70, 1j, np.complex64(1)]:
        with pytest.raises(TypeError, match="an operand must be a node or numbers"):
            node + operand

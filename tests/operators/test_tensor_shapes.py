"""Operators that rearrange elements, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from running import apply, assert_same, collect, feed, make

import stoker
from stoker import fn, types

quick = settings(max_examples=40, derandomize=True, deadline=None)
shapes = array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=6)
dtypes = st.sampled_from([np.uint8, np.int16, np.float32, np.int64])


def counting(shape, dtype=np.int32):
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


def constant(array):
    return types.Constant(array, dtype=types.INT64 if array.dtype == np.int64 else None)


def check(graph, array, expected):
    """Both where nothing is known of the input at build, and where all is."""
    for source in (lambda: feed([array]), lambda: constant(array)):
        assert_same(collect(lambda source=source: graph(source()), batch_size=1)[0], expected)


@quick
@given(shapes, dtypes, st.data())
def test_transpose(shape, dtype, data):
    x, perm = counting(shape, dtype), data.draw(st.permutations(range(len(shape))))
    check(lambda node: fn.transpose(node, perm=perm), x, x.transpose(perm))
    check(fn.transpose, x, x.T)


@quick
@given(shapes, dtypes, st.data())
def test_reshape_of_a_view(shape, dtype, data):
    x, perm = counting(shape, dtype), data.draw(st.permutations(range(len(shape))))
    new = [extent for extent in data.draw(st.permutations(shape))[1:] if extent]
    new.insert(data.draw(st.integers(0, len(new))), -1)
    expected = x.transpose(perm).reshape(new)
    check(lambda node: fn.reshape(fn.transpose(node, perm=perm), shape=new), x, expected)
    check(lambda node: fn.reshape(node, constant(np.array(new))), x, x.reshape(new))


@pytest.mark.parametrize("start", range(5))
@pytest.mark.parametrize("width", [16, 17])
def test_reinterpret_at_any_alignment(start, width):
    x = counting((3, width), np.uint8)
    check(
        lambda node: fn.reinterpret(
            fn.slice(node, start=start, shape=8, axes=1), dtype=types.INT32
        ),
        x,
        x[:, start : start + 8].copy().view(np.int32),
    )


def test_reinterpret_of_a_transposed_view():
    x = counting((4, 6), np.int16)
    for dtype, theirs in [(types.UINT8, np.uint8), (types.INT64, np.int64)]:
        check(
            lambda node, dtype=dtype: fn.reinterpret(fn.transpose(node), dtype=dtype),
            x,
            x.T.copy().view(theirs),
        )


@quick
@given(shapes, st.data())
def test_expand_dims_and_squeeze(shape, data):
    x, count = counting(shape), data.draw(st.integers(0, 3))
    ndim = x.ndim + count
    axes = data.draw(st.permutations(range(ndim)))[:count]
    axes = [axis - ndim * data.draw(st.booleans()) for axis in axes]
    expanded = np.expand_dims(x, tuple(axes))
    check(lambda node: fn.expand_dims(node, axes=axes), x, expanded)
    check(lambda node: fn.squeeze(node, axes=axes), expanded, x)


def test_axes_per_sample():
    x = counting((2, 3))

    def graph():
        axes = feed([np.array([0]), np.array([2])])
        expanded = fn.expand_dims(feed([x, x]), axes=axes)
        return expanded, fn.squeeze(expanded, axes=axes)

    expanded, squeezed = make(graph, batch_size=2).run()
    assert expanded.shape() == [(1, 2, 3), (2, 3, 1)]
    assert_same(np.array(squeezed.as_tensor()), np.stack([x, x]))


@quick
@given(shapes, dtypes, st.data())
def test_cat(shape, dtype, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    other = list(shape)
    other[axis] = data.draw(st.integers(0, 4))
    x, y = counting(shape, dtype), counting(other[::-1], dtype) + 1
    check(
        lambda node: fn.cat(node, fn.transpose(constant(y)), node, axis=axis),
        x,
        np.concatenate([x, y.T, x], axis),
    )


@quick
@given(array_shapes(min_dims=0, min_side=0, max_side=5), dtypes, st.data())
def test_stack(shape, dtype, data):
    axis = data.draw(st.integers(-len(shape) - 1, len(shape)))
    x = counting(shape, dtype)
    y = np.asarray(x + 1)
    check(lambda node: fn.stack(node, constant(y), axis=axis), x, np.stack([x, y], axis))


@quick
@given(st.integers(1, 3), dtypes, st.data())
def test_pad(ndim, dtype, data):
    def lists(low, high):
        return st.lists(st.integers(low, high), min_size=ndim, max_size=ndim)

    arrays = [counting(data.draw(lists(0, 12)), dtype) for _ in range(3)]
    least, align = np.array(data.draw(lists(-1, 14))), np.array(data.draw(lists(1, 4)))
    largest = np.max([x.shape for x in arrays], axis=0)
    results = apply(fn.pad, arrays, shape=least.tolist(), align=align.tolist(), fill_value=7)
    for got, x in zip(results, arrays, strict=True):
        extents = np.where(least > 0, np.maximum(least, x.shape), largest)
        margins = [(0, margin) for margin in -(-extents // align) * align - x.shape]
        assert_same(got, np.pad(x, margins, constant_values=7))


def test_pad_of_a_known_shape():
    x = counting((2, 5))
    check(lambda node: fn.pad(node, axes=1, align=4), x, np.pad(x, [(0, 0), (0, 3)]))


def test_layouts():
    def graph():
        x = feed([counting((2, 3, 1))], "HWC")
        return (
            fn.transpose(x, perm=[2, 0, 1]),
            fn.reshape(x, shape=[3, 2, 1]),
            fn.reshape(x, shape=[6]),
            fn.squeeze(x, axis_names="C"),
            fn.expand_dims(x, axes=[4, 0], new_axis_names="XF"),
            fn.stack(x, x, axis=1, axis_name="D"),
            fn.per_frame(x, replace=True),
            fn.per_frame(fn.reshape(x, layout="")),
        )

    layouts = [batch.layout() for batch in make(graph, batch_size=1).run()]
    assert layouts == ["CHW", "HWC", "", "HW", "FHWCX", "HDWC", "FWC", "F**"]


HUGE = 2**62


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (lambda x: fn.transpose(x, perm=[0, 0]), "named twice"),
        (lambda x: fn.transpose(x, perm=[0, 1, 2]), "'perm' has 3 axes, but the input has 2"),
        (lambda x: fn.transpose(x, output_layout="ABC"), "does not fit"),
        (lambda x: fn.reshape(x), "no argument says what to change"),
        (lambda x: fn.reshape(x, shape=[4, -1]), r"cannot take int32 \(2, 3\)"),
        (lambda x: fn.reshape(x, shape=[0, -1]), "cannot take"),
        (lambda x: fn.reshape(x, shape=[HUGE, HUGE]), "cannot take"),
        (lambda x: fn.reshape(x, shape=[-1, -1]), "only one extent"),
        (lambda x: fn.reshape(x, shape=[6], rel_shape=[3]), "only one of"),
        (lambda x: fn.reshape(x, rel_shape=[1e18, 1e18]), "cannot take"),
        (lambda x: fn.reshape(x, rel_shape=[np.nan, 1]), "'rel_shape' must be between"),
        (lambda x: fn.reshape(x, rel_shape=[1, 1, 1]), "scales axis 2"),
        (lambda x: fn.reshape(x, src_dims=[0, 2]), "'src_dims' has 2"),
        (lambda x: fn.reshape(x, src_dims=[0, 1], rel_shape=[1]), "'rel_shape' has 1"),
        (lambda x: fn.reshape(x, x), "must be a list of integers"),
        (lambda x: fn.reshape(x, layout="ABCDEFGHI"), "ABCDEFGHI.*STOKER_MAX_RANK"),
        (lambda x: fn.reinterpret(x, dtype=types.INT64), "not a whole number of int64"),
        (lambda x: fn.squeeze(x), "give the axes"),
        (lambda x: fn.squeeze(x, axes=1), "axis 1 has 3"),
        (lambda x: fn.expand_dims(x, axes=3), "has no axis 3"),
        (lambda x: fn.expand_dims(x, axes=[0, -4]), "named twice"),
        (lambda x: fn.expand_dims(x, axes=list(range(7))), "dimensions.*STOKER_MAX_RANK"),
        (lambda x: fn.expand_dims(x, axes=0, new_axis_names="AB"), "a letter for each"),
        (lambda x: fn.expand_dims(x, axes=0, new_axis_names="A"), "no layout"),
        (lambda x: fn.cat(x, fn.transpose(x)), r"input 1 is int32 \(3, 2\)"),
        (lambda x: fn.cat(x, fn.cast(x, dtype=types.FLOAT)), "input 1 is float32"),
        (lambda x: fn.cat(x, x, axis=2), "has no axis 2"),
        (lambda x: fn.cat(x, x, axis=0, axis_name="H"), "not both"),
        (lambda x: fn.stack(x, fn.reshape(x, shape=[6])), r"input 1 is int32 \(6"),
        (lambda x: fn.stack(x, x, axis_name="AB"), "one letter"),
        (lambda x: fn.pad(x, align=0), "at least 1"),
        (lambda x: fn.pad(x, shape=[1, 2, 3]), "one for each of the 2 axes"),
        (lambda x: fn.pad(x, shape=2**63 - 1, align=HUGE), "not a possible shape"),
        (lambda x: fn.per_frame(fn.reshape(x, layout="HW")), "does not start with 'F'"),
    ],
)
def test_errors(graph, words):
    x = counting((2, 3))
    with pytest.raises(stoker.Error, match=words):
        apply(graph, [x])
    with pytest.raises(stoker.Error, match=words):
        make(lambda: graph(constant(x))).build()

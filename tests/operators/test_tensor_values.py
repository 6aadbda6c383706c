"""Operators that make or map elements, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from running import apply, assert_same, collect, feed

import stoker
from stoker import fn, types

quick = settings(max_examples=40, derandomize=True, deadline=None)
shapes = array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9)
targets = st.sampled_from(
    [
        (types.UINT8, np.uint8),
        (types.FLOAT16, np.float16),
        (types.FLOAT, np.float32),
        (types.INT64, np.int64),
    ]
)


@quick
@given(arrays(np.int16, shapes, elements=st.integers(-1, 6)), targets, st.data())
def test_one_hot(labels, target, data):
    axis = data.draw(st.integers(-labels.ndim - 1, labels.ndim))
    arguments = {"num_classes": 5, "axis": axis, "on_value": 9, "off_value": 2}
    (got,) = apply(fn.one_hot, [labels], dtype=target[0], **arguments)
    expected = np.where(labels[..., None] == np.arange(5), 9, 2).astype(target[1])
    assert_same(got, np.moveaxis(expected, -1, axis))


def test_one_hot_takes_single_elements_for_scalars_only_if_all_are():
    one, two = np.array([1]), np.array([0, 2])
    assert [x.shape for x in apply(fn.one_hot, [one, one], num_classes=3)] == [(3,), (3,)]
    assert [x.shape for x in apply(fn.one_hot, [one, two], num_classes=3)] == [(1, 3), (2, 3)]
    (got, *_) = collect(lambda: fn.one_hot(types.Constant(one), num_classes=3))
    assert got.tolist() == [0, 1, 0]


def test_one_hot_of_numbers_that_are_no_class():
    (got,) = apply(fn.one_hot, [np.array([np.nan, np.inf, -1e300, 1.9])], num_classes=2)
    assert got.tolist() == [[0, 0], [0, 0], [0, 0], [0, 1]]


@quick
@given(
    st.sampled_from([np.uint8, np.int8, np.uint16, np.uint32, np.int64, np.uint64]),
    st.dictionaries(st.integers(0, 300) | st.just(65535), st.integers(0, 255)),
    targets,
)
def test_lookup_table(source, table, target):
    x = np.array([*range(-300, 700), 65535, 65536, 2**32, 2**32 + 1]).astype(source)
    arguments = {"keys": list(table), "values": list(table.values()), "default_value": 77}
    (got,) = apply(fn.lookup_table, [x], dtype=target[0], **arguments)
    assert_same(got, np.array([table.get(key, 77) for key in x.tolist()], target[1]))


@quick
@given(shapes, targets)
def test_zeros_and_ones(shape, target):
    dtype, theirs = target
    for name in ["zeros", "ones"]:
        expected = getattr(np, name)(shape, theirs)
        got = collect(lambda name=name: getattr(fn, name)(shape=list(shape), dtype=dtype))
        assert_same(got[0], expected)
        assert_same(apply(getattr(fn, f"{name}_like"), [np.full(shape, 5, theirs)])[0], expected)


@quick
@given(shapes, st.data())
def test_full(shape, data):
    tail = shape[data.draw(st.integers(0, len(shape))) :]
    own = [data.draw(st.sampled_from([1, extent])) for extent in tail]
    value = np.arange(np.prod(own, dtype=int)).reshape(own)
    assert_same(apply(fn.full, [value], shape=list(shape))[0], np.full(shape, value))
    model = np.zeros(shape, np.float32)
    got = apply(lambda node: fn.full_like(feed([model]), node), [value])
    assert_same(got[0], np.full_like(model, value))


def test_a_long_fill():
    value = np.array([1.5, 2.5, 3.5], np.float32)
    assert_same(apply(fn.full, [value], shape=[5001, 3])[0], np.full((5001, 3), value))


def test_fill_values_saturate():
    for value, expected in [(300, 255), (-5, 0), (2.9, 2), (np.nan, 0)]:
        (got,) = apply(fn.pad, [np.ones(1, np.uint8)], shape=2, fill_value=value)
        assert got.tolist() == [1, expected]


def test_cast_like_and_copy():
    x = np.array([[0.5, -3], [300, 7]])
    (got,) = apply(lambda node: fn.cast_like(node, feed([np.zeros(3, np.uint8)])), [x])
    assert_same(got, np.array([[1, 0], [255, 7]], np.uint8))
    assert_same(apply(lambda node: fn.copy(fn.transpose(node)), [x])[0], x.T)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (lambda x: fn.one_hot(x, num_classes=-1), "at least 0"),
        (lambda x: fn.one_hot(x, num_classes=2**62), "not a possible shape"),
        (lambda x: fn.one_hot(x, num_classes=2, axis=3), "has no axis 3"),
        (lambda x: fn.one_hot(x, num_classes=2, axis_name="C"), "no layout"),
        (lambda x: fn.lookup_table(x, keys=[65536], values=[1]), "between 0 and 65535"),
        (lambda x: fn.lookup_table(x, keys=[1, 2], values=[1]), "2 keys, but 1 values"),
        (lambda x: fn.lookup_table(fn.cast(x, dtype=types.FLOAT)), "integers, not float32"),
        (lambda x: fn.full(x, shape=[3, 3]), "does not broadcast"),
        (lambda x: fn.full(x, shape=[3]), "does not broadcast"),
        (lambda x: fn.full(x, shape=[-1]), "at least 0"),
        (lambda x: fn.full(x, shape=[2**62, 2, 3]), "not a possible shape"),
    ],
)
def test_errors(graph, words):
    with pytest.raises(stoker.Error, match=words):
        apply(graph, [np.zeros((2, 3), np.int32)])

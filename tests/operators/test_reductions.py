"""fn.reductions and normalize, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, apply_to_one, assert_same, collect, feed, make

import stoker
from stoker import fn, types

quick = settings(derandomize=True, deadline=None, max_examples=120)
TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
IMAGE = np.arange(4 * 5 * 3, dtype=np.uint8).reshape(4, 5, 3)


def noise(shape, dtype, seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype))
    values = rng.normal(3, 9, shape)
    return np.asarray(values > 3 if dtype.kind == "b" else values, dtype)


@st.composite
def tensors_and_axes(draw, least_axes=0):
    shape = draw(st.lists(st.sampled_from([1, 2, 3, 5]), min_size=least_axes, max_size=6))
    if shape:
        shape[draw(st.integers(0, len(shape) - 1))] = draw(st.sampled_from([3, 33, 270, 801]))
    axes = draw(st.permutations(range(len(shape))))[: draw(st.integers(least_axes, len(shape)))]
    return noise(shape, draw(st.sampled_from(TYPES))), tuple(axes)


def near(got, expected, dtype=np.float32, atol=0):
    assert (got.dtype, got.shape) == (dtype, expected.shape)
    np.testing.assert_allclose(got, expected, rtol=1e-12 if dtype == "f8" else 2e-7, atol=atol)


@quick
@given(tensors_and_axes(), st.booleans())
def test_every_reduction(drawn, keep_dims):
    array, axes = drawn
    wide, theirs = array.astype("f8"), {"axis": axes, "keepdims": keep_dims}
    real = "f8" if array.dtype == "f8" else "f4"
    centre = wide.mean(**theirs)

    def graph():
        x, r, ours = feed([array]), fn.reductions, {"axes": list(axes), "keep_dims": keep_dims}
        return (
            *[op(x, **ours) for op in (r.min, r.max, r.sum, r.mean, r.mean_square, r.rms)],
            *[op(x, feed([np.asarray(centre)]), **ours) for op in (r.variance, r.std_dev)],
        )

    outputs = [np.array(batch[0]) for batch in make(graph, batch_size=1).run()]
    least, most, total, mean, mean_square, rms, variance, std_dev = outputs
    assert_same(least, array.min(**theirs))
    assert_same(most, array.max(**theirs))
    if array.dtype.kind == "f":
        near(total, wide.sum(**theirs), real, atol=1e-9)
    else:
        assert_same(total, array.sum(**theirs, dtype="i8" if array.dtype.kind == "i" else "u8"))
    near(mean, centre, real, atol=1e-13 * np.abs(wide).max())
    near(mean_square, (wide**2).mean(**theirs), real)
    near(rms, np.sqrt((wide**2).mean(**theirs)), real)
    near(variance, wide.var(**theirs), real)
    near(std_dev, wide.std(**theirs), real)


def test_long_sums_lose_nothing():
    tenths = np.full(3_000_000, 0.1, np.float32)
    assert_same(apply_to_one(fn.reductions.mean, tenths), tenths[0])
    white = np.full((2400, 2400, 3), 255, np.uint8)
    assert_same(apply_to_one(fn.reductions.sum, white), np.uint64(255 * white.size))
    assert_same(apply_to_one(fn.reductions.sum, np.int64([2**62, 1, 2])), np.int64(2**62 + 3))


def test_integer_results_drop_fractions_and_saturate():
    assert_same(apply_to_one(fn.reductions.sum, IMAGE, dtype=types.UINT8), np.uint8(255))
    assert_same(
        apply_to_one(fn.reductions.mean, np.int32([-1, -2, -2]), dtype=types.INT8), np.int8(-1)
    )
    assert_same(
        apply_to_one(fn.reductions.sum, np.int64([2**62] * 4), dtype=types.FLOAT), np.float32(2**64)
    )


@pytest.mark.parametrize(
    ("arguments", "layout", "shape"),
    [
        ({}, "", ()),
        ({"axis_names": "WH"}, "C", (3,)),
        ({"axes": -2}, "HC", (4, 3)),
        ({"axis_names": "C", "keep_dims": True}, "HWC", (4, 5, 1)),
    ],
)
def test_layouts(arguments, layout, shape):
    pipe = make(lambda: fn.reductions.max(feed([IMAGE], "HWC"), **arguments), batch_size=1)
    (batch,) = pipe.run()
    assert (batch.layout(), np.array(batch[0]).shape) == (layout, shape)


def test_nothing_to_reduce():
    nothing = np.zeros((0, 2), np.int16)
    assert_same(apply_to_one(fn.reductions.min, nothing, axes=0), np.int16([32767] * 2))
    assert_same(apply_to_one(fn.reductions.sum, nothing, axes=0), np.int64([0, 0]))
    assert_same(apply_to_one(fn.reductions.rms, nothing, axes=0), np.float32([np.nan] * 2))
    assert_same(apply_to_one(fn.reductions.max, nothing, axes=1), np.int16([]))
    assert_same(apply_to_one(fn.normalize, nothing, axes=0), nothing.astype(np.float32))


def test_extremes_skip_nans_and_keep_infinities():
    values = np.float32([np.nan, -np.inf, 4] * 50)
    assert_same(apply_to_one(fn.reductions.min, values), np.float32(-np.inf))
    assert_same(apply_to_one(fn.reductions.max, values), np.float32(4))


def test_one_mean_serves_all_results():
    got = apply_to_one(lambda x: fn.reductions.variance(x, 7, axes=[0, 1], ddof=1), IMAGE)
    near(got, ((IMAGE - 7.0) ** 2).sum((0, 1)) / 19)
    assert_same(
        apply_to_one(lambda x: fn.reductions.variance(x, 7, ddof=100), IMAGE), np.float32(np.inf)
    )


def test_a_view_is_reduced_as_it_appears():
    got = apply_to_one(lambda x: fn.reductions.sum(fn.flip(x), axes=0), IMAGE, "HWC")
    assert_same(got, IMAGE[:, ::-1].sum(0, dtype="u8"))


def standardized(array, mean, variance):
    deviation = np.sqrt(variance)
    return (array - mean) / np.where(deviation == 0, np.inf, deviation)


@quick
@given(tensors_and_axes(least_axes=1), st.sampled_from([types.FLOAT, types.FLOAT64]))
def test_normalize(drawn, dtype):
    array, axes = drawn
    wide = array.astype("f8")
    mean, variance = wide.mean(axes, keepdims=True), wide.var(axes, keepdims=True)
    got = apply_to_one(
        fn.normalize, array, axes=list(axes), scale=2, shift=-1, epsilon=0.25, dtype=dtype
    )
    assert got.dtype == ("f4" if dtype == types.FLOAT else "f8")
    expected = 2 * standardized(wide, mean, variance + 0.25) - 1
    np.testing.assert_allclose(got, expected, atol=1e-5 if dtype == types.FLOAT else 1e-11)


@pytest.mark.parametrize("axes", [(0, 1), (0, 1, 2)])
def test_normalize_a_ragged_batch(axes):
    arrays = [noise((h, w, 3), "i2", h) // h for h, w in [(1, 9), (40, 7), (3, 0), (5, 5)]]
    pixels = np.concatenate([array.reshape(-1, 1, 3) for array in arrays])
    got = apply(fn.normalize, arrays, axes=list(axes), batch=True, ddof=1)
    for ours, array in zip(got, arrays, strict=True):
        near(ours, standardized(array, pixels.mean(axes), pixels.var(axes, ddof=1)), atol=1e-6)


def test_given_statistics_broadcast_and_choose_the_axes():
    mean, stddev = np.float32([1, 20, 30]), np.float32([1, 2, 0, 4]).reshape(4, 1, 1)
    about_mean = ((IMAGE - mean) ** 2).mean((0, 1))
    near(
        apply_to_one(fn.normalize, IMAGE, mean=mean),
        standardized(IMAGE, mean, about_mean),
        atol=1e-6,
    )
    got = apply_to_one(lambda x: fn.normalize(x, mean=mean, stddev=feed([stddev])), IMAGE)
    near(got, standardized(IMAGE, mean, stddev**2))
    got = apply_to_one(fn.normalize, IMAGE, stddev=stddev)
    near(got, standardized(IMAGE, IMAGE.mean((1, 2), keepdims=True), stddev**2))


def test_normalize_rounds_and_saturates():
    got = apply_to_one(
        fn.normalize, np.float32([-9, 1, 3, 600]), mean=0, stddev=2, dtype=types.UINT8
    )
    assert_same(got, np.uint8([0, 1, 2, 255]))


def test_equal_values_normalize_to_the_shift():
    assert_same(
        apply_to_one(fn.normalize, np.full(30, 0.1, np.float32), shift=3),
        np.full(30, 3, np.float32),
    )


@pytest.mark.parametrize(
    ("operator", "words"),
    [
        (lambda x: fn.reductions.sum(x, axes=3), "3 dimensions has no axis 3"),
        (lambda x: fn.reductions.sum(x, axes=[0, -3]), "axis 0 is named twice"),
        (lambda x: fn.reductions.min(x, axis_names="D"), "no axis 'D'"),
        (lambda x: fn.reductions.min(x, axes=0, axis_names="H"), "not both"),
        (lambda x: fn.reductions.std_dev(x, x, axes=0), "each of the 15 results; got uint8"),
        (lambda x: fn.normalize(x, axes=[]), "is empty"),
        (lambda x: fn.normalize(x, epsilon=-1), "'epsilon' must be at least 0"),
        (lambda x: fn.normalize(x, mean=[1, 2]), "'mean' must broadcast"),
        (lambda x: fn.normalize(x, stddev=[1, 2, 3], axes=2), "'stddev' must broadcast"),
        (lambda x: fn.normalize(x, mean=x, batch=True), "cannot be given per sample"),
        (lambda x: fn.normalize(x, axes=1, batch=True), r"sample 1 is uint8 \(2, 5, 3\)"),
    ],
)
def test_errors(operator, words):
    with pytest.raises(stoker.Error, match=words):
        collect(lambda: operator(feed([IMAGE, IMAGE[:2]], "HWC")), batch_size=2)

import numpy as np
import pytest
from running import apply, apply_to_one, assert_same, collect, feed, make

from stoker import fn, types


def reference(x, coefficient=0.97, border="clamp"):
    flat = x.ravel().astype("f8" if x.dtype == "f8" else "f4")
    first = {"zero": flat[:1] * 0, "clamp": flat[:1], "reflect": flat[:2][-1:]}[border]
    previous = np.concatenate([first, flat[:-1]])
    return (flat - np.float32(coefficient) * previous).reshape(x.shape)


@pytest.mark.parametrize("border", ["zero", "clamp", "reflect"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f2", "f4", "f8"])
def test_against_numpy(dtype, border):
    rng = np.random.default_rng(0)
    signals = [rng.uniform(0, 200, n).astype(dtype) for n in (0, 1, 2, 1001)]
    for got, x in zip(apply(fn.preemphasis_filter, signals, border=border), signals, strict=True):
        assert_same(got, reference(x, border=border).astype("f4"))


@pytest.mark.parametrize("shape", [(), (5, 2), (2, 0, 3)])
def test_any_shape_is_one_flat_signal(shape):
    x = np.asarray(np.random.default_rng(1).random(shape), "f4")
    assert_same(apply_to_one(fn.preemphasis_filter, x), reference(x))


def test_doubles_keep_their_precision():
    x = np.random.default_rng(2).random(50)
    assert_same(apply_to_one(fn.preemphasis_filter, x, dtype=types.FLOAT64), reference(x))


def test_integer_results_are_rounded_and_clamped():
    x = np.float32([1, 100, 3, 7, 1e6])
    got = apply_to_one(fn.preemphasis_filter, x, preemph_coeff=0.5, dtype=types.UINT8)
    assert_same(got, np.uint8([1, 100, 0, 6, 255]))


def test_a_coefficient_for_each_sample():
    x = np.float32([1, np.inf, 3, 4])
    coefficients = [np.array(0, "f4"), np.array(-2, "f4")]
    got = collect(
        lambda: fn.preemphasis_filter(feed([x, x]), preemph_coeff=feed(coefficients)), batch_size=2
    )
    assert_same(got[0], x)
    assert_same(got[1], reference(x, -2))


@pytest.mark.parametrize(
    "arguments",
    [{"preemph_coeff": np.nan}, {"preemph_coeff": np.inf}, {"border": ""}, {"dtype": types.BOOL}],
)
def test_bad_constants_fail_at_build(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        make(lambda: fn.preemphasis_filter(feed([np.ones(3, "f4")] * 4), **arguments)).build()


def test_bool_is_refused():
    with pytest.raises(RuntimeError, match="not bool"):
        apply_to_one(fn.preemphasis_filter, np.ones(3, bool))

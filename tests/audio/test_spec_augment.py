import numpy as np
import pytest
from running import apply, apply_to_one, assert_same, collect, feed, make

from stoker import fn


def spectrogram(shape, dtype="f4"):
    return np.random.default_rng(0).uniform(1, 2, shape).astype(dtype)


def masks(axis, extent, draws=1000, **arguments):
    """Whether each place on the axis "f" or "t" was masked, for each draw."""
    shape, other = ((extent, 1), "time") if axis == "f" else ((1, extent), "freq")
    arguments[f"num_{other}_masks"] = 0
    got = collect(
        lambda: fn.spec_augment(fn.ones(shape=shape) * 1.0, **arguments), batch_size=draws
    )
    return np.reshape(got, (draws, extent)) == 0


def count_bands(masked):
    return (np.diff(masked.astype(int), prepend=0) == 1).sum(axis=1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_whole_bands_are_filled_and_the_rest_is_kept(dtype):
    x = spectrogram((80, 300), dtype)
    results = apply(fn.spec_augment, [x] * 8, fill_value=-3)
    for got in results:
        rows, columns = (got == -3).all(axis=1), (got == -3).all(axis=0)
        assert_same(got, np.where(rows[:, None] | columns, -3, x))
        assert rows.sum() <= 2 * 27
        assert columns.sum() <= 2 * 100
    assert len({got.tobytes() for got in results}) == 8


@pytest.mark.parametrize(("axis", "name"), [("f", "freq"), ("t", "time")])
def test_widths_and_starts_are_uniform(axis, name):
    masked = masks(axis, 8, 4000, **{f"num_{name}_masks": 1, f"max_{name}_width": 3})
    assert count_bands(masked).max() == 1
    widths, starts = masked.sum(axis=1), masked.argmax(axis=1)
    np.testing.assert_allclose(np.bincount(widths), [1000] * 4, rtol=0.12)
    for width in (1, 2, 3):
        counts = np.bincount(starts[widths == width])
        np.testing.assert_allclose(counts, [1000 / (8 - width)] * (8 - width), rtol=0.3)


@pytest.mark.parametrize(
    ("extent", "arguments", "widest"),
    [
        (5, {}, 5),
        (150, {}, 100),
        (100, {"max_time_fraction": 0.04}, 4),
        (150, {"max_time_fraction": 0.8}, 120),
        (150, {"max_time_fraction": 0.8, "max_time_width": 9}, 9),
        (150, {"max_time_fraction": 0.1, "length": 59}, 5),
    ],
)
def test_the_widest_time_mask(extent, arguments, widest):
    assert masks("t", extent, num_time_masks=1, **arguments).sum(axis=1).max() == widest


@pytest.mark.parametrize(
    ("arguments", "same_as"),
    [({"length": 24}, 0), ({"length": 100}, 4), ({}, 20), ({"num_time_masks": 30}, 30)],
)
def test_the_number_of_time_masks_follows_the_length(arguments, same_as):
    common = {"draws": 8, "max_time_width": 3, "seed": 5, **arguments}
    adaptive = masks("t", 1000, time_masks_per_frame=0.04, **common)
    assert_same(adaptive, masks("t", 1000, **{**common, "num_time_masks": same_as}))


def test_layouts_get_the_same_masks():
    x = spectrogram((3, 40, 150))
    expected = np.stack([apply_to_one(fn.spec_augment, plane, "ft", seed=5) for plane in x])
    assert (expected == 0).any()
    assert_same(apply_to_one(fn.spec_augment, x, seed=5), expected)
    assert_same(apply_to_one(fn.spec_augment, x, "cft", seed=5), expected)
    assert_same(apply_to_one(fn.spec_augment, x.T.copy(), "tfc", seed=5), expected.T)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_padding_is_left_out_of_the_masks_and_the_mean(dtype):
    x, lengths = spectrogram((2, 40, 150), dtype), [0, 1, 90, 150, 4000]

    def padded():
        length = feed([np.array(n) for n in lengths])
        return fn.spec_augment(feed([x] * 5), length=length, fill_with_mean=True, seed=5)

    cut = apply(fn.spec_augment, [x[..., :n].copy() for n in lengths], seed=5)
    for got, zeroed, n in zip(collect(padded, batch_size=5), cut, lengths, strict=True):
        expected = x.copy()
        expected[..., :n][zeroed == 0] = x[..., :n].mean(dtype="f8") if n else 0
        assert_same(got, expected)


def test_empty_input():
    empty = [np.zeros(shape, "f4") for shape in [(0, 5), (5, 0)]]
    assert [x.shape for x in apply(fn.spec_augment, empty, fill_with_mean=True)] == [(0, 5), (5, 0)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"num_freq_masks": -1},
        {"num_time_masks": 10**9},
        {"max_freq_width": -1},
        {"max_time_width": 2**62},
        {"max_time_fraction": 1.5},
        {"time_masks_per_frame": np.nan},
        {"length": -1},
        {"fill_value": np.nan},
        {"fill_value": 0, "fill_with_mean": True},
    ],
)
def test_bad_constants_fail_at_build(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        make(lambda: fn.spec_augment(feed([spectrogram((4, 4))] * 4), **arguments)).build()


@pytest.mark.parametrize(
    ("shape", "dtype", "layout", "message"),
    [
        (4, "f4", None, "two axes"),
        ((4, 4), "f4", "HW", "'f' and 't'"),
        ((4, 4), "u1", "ft", "floats"),
    ],
)
def test_bad_input(shape, dtype, layout, message):
    with pytest.raises(RuntimeError, match=message):
        apply_to_one(fn.spec_augment, spectrogram(shape, dtype), layout)


def test_an_input_with_no_layout_can_be_called_time_major():
    x = spectrogram((300, 80))
    told = apply_to_one(lambda node: fn.spec_augment(node, layout="tf"), x)
    assert_same(told, apply_to_one(fn.spec_augment, x, "tf"))
    assert_same(told, apply_to_one(fn.spec_augment, x.T.copy()).T)

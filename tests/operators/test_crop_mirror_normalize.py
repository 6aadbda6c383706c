import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, collect, feed, make

from stoker import fn, types

MEAN, STD = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
IMAGENET = {"mean": MEAN.tolist(), "std": STD.tolist()}
TYPES = {"FLOAT": np.float32, "FLOAT16": np.float16, "UINT8": np.uint8, "INT8": np.int8}


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


def normalize(array, layout=None, **arguments):
    return apply(fn.crop_mirror_normalize, [array], layout, **arguments)[0]


def reorder(array, layout, wanted):
    return array.transpose([layout.index(axis) for axis in wanted])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    size=st.tuples(st.integers(1, 5), st.integers(1, 30), st.sampled_from([3, 3, 1, 2, 5])),
    crop=st.tuples(st.integers(1, 6), st.integers(1, 32)),
    layouts=st.tuples(st.sampled_from(["HWC", "CHW"]), st.sampled_from(["CHW", "HWC", "WCH"])),
    source=st.sampled_from([np.uint8, np.float32, np.int16, np.float16]),
    dtype=st.sampled_from(list(TYPES)),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_every_combination_follows_the_formula(size, crop, layouts, source, dtype, flags):
    flipped, mirror, pad_output = flags
    image, channels = noise(*size, dtype=source), size[2]
    mean, std = 100.0 + np.arange(channels), 2.0 + np.arange(channels)

    def operator(node):
        return fn.crop_mirror_normalize(
            fn.flip(node, horizontal=int(flipped)),
            crop=crop,
            crop_pos_x=0,
            crop_pos_y=0,
            mirror=int(mirror),
            mean=mean.tolist(),
            std=std.tolist(),
            scale=3,
            shift=20,
            dtype=getattr(types, dtype),
            output_layout=layouts[1],
            pad_output=pad_output,
            out_of_bounds_policy="pad",
            fill_values=7,
        )

    (got,) = apply(operator, [reorder(image, "HWC", layouts[0]).copy()], layouts[0])

    inside = (image[:, ::-1] if flipped else image)[: crop[0], : crop[1]]
    expected = np.full((*crop, 1 << (channels - 1).bit_length() if pad_output else channels), 7.0)
    expected[: inside.shape[0], : inside.shape[1], :channels] = 3 * (inside - mean) / std + 20
    expected = reorder(expected[:, ::-1] if mirror else expected, "HWC", layouts[1])
    assert (got.dtype, got.shape) == (TYPES[dtype], expected.shape)
    if got.dtype.kind == "f":
        np.testing.assert_allclose(got, expected, rtol=np.finfo(got.dtype).eps, atol=1e-4)
    else:
        limits = np.iinfo(got.dtype)
        np.testing.assert_allclose(got, expected.clip(limits.min, limits.max), atol=0.501)


def test_the_defaults_give_planes_of_floats():
    image = noise(5, 9, 3)
    (batch,) = make(lambda: fn.crop_mirror_normalize(feed([image] * 4))).run()
    assert batch.layout() == "CHW"
    np.testing.assert_array_equal(batch[0], np.float32(image.transpose(2, 0, 1)), strict=True)


def test_a_batch_too_large_for_the_caches_is_right():
    images = list(noise(16, 230, 230, 3))
    got = apply(fn.crop_mirror_normalize, images, "HWC", crop=[224, 224], mirror=1, **IMAGENET)
    expected = (np.stack(images)[:, 3:227, 226:2:-1] - MEAN) / STD
    assert np.abs(np.stack(got) - expected.transpose(0, 3, 1, 2)).max() < 1e-6


def test_each_sample_has_its_own_mirror_mean_and_std():
    image = noise(4, 9, 3)

    def graph():
        return fn.crop_mirror_normalize(
            feed([image] * 2, "HWC"),
            mirror=feed([np.int32(0), np.int32(1)]),
            mean=feed([MEAN, -MEAN]),
            std=feed([np.float32(2), np.float32(4)]),
            output_layout="HWC",
        )

    first, second = collect(graph, batch_size=2)
    np.testing.assert_array_equal(first, (image - MEAN) / 2)
    np.testing.assert_array_equal(second, (image[:, ::-1] + MEAN) / 4)


@pytest.mark.parametrize("wanted", ["FCDHW", "CFDHW", "DHWFC"])
def test_sequences_of_volumes(wanted):
    clip = noise(2, 4, 5, 10, 3)
    got = normalize(clip, "FDHWC", crop=[2, 3, 8], mirror=1, output_layout=wanted, **IMAGENET)
    expected = (clip[:, 1:3, 1:4, 8:0:-1] - MEAN) / STD
    np.testing.assert_allclose(got, reorder(expected, "FDHWC", wanted), atol=1e-6)


def test_added_channels_are_zero_unless_the_policy_pads():
    got = normalize(noise(2, 9, 3), pad_output=True, fill_values=7, **IMAGENET)
    np.testing.assert_array_equal(got[3], np.zeros((2, 9), np.float32), strict=True)


def test_empty_images():
    assert normalize(noise(0, 9, 3)).shape == (3, 0, 9)
    assert normalize(noise(2, 9, 0), pad_output=True).shape == (0, 2, 9)
    padded = normalize(noise(0, 0, 3), crop=[2, 2], out_of_bounds_policy="pad", fill_values=7)
    np.testing.assert_array_equal(padded, np.full((3, 2, 2), 7, np.float32), strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dtype": types.INT32}, "got int32"),
        ({"std": [1, 0, 1]}, "'std' must not be 0"),
        ({"scale": 0}, "'scale' must not be 0"),
        ({"output_layout": "chw"}, "permutation"),
        ({"mean": []}, "mean"),
    ],
)
def test_bad_constants_fail_before_any_sample(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        make(lambda: fn.crop_mirror_normalize(feed([noise(2, 2, 3)] * 4), **arguments)).build()


@pytest.mark.parametrize(
    ("layout", "arguments", "message"),
    [
        ("HWC", {"mean": [1, 2]}, "'mean' needs one value, or one for each of the input's 3"),
        ("HWC", {"crop": [3, 3]}, "out of bounds"),
        ("HWC", {"output_layout": "HWW"}, "layout 'HWC'; got 'HWW'"),
        ("ABC", {}, "needs the axes H and W"),
    ],
)
def test_arguments_that_do_not_suit_the_sample_are_an_error(layout, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        normalize(noise(2, 2, 3), layout, **arguments)


def test_with_pad_output_only_added_channels_may_have_a_std_of_0():
    image = noise(2, 2, 3)
    result = normalize(image, "HWC", std=[1, 2, 4, 0], pad_output=True, output_layout="HWC")
    np.testing.assert_array_equal(result, np.dstack([image / [1, 2, 4], np.zeros((2, 2))]))
    with pytest.raises(RuntimeError, match="'std' must not be 0"):
        normalize(image, "HWC", std=[1, 0, 4], pad_output=True)

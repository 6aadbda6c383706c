"""Resizing with compat="pillow", against Pillow."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from running import apply, collect, feed

from stoker import fn, types

PILLOW = "pillow" if int(Image.__version__.split(".")[0]) >= 13 else "pillow12"
FILTERS = {
    types.INTERP_NN: Image.Resampling.NEAREST,
    types.INTERP_LINEAR: Image.Resampling.BILINEAR,
    types.INTERP_CUBIC: Image.Resampling.BICUBIC,
    types.INTERP_LANCZOS3: Image.Resampling.LANCZOS,
}


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def by_pillow(pixels, size, interp=types.INTERP_LINEAR):
    planes = (Image.fromarray(plane) for plane in np.moveaxis(pixels, 2, 0))
    return np.dstack([plane.resize(size[::-1], FILTERS[interp]) for plane in planes])


extents = st.integers(1, 40) | st.integers(1, 300)
sizes = st.tuples(extents, extents)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(sizes, sizes, st.integers(1, 4), st.sampled_from(list(FILTERS)))
def test_every_bit_is_pillows(shape, size, channels, interp):
    pixels = noise(*shape, channels)
    (ours,) = apply(fn.resize, [pixels], "HWC", size=size, interp_type=interp, compat=PILLOW)
    np.testing.assert_array_equal(ours, by_pillow(pixels, size, interp))


@pytest.mark.parametrize("height", [499, 500, 501, 900])
@pytest.mark.parametrize("size", [(40, 3), (480, 9), (1000, 9)])
def test_very_tall_images_are_pillows_too(height, size):
    pixels = noise(height, 5, 3)
    (ours,) = apply(fn.resize, [pixels], "HWC", size=size, compat=PILLOW)
    np.testing.assert_array_equal(ours, by_pillow(pixels, size))


@pytest.mark.parametrize("interp", FILTERS)
@pytest.mark.parametrize("size", [(60, 171), (90, 50), (200, 120)])
@pytest.mark.parametrize("flip", [0, 1])
def test_a_window_of_a_view_is_that_part_of_the_whole(interp, size, flip):
    pixels = noise(90, 120, 3)

    def graph():
        view = fn.flip(feed([pixels], "HWC"), horizontal=flip, vertical=1)
        return fn.resize(view, size=size, interp_type=interp, compat=PILLOW)[13:50, 7:44]

    whole = by_pillow(pixels[::-1, :: 1 - 2 * flip], size, interp)
    np.testing.assert_array_equal(collect(graph, batch_size=1)[0], whole[13:50, 7:44])


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ({"resize_shorter": 20}, (20, 46)),
        ({"resize_shorter": 20, "max_size": 41}, (17, 41)),
        ({"resize_longer": 25}, (10, 25)),
    ],
)
def test_sizes_are_rounded_down(arguments, size):
    wide, tall = apply(fn.resize, [noise(30, 70, 1), noise(70, 30, 1)], compat=PILLOW, **arguments)
    assert (wide.shape[:2], tall.shape[:2]) == (size, size[::-1])


def test_a_window_that_never_fits_gives_way_to_the_centre():
    pixels = noise(20, 100, 3)
    arguments = {"size": 16, "random_area": [0.9, 1], "compat": PILLOW}
    (ours,) = apply(fn.random_resized_crop, [pixels], **arguments)
    np.testing.assert_array_equal(ours, by_pillow(pixels[:, 36:63], (16, 16)))


@pytest.mark.parametrize(
    ("pixels", "arguments", "words"),
    [
        (noise(4, 4, 3), {"resize_x": 3}, "give the size only as"),
        (noise(4, 4, 3), {"size": 3, "max_size": 2}, "give the size only as"),
        (noise(4, 4, 3), {"size": -3}, "got -3 and -3"),
        (noise(1, 90, 3), {"resize_longer": 3}, "got 0 and 3"),
        (noise(0, 4, 3), {"size": 3}, "got 0 and 4"),
        (noise(2, 2, 4, 4, 3), {"size": 3}, "uint8 HWC"),
        (noise(4, 4, 3), {"size": 3, "dtype": types.FLOAT}, "uint8 HWC"),
        (noise(4, 4, 3), {"size": 3, "interp_type": types.INTERP_GAUSSIAN}, "no Gaussian"),
        (noise(4, 4, 3), {"size": 3, "min_filter": types.INTERP_NN}, "not 'min_filter'"),
    ],
)
def test_what_pillow_lacks_is_refused(pixels, arguments, words):
    with pytest.raises((ValueError, RuntimeError), match=words):
        apply(fn.resize, [pixels], compat=PILLOW, **arguments)


@pytest.mark.parametrize("flip", [0, 1])
@pytest.mark.parametrize("sizing", [{"size": (20, 30)}, {"resize_shorter": 20}])
def test_each_frame_of_a_clip_is_pillows(flip, sizing):
    clip = noise(3, 32, 48, 3)

    def graph():
        view = fn.flip(feed([clip], "FHWC"), horizontal=flip)[::-1]
        return fn.crop(fn.resize(view, compat=PILLOW, **sizing), crop=(10, 12))

    frames = [by_pillow(x, (20, 30))[5:15, 9:21] for x in clip[::-1, :, :: 1 - 2 * flip]]
    np.testing.assert_array_equal(collect(graph, batch_size=1)[0], frames)


@pytest.mark.parametrize("compat", ["pillow", "torch"])
def test_the_frames_of_a_clip_share_a_random_window(compat):
    clip, arguments = noise(3, 32, 48, 3), {"size": (9, 11), "compat": compat, "seed": 5}
    (ours,) = apply(fn.random_resized_crop, [clip], "FHWC", **arguments)
    frames = [apply(fn.random_resized_crop, [x], "HWC", **arguments)[0] for x in clip]
    np.testing.assert_array_equal(ours, frames)

"""The colour operators that promise Pillow's very pixels."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps
from running import apply, collect, feed

from stoker import Error, fn, types

quick = settings(derandomize=True, deadline=None, max_examples=60)
factors = st.floats(0, 3, width=32) | st.sampled_from([0.1, 0.7, 1, 1.1, 1.9, 1000])
NOISE = np.random.default_rng(0).integers(0, 256, (400, 500, 3), np.uint8)
ENHANCERS = [ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color]
pillow_equalize = partial(fn.equalize, compat="pillow")


@st.composite
def images(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = (draw(st.integers(1, 50)), draw(st.integers(1, 70)), draw(st.sampled_from([1, 3])))
    ends = np.sort(rng.integers(0, 256, (2, shape[2])), axis=0)
    return rng.integers(*ends, shape, endpoint=True).astype(np.uint8)


def assert_like_pillow(change, operator, x, **arguments):
    expected = np.atleast_3d(change(Image.fromarray(x[..., 0] if x.shape[2] == 1 else x)))
    np.testing.assert_array_equal(apply(operator, [x], **arguments)[0], expected, strict=True)


def shift_hue(image, turns):
    if image.mode == "L":
        return image
    hue, *others = image.convert("HSV").split()
    shifted = hue.point(lambda level: (level + int(turns * 255)) % 256)
    return Image.merge("HSV", [shifted, *others]).convert("RGB")


@quick
@given(
    images(),
    st.tuples(factors, factors, factors, st.none() | st.floats(-0.5, 0.5, width=32)),
    st.permutations(range(4)),
)
def test_enhance_makes_its_steps_in_the_order_given(x, amounts, order):
    def change(image):
        for step in order:
            if step < 3:
                image = ENHANCERS[step](image).enhance(amounts[step])
            elif amounts[step] is not None:
                image = shift_hue(image, amounts[step])
        return image

    named = dict(zip(["brightness", "contrast", "saturation", "hue"], amounts, strict=True))
    assert_like_pillow(change, fn.enhance, x, order=order, **named)


@pytest.mark.parametrize("turns", [0, -0.5, 0.125])
def test_hue_has_pillows_rounding_errors(turns):
    assert_like_pillow(lambda image: shift_hue(image, turns), fn.enhance, NOISE, hue=turns)


@quick
@given(images(), factors)
def test_sharpness(x, factor):
    def change(image):
        return ImageEnhance.Sharpness(image).enhance(factor)

    assert_like_pillow(change, fn.sharpness, x, factor=factor)


@quick
@given(images())
def test_auto_contrast_and_equalize(x):
    assert_like_pillow(ImageOps.autocontrast, fn.auto_contrast, x)
    assert_like_pillow(ImageOps.equalize, pillow_equalize, x)


@pytest.mark.parametrize("bits", range(1, 9))
def test_posterize(bits):
    assert_like_pillow(partial(ImageOps.posterize, bits=bits), fn.posterize, NOISE, bits=bits)


@pytest.mark.parametrize("level", [-np.inf, -3, 0, 0.5, 128, 178.5, 255, 255.5, 256, np.inf])
def test_solarize(level):
    change = partial(ImageOps.solarize, threshold=level)
    assert_like_pillow(change, fn.solarize, NOISE, threshold=level)


@pytest.mark.parametrize(("space", "step"), [(types.RGB, 1), (types.BGR, -1)])
def test_grey_is_mode_l(space, step):
    arguments = {"image_type": space, "output_type": types.GRAY, "compat": "pillow"}
    [grey] = apply(fn.color_space_conversion, [NOISE[..., ::step].copy()], **arguments)
    np.testing.assert_array_equal(grey[..., 0], Image.fromarray(NOISE).convert("L"))


OPERATORS = [
    partial(fn.enhance, contrast=1.5, hue=0.1),
    partial(fn.sharpness, factor=2),
    fn.auto_contrast,
    pillow_equalize,
    partial(fn.posterize, bits=3),
    fn.solarize,
]


@pytest.mark.parametrize("operator", OPERATORS)
def test_frames_are_images_of_their_own(operator):
    frames = [NOISE[:20, :30] // divisor for divisor in (1, 2, 5)]
    np.testing.assert_array_equal(apply(operator, [np.stack(frames)])[0], apply(operator, frames))


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_crop_of_the_result_is_part_of_the_whole(operator):
    x = NOISE[:30, :40].copy()
    [part] = apply(lambda node: fn.crop(operator(node), crop=(10, 20)), [x], "HWC")
    np.testing.assert_array_equal(part, apply(operator, [x])[0][10:20, 10:30])


@pytest.mark.parametrize("operator", OPERATORS)
def test_empty_images_pass_and_floats_do_not(operator):
    empty = [np.zeros(shape, np.uint8) for shape in [(0, 4, 3), (4, 0, 3)]]
    assert [x.shape for x in apply(operator, empty)] == [(0, 4, 3), (4, 0, 3)]
    with pytest.raises(Error, match="must be uint8"):
        apply(operator, [np.zeros((4, 4, 3), np.float32)])


@pytest.mark.parametrize(
    ("operator", "words"),
    [
        (partial(fn.enhance, brightness=-1), "brightness"),
        (partial(fn.enhance, contrast=np.nan), "contrast"),
        (partial(fn.enhance, hue=0.6), "hue"),
        (partial(fn.enhance, order=[0, 1, 1, 2]), "has 1 twice"),
        (partial(fn.enhance, order=[0, 1, 2, 4]), "order"),
        (partial(fn.sharpness, factor=np.inf), "factor"),
        (partial(fn.posterize, bits=9), "bits"),
        (partial(fn.solarize, threshold=np.nan), "threshold"),
        (lambda x: fn.auto_contrast(x[:, :, :2]), "1 or 3 channels, not 2"),
        (lambda x: fn.enhance(fn.transpose(x, perm=[2, 0, 1])), "HWC or FHWC"),
        (
            partial(
                fn.color_space_conversion,
                image_type=types.RGB,
                output_type=types.YCbCr,
                compat="pillow",
            ),
            "not YCbCr",
        ),
    ],
)
def test_refusals(operator, words):
    with pytest.raises(Error, match=words):
        collect(lambda: operator(feed([NOISE], "HWC")), batch_size=1)

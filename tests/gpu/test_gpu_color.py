"""The colour operators and equalize give the CPU's bits."""

import numpy as np
import pytest
from devices import check_launches, check_on_gpu
from random_images import TYPES, random_images
from running import feed

from stoker import fn, types

# They start at all sorts of offsets in the batch, and one takes several blocks.
SIZES = [(5, 7), (1, 1), (0, 4), (67, 131), (4, 4), (3, 11), (16, 16)]
SPACES = {types.RGB: 3, types.BGR: 3, types.YCbCr: 3, types.GRAY: 1}
OPERATORS = {
    "brightness": {"brightness": 1.3, "brightness_shift": -0.1},
    "contrast": {"contrast": 1.7, "contrast_center": 90},
    "brightness_contrast": {"brightness": 0.8, "contrast": 2.5},
    "color_twist": {"hue": 40, "saturation": 1.5, "contrast": 1.2, "brightness": 0.9},
    "hsv": {"hue": -100, "saturation": 0.5, "value": 1.4},
    "hue": {"hue": 77},
    "saturation": {"saturation": 2},
    "equalize": {},
}


@pytest.mark.parametrize("name", OPERATORS)
def test_ragged_images(name):
    def operator(x):
        return getattr(fn, name)(x, **OPERATORS[name])

    check_on_gpu(operator, random_images(SIZES, 3), layout="HWC", compare="exact")
    check_launches(operator, random_images(SIZES[:3], 3), layout="HWC")


@pytest.mark.parametrize("dtype", TYPES)
def test_types(dtype):
    def operator(x):
        results = [fn.color_twist(x, hue=30, dtype=to) for to in (None, types.FLOAT, types.INT8)]
        return *results, fn.brightness(x, brightness=1.5)

    check_on_gpu(operator, random_images(SIZES[:3], 3, dtype), layout="HWC", compare="exact")


@pytest.mark.parametrize("source", SPACES)
def test_colour_spaces(source):
    def operator(x):
        return tuple(fn.color_space_conversion(x, image_type=source, output_type=t) for t in SPACES)

    check_on_gpu(operator, random_images(SIZES, SPACES[source]), layout="HWC", compare="exact")


def test_a_value_for_each_frame():
    def operator(x):
        values = feed([np.float32([0.5, 1, 2]), np.float32([3, 0.1])], "F")
        return fn.saturation(x, saturation=values), fn.contrast(x, contrast=values)

    check_on_gpu(operator, random_images([(3, 9, 7), (2, 5, 5)], 3), layout="FHWC", compare="exact")


@pytest.mark.parametrize(
    ("layout", "shapes"),
    [
        ("HW", [(100, 170), (1, 1), (3, 0)]),
        ("HWC", [(9, 8, 6), (91, 92, 5)]),
        ("CHW", [(2, 9, 8)]),
        ("FHWC", [(2, 91, 92, 2), (3, 2, 2, 1)]),
    ],
)
def test_equalize_layouts(layout, shapes):
    images = [x // 3 + 20 for x in random_images(shapes)]
    flat = np.full_like(images[0], 9)
    check_on_gpu(fn.equalize, [*images, flat], layout=layout, compare="exact")


def test_pillows_arithmetic_is_kept():
    def operators(x):
        grey = fn.color_space_conversion(
            x, image_type=types.RGB, output_type=types.GRAY, compat="pillow"
        )
        return grey, fn.equalize(x, compat="pillow")

    rng = np.random.default_rng(0)
    images = [rng.integers(9, 230, (*size, 3), np.uint8) for size in SIZES]
    check_on_gpu(operators, images, layout="HWC", compare="exact")

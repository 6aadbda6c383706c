"""Margins, random crops and random boxes are copies, so the GPU gives the CPU's bits."""

from functools import partial

import numpy as np
import pytest
from devices import check_launches, check_on_gpu

from stoker import fn

IMAGES = [np.random.default_rng(x).random((5 + x, 12 - x, 3), np.float32) for x in range(6)]
MODES = ["constant", "edge", "reflect", "symmetric"]


@pytest.mark.parametrize(
    "operator",
    [
        *(partial(fn.pad_image, padding=[8, -1, 2, 3], mode=x) for x in MODES),
        *(partial(fn.random_crop, size=8, padding=1, pad_if_needed=True, mode=x) for x in MODES),
        partial(fn.random_erase, probability=0.8, fill_value=[1, 2, 3]),
        partial(fn.random_erase, probability=0.8, noise=True),
    ],
)
def test_same_as_on_the_cpu(operator):
    check_on_gpu(operator, IMAGES, layout="HWC", compare="exact")


def test_margins_take_no_launch_for_each_sample():
    check_launches(partial(fn.pad_image, padding=3, mode="reflect"), IMAGES, layout="HWC")

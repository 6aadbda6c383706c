"""Resizing as torchvision does gives the CPU's bits."""

import numpy as np
import pytest
from devices import check_on_gpu

from stoker import fn, types

SHAPES = [(37, 53, 3), (1, 1, 3), (9, 70, 1), (61, 2, 4), (19, 21, 3)]
RAGGED = [np.random.default_rng(1).integers(0, 256, shape, np.uint8) for shape in SHAPES]


@pytest.mark.parametrize("compat", ["pillow", "pillow12", "torch"])
@pytest.mark.parametrize("interp", [types.INTERP_NN, types.INTERP_LINEAR, types.INTERP_CUBIC])
@pytest.mark.parametrize("operator", [fn.resize, fn.random_resized_crop])
@pytest.mark.parametrize("flip", [0, 1])
def test_a_window_of_a_resized_view(compat, interp, operator, flip):
    def graph(images):
        view = fn.flip(images, horizontal=flip, vertical=1)
        resized = operator(view, size=(19, 21), interp_type=interp, compat=compat)
        return fn.crop(resized, crop=(15, 12))

    check_on_gpu(graph, RAGGED, layout="HWC", compare="exact")


@pytest.mark.parametrize("operator", [fn.resize, fn.random_resized_crop])
@pytest.mark.parametrize("flip", [0, 1])
def test_a_window_of_a_resized_clip(operator, flip):
    def graph(clips):
        view = fn.flip(clips, horizontal=flip)[::-1]
        return fn.crop(operator(view, size=(19, 21), compat="pillow"), crop=(15, 12))

    clips = [np.stack([x, 255 - x, x // 2][:count]) for count, x in enumerate(RAGGED[:3], 1)]
    check_on_gpu(graph, clips, layout="FHWC", compare="exact")

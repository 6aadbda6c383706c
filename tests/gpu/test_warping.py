"""warp_affine and rotate give the CPU's bits."""

import numpy as np
import pytest
from devices import check_launches, check_on_gpu

from stoker import fn, types

MATRIX = [0.9, 0.3, -2.2, -0.25, 1.1, 1.3]
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "?"]

each_filter = pytest.mark.parametrize("interp", [types.INTERP_LINEAR, types.INTERP_NN])
each_border = pytest.mark.parametrize("fill", [None, 77])


def noise(*shapes, dtype=np.uint8):
    random = np.random.default_rng(1)
    levels = 2 if np.dtype(dtype) == bool else 256
    return [random.integers(0, levels, shape).astype(dtype) for shape in shapes]


def check(operator, arrays, layout="HWC"):
    check_on_gpu(operator, arrays, layout=layout, compare="exact")


@each_filter
@each_border
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_bytes(interp, fill, channels):
    arrays = noise(*((*size, channels) for size in [(37, 41), (1, 1), (2, 8), (40, 32), (9, 5)]))
    check(lambda x: fn.warp_affine(x, matrix=MATRIX, interp_type=interp, fill_value=fill), arrays)


def test_an_image_of_several_tiles():
    check(lambda x: fn.rotate(x, angle=31, fill_value=0), noise((224, 224, 3)))


@each_filter
@pytest.mark.parametrize("dtype", TYPES)
def test_types(interp, dtype):
    arrays = noise((13, 7, 3), (4, 15, 3), dtype=dtype)
    options = {"matrix": MATRIX, "interp_type": interp, "fill_value": 1}
    check_on_gpu(
        lambda x: [
            fn.warp_affine(x, dtype=to, **options) for to in (None, types.FLOAT, types.INT8)
        ],
        arrays,
        layout="HWC",
        compare="close" if dtype == "f2" else "exact",
    )


def test_nearest_neighbour_keeps_every_bit():
    arrays = [x + np.uint64(2**63) for x in noise((6, 7, 2), dtype=np.uint64)]
    check(lambda x: fn.rotate(x, angle=90, interp_type=types.INTERP_NN), arrays)


@each_filter
@each_border
@pytest.mark.parametrize("layout", ["HW", "FHWC", "DHW", "DHWC", "FDHWC"])
def test_layouts(interp, fill, layout):
    extents = [dict(zip("FDHWC", x, strict=True)) for x in ((2, 4, 7, 9, 3), (3, 1, 5, 4, 1))]
    arrays = noise(*([x[letter] for letter in layout] for x in extents))
    options = {"axis": (1, 2, 3)} if "D" in layout else {}
    options |= {"interp_type": interp, "fill_value": fill}
    check(lambda x: fn.rotate(x, angle=25, **options), arrays, layout)


def test_a_matrix_for_each_sample():
    def operator(x):
        angle = fn.random.uniform(range=(-180, 180), seed=2)
        matrix = fn.transforms.rotation(angle=angle, center=(6, 6))
        return fn.warp_affine(x, matrix, size=(11, 35)), fn.warp_affine(x, matrix=matrix)

    check(operator, noise((12, 12, 3), (9, 20, 3)))


@each_border
def test_positions_far_outside(fill):
    matrix = [1e30, 0, -3e30, 0, 5e4, 0]
    check(lambda x: fn.warp_affine(x, matrix=matrix, fill_value=fill), noise((9, 12, 3)))


def test_a_view():
    check(lambda x: fn.rotate(x[::-1, 1:], angle=10), noise((9, 12, 3), (14, 3, 3)))


@each_filter
def test_empty_samples(interp):
    arrays = noise((0, 9, 3), (5, 9, 3), (4, 0, 3))
    options = {"matrix": MATRIX, "interp_type": interp, "fill_value": 9}
    check(lambda x: [fn.warp_affine(x, size=size, **options) for size in (None, (3, 4))], arrays)


def test_launches():
    check_launches(lambda x: fn.rotate(x, angle=10), noise((9, 12, 3), (3, 3, 3)), layout="HWC")


@pytest.mark.parametrize("interp", [types.INTERP_NN, types.INTERP_LINEAR, types.INTERP_CUBIC])
def test_as_pillow(interp):
    arrays = noise((37, 41, 3), (1, 1, 3), (140, 9, 3))
    matrices = [
        MATRIX,
        [0.7, 0, 0.15, 0, 0.3, 0.05],
        [1, 0, 2, 0, 1, -3],
        [1, 0.2, 0, 0, 4e4, -2e4],
    ]
    options = {"interp_type": interp, "fill_value": (1, 20, 250), "compat": "pillow"}
    check(lambda x: [fn.warp_affine(x, matrix=m, **options) for m in matrices], arrays)
    check(lambda x: fn.rotate(x, angle=31, center=(3, 4), **options), arrays)

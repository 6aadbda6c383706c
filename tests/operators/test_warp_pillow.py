import numpy as np
import pytest
from PIL import Image
from running import apply, collect, feed

import stoker
from stoker import fn, types

FILTERS = {
    types.INTERP_NN: Image.NEAREST,
    types.INTERP_LINEAR: Image.BILINEAR,
    types.INTERP_CUBIC: Image.BICUBIC,
}
MODES = {1: "L", 3: "RGB", 4: "CMYK"}
IDENTITY = [1, 0, 0, 0, 1, 0]

each_filter = pytest.mark.parametrize("interp", FILTERS)


def random_images(rng, count, channels):
    """Some span several tiles. Those with few levels often interpolate to whole numbers."""
    sides = [rng.integers(1, 40 if i % 20 else 330, 2) for i in range(count)]
    images = [rng.integers(0, 256, (*x, channels), np.uint8) for x in sides]
    return [x if i % 3 else x // 128 * 255 for i, x in enumerate(images)]


def to_pillow(image):
    return Image.frombytes(MODES[image.shape[2]], image.shape[1::-1], image.tobytes())


def assert_equal(ours, theirs, note):
    assert ours.shape[1::-1] == theirs.size, note
    assert ours.tobytes() == theirs.tobytes(), note


def random_matrix(rng, kind):
    matrix = np.eye(2, 3) + rng.uniform(-1, 1, (2, 3)) * [1, 1, 12]
    if kind & 1:  # In tenths, many positions lie within a rounding error of a pixel's edge.
        matrix = matrix.round(1)
    if kind & 2:
        matrix[0, 1] = matrix[1, 0] = 0
    if kind == 4:
        matrix = matrix.round()
    if kind == 5:  # Beyond the reach of fixed point, but for the first row.
        matrix[1, 1:] += [40000, -20000]
    if kind == 6:
        matrix[:, :2] = np.eye(2)
    return matrix


@each_filter
@pytest.mark.parametrize("channels", MODES)
def test_warp_affine_equals_pillow(interp, channels):
    rng = np.random.default_rng(channels)
    images, fill = random_images(rng, 320, channels), (9, 250, 77, 130)[:channels]
    matrices = [random_matrix(rng, i % 8) for i in range(len(images))]
    sizes = [np.float32(x.shape[:2] + rng.integers(0, 9, 2)) for x in images]
    arguments = {"interp_type": interp, "fill_value": fill, "compat": "pillow"}
    results = collect(
        lambda: fn.warp_affine(feed(images), feed(matrices), size=feed(sizes), **arguments),
        batch_size=len(images),
    )
    for ours, image, matrix, size in zip(results, images, matrices, sizes, strict=True):
        size, data = (int(size[1]), int(size[0])), matrix.ravel().tolist()
        theirs = to_pillow(image).transform(
            size, Image.AFFINE, data, FILTERS[interp], fillcolor=fill
        )
        assert_equal(ours, theirs, matrix)


@each_filter
@pytest.mark.parametrize("expand", [False, True])
@pytest.mark.parametrize("center", [None, (0, 0), (7.5, 3)])
def test_rotate_equals_pillow(interp, expand, center):
    rng = np.random.default_rng(5)
    angles = [*np.arange(-375.0, 400, 15), *[90.0, -90.0] * 8, -1e-20, *rng.uniform(-400, 400, 60)]
    images = random_images(rng, len(angles), 3)
    arguments = {"interp_type": interp, "keep_size": not expand, "center": center}
    results = collect(
        lambda: fn.rotate(
            feed(images), angle=feed([np.array(x) for x in angles]), compat="pillow", **arguments
        ),
        batch_size=len(images),
    )
    for ours, image, angle in zip(results, images, angles, strict=True):
        assert_equal(ours, to_pillow(image).rotate(angle, FILTERS[interp], expand, center), angle)


def test_each_frame_is_turned_by_its_own_angle():
    frames, angles = np.random.default_rng(1).integers(0, 256, (2, 9, 14, 3), np.uint8), [10, 75]
    arguments = {"keep_size": True, "fill_value": 7, "compat": "pillow"}
    [results] = collect(
        lambda: fn.rotate(
            feed([frames], "FHWC"), angle=fn.per_frame(feed([np.array(angles)])), **arguments
        ),
        batch_size=1,
    )
    for ours, frame, angle in zip(results, frames, angles, strict=True):
        theirs = to_pillow(frame).rotate(angle, Image.BILINEAR, fillcolor=(7, 7, 7))
        assert_equal(ours, theirs, angle)


@each_filter
@pytest.mark.parametrize(("height", "factor"), [(0, 1), (9, 3e38), (9, -3e38)])
def test_what_misses_the_input_is_fill(interp, height, factor):
    arguments = {"interp_type": interp, "fill_value": 5, "size": (4, 9), "compat": "pillow"}
    image = np.zeros((height, 12, 3), np.uint8)
    [result] = apply(fn.warp_affine, [image], matrix=[factor] * 6, **arguments)
    np.testing.assert_array_equal(result, np.full((4, 9, 3), 5))


def test_affine_matrix_undoes_its_parts():
    parts = {"angle": 30, "translate": (3, -2), "scale": 1.5, "shear": (10, -20)}
    [matrix] = apply(fn.affine_matrix, [np.zeros((10, 16, 3), np.uint8)], **parts)
    turn, along, down = np.radians([30, 10, -20])
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = 1.5 * rotation @ [[1, 0], [-np.tan(down), 1]] @ [[1, -np.tan(along)], [0, 1]]
    np.testing.assert_allclose(matrix[:, :2] @ linear, np.eye(2), atol=1e-14)
    np.testing.assert_allclose(matrix @ [8 + 3, 5 - 2, 1], [8, 5])


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (fn.rotate, {"angle": 1, "center": (1, 2)}, "'center' needs compat='pillow'"),
        (fn.rotate, {"angle": 1, "center": 1, "compat": "pillow"}, "must have 2 values"),
        (fn.rotate, {"angle": 1, "fill_value": (1, 2, 3)}, "must have one value, not 3"),
        (fn.rotate, {"angle": 1, "fill_value": (1, 2), "compat": "pillow"}, "has 2 values"),
        (fn.rotate, {"angle": 1, "dtype": types.FLOAT, "compat": "pillow"}, "must be uint8"),
        (fn.affine_matrix, {"scale": 0}, "must be positive"),
        (fn.affine_matrix, {"shear": (1, np.nan)}, "must be finite"),
    ],
)
def test_bad_arguments_are_refused(operator, arguments, message):
    with pytest.raises(stoker.Error, match=message):
        apply(operator, [np.zeros((4, 4, 3), np.uint8)], **arguments)


@pytest.mark.parametrize(
    ("shape", "dtype", "layout"),
    [((4, 4, 3), "float32", "HWC"), ((4, 4, 5), "uint8", "HWC"), ((4, 4, 4, 1), "uint8", "DHWC")],
)
def test_only_images_of_bytes_are_taken(shape, dtype, layout):
    with pytest.raises(stoker.Error, match="needs uint8 images of up to 4 channels"):
        apply(fn.warp_affine, [np.zeros(shape, dtype)], layout, matrix=IDENTITY, compat="pillow")

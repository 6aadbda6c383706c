"""pad_image and random_crop, against NumPy's padding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, collect, feed

from stoker import fn
from stoker.errors import Error

MODES = ["constant", "edge", "reflect", "symmetric"]
IMAGE = np.arange(1, 61, dtype=np.uint8).reshape(4, 5, 3)


def padded(image, margins, mode):
    left, top, right, bottom = margins
    rows, columns = (
        np.arange(max(-before, 0), extent + min(after, 0))
        for extent, before, after in [(len(image), top, bottom), (image.shape[1], left, right)]
    )
    widths = np.maximum([(top, bottom), (left, right), (0, 0)], 0)
    return np.pad(image[rows][:, columns], widths, mode)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.tuples(st.integers(5, 9), st.integers(5, 9), st.integers(1, 4)),
    st.lists(st.integers(-2, 12), min_size=4, max_size=4),
    st.sampled_from(MODES),
    st.sampled_from([np.uint8, np.float32]),
    st.booleans(),
    st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
def test_any_window_of_any_margins(shape, margins, mode, dtype, is_planar, place):
    image = np.random.default_rng(0).integers(1, 256, shape).astype(dtype)
    expected = padded(image, margins, mode)
    size = [(x + 1) // 2 for x in expected.shape[:2]]
    y, x = (
        int(p * (whole - part)) for p, whole, part in zip(place, expected.shape, size, strict=False)
    )
    order = (2, 0, 1) if is_planar else (0, 1, 2)

    def pad(node):
        # A flip can make a window, so the padding gets only what it asks for.
        return fn.pad_image(fn.flip(node), padding=margins, mode=mode)

    def window(node):
        return fn.slice(pad(node), start=[y, x], shape=size, axis_names="HW")

    for graph, wanted in (pad, expected), (window, expected[y:, x:][: size[0], : size[1]]):
        given = np.ascontiguousarray(image[:, ::-1].transpose(order))
        [ours] = apply(graph, [given], "CHW" if is_planar else "HWC")
        np.testing.assert_array_equal(ours, wanted.transpose(order), strict=True)


def test_a_fill_for_each_channel_and_margins_for_each_sample():
    def graph():
        margins = feed([np.array([1]), np.array([2, 0])])
        return fn.pad_image(feed([IMAGE] * 2), padding=margins, fill_values=[70, 80, 90])

    for ours, margins in zip(collect(graph, batch_size=2), [[1] * 4, [2, 0] * 2], strict=True):
        plain = padded(IMAGE, margins, "constant")
        np.testing.assert_array_equal(ours, np.where(plain, plain, [70, 80, 90]))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("arguments", "margins"),
    [({"padding": 1}, [1] * 4), ({"padding": [1, 0], "pad_if_needed": True}, [1, 2] * 2)],
)
def test_random_crop_takes_each_window_equally_often(mode, arguments, margins):
    whole = padded(IMAGE, margins, mode)
    windows = np.lib.stride_tricks.sliding_window_view(whole, (6, 4, 3)).reshape(-1, 6, 4, 3)
    crops = np.stack(apply(fn.random_crop, [IMAGE] * 1200, size=(6, 4), mode=mode, **arguments))
    matches = (crops[:, None] == windows).all((2, 3, 4))
    assert matches.any(1).all()
    np.testing.assert_allclose(matches.sum(0), 1200 / len(windows), rtol=0.35)


@pytest.mark.parametrize("mode", MODES)
def test_empty_results(mode):
    assert apply(fn.pad_image, [IMAGE], padding=[-5, 1, 0, 1], mode=mode)[0].shape == (6, 0, 3)
    assert apply(fn.pad_image, [IMAGE[..., :0]], padding=1, mode=mode)[0].shape == (6, 7, 0)


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (fn.pad_image, {"padding": [1, 2, 3]}, "1, 2 or 4 numbers; got 3"),
        (fn.pad_image, {"padding": -3}, "leave nothing of the input's 4 pixels on axis H"),
        (fn.pad_image, {"padding": [-5, 0, 2, 0], "mode": "edge"}, "leave nothing .* axis W"),
        (fn.pad_image, {"fill_values": [1, 2]}, "3 channels; got 2"),
        (fn.pad_image, {"padding": 2**30}, "not a possible shape"),
        (fn.pad_image, {"padding": 2**30, "mode": "edge"}, "not a possible shape"),
        (fn.random_crop, {"size": 7, "padding": 1}, "7 long on axis H.* has 6; pad_if_needed"),
    ],
)
def test_refusals(operator, arguments, message):
    with pytest.raises(Error, match=message):
        apply(operator, [IMAGE], **arguments)


def test_crop_can_round_as_torchvision_does():
    for width in range(1, 11):
        [ours] = apply(
            fn.crop, [IMAGE], crop=[4, width], rounding="torchvision", out_of_bounds_policy="pad"
        )
        left = -round((5 - width) / 2) if width < 5 else (width - 5) // 2
        expected = padded(IMAGE, [left, 0, width - 5 - left, 0], "constant")
        np.testing.assert_array_equal(ours, expected)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import collect, feed

import stoker
from stoker import fn, types


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(1, 256, shape, np.uint8)


IMAGES = [noise(12 + i, 16 - i, 3, seed=i) for i in range(4)]
regions = st.lists(st.tuples(st.integers(0, 3), *[st.integers(0, 6)] * 6), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.tuples(*[regions] * 4), st.sampled_from([np.uint8, np.float32]))
def test_regions_of_any_samples_are_pasted_in_order(plans, dtype):
    tables = [np.array(plan, np.int32).reshape(-1, 7) for plan in plans]

    def columns(which):
        return feed([table[:, which].copy() for table in tables])

    results = collect(
        lambda: fn.multi_paste(
            feed(IMAGES, "HWC"),
            in_ids=columns(0),
            in_anchors=columns([1, 2]),
            shapes=columns([3, 4]),
            out_anchors=columns([5, 6]),
            output_size=[12, 13],
            dtype=dtype,
        )
    )
    for result, plan in zip(results, plans, strict=True):
        expected = np.zeros((12, 13, 3), dtype)
        for source, y, x, h, w, top, left in plan:
            expected[top : top + h, left : left + w] = IMAGES[source][y : y + h, x : x + w]
        np.testing.assert_array_equal(result, expected, strict=True)


def test_cutmix_of_two_inputs_keeps_each_size():
    def graph():
        x = feed(IMAGES, "HWC")
        anchors = [[0, 0], [0.5, 0.5]]
        return fn.multi_paste(x, fn.flip(x), in_anchors_rel=anchors, out_anchors_rel=anchors)

    for result, image in zip(collect(graph), IMAGES, strict=True):
        y, x = image.shape[0] // 2, image.shape[1] // 2
        expected = image.copy()
        expected[y:, x:] = image[:, ::-1][y:, x:]
        np.testing.assert_array_equal(result, expected)


def test_frames_may_have_regions_of_their_own():
    clip = noise(2, 6, 8, 3)

    def graph():
        shapes = fn.per_frame(feed([np.array([[[2, 3]], [[4, 5]]])] * 4))
        clips = feed([clip] * 4, "FHWC")
        return fn.multi_paste(clips, shapes=shapes, out_anchors=[[1, 2]], dtype=types.INT16)

    expected = np.zeros(clip.shape, np.int16)
    expected[0, 1:3, 2:5] = clip[0, :2, :3]
    expected[1, 1:5, 2:7] = clip[1, :4, :5]
    np.testing.assert_array_equal(collect(graph)[0], expected, strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"in_ids": [4]}, "no sample 4 in a batch of 4"),
        ({"in_ids": [-1]}, "at least 0"),
        ({"in_ids": [0, 1]}, "different sizes need 'output_size'"),
        ({"shapes": [2, 3]}, r"'shapes' needs the shape \(1, 2\)"),
        ({"shapes": [[[2, 3]]] * 2}, "has 2 frames, but the input is one image"),
        ({"shapes": np.zeros((0, 1, 2))}, "has 0 frames, but the input is one image"),
        ({"shapes": [[2, 3]], "shapes_rel": [[1, 1]]}, "not both"),
        ({"shapes": [[-1, 3]]}, "from 0 to -1 on axis H"),
        ({"shapes": [[2, 30]]}, "from 0 to 30 on axis W, where its source has 16"),
        ({"out_anchors": [[1, 0]]}, "from 1 to 13 on axis H, where the canvas has 12"),
        ({"out_anchors_rel": [[np.nan, 0]]}, "out of bounds"),
        ({"output_size": [0, 16]}, "where the canvas has 0"),
    ],
)
def test_bad_regions(arguments, message):
    with pytest.raises(stoker.Error, match=message):
        collect(lambda: fn.multi_paste(feed(IMAGES, "HWC"), **arguments))


@pytest.mark.parametrize(
    ("other", "arguments", "message"),
    [
        (lambda x: x, {"in_ids": [0]}, "must be one input; got 2"),
        (lambda x: x[:, :, :1], {}, "agree in type, frames and channels"),
        (lambda x: x * 1.0, {}, "agree in type, frames and channels"),
        (lambda x: fn.transpose(x, perm=[2, 0, 1]), {}, "must be HWC or FHWC"),
    ],
)
def test_bad_inputs(other, arguments, message):
    def graph():
        x = feed(IMAGES, "HWC")
        return fn.multi_paste(x, other(x), **arguments)

    with pytest.raises(stoker.Error, match=message):
        collect(graph)

"""roi_random_crop, random_object_bbox and random_mask_pixel."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import collect, feed, make

import stoker
from stoker import fn

bbox = fn.segmentation.random_object_bbox
pixel = fn.segmentation.random_mask_pixel
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def draws(operator, mask, count, **arguments):
    """How often each result comes, with all outputs in one tuple."""

    def graph():
        outputs = operator(feed([mask] * count), **arguments)
        return tuple(outputs) if isinstance(outputs, list) else outputs

    columns = [x.as_array().reshape(count, -1) for x in make(graph, batch_size=count).run()]
    return Counter(map(tuple, np.hstack(columns).tolist()))


def assert_drawn_by(counts, weights):
    assert set(counts) == set(weights)
    for key, weight in weights.items():
        mean = counts.total() * weight / sum(weights.values())
        assert abs(counts[key] - mean) < 4.5 * mean**0.5


def flood_fill(mask):
    """The start, end and label of each object."""
    left, objects = set(map(tuple, np.argwhere(mask).tolist())), []
    while left:
        members = [left.pop()]
        for at in members:
            for axis in range(mask.ndim):
                for step in (-1, 1):
                    near = (*at[:axis], at[axis] + step, *at[axis + 1 :])
                    if near in left and mask[near] == mask[at]:
                        left.remove(near)
                        members.append(near)
        objects.append((*np.min(members, 0), *np.max(members, 0) + 1, int(mask[members[0]])))
    return objects


@seeded
@given(
    shape=st.sampled_from([(9,), (6, 7), (7, 5, 1), (1, 4, 8), (3, 4, 4), (2, 3, 2, 3), (4, 1, 6)]),
    stretch=st.sampled_from([1, 3, 21]),
    dtype=st.sampled_from(["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]),
    labels=st.sampled_from([[0, 1], [0, 1, 1], [0, 1, 2], [1, 1, 257], [0, 0, 0, 5]]),
    seed=st.integers(0, 1000),
)
def test_objects_are_those_of_a_flood_fill(shape, stretch, dtype, labels, seed):
    mask = np.random.default_rng(seed).choice(labels, shape).astype(dtype).repeat(stretch, -1)
    expected = flood_fill(mask) or [(*[0] * mask.ndim, *mask.shape, 0)]
    assert set(draws(bbox, mask, 600, format="box", output_class=True)) == set(expected)


def test_arms_that_meet_late_are_one_object():
    comb = np.zeros((3, 9, 41), np.uint8)
    comb[0, :, ::2] = comb[1, -1, ::2] = comb[2, -1, :] = 1
    assert set(draws(bbox, comb, 50)) == {(0, 0, 0, 3, 9, 41)}


ROW = np.array([1, 0, 1, 1, 0, 1, 1, 1, 2, 2, 0, -4], np.int16)
SMALL, MIDDLE, LARGE, TWO, MINUS, WHOLE = (0, 1), (2, 4), (5, 8), (8, 10), (11, 12), (0, 12)


@pytest.mark.parametrize(
    ("arguments", "weights"),
    [
        ({}, {SMALL: 1, MIDDLE: 1, LARGE: 1, TWO: 3, MINUS: 3}),
        ({"ignore_class": True}, {SMALL: 1, MIDDLE: 1, LARGE: 1, TWO: 1, MINUS: 1}),
        ({"ignore_class": True, "k_largest": 2}, {MIDDLE: 1, LARGE: 1}),
        ({"k_largest": 1}, {LARGE: 1, TWO: 1, MINUS: 1}),
        ({"threshold": 2}, {MIDDLE: 1, LARGE: 1, TWO: 2}),
        ({"threshold": 4}, {WHOLE: 1}),
        ({"classes": [2, 9, -4], "class_weights": [1, 50, 4]}, {TWO: 1, MINUS: 4}),
        ({"class_weights": [0, 1], "foreground_prob": 0.25}, {TWO: 1, WHOLE: 3}),
        ({"classes": [0]}, {(1, 2): 1, (4, 5): 1, (10, 11): 1}),
    ],
)
def test_how_likely_each_object_is(arguments, weights):
    assert_drawn_by(draws(bbox, ROW, 3000, format="start_end", **arguments), weights)


def test_each_sample_has_its_own_classes():
    def graph():
        classes = feed([np.array(x, np.int32) for x in ([2], [-4, 7], [7], [2])])
        chance = feed([np.float32(x) for x in (1, 1, 1, 0)])
        return bbox(feed([ROW] * 4), classes=classes, foreground_prob=chance, format="box")

    assert [tuple(box) for box in collect(graph)] == [TWO, MINUS, WHOLE, WHOLE]


def test_an_empty_mask_is_its_own_box():
    assert set(draws(bbox, np.zeros((3, 0), np.uint8), 2)) == {(0, 0, 3, 0)}


@pytest.mark.parametrize("dtype", ["u1", "i4", "f2", "f8"])
@pytest.mark.parametrize("width", [4, 1000], ids=["found by guessing", "found by counting"])
def test_foreground_pixels_are_equally_likely(dtype, width):
    mask = np.zeros((5, width), dtype)
    low, high = [(0, 0), (0, 1), (2, 3)], [(1, 2), (4, width - 1)]
    mask[tuple(np.transpose(low))], mask[tuple(np.transpose(high))] = 1, 2
    for arguments, places in [({}, low + high), ({"threshold": 1}, high), ({"value": 1}, low)]:
        assert_drawn_by(
            draws(pixel, mask, 600, foreground=1, **arguments), dict.fromkeys(places, 1)
        )


def test_a_solid_stretch_of_foreground_counts_in_full():
    mask = np.zeros((200, 1024), bool)
    mask[3], mask[90, ::2] = True, True
    rows = Counter(row for row, _ in draws(pixel, mask, 300, foreground=1).elements())
    assert_drawn_by(rows, {3: 2, 90: 1})


@pytest.mark.parametrize("arguments", [{}, {"foreground": 1, "value": 7}])
def test_otherwise_any_pixel_is_drawn(arguments):
    mask = np.eye(2, 3, dtype=np.uint8)
    assert_drawn_by(draws(pixel, mask, 2000, **arguments), dict.fromkeys(np.ndindex(2, 3), 1))


@seeded
@given(data=st.data(), size=st.integers(1, 12), bounds=st.sampled_from(["input", "shape", None]))
def test_windows_cover_the_most_of_the_region(data, size, bounds):
    crop = data.draw(st.integers(1, size))
    start, end = sorted(data.draw(st.sets(st.integers(0, size), min_size=2, max_size=2)))
    places = range(size - crop + 1) if bounds else range(-20, 20)
    covered = {x: min(x + crop, end) - max(x, start) for x in places}
    best = {(0, x): 1 for x in places if covered[x] == max(covered.values())}

    def window(mask):
        region = {"roi_start": [0, start], "roi_shape": [1, end - start], "crop_shape": [1, crop]}
        if bounds == "input":
            return fn.roi_random_crop(mask, **region)
        return fn.roi_random_crop(**region, in_shape=mask.shape() if bounds else None)

    assert_drawn_by(draws(window, np.zeros((1, size), np.uint8), 400), best)


REGION = {"roi_start": [2], "crop_shape": [3]}


@pytest.mark.parametrize(
    ("operator", "mask", "arguments", "message"),
    [
        (bbox, ROW * 0.5, {}, "integers or bools; got float64"),
        (bbox, np.array(1), {}, "integers or bools"),
        (bbox, np.array([2**40]), {"output_class": True}, "fit in int32"),
        (bbox, ROW, {"threshold": [1, 2]}, "each of the 1 axes; got 2"),
        (bbox, ROW, {"classes": [1, 2], "class_weights": [1]}, "each of the 2 classes; got 1"),
        (bbox, ROW, {"classes": [1, 2], "background": 2}, "must not have the background"),
        (bbox, ROW, {"class_weights": [float("nan")]}, "class_weights"),
        (bbox, ROW, {"ignore_class": True, "output_class": True}, "cannot be combined"),
        (bbox, ROW, {"k_largest": 0}, "k_largest"),
        (pixel, ROW[:0], {}, "has no pixels"),
        (pixel, ROW, {"value": 1, "threshold": 1}, "not both"),
        (fn.roi_random_crop, ROW, REGION, "exactly one of"),
        (fn.roi_random_crop, ROW, {**REGION, "roi_end": [1]}, "end before it starts"),
        (fn.roi_random_crop, ROW, {**REGION, "roi_end": [13]}, "from 2 to 13 on axis 0"),
        (fn.roi_random_crop, ROW[:2], {**REGION, "roi_end": [2]}, "has only 2"),
        (fn.roi_random_crop, ROW[None], {**REGION, "roi_end": [3]}, "as long as 'crop_shape'"),
        (fn.roi_random_crop, ROW, {**REGION, "roi_end": [3], "in_shape": [5]}, "not both"),
    ],
)
def test_bad_input(operator, mask, arguments, message):
    with pytest.raises(stoker.Error, match=message):
        draws(operator, mask, 1, **arguments)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, feed, make, samples

import stoker
from stoker import fn

SSD = {"scaling": [0.3, 1], "aspect_ratio": [0.5, 2], "thresholds": [0, 0.1, 0.3, 0.5, 0.9]}
TWO = np.float32([[0.1, 0.2, 0.5, 0.6], [0.6, 0.6, 0.9, 0.8]])
quick = settings(derandomize=True, deadline=None, max_examples=20)


def run(operator, *inputs, count=1, **arguments):
    """The outputs for each of `count` copies of one sample."""

    def graph():
        return tuple(operator(*(feed([x] * count) for x in inputs), **arguments))

    pipe = make(graph, batch_size=count, prefetch_queue_depth=1)
    return list(zip(*map(samples, pipe.run()), strict=True))


def random_boxes(rng, count):
    return np.sort(rng.random((count, 2, 2), np.float32), axis=1).reshape(count, 4)


def painted(rng, width=200, height=160):
    """Rectangles in some cells of a grid, each painted with its label."""
    image, boxes = np.zeros((height, width, 1), np.uint8), []
    labels = rng.permutation(20)[: rng.integers(1, 9)].astype(np.int32) + 1
    for label in labels:
        left, top = np.array(divmod(label - 1, 4)) * 40 + rng.integers(0, 12, 2)
        right, bottom = rng.integers(12, 28, 2) + np.array([left, top])
        image[top:bottom, left:right] = label
        boxes.append([left / width, top / height, right / width, bottom / height])
    return image, np.float32(boxes), labels


@quick
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([None, 0.0, 0.6]))
def test_boxes_stay_on_their_objects_and_with_their_labels(seed, fixed, prune):
    image, boxes, labels = painted(np.random.default_rng(seed))
    window = {"crop_shape": [150, 90], "input_shape": [400, 320], "allow_no_crop": False}

    def graph():
        where = {"ratio": 2, **{f"paste_{x}": fn.random.uniform(range=[0, 1]) for x in "xy"}}
        canvas = fn.paste(feed([image] * 8, "HWC"), fill_value=0, **where)
        anchor, shape, kept, names, places = fn.random_bbox_crop(
            fn.bbox_paste(feed([boxes] * 8), ltrb=True, **where),
            feed([labels] * 8),
            bbox_prune_threshold=prune,
            output_bbox_indices=True,
            **(window if fixed else SSD),
        )
        cut = fn.slice(
            canvas, anchor, shape, normalized_anchor=not fixed, normalized_shape=not fixed
        )
        flips = {"horizontal": fn.random.coin_flip(), "vertical": fn.random.coin_flip()}
        return fn.flip(cut, **flips), fn.bb_flip(kept, ltrb=True, **flips), names, places

    outputs = map(samples, make(graph, batch_size=8, seed=seed).run())
    for picture, kept, names, places in zip(*outputs, strict=True):
        assert len(kept) > 0
        np.testing.assert_array_equal(names, labels[places])
        for box, name in zip(kept * np.tile(picture.shape[1::-1], 2), names, strict=True):
            y, x, _ = np.nonzero(picture == name)
            if len(x):
                np.testing.assert_allclose(
                    box, [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=2
                )
            else:
                assert min(box[2:] - box[:2]) < 2


def overlaps(a, b):
    common = (np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])).clip(0)
    areas = [(x[:, 2:] - x[:, :2]).prod(1) for x in (a, b)]
    return common.prod(2) / (areas[0][:, None] + areas[1] - common.prod(2))


@pytest.mark.parametrize("every", [True, False])
def test_a_window_meets_its_conditions(every):
    arguments = {**SSD, "thresholds": [0.08 if every else 0.4], "all_boxes_above_threshold": every}
    centres = (TWO[:, :2] + TWO[:, 2:]) / 2
    for anchor, shape, kept in run(
        fn.random_bbox_crop, TWO, count=200, allow_no_crop=False, **arguments
    ):
        reached = overlaps(np.concatenate([anchor, anchor + shape])[None], TWO)
        assert (reached.min() if every else reached.max()) >= arguments["thresholds"][0] - 1e-6
        assert 0.5 <= shape[0] / shape[1] <= 2
        assert shape.min() >= 0.3
        assert anchor.min() >= 0
        assert (anchor + shape).max() <= 1
        assert len(kept) == ((centres >= anchor) & (centres < anchor + shape)).all(1).sum()


def test_a_square_window_stays_in_an_oblong_image():
    arguments = {"scaling": [0.3, 1], "input_shape": [200, 100], "allow_no_crop": False}
    for anchor, shape, _ in run(fn.random_bbox_crop, TWO, count=50, **arguments):
        assert shape[0] * 200 == pytest.approx(shape[1] * 100)
        assert anchor.min() >= 0
        assert (anchor + shape).max() <= 1


def test_every_layout_gives_the_same_crop():
    arguments = {**SSD, "seed": 3, "count": 20}
    plain = run(fn.random_bbox_crop, TWO, **arguments)
    sized = np.hstack([TWO[:, :2], TWO[:, 2:] - TWO[:, :2]])
    for order, naming in [([0, 1, 2, 3], {"ltrb": False}), ([3, 1, 0, 2], {"bbox_layout": "HyxW"})]:
        other = run(fn.random_bbox_crop, sized[:, order].copy(), **naming, **arguments)
        for (_, _, a), (_, _, b) in zip(plain, other, strict=True):
            expected = np.hstack([a[:, :2], a[:, 2:] - a[:, :2]])[:, order]
            np.testing.assert_allclose(b, expected, atol=1e-6)


def test_a_box_a_hair_outside_is_clipped():
    [(_, _, kept)] = run(fn.random_bbox_crop, np.float64([[-7e-18, 0.25, 1.003, 0.5]]))
    np.testing.assert_array_equal(kept, np.float32([[0, 0.25, 1, 0.5]]), strict=True)


@pytest.mark.parametrize("shape", [(0, 4), (0,)])
def test_no_boxes(shape):
    boxes, labels = np.zeros(shape, np.float32), np.zeros(0, np.int32)
    [(_, window, kept, names)] = run(fn.random_bbox_crop, boxes, labels, allow_no_crop=False, **SSD)
    assert (kept.shape, names.shape) == ((0, 4), (0,))
    assert 0.3 <= window.min() < 1
    [(targets, names)] = run(fn.box_encoder, boxes, labels, anchors=[0, 0, 0.5, 1])
    assert (targets.tolist(), names.tolist()) == ([[0.25, 0.5, 0.5, 1]], [0])
    assert apply(fn.bb_flip, [boxes])[0].shape == shape
    assert apply(fn.bbox_paste, [boxes], ratio=2)[0].shape == shape
    assert apply(fn.coord_flip, [boxes])[0].shape == shape


def test_a_search_that_cannot_succeed_ends_with_the_best_window():
    hopeless = {"allow_no_crop": False, "thresholds": [0.99], "scaling": [0.5, 0.5]}
    with pytest.warns(match="no window met the conditions in 100000 attempts"):
        [(anchor, shape, kept)] = run(fn.random_bbox_crop, TWO[:1], **hopeless)
    assert (anchor <= TWO[0, :2]).all()
    assert (anchor + shape >= TWO[0, 2:]).all()
    assert len(kept) == 1


def test_a_search_with_no_possible_shape_keeps_the_image():
    hopeless = {"allow_no_crop": False, "aspect_ratio": [3, 4], "total_num_attempts": 7}
    with pytest.warns(match="in 7 attempts"):
        [(anchor, shape, kept)] = run(fn.random_bbox_crop, TWO, **hopeless)
    assert (anchor.tolist(), shape.tolist(), kept.tolist()) == ([0, 0], [1, 1], TWO.tolist())


@quick
@given(st.integers(0, 2**32), st.integers(1, 700), st.integers(1, 30), st.sampled_from([0, 0.5, 1]))
def test_the_encoder_matches_as_numpy_does(seed, anchor_count, count, criteria):
    rng = np.random.default_rng(seed)
    anchors, boxes = random_boxes(rng, anchor_count), random_boxes(rng, count)
    labels = np.arange(count) + 2**40
    table = overlaps(boxes, anchors)
    chosen = np.where(table.max(0) > criteria, count - 1 - table[::-1].argmax(0), -1)
    for box, anchor in enumerate(anchor_count - 1 - table[:, ::-1].argmax(1)):
        chosen[anchor] = box
    expected = np.where(chosen[:, None] < 0, anchors, boxes[chosen])

    arguments = {"anchors": anchors.ravel().tolist(), "criteria": criteria}
    [(targets, names)] = run(fn.box_encoder, boxes, labels, **arguments)
    np.testing.assert_array_equal(names, np.where(chosen < 0, 0, labels[chosen]))
    np.testing.assert_array_equal(targets[:, :2], (expected[:, :2] + expected[:, 2:]) / 2)
    np.testing.assert_array_equal(targets[:, 2:], expected[:, 2:] - expected[:, :2])


def test_a_box_with_no_area_gives_no_infinite_target():
    flat = np.float32([[0.2, 0.2, 0.2, 0.6]])
    with pytest.warns(match="no area"):
        [(targets, names)] = run(
            fn.box_encoder, flat, np.int32([3]), anchors=[0, 0, 1, 1], offset=True
        )
    assert not targets.any()
    assert not names.any()


@pytest.mark.filterwarnings("ignore:.*CPU")
def test_they_can_be_placed_on_the_gpu():
    def outputs(device):
        def graph():
            boxes, labels = feed([TWO] * 4), feed([np.int32([3, 4])] * 4)
            boxes = fn.bb_flip(boxes, ltrb=True, horizontal=fn.random.coin_flip(), device=device)
            targets = fn.box_encoder(boxes, labels, anchors=TWO.ravel().tolist(), device=device)
            return *targets, fn.coord_flip(boxes[:, :2], device=device)

        return make(graph).run()

    for ours, expected in zip(outputs("gpu"), outputs("cpu"), strict=True):
        assert type(ours).__name__ == "TensorListGPU"
        np.testing.assert_array_equal(ours.as_cpu().as_array(), expected.as_array())


@pytest.mark.parametrize(
    ("operator", "inputs", "arguments", "words"),
    [
        (fn.random_bbox_crop, [TWO * 640], {}, "box 0 runs from 64 to 320 along x"),
        (fn.random_bbox_crop, [TWO[:, ::-1].copy()], {}, "must run upwards"),
        (fn.random_bbox_crop, [TWO * np.nan], {}, "runs from nan"),
        (fn.random_bbox_crop, [TWO.ravel()], {}, "rows of 4"),
        (fn.random_bbox_crop, [TWO, np.int32([1])], {}, "2 boxes needs a label"),
        (fn.random_bbox_crop, [TWO, np.array(1)], {}, "2 boxes needs a label"),
        (fn.random_bbox_crop, [TWO], {"aspect_ratio": [1, 2] * 3}, "boxes are flat"),
        (fn.random_bbox_crop, [TWO], {"input_shape": [9, 9, 9]}, "boxes' 2 axes"),
        (fn.box_encoder, [TWO, np.int32([1])], {"anchors": [0, 0, 1, 1]}, "needs one label"),
        (fn.box_encoder, [-TWO, np.int32([1, 2])], {"anchors": [0, 0, 1, 1]}, "box 0 is not"),
        (fn.bb_flip, [TWO.T.copy()], {}, "4 coordinates each"),
        (fn.bb_flip, [TWO.astype(np.int32)], {}, "must be floats"),
        (fn.coord_flip, [TWO], {}, "1 to 3 coordinates"),
        (fn.coord_flip, [TWO.T.copy()], {"layout": "xyz"}, "the coordinates xyz"),
    ],
)
def test_bad_samples(operator, inputs, arguments, words):
    with pytest.raises(stoker.Error, match=words):
        run(lambda *nodes: [operator(*nodes, **arguments)[0]], *inputs)


@pytest.mark.parametrize(
    ("operator", "arguments", "words"),
    [
        (fn.random_bbox_crop, {"scaling": [1, 0.5]}, "'scaling' must run upwards"),
        (fn.random_bbox_crop, {"aspect_ratio": [1, 2, 3]}, "2 or 6 numbers"),
        (fn.random_bbox_crop, {"thresholds": [float("nan")]}, "between 0 and 1"),
        (fn.random_bbox_crop, {"bbox_layout": "xyXH"}, "'bbox_layout' must be"),
        (fn.random_bbox_crop, {"bbox_layout": "xyXY", "ltrb": True}, "cannot go with"),
        (fn.random_bbox_crop, {"shape_layout": "HC"}, "'shape_layout' must be"),
        (fn.random_bbox_crop, {"crop_shape": [9, 9]}, "needs 'input_shape'"),
        (fn.random_bbox_crop, {"crop_shape": [9, 9], "input_shape": [9, 9]}, "allow_no_crop"),
        (fn.box_encoder, {"anchors": [0, 0, 1, 1, 0]}, "4 numbers each"),
        (fn.box_encoder, {"anchors": [1, 0, 0, 1]}, "anchor 0 has no area"),
        (fn.box_encoder, {"anchors": [0, 0, 1, 1], "stds": [1, 0, 1, 1]}, "'stds'"),
        (fn.bbox_paste, {"ratio": 0.5}, "ratio"),
        (fn.coord_flip, {"layout": "xx"}, "x, y and z once"),
    ],
)
def test_bad_arguments_fail_at_build(operator, arguments, words):
    inputs = 2 if operator is fn.box_encoder else 1
    with pytest.raises(stoker.Error, match=words):
        make(lambda: operator(*[feed([TWO] * 4)] * inputs, **arguments)[0]).build()

"""crop, slice and flip, against NumPy's indexing."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import photo
from PIL import Image
from running import apply_to_one, assert_same, collect, feed, make

from stoker import fn, types

quick = settings(derandomize=True, deadline=None, max_examples=60)
IMAGE = np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3)


def numbered(shape, dtype=np.int16):
    return np.arange(1, np.prod(shape) + 1).astype(dtype).reshape(shape)


def padded_box(array, starts, extents, fill):
    margin = 20
    box = tuple(slice(margin + s, margin + s + n) for s, n in zip(starts, extents, strict=True))
    return np.pad(array, margin, constant_values=fill)[box]


def test_crop_takes_the_centre_and_rounds_halves_up():
    assert_same(apply_to_one(fn.crop, IMAGE, "HWC", crop=[3, 3]), IMAGE[2:5, 3:6])
    assert_same(
        apply_to_one(fn.crop, IMAGE, "HWC", crop=[3, 3], rounding="truncate"), IMAGE[1:4, 2:5]
    )


def test_crop_follows_each_samples_size_and_position():
    def graph():
        sizes = feed([np.float32([2, 3]), np.float32([0, 5])])
        x = feed([np.float32(0), np.float32(1)])
        return fn.crop(feed([IMAGE] * 2, "HWC"), crop=sizes, crop_pos_x=x, crop_pos_y=0)

    first, second = collect(graph, batch_size=2)
    assert_same(first, IMAGE[:2, :3])
    assert_same(second, IMAGE[:, 3:])


def test_an_oversized_crop_is_padded_or_trimmed():
    padded = apply_to_one(
        fn.crop, IMAGE, crop=[4, 11], out_of_bounds_policy="pad", fill_values=[7, 8, 9]
    )
    assert_same(padded[:, 2:10], IMAGE[1:5])
    assert (padded[:, [0, 1, 10]] == [7, 8, 9]).all()
    assert_same(
        apply_to_one(fn.crop, IMAGE, crop=[4, 11], out_of_bounds_policy="trim_to_shape"), IMAGE[1:5]
    )


def test_a_mask_needs_no_channel_axis():
    mask = IMAGE[..., 0] % 2 == 0
    assert_same(apply_to_one(fn.crop, mask, crop=[2, 4]), mask[2:4, 2:6])
    assert_same(apply_to_one(fn.flip, IMAGE[..., 0], "HW"), IMAGE[:, ::-1, 0])


@quick
@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(-8, 8), st.integers(0, 9)), min_size=1, max_size=3
    ),
    st.sampled_from([None, "FLOAT"]),
    st.sampled_from([0, 300]),
)
def test_slice_pads_and_trims_any_box(axes, dtype, fill):
    shape, starts, extents = (list(column) for column in zip(*axes, strict=True))
    array = numbered(shape)
    arguments = {"start": starts, "shape": extents, "axes": list(range(len(axes)))}
    converted = array
    if dtype:
        arguments["dtype"], converted = getattr(types, dtype), array.astype(np.float32)
    inside = tuple(slice(max(s, 0), max(s + n, 0)) for _, s, n in axes)

    padded = apply_to_one(
        fn.slice, array, out_of_bounds_policy="pad", fill_values=fill, **arguments
    )
    assert_same(padded, padded_box(converted, starts, extents, fill))
    assert_same(
        apply_to_one(fn.slice, array, out_of_bounds_policy="trim_to_shape", **arguments),
        converted[inside],
    )


@pytest.mark.parametrize(
    ("anchor", "shape", "arguments"),
    [
        (np.float32([0.25, 0.5]), np.float32([0.5, 1 / 3]), {}),
        (np.int32([2, 3]), np.int64([4, 2]), {}),
        (
            np.float32([3, 2]),
            np.float64([1 / 3, 0.5]),
            {"axes": [0, 1], "normalized_anchor": False},
        ),
    ],
)
def test_slice_takes_an_anchor_and_a_shape_as_inputs(anchor, shape, arguments):
    got = apply_to_one(
        lambda x: fn.slice(x, feed([anchor]), feed([shape]), **arguments), IMAGE, "HWC"
    )
    assert_same(got, IMAGE[3:5, 2:6])


def test_a_slice_may_end_absurdly_far_away():
    got = apply_to_one(
        fn.slice, IMAGE, start=-(2**62), end=2**63 - 1, out_of_bounds_policy="trim_to_shape"
    )
    assert_same(got, IMAGE)


@pytest.mark.parametrize("layout", ["HWC", "CHW", "FHWC", "CDHW", "FDHWC"])
@pytest.mark.parametrize("letter", "WHD")
def test_flip_reverses_the_named_axis(layout, letter):
    array = numbered((2, 3, 4, 5, 6)[: len(layout)])
    flags = {"horizontal": letter == "W", "vertical": letter == "H", "depthwise": letter == "D"}
    expected = np.flip(array, layout.index(letter)) if letter in layout else array
    assert_same(
        apply_to_one(fn.flip, array, layout, **{name: int(on) for name, on in flags.items()}),
        expected,
    )


boxes = st.tuples(*[st.integers(-4, 6)] * 2, *[st.integers(0, 10)] * 2)
flips = st.tuples(st.integers(0, 1), st.integers(0, 1))


@quick
@given(st.lists(boxes | flips, min_size=2, max_size=5))
def test_windows_pass_through_any_chain_of_slices_and_flips(steps):
    def chain(node):
        for fill, step in enumerate(steps):
            if len(step) == 2:
                node = fn.flip(node, vertical=step[0], horizontal=step[1])
            else:
                padding = {"out_of_bounds_policy": "pad", "fill_values": fill}
                node = fn.slice(node, start=step[:2], shape=step[2:], axis_names="HW", **padding)
        return node

    expected = IMAGE
    for fill, step in enumerate(steps):
        if len(step) == 2:
            expected = np.flip(expected, tuple(np.flatnonzero(step)))
        else:
            expected = padded_box(expected, (*step[:2], 0), (*step[2:], 3), fill)
    assert_same(apply_to_one(chain, IMAGE, "HWC"), expected)


@pytest.mark.parametrize("optimize", ["0", "1"])
def test_a_window_reaches_the_decoder_unchanged(optimize, monkeypatch):
    monkeypatch.setenv("STOKER_OPTIMIZE", optimize)
    file = io.BytesIO()
    photo(90, 120).save(file, "JPEG")

    def chain(encoded):
        flipped = fn.flip(fn.decoders.image(encoded), vertical=1)
        box = fn.slice(flipped, start=[70, -5], shape=[60, 50], out_of_bounds_policy="pad")
        return fn.crop_mirror_normalize(box, crop=[20, 30], crop_pos_x=1, crop_pos_y=0, mirror=1)

    box = padded_box(np.asarray(Image.open(file))[::-1, ::-1], (-5, 70, 0), (50, 60, 3), 0)
    expected = box[:20, :29:-1].transpose(2, 0, 1).astype(np.float32)
    assert_same(apply_to_one(chain, np.frombuffer(file.getvalue(), np.uint8)), expected)


def six_by_eight(node):
    return fn.crop(node, crop=[6, 8])


@pytest.mark.parametrize(
    ("graph", "width"),
    [
        (lambda x: fn.crop(x, crop=[2, 5], crop_pos_x=fn.random.uniform(range=[0, 1])), 5),
        (lambda x: fn.crop(six_by_eight(x), crop=[2, 0]), 8),
        (lambda x: fn.crop(six_by_eight(x), crop=[9, 9], out_of_bounds_policy="trim_to_shape"), 8),
        (lambda x: fn.flip(six_by_eight(x)), 8),
        (lambda x: fn.slice(x, rel_start=fn.random.uniform(shape=[2]), shape=[4, 2]), 4),
        (lambda x: fn.slice(x, start=1, end=4), 3),
        (lambda x: fn.slice(six_by_eight(x), rel_start=0.25), 6),
        (lambda x: fn.crop_mirror_normalize(x, crop=[2, 7]), 7),
    ],
)
def test_extents_that_constants_fix_are_known_at_build(graph, width):
    pipe = make(lambda: fn.crop(graph(fn.external_source(name="x", layout="HWC")), crop=[1, 99]))
    with pytest.raises(RuntimeError, match=f"on axis W, where the input has {width};"):
        pipe.build()


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        ("crop", {"crop": [2, 2], "crop_h": 2, "crop_w": 2}, "cannot be combined"),
        ("crop", {"crop_h": 2}, "must be given together"),
        ("crop", {"crop_d": 2}, "'crop_d' needs"),
        ("crop", {"crop": [1, 2, 3, 4]}, "crop"),
        ("crop", {"crop": [2, np.nan]}, "NaN|nan"),
        ("crop", {"crop": [2, 2], "crop_pos_x": 1.5}, "crop_pos_x"),
        ("slice", {}, "either by arguments"),
        ("slice", {"start": 1, "rel_start": 0.5}, "not both"),
        ("slice", {"end": 1, "shape": 1}, "only one of"),
        ("slice", {"start": 1, "axes": 0, "axis_names": "H"}, "not both"),
        ("slice", {"shape": [-1, 1]}, "shape"),
    ],
)
def test_bad_constants_fail_before_any_sample(operator, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        make(lambda: getattr(fn, operator)(feed([IMAGE] * 4), **arguments)).build()


@pytest.mark.parametrize(
    ("operator", "array", "arguments", "message"),
    [
        ("crop", IMAGE, {"crop": [7, 2]}, "7 long on axis H, where the input has 6"),
        ("crop", IMAGE, {"crop": [1e30, 1e30], "out_of_bounds_policy": "pad"}, "possible shape"),
        ("crop", IMAGE, {"out_of_bounds_policy": "pad", "fill_values": [1, 2]}, "3 channels"),
        ("flip", IMAGE.ravel(), {}, "2 to 5 dimensions"),
        ("slice", IMAGE, {"start": 5, "shape": 2}, "from 5 to 7 on axis 0"),
        ("slice", IMAGE, {"start": 3, "end": 2}, "end before it starts"),
        ("slice", IMAGE, {"start": [1, 1, 1]}, "each of the 2 axes; got 3"),
        ("slice", IMAGE, {"start": 1, "axes": 3}, "no axis 3"),
        ("slice", IMAGE, {"start": 1, "axes": [0, -3]}, "named twice"),
        ("slice", IMAGE, {"start": 1, "axis_names": "D"}, "no axis 'D'"),
    ],
)
def test_a_window_that_does_not_suit_the_sample_is_an_error(operator, array, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        apply_to_one(getattr(fn, operator), array, **arguments)


@pytest.mark.parametrize(
    ("anchor", "message"), [([0, 0, 0], "anchor input needs"), ([0, np.nan], "got nan")]
)
def test_a_bad_anchor_is_an_error(anchor, message):
    with pytest.raises(RuntimeError, match=message):
        apply_to_one(
            lambda x: fn.slice(x, feed([np.float32(anchor)]), feed([np.float32([1, 1])])), IMAGE
        )

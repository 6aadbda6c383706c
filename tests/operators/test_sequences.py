"""sequence_rearrange and element_extract, against NumPy."""

import numpy as np
import pytest
from running import apply, apply_to_one, assert_same, feed, make, samples

import stoker
from stoker import fn

ORDERS = [[2], [1, 2, 3], [4, 2, 0], [3, 3], [0, 1, 3], [4, 0, 0, 1, 2, 3, 4]]
KINDS = [
    ((5, 4, 6, 3), np.uint8, "FHWC"),
    ((5, 2), np.float16, ""),
    ((5,), np.int64, "F"),
    ((5, 0, 2), np.bool_, "FHW"),
]


def numbered(shape, dtype=np.int32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


@pytest.mark.parametrize(("shape", "dtype", "layout"), KINDS)
@pytest.mark.parametrize("backwards", [False, True])
def test_frames_are_picked_from_any_view(shape, dtype, layout, backwards):
    clip = numbered(shape, dtype)
    seen = clip[::-1] if backwards else clip

    def graph():
        x = feed([clip], layout)[::-1] if backwards else feed([clip], layout)
        clips = [fn.sequence_rearrange(x, new_order=order) for order in ORDERS]
        return *clips, *fn.element_extract(x, element_map=[4, 0, 4])

    outputs = make(graph, batch_size=1).run()
    for batch, index in zip(outputs, [*ORDERS, 4, 0, 4], strict=True):
        assert_same(samples(batch)[0], seen[index])
        assert batch.layout() == (layout if isinstance(index, list) else layout[1:])


def test_each_sample_may_have_its_own_order():
    clips = [numbered((5 + i, 2)) for i in range(len(ORDERS))]
    orders = [np.array(order) for order in ORDERS]
    ours = apply(lambda x: fn.sequence_rearrange(x, new_order=feed(orders)), clips)
    for got, clip, order in zip(ours, clips, orders, strict=True):
        assert_same(got, clip[order])


def test_one_index_gives_one_node():
    clip = numbered((3, 2))
    assert_same(apply_to_one(fn.element_extract, clip, element_map=1), clip[1])


def rearrange(x, indices):
    return fn.sequence_rearrange(x, new_order=indices)


def extract(x, indices):
    return fn.element_extract(x, element_map=indices)


@pytest.mark.parametrize("operator", [rearrange, extract])
@pytest.mark.parametrize(
    ("shape", "layout", "indices", "message"),
    [
        ((3, 2), "FW", [3], "asks for frame 3, but the sequence has only 3"),
        ((0, 2), "FW", [0], "asks for frame 0, but the sequence has only 0"),
        ((3, 2), "CF", [0], "layout 'CF' does not start with 'F'"),
        ((), "", [0], "is a scalar"),
        ((3, 2), "FW", [-1], "(new_order|element_map).*-1"),
        ((3, 2), "FW", [], "new_order|element_map"),
    ],
)
def test_refusals_come_at_build_if_they_can(operator, shape, layout, indices, message):
    clip = numbered(shape)
    with pytest.raises(stoker.Error, match=message):
        apply_to_one(operator, clip, layout, indices=indices)
    with pytest.raises(stoker.Error, match=message):
        make(lambda: operator(stoker.types.Constant(clip, layout=layout), indices)).build()


@pytest.mark.parametrize("order", [[], [-1], [3]])
def test_a_samples_own_order_is_checked(order):
    with pytest.raises(stoker.Error, match="new_order"):
        apply_to_one(lambda x: rearrange(x, feed([np.array(order, np.int32)])), numbered((3, 2)))

"""Subscripts, shapes and properties of nodes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, collect, feed, make

import stoker
from stoker import fn, newaxis, types
from stoker._operators.nodes import add_node

IMAGE = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
bounds = st.none() | st.integers(-7, 7) | st.sampled_from([2**63 - 1, -(2**63)])
slices = st.builds(slice, bounds, bounds, bounds.filter(lambda step: step != 0))


def as_nodes(item):
    if isinstance(item, slice):
        return slice(*map(as_nodes, (item.start, item.stop, item.step)))
    return feed([np.int64(item)]) if isinstance(item, int) else item


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.integers(0, 5), max_size=4),
    st.lists(slices | st.integers(-3, 3) | st.sampled_from([..., newaxis]), max_size=4),
    st.booleans(),
    st.booleans(),
)
def test_equal_numpy(shape, key, is_constant, by_nodes):
    array = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)

    def graph():
        node = types.Constant(array, device="cpu") if is_constant else feed([array])
        return node[tuple(map(as_nodes, key) if by_nodes else key)]

    try:
        expected = array[tuple(None if item is newaxis else item for item in key)]
    except IndexError:
        with pytest.raises(stoker.Error, match=r"is outside axis|too many|only one '\.\.\.'"):
            collect(graph, batch_size=1)
    else:
        np.testing.assert_array_equal(collect(graph, batch_size=1)[0], expected, strict=True)


def test_views_of_views_and_bounds_beyond_64_bits():
    (got,) = apply(lambda x: x[::-1, 1 : 2**70][0][:, -(2**70) :: 2], [IMAGE])
    np.testing.assert_array_equal(got, IMAGE[1, 1:, ::2])


@pytest.mark.parametrize("source", [lambda x, layout: feed([x], layout), types.Constant])
@pytest.mark.parametrize(
    ("layout", "key", "expected", "shape"),
    [
        ("HWC", np.s_[..., 0], "HW", (2, 4)),
        ("HWC", np.s_[None, types.Constant(1)], "HC", (2, 3)),
        ("HWC", np.s_[newaxis("F"), 0], "FWC", (1, 4, 3)),
        ("HWC", np.s_[..., newaxis], "", (2, 4, 3, 1)),
        ("", np.s_[newaxis("F")], "", (1, 2, 4, 3)),
        ("", np.s_[0, 0, 0, newaxis("C")], "C", (1,)),
    ],
)
def test_layouts(source, layout, key, expected, shape):
    (batch,) = make(lambda: source(IMAGE, layout=layout)[key], batch_size=1).run()
    assert (batch.layout(), batch.at(0).shape) == (expected, shape)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: x[1:, 2][1], r"index 1 is outside axis 0 of uint8 \(1, 3\)"),
        (lambda x: x[::0], "step along axis 0 is zero"),
        (lambda x: x[fn.random.uniform()], "integer scalar, not float32"),
        (lambda x: x[x.shape()], r"integer scalar, not int64 \(3\)"),
        (lambda x: x.shape()[3], "index 3 is outside"),
        (lambda x: x[(newaxis,) * 6], "9 dimensions.*STOKER_MAX_RANK"),
        (lambda x: x[(0,) * 40], "up to 17 subscripts"),
        (lambda x: x.property("colour"), "source_info"),
    ],
)
def test_what_is_known_fails_at_build(graph, message):
    with pytest.raises(stoker.Error, match=message):
        make(lambda: graph(types.Constant(IMAGE))).build()


@pytest.mark.parametrize("text", ["", "0,", "$0", "$1", "$:", "1:2:3:4", "newaxis(", "newaxis(CC)"])
def test_malformed_text(text):
    with pytest.raises(stoker.Error, match="malformed"):
        make(lambda: add_node("subscript", [feed([IMAGE])], {"subscripts": text})).build()


@pytest.mark.parametrize("key", [1.0, "0", [0, 1], np.s_[:0.5], np.array([0, 1])], ids=repr)
def test_an_index_is_one_integer(key):
    with pytest.raises(TypeError, match="an index must be an integer or a node"):
        fn.random.uniform()[key]


def test_shape():
    arrays = [np.zeros((2, 300)), np.zeros((0, 1))]
    np.testing.assert_array_equal(
        apply(lambda x: x[:, ::2].shape(), arrays), np.int64([[2, 150], [0, 1]]), strict=True
    )
    np.testing.assert_array_equal(
        apply(fn.shapes, arrays, dtype=types.UINT8), np.uint8([[2, 255], [0, 1]]), strict=True
    )


def test_properties(tmp_path):
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats" / "tom.jpg").write_bytes(b"meow")

    def graph():
        data, _ = fn.readers.file(file_root=tmp_path)
        image = feed([IMAGE], "HWC")
        return (2 * data[1:]).source_info(), image.source_info(), image[0].property("layout")

    texts = [batch.at(0).tobytes() for batch in make(graph, batch_size=1).run()]
    assert texts == [b"cats/tom.jpg", b"", b"WC"]

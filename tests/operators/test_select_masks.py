import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import feed, make

from stoker import fn


def select(ids, polygons, vertices, **arguments):
    def graph():
        inputs = [feed([np.asarray(array)]) for array in (ids, polygons, vertices)]
        return tuple(fn.segmentation.select_masks(*inputs, **arguments))

    return [np.array(batch[0]) for batch in make(graph, batch_size=1).run()]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(0, 5), unique=True),
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(5, 9)), max_size=8),
    st.sampled_from([np.uint8, np.int32, np.int64]),
    st.booleans(),
)
def test_each_chosen_mask_keeps_its_polygons(ids, rows, dtype, reindex):
    vertices = np.arange(27.0).reshape(9, 3)
    new_rows, new_vertices = select(
        np.array(ids, dtype), np.array(rows, dtype).reshape(-1, 3), vertices, reindex_masks=reindex
    )
    assert (new_rows.dtype, new_vertices.dtype) == (dtype, vertices.dtype)
    assert [(mask, new_vertices[first:end].tolist()) for mask, first, end in new_rows] == [
        (place if reindex else mask, vertices[first:end].tolist())
        for place, chosen in enumerate(ids)
        for mask, first, end in rows
        if mask == chosen
    ]
    assert len(new_vertices) == sum(int(end - first) for _, first, end in new_rows)


@pytest.mark.parametrize(
    ("ids", "polygons", "shape", "message"),
    [
        ([1, 1], [[1, 0, 3]], (3, 2), "mask id 1 is given twice"),
        ([1.0], [[1, 0, 3]], (3, 2), "list of integers"),
        ([1], [[1, 0]], (3, 2), r"shape \(N, 3\)"),
        ([1], [[1, 0, 3]], (6,), "a row for each"),
        ([1], [[1, 0, 4]], (3, 2), "from vertex 0 to 4, but there are 3"),
        ([1], [[1, -1, 2]], (3, 2), "from vertex -1"),
        ([1], [[1, 2, 1]], (3, 2), "from vertex 2 to 1"),
        ([1], np.uint8([[1, 0, 200]] * 2), (200, 2), "does not fit in uint8"),
    ],
)
def test_bad_input(ids, polygons, shape, message):
    with pytest.raises(RuntimeError, match=message):
        select(ids, polygons, np.zeros(shape))

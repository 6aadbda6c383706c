"""What the passes leave of a graph."""

import numpy as np
import pytest
from running import make, work_of

from stoker import Pipeline, fn, types


def as_int(x, **arguments):
    return fn.cast(x, dtype=types.INT32, **arguments)


def test_unused_nodes_are_pruned_unless_they_are_kept():
    def graph():
        fn.readers.file(file_root="/nowhere", device="gpu")
        fn.random.normal(preserve=True)
        Pipeline.current().add_sink(fn.random.coin_flip())
        return fn.random.uniform()

    assert work_of(graph) == ["random.normal", "random.coin_flip", "random.uniform"]


def test_duplicates_are_merged_all_the_way_down():
    def graph():
        x = fn.random.uniform()
        return [fn.cast(as_int(x), dtype=types.FLOAT) for _ in range(3)]

    assert work_of(graph) == ["random.uniform", "cast", "cast"]


def test_what_differs_is_named_or_is_random_is_not_merged():
    def graph():
        x = fn.random.uniform()
        return as_int(x), as_int(x, name="mine"), fn.cast(x, dtype=0), fn.random.uniform()

    assert work_of(graph) == ["random.uniform", "cast", "cast", "cast", "random.uniform"]


def test_constants_are_folded(monkeypatch):
    def graph():
        return fn.random.normal(mean=as_int(fn.cast(2.5, dtype=types.FLOAT64)), stddev=0)

    assert work_of(graph) == ["random.normal"]
    assert np.array_equal(make(graph).run()[0], [3] * 4)
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    assert work_of(graph) == ["constant", "cast", "cast", "random.normal"]


def test_a_constant_that_cannot_be_folded_fails_when_it_runs():
    pipe = make(lambda: fn.decoders.image(np.zeros(20, np.uint8)))
    pipe.build()
    with pytest.raises(RuntimeError, match=r"decoders\.image"):
        pipe.run()


def test_per_sample_nodes_share_a_unit_up_to_a_join():
    def graph():
        before = as_int(fn.random.uniform())
        return as_int(fn.python_function(before, function=abs)), fn.random.normal()

    units = [node["unit"] for node in make(graph).executor_statistics().values()]
    assert units == [0, 0, 1, 2, 0]

"""Conditionals without rewriting: cond, switch, split, merge and select."""

import numpy as np
import pytest
from running import collect, feed, make, samples

import stoker
from stoker import Pipeline, cond, fn, switch, types

VALUES = np.int32([10, 20, 30, 40])


def numbers(*values):
    return feed(np.array(values))


def all_giving(node, count):
    return [lambda: node] * count


def test_cond_and_switch_nest_and_keep_the_order():
    def graph():
        x = feed(VALUES)
        inner = lambda: switch(numbers(0, 9, 2, 1), [lambda: x + 1, lambda: 7, lambda: -x])
        return cond(numbers(0.5, 0, -1, 3), inner, lambda: x)

    assert collect(graph) == [11, 20, -30, 7]
    assert (
        samples(
            Pipeline.deserialize(
                make(
                    lambda: cond(fn.coin_flip(probability=1), lambda: fn.ones() * 3, lambda: 0)
                ).serialize()
            ).run()[0]
        )
        == [3] * 4
    )


def test_by_hand():
    def graph():
        index = numbers(2, 0, 2, 0)
        a, b, c = fn.split(feed(VALUES), index, n=3)
        chosen = fn.select(index, feed(VALUES), 0, feed(-VALUES))
        return fn.merge(a + 1, b, c * 2, index=index), chosen, b, c, fn.ones(only_for=c)

    assert [samples(x) for x in make(graph).run()] == [
        [20, 21, 60, 41],
        [-10, 20, -30, 40],
        [],
        [10, 30],
        [1, 1],
    ]


def test_a_branch_runs_only_for_its_samples():
    def graph():
        x = feed(VALUES)
        taken = lambda: fn.copy(x, name="taken")
        never = lambda: (
            fn.cast(fn.random.normal(shape=[1000], name="never")[0], dtype=types.INT32) // 0
        )
        return switch(numbers(0, 2, 2, 0), [taken, never, lambda: x])

    pipe = make(graph, prefetch_queue_depth=1)
    assert samples(pipe.run()[0]) == list(VALUES)
    statistics = pipe.executor_statistics()
    assert (statistics["taken"]["samples"], statistics["never"]["samples"]) == (2, 0)


def test_draws_and_sources_do_not_depend_on_the_predicate():
    def graph(predicate):
        counter = iter(range(100))
        sources = lambda: (
            fn.random.uniform(),
            feed(VALUES),
            fn.python_function(function=counter.__next__),
        )
        return cond(numbers(*predicate), sources, lambda: (0.0, 0, types.Constant(0, types.INT64)))

    some, every = make(lambda: graph([0, 1, 0, 1])).run(), make(lambda: graph([1] * 4)).run()
    for a, b in zip(some, every, strict=True):
        assert samples(a)[1::2] == samples(b)[1::2]


def test_joins_see_only_their_branch():
    def graph():
        x = feed(VALUES)
        swap = lambda: fn.permute_batch(x, indices=fn.batch_permutation(no_fixed_points=True))
        return cond(numbers(1, 0, 0, 1), swap, lambda: fn.python_function(x, function=np.negative))

    assert collect(graph) == [40, -20, -30, 10]


def test_arithmetic_in_a_branch_is_fused_and_folded():
    def graph():
        x = feed(VALUES)
        return cond(numbers(1, 1, 0, 1), lambda: x * types.Constant([2, 3])[1] + 1, lambda: x)

    pipe = make(graph)
    assert samples(pipe.run()[0]) == [31, 61, 30, 121]
    working = [x["operator"] for x in pipe.executor_statistics().values() if x["samples"]]
    assert working == ["split", "arithmetic", "merge"]


def test_plain_values_stay_python():
    assert cond(0, lambda: 1 / 0, lambda: "no") == "no"
    assert switch(1, [lambda: 1 / 0, lambda: "b"]) == "b"
    with pytest.raises(IndexError, match="from 0 to 1, not -1"):
        switch(-1, [int, int])


@pytest.mark.parametrize(
    ("then", "message"),
    [
        (
            lambda: fn.zeros(shape=[2], dtype=types.FLOAT),
            "expected the type int32, but got float32",
        ),
        (lambda: fn.zeros(shape=[2, 2]), "expected 1 dimensions, but got 2"),
        (
            lambda: fn.reshape(fn.zeros(shape=[5]), layout="C"),
            "expected the layout '', but got 'C'",
        ),
    ],
)
def test_branches_that_differ_fail_at_build(then, message):
    pipe = make(lambda: cond(fn.coin_flip(probability=0), then, lambda: fn.zeros(shape=[3])))
    with pytest.raises(
        stoker.Error, match=rf"(?s)true branch differs.*{message}.*test_branches.py"
    ):
        pipe.build()


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (
            lambda: cond(fn.coin_flip(shape=[2]), int, fn.zeros),
            r"predicate must be one number.*int32 \(2\)",
        ),
        (lambda: cond(feed(np.ones((4, 0))), int, fn.zeros), "predicate must be one number"),
        (lambda: switch(numbers(0, 1, 2, 0), [int, fn.zeros]), "from 0 to 1, not 2"),
        (lambda: switch(numbers(0, 0.5, 0, 0), [int, fn.zeros]), "whole number"),
        (lambda: switch(numbers(0, 1, 2, 0), all_giving(fn.zeros(), 2)), "0 to 1, not 2"),
        (lambda: switch(numbers(0, 1, 0, 0), [lambda: (7,)]), "from 0 to 0, not 1"),
        (lambda: fn.select(numbers(0, np.nan, 0, 0), 1, 2), "not nan"),
        (lambda: fn.merge(*fn.split(1, numbers(0, 1, 0, 1)), index=0), "did not take"),
        (
            lambda: cond(fn.coin_flip(), lambda: (1, 2), lambda: (1,)),
            "a tuple of 1 and a tuple of 2",
        ),
        (
            lambda: cond(fn.coin_flip(), lambda: {"a": "x"}, lambda: {"a": "y"}),
            r"result\['a'\] cannot",
        ),
        (
            lambda: cond(numbers(0, 1, 0, 1), lambda: feed(VALUES), lambda: 0.5),
            "must agree in type",
        ),
    ],
)
def test_bad_input(graph, message):
    with pytest.raises(stoker.Error, match=message):
        make(graph).run()


def test_a_node_cannot_leak_out_of_its_branch():
    def graph():
        leaked = []
        cond(fn.coin_flip(), lambda: leaked.append(fn.random.uniform()), lambda: None)
        return leaked[0] + 1

    with pytest.raises(
        stoker.Error, match=r"random.uniform at .*test_branches.py.* only for the samples"
    ):
        make(graph)

import threading
import traceback

import numpy as np
import pytest
from running import apply, feed, make

from stoker import OperatorConcurrency, errors, fn, ops

RAGGED = [np.arange(n * 2, dtype=np.int16).reshape(n, 2) for n in (1, 3, 0, 2)]


def counter():
    return fn.external_source(lambda i: np.full(4, i))


@pytest.mark.parametrize("batched", [False, True])
def test_inputs_outputs_and_layouts(batched):
    def by_sample(a, b):
        return a.T[::-1], (a + b).astype(np.float32), a.size

    def by_batch(a, b):
        return tuple(map(list, zip(*map(by_sample, a, b), strict=True)))

    def graph():
        return fn.python_function(
            feed(RAGGED, "HW"),
            counter(),
            function=by_batch if batched else by_sample,
            num_outputs=3,
            batch_processing=batched,
            output_layouts=["WH", "HW"],
        )

    pipe = make(graph)
    for i in range(2):
        outputs = pipe.run()
        assert [batch.layout() for batch in outputs] == ["WH", "HW", ""]
        for at, sample in enumerate(RAGGED):
            for batch, expected in zip(outputs, by_sample(sample, i), strict=True):
                np.testing.assert_array_equal(batch.at(at), expected, strict=True)


def test_it_may_change_its_input_and_reuse_its_result():
    result = np.zeros((), int)

    def function(x):
        x += 1
        result[...] = x.sum()
        return result

    def graph():
        data = feed(RAGGED)
        return ops.PythonFunction(function)(data), data

    sums, data = make(graph).run()
    assert sums.as_array().tolist() == [(x + 1).sum() for x in RAGGED]
    np.testing.assert_array_equal(data.at(1), RAGGED[1])


def test_without_outputs_it_runs_in_order():
    seen = []

    def graph():
        data = counter()
        assert fn.python_function(data, function=seen.append, num_outputs=0) is None
        return data

    pipe = make(graph, num_threads=4, prefetch_queue_depth=4)
    for _ in range(10):
        pipe.run()
    assert seen[:40] == [i // 4 for i in range(40)]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (lambda x: None, {}, "gave 0 results, but num_outputs=1"),
        (lambda x: (x, x, x), {"num_outputs": 2}, "gave 3 results, but num_outputs=2"),
        (lambda x: "text", {}, "but got 'text'"),
        (lambda x: x * 1j, {}, "complex"),
        (lambda x: x if len(x) == 1 else x * 0.5, {}, "float64"),
        (lambda x: x if len(x) == 1 else x.ravel(), {}, r"sample 1 is int16 \(6\)"),
        (lambda x: np.zeros([1] * 20), {}, "20 dimensions .* STOKER_MAX_RANK"),
        (lambda x: x, {"output_layouts": "HWC"}, "HWC"),
        (lambda x: x, {"output_layouts": ["HW", "HW"]}, "more 'output_layouts'"),
        (lambda x: x[:3], {"batch_processing": True}, "gave 3 samples, but 4"),
        (lambda x: 5, {"batch_processing": True}, "list of samples, not 5"),
    ],
)
def test_bad_results_name_the_node(function, arguments, message):
    with pytest.raises(errors.Error, match=f"{message}.*\n  in node 'mine', defined at"):
        apply(fn.python_function, RAGGED, function=function, name="mine", **arguments)


@pytest.mark.parametrize("kind", [KeyError, SystemExit, errors.DataError])
def test_an_exception_comes_out_of_its_own_iteration(kind):
    def picky(x):
        if x in (2, 3):
            raise kind(int(x)) from OSError("the cause")
        return x

    pipe = make(lambda: fn.python_function(counter(), function=picky), prefetch_queue_depth=4)
    assert [pipe.run()[0].at(0) for _ in range(2)] == [0, 1]
    for i in (2, 3):
        with pytest.raises(kind) as caught:
            pipe.run()
        assert (caught.value.args, str(caught.value.__cause__)) == ((i,), "the cause")
        assert "in picky" in "".join(traceback.format_tb(caught.tb))
        assert f"defined at {__file__}" in caught.value.__notes__[0]
    assert pipe.run()[0].at(0) == 4


def test_of_two_that_raise_the_named_node_and_the_exception_agree():
    both = threading.Barrier(2, timeout=30)

    def node(name):
        def function():
            both.wait()
            raise KeyError(name)

        return fn.python_function(function=function, name=name)

    pipe = make(lambda: (node("a"), node("b")), prefetch_queue_depth=1)
    with pytest.raises(KeyError) as caught:
        pipe.run()
    assert f"in node '{caught.value.args[0]}'" in caught.value.__notes__[0]


def test_stop_iteration_does_not_pass_for_the_end_of_the_epoch():
    values = iter(range(4))
    pipe = make(lambda: fn.python_function(function=lambda: next(values)))
    assert pipe.run()[0].as_array().tolist() == [0, 1, 2, 3]
    with pytest.raises(errors.CallbackError, match="StopIteration") as caught:
        pipe.run()
    assert isinstance(caught.value.__cause__, StopIteration)


@pytest.mark.parametrize(
    ("concurrency", "patience", "met"),
    [(OperatorConcurrency.FULL, 30, True), (OperatorConcurrency.NONE, 0.05, False)],
)
def test_independent_functions_overlap(concurrency, patience, met):
    both = threading.Barrier(2, timeout=patience)

    def meet():
        try:
            both.wait()
        except threading.BrokenBarrierError:
            return False
        return True

    def graph():
        return fn.python_function(function=meet), fn.python_function(function=meet)

    pipe = make(graph, concurrency=concurrency, prefetch_queue_depth=1)
    assert [batch.as_array().tolist() for batch in pipe.run()] == [[met] * 4] * 2

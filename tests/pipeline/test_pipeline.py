"""The ways to define and drive a pipeline."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from running import feed, make

import stoker
from stoker import Pipeline, fn, ops, pipeline_def, types

IMAGES = np.arange(4 * 2 * 3, dtype=np.uint8).reshape(4, 2, 3, 1)


def flipped():
    return fn.flip(feed(IMAGES, "HWC"), horizontal=fn.random.coin_flip())


def by_with():
    with Pipeline(4, 2, None, 1) as pipe:
        assert Pipeline.current() is pipe
        pipe.set_outputs(flipped())
    assert Pipeline.current() is None
    return pipe


def by_attaching():
    node, pipe = flipped(), Pipeline(4, seed=1)
    pipe.set_outputs(node)
    return pipe


class BySubclass(Pipeline):
    def __init__(self):
        super().__init__(4, 2, 0, seed=1)
        self.input, self.coin, self.flip = ops.ExternalSource(), ops.CoinFlip(), ops.Flip()

    def define_graph(self):
        self.images = self.input()
        return [self.flip(self.images, horizontal=self.coin())]

    def iter_setup(self):
        self.feed_input(self.images, IMAGES, layout=types.NHWC)


def test_a_subclass_may_use_any_private_name_but_one():
    pipe = BySubclass()
    pipe.run()
    names = {name for name in dir(pipe) if name.startswith("_") and not name.endswith("__")}
    assert names == {"_stoker"}


class ByMethod:
    @pipeline_def(seed=5)
    def pipe(self, *, graph):
        return graph()


@pytest.mark.parametrize(
    "define",
    [
        by_with,
        by_attaching,
        BySubclass,
        lambda: ByMethod().pipe(graph=flipped, batch_size=4, seed=1),
    ],
)
def test_every_way_to_define_gives_the_same(define):
    pipe, expected = define(), make(flipped)
    for _ in range(4):
        assert np.array_equal(pipe.run()[0], expected.run()[0])


def test_operator_objects():
    steps = ops.Compose([ops.Flip(vertical=1), ops.Cast(dtype=types.FLOAT)])
    assert np.array_equal(make(lambda: steps(feed(IMAGES))).run()[0], IMAGES[:, ::-1, ::-1])
    with pytest.raises(ValueError, match="'vertical' is given both"):
        ops.Flip(vertical=1)(IMAGES[0], vertical=0)
    with pytest.raises(KeyError, match="did you mean 'vertical'"):
        ops.Flip(verticle=1)(IMAGES[0])


def test_input_sets_make_the_same_random_choices():
    def graph():
        image = types.Constant(np.arange(400, dtype=np.float32).reshape(20, 20, 1))
        copy = fn.cast(image, dtype=types.FLOAT)
        return *fn.random_resized_crop([image, copy], size=5), fn.random_resized_crop(image, size=5)

    first, second, other = make(graph).run()
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)


def test_input_sets_are_indexed_by_output_and_then_by_set():
    def graph():
        images, attributes = fn.resize([feed(IMAGES), feed(IMAGES[:, :1])], size=2, save_attrs=True)
        return images[1], *attributes

    _, first, second = make(graph).run()
    assert (list(first.at(0)), list(second.at(0))) == ([2, 3], [1, 3])
    with pytest.raises(ValueError, match=r"differ in length: \[2, 3\]"):
        fn.slice([feed(IMAGES)] * 2, [feed(IMAGES)] * 3)


def test_what_dali_programs_ask_of_a_pipeline():
    depths = {"cpu_size": 3, "gpu_size": 1}
    expected = {"output_dtype": types.FLOAT, "output_ndim": [0]}
    pipe = make(lambda: fn.external_source(name="x"), prefetch_queue_depth=depths, **expected)
    pipe.start_py_workers()
    assert (pipe.cpu_queue_size, pipe.gpu_queue_size, pipe.exec_separated) == (3, 1, True)
    assert (pipe.output_dtype(), pipe.output_ndim()) == ([types.FLOAT], [0])
    for number in range(pipe.input_feed_count("x")):
        pipe.feed_input("x", np.float32([number]))
    pipe.enable_api_check(False)
    assert [take()[0].at(0) for take in (pipe.run, pipe.outputs, pipe.outputs)] == [0, 1, 2]


def counting(calls, **options):
    def record(x):
        calls.append(x)
        return x

    return make(lambda: fn.python_function(1, function=record), batch_size=1, **options)


@pytest.mark.parametrize(
    ("options", "ahead"),
    [
        ({}, 1),
        ({"prefetch_queue_depth": 4}, 3),
        ({"prefetch_queue_depth": {"cpu_size": 3, "gpu_size": 2}}, 2),
        ({"exec_pipelined": False, "exec_async": False, "prefetch_queue_depth": 4}, 0),
    ],
)
def test_how_far_run_prefetches(options, ahead):
    calls = []
    pipe = counting(calls, **options)
    for done in (1, 2, 3):
        pipe.run()
        pipe._stoker.engine.core.settle()
        assert len(calls) == done + ahead


def test_without_exec_async_nothing_runs_between_calls():
    def slow():
        time.sleep(0.02)
        calls.append(0)
        return 0

    calls = []
    make(lambda: fn.python_function(function=slow), batch_size=1, exec_async=False).run()
    assert len(calls) == 2


def test_the_split_form():
    pipe, expected = make(fn.random.uniform), make(fn.random.uniform)
    assert pipe.empty()
    for _ in range(5):
        pipe.schedule_run()
    for _ in range(6):
        assert np.array_equal(pipe.share_outputs()[0], expected.run()[0])
        pipe.release_outputs()
    with pytest.raises(StopIteration):
        pipe.outputs()
    with pytest.raises(RuntimeError, match=r"driven by schedule_run\(\)"):
        pipe.run()


def test_batch_sizes_may_vary_and_draws_follow_the_samples():
    pipe = make(lambda: (fn.external_source(name="x"), fn.random.uniform()), prefetch_queue_depth=1)
    draws = [pipe.run(x=np.zeros(size))[1].as_array() for size in (3, 1, 4)]
    assert np.array_equal(np.concatenate(draws), make(fn.random.uniform, batch_size=8).run()[0])
    with pytest.raises(ValueError, match=r"(?s)batch_size=4 samples, not 5.*'x'"):
        pipe.run(x=np.zeros(5))


def test_inputs_of_two_sizes_fail_one_iteration():
    pipe = make(lambda: [fn.external_source(name=x) for x in "ab"], prefetch_queue_depth=1)
    with pytest.raises(ValueError, match=r"(?s)batch of 3 samples, but 'a' got one of 2.*'b'"):
        pipe.run(a=np.zeros(2), b=np.zeros(3))
    assert [x.at(0) for x in pipe.run(a=[1.0], b=[2.0])] == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output_dtype": types.FLOAT}, "output 0 .*expected the type float32, but got uint8"),
        ({"output_ndim": [3, 1]}, "output 1 .*expected 1 dimensions, but got 0"),
        ({"output_layout": ["CHW", None]}, "expected the layout 'CHW', but got 'HWC'"),
        ({"output_ndim": [3]}, "1 entries, for 2 outputs"),
    ],
)
def test_outputs_are_checked(options, message):
    assert make(lambda: (flipped(), 1), output_dtype=[types.UINT8, None], output_ndim=[3, 0]).run()
    with pytest.raises(ValueError, match=message):
        make(lambda: (flipped(), 1), **options).run()


def built(graph=lambda: fn.cast(fn.external_source(name="input"), dtype=0, name="cast")):
    pipe = make(graph)
    pipe.build()
    return pipe


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Pipeline(4).run(), "no outputs"),
        (lambda: pipeline_def(flipped)().run(), "needs a batch_size"),
        (lambda: Pipeline(0), "batch_size must be a positive integer"),
        (lambda: Pipeline(4, prefetch_queue_depth={"cpu_size": 1}), "cpu_size and gpu_size"),
        (lambda: Pipeline(4, concurrency="full"), "member of OperatorConcurrency"),
        (lambda: built().set_outputs(1), "cannot change"),
        (lambda: built().run(), "no batch was fed"),
        (lambda: built().run(input=IMAGES), "prefetch_queue_depth=1"),
        (lambda: built().feed_input("inptu", IMAGES), "did you mean 'input'"),
        (lambda: built().feed_input("cast", IMAGES), "cannot be fed"),
        (lambda: built().epoch_size("cast"), "no reader"),
        (lambda: built().reader_meta("reader"), "no node named 'reader'"),
        (lambda: built(lambda: (fn.uniform(name="u"), 1)[1]).epoch_size("u"), "left out"),
    ],
)
def test_misuse_is_a_clear_error(misuse, message):
    with pytest.raises(stoker.Error, match=message):
        misuse()


def test_nested_outputs_and_variadic_keywords_are_type_errors():
    with pytest.raises(TypeError, match="output 0 must be a node"):
        make(lambda: ([flipped(), flipped()], 1))
    with pytest.raises(TypeError, match=r"\*\*keywords"):
        make(lambda **keywords: 1)


def test_statistics():
    pipe = make(lambda: fn.cast(flipped(), dtype=types.FLOAT, name="wide"), prefetch_queue_depth=1)
    for _ in range(3):
        pipe.run()
    wide = pipe.executor_statistics()["wide"]
    assert (wide["operator"], wide["samples"], wide["bytes"]) == ("cast", 12, 12 * 6 * 4)
    assert wide["seconds"] > 0


def test_the_environment_can_force_settings_and_says_so_once():
    program = """if True:
        import stoker
        for _ in range(2):
            pipe = stoker.pipeline_def(stoker.fn.uniform, batch_size=1, num_threads=1)()
            pipe.run()
        options = pipe._stoker.engine.options
        print(pipe.num_threads, options.concurrency, options.queue_policy)
    """
    forced = {
        "STOKER_NUM_THREADS": "3",
        "STOKER_CONCURRENCY": "NONE",
        "STOKER_QUEUE_POLICY": "backend_change",
    }
    environment = {**os.environ, **forced, "PYTHONPATH": str(Path(stoker.__file__).parent.parent)}
    result = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "3 2 1\n"
    assert [result.stderr.count(name) for name in forced] == [1, 1, 1]


def test_a_bad_override_is_an_error(monkeypatch):
    monkeypatch.setenv("STOKER_CONCURRENCY", "some")
    with pytest.raises(ValueError, match="must be full, backend or none, not 'some'"):
        built()

import copy
import pickle

import numpy as np
import pytest
from interpreter import run_script
from running import make, samples

from stoker import Loader, Pipeline, balance_streams, fn, ops


def pickled(pipe):
    return pickle.loads(pickle.dumps(pipe))


def contents(pipe, iterations=3):
    return [[x.tolist() for x in samples(y)] for _ in range(iterations) for y in pipe.run()]


def numbered(iteration):
    return np.arange(4) + iteration * 4


def refuse_five(x):
    if x == 5:
        raise ValueError(lambda: "an exception that does not pickle")
    return x * 2


@pytest.fixture
def photos(data_set):
    data = data_set(6)

    def graph():
        files, labels = fn.readers.file(**data, random_shuffle=True)
        images = fn.decoders.image_random_crop(files)
        if fn.random.coin_flip():
            images = fn.flip(images)
        return images, labels + 1

    return lambda: make(graph, enable_conditionals=True)


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("runs", [0, 2])
def test_a_copy_starts_from_the_beginning(photos, duplicate, runs):
    expected = contents(photos(), runs + 3)
    pipe = photos()
    before = contents(pipe, runs)
    assert contents(duplicate(pipe), runs + 3) == expected
    assert before + contents(pipe) == expected


def test_a_copy_takes_the_state_of_the_originals_loader(photos):
    loader = Loader(photos(), seed=0)
    batches = iter(loader)
    next(batches)
    other = Loader(pickled(loader.pipeline), seed=0)
    other.load_state_dict(loader.state_dict())
    assert [x.tolist() for x in next(iter(other))[0]] == [x.tolist() for x in next(batches)[0]]


def test_a_deserialized_pipeline(photos):
    pipe = Pipeline.deserialize(photos().serialize())
    assert contents(pipe) == contents(pickled(pipe)) == contents(photos())


@pytest.mark.parametrize("pickler", [None, pickle, (pickle, {"protocol": 4})])
def test_settings(pickler):
    pipe = make(fn.random.uniform, prefetch_queue_depth=3, py_callback_pickler=pickler)
    assert pickled(pipe)._stoker.settings == pipe._stoker.settings


class Shifted(Pipeline):
    def __init__(self, shift):
        super().__init__(4, 1)
        self.shift = shift
        self.cast = ops.Cast(dtype=np.float32)

    def numbers(self, iteration):
        return numbered(iteration) + self.shift

    def define_graph(self):
        self.node = fn.external_source(self.numbers)
        return self.cast(self.node)


@pytest.mark.parametrize("runs", [0, 1])
def test_a_subclass_keeps_its_attributes(runs):
    pipe = Shifted(10)
    contents(pipe, runs)
    other = pickled(pipe)
    other.shift += 10
    assert type(other) is Shifted
    assert contents(other, 1) == [[20, 21, 22, 23]]


def test_callbacks_go_as_the_pickler_takes_them():
    def graph():
        return fn.python_function(fn.external_source(numbered), function=refuse_five)

    pipe = make(graph, exec_async=False)
    assert contents(pipe, 1) == contents(pickled(pipe), 1) == [[0, 2, 4, 6]]
    with pytest.raises((pickle.PicklingError, AttributeError), match="local object"):
        pickled(make(lambda: fn.external_source(lambda: [1])))


def test_a_stream_is_refused():
    with pytest.raises(pickle.PicklingError, match="has a cuda_stream"):
        pickled(make(lambda: fn.external_source(name="x", cuda_stream=1234)))


def test_a_long_graph_can_grow_in_another_process(tmp_path):
    with Pipeline(2, 1) as pipe:
        pipe.last = fn.constant(idata=0, shape=[])
        for _ in range(1000):
            pipe.last = fn.copy(pipe.last)
    (tmp_path / "pipe").write_bytes(pickle.dumps(pipe))
    script = f"""
        import pathlib, pickle
        with pickle.loads(pathlib.Path({str(tmp_path / "pipe")!r}).read_bytes()) as pipe:
            pipe.set_outputs(pipe.last + 7)
        print(pipe.run()[0].at(0).item())
    """
    assert run_script(tmp_path, script) == ["7"]


def test_a_restored_pipeline_starts_at_its_checkpoint():
    graph = lambda: (fn.external_source(numbered), fn.random.uniform())
    pipe = make(graph, enable_checkpointing=True)
    contents(pipe)
    restored = make(graph, checkpoint=pipe.checkpoint())
    assert contents(restored) == contents(pickled(restored)) == contents(pipe)


def test_stream_passes_their_profile_and_the_memory_cap_are_kept():
    measured = make(fn.random.uniform)
    with measured.profile() as profile:
        measured.run()
    passes = [balance_streams(2)]
    pipe = make(fn.random.uniform, stream_passes=passes, profile=profile, max_memory=1 << 20)
    twin = pickled(pipe)
    assert twin.max_memory == 1 << 20
    assert contents(twin) == contents(pipe)

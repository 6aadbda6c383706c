"""What a bad sample costs, and what its error says."""

import gc
import io
import pickle
import warnings
import weakref

import numpy as np
import pytest
from PIL import Image
from running import make

from stoker import Loader, errors, fn

COUNT, BAD = 48, (3, 4, 17, 40)


def content(index):
    Image.new("L", (4, 4), index).save(file := io.BytesIO(), "PNG")
    return b"junk" if index in BAD else file.getvalue()


@pytest.fixture
def paths(tmp_path):
    for index in range(COUNT):
        (tmp_path / f"{index}.png").write_bytes(content(index))
    return [str(tmp_path / f"{index}.png") for index in range(COUNT)]


class Items:
    def __init__(self, item):
        self.item = item

    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        return self.item(index)


def pixel(index):
    if index in BAD:
        raise ValueError("no such picture")
    return np.full((4, 4, 3), index, np.uint8), index


def decode(encoded):
    return fn.decoders.image(encoded, name="loads")


# Each gives pictures whose level is their index, and that index.


def files(paths):
    encoded, labels = fn.readers.file(files=paths)
    return decode(encoded), labels


def bytes_from_python(_):
    encoded, labels = fn.readers.indexed(Items(lambda i: (content(i), i)), num_outputs=2)
    return decode(encoded), labels


def pictures_from_python(_):
    return tuple(fn.readers.indexed(Items(pixel), num_outputs=2, name="loads"))


def labels_from_python(paths):
    return files(paths)[0], fn.readers.indexed(Items(int), num_outputs=1)


def labels_from_files(paths):
    return bytes_from_python(paths)[0], fn.readers.file(files=paths)[1]


def through_a_function(paths):
    encoded, labels = fn.readers.file(files=paths)
    return decode(fn.python_function(encoded, function=np.copy)), labels


IN_PLACE = [files, bytes_from_python, pictures_from_python, labels_from_python, labels_from_files]


def epoch(graph, paths, early=False, **options):
    """A function sees the labels: as soon as they are read if `early`, or else with the images."""

    def with_draws():
        images, labels = graph(paths)
        inputs = [labels] if early else [labels, images]
        return (
            images,
            labels,
            fn.random.uniform(),
            fn.python_function(*inputs, function=lambda x, *_: x),
        )

    pipe = make(with_draws, batch_size=8, **options)
    loader = Loader(pipe, sampler=range(COUNT), on_error="replace")
    with pytest.warns(errors.BadSampleWarning) as caught:
        batches = list(loader)
    assert len(caught) == len(BAD)
    assert sorted(x.index for x in loader.errors) == list(BAD)
    for batch in batches:
        images, labels, _, copied = batch
        assert list(images[:, 0, 0, 0]) == list(np.ravel(labels)) == list(batch.indices)
        assert np.array_equal(labels, copied)
    return batches, pipe.executor_statistics()["loads"]["samples"]


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("graph", IN_PLACE)
def test_it_costs_one_more_sample(paths, graph, threads):
    batches, loaded = epoch(graph, paths, num_threads=threads)
    again, loaded_again = epoch(through_a_function, paths)
    assert loaded == COUNT < loaded_again
    for ours, theirs in zip(batches, again, strict=True):  # Both ways choose the same substitutes.
        assert (list(ours.indices), list(ours.valid)) == (list(theirs.indices), list(theirs.valid))
    assert sum(batch.valid.sum() for batch in batches) == COUNT - len(BAD)


@pytest.mark.parametrize("graph", IN_PLACE)
def test_no_node_keeps_the_label_of_a_sample_that_was_replaced(paths, graph):
    batches, _ = epoch(graph, paths, early=True, num_threads=4)
    assert len(batches) == COUNT // 8


def test_a_sample_that_loads_later_is_forgiven(paths):
    pipe = make(lambda: files(paths))
    loader = Loader(pipe, sampler=range(COUNT), on_error="replace", max_errors=len(BAD))
    with warnings.catch_warnings(action="ignore", category=errors.BadSampleWarning):
        list(loader)
        Image.new("L", (4, 4), 3).save(paths[3])
        Image.new("L", (4, 4), 4).save(paths[4])
        with open(paths[30], "wb") as file:
            file.write(b"junk")
        list(loader)
    assert [x.index for x in loader.errors] == [17, 40, 30]


def test_an_error_has_its_parts(paths):
    steps = iter(Loader(make(lambda: files(paths)), sampler=[0, 1, 17, 2]))
    with pytest.raises(errors.DataError) as caught:
        next(steps)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        parts = error.operator, error.node, error.source, error.sample, error.index
        assert parts == ("decoders.image", "loads", paths[17], 2, 17)
        assert (error.bad_sample, error.retryable) == (True, False)
        assert error.origin.startswith(f"{__file__}:")
        place = f"\n  in node 'loads', defined at {error.origin}"
        assert str(error) == f"decoders.image: {paths[17]}: {error.cause}{place}"


def test_an_error_outside_a_sample_has_only_a_cause():
    with pytest.raises(errors.UnknownNameError) as caught:
        make(fn.random.uniform).reader_meta("nobody")
    error = caught.value
    assert (error.cause, error.node, error.sample, error.source) == (str(error), None, None, None)


def test_each_exception_reaches_its_own_step_whatever_its_text():
    raised = {index: ValueError("source[0] raised ValueError") for index in range(0, COUNT, 4)}

    def item(index):
        raise raised[index]

    steps = iter(Loader(make(lambda: fn.readers.indexed(Items(item), num_outputs=1))))
    for expected in raised.values():
        with pytest.raises(ValueError, match="raised") as caught:
            next(steps)
        assert caught.value is expected


def test_an_exception_that_nobody_fetches_does_not_keep_its_pipeline():
    class Owner:
        def __init__(self):
            self.pipe = make(lambda: fn.python_function(function=self.fail), exec_async=False)

        def fail(self):
            raise ValueError(self)

    owner = Owner()
    owner.pipe.schedule_run()
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None

import errno
import gc
import io
import pickle
import warnings
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interpreter import run_script
from pictures import photo
from running import collect, make, samples

from stoker import Loader, errors, fn, types


def reader(source, pipeline=None, **arguments):
    def graph():
        outputs = fn.readers.indexed(source, **arguments)
        return tuple(outputs) if isinstance(outputs, list) else outputs

    return make(graph, **(pipeline or {}))


def stream(pipe, iterations):
    return [int(x) for _ in range(iterations) for x in samples(pipe.run()[0])]


class RottenError(Exception):
    pass


class Squares:
    def __init__(self, length, bad=()):
        self.length, self.bad, self.raised = length, bad, weakref.WeakSet()

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        if index in self.bad:
            raise self.failure(index)
        return index, np.full(3, index**2, np.float32)

    def failure(self, index):
        self.raised.add(error := RottenError(f"item {index} is rotten"))
        return error


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["u1", "i2", "f2", "f4", "i8", "?", ">i4"]),
    st.lists(st.integers(0, 4), max_size=3),
    st.lists(st.sampled_from([1, 2, -1]), min_size=4, max_size=4),
    st.sampled_from("CF"),
)
def test_rows_of_any_array(dtype, shape, steps, order):
    whole = np.random.default_rng(0).integers(0, 100, [7, *shape]).astype(dtype, order=order)
    array = whole[tuple(slice(None, None, step) for step in steps[: whole.ndim])]
    for at, row in enumerate(collect(lambda: fn.readers.indexed(array), 3)):
        assert row.dtype == array.dtype.newbyteorder("=")
        assert np.array_equal(row, array[at % len(array)])


def test_fields_of_packed_records_in_a_memory_map(tmp_path):
    records = np.memmap(tmp_path / "x", [("label", "u1"), ("point", "f4", 5)], "w+", shape=4)
    records["label"], records["point"] = [3, 1, 4, 1], np.arange(20).reshape(4, 5)

    def graph():
        labels, points = fn.readers.indexed([records["label"], records["point"]])
        return labels, points * 2

    labels, points = make(graph).run()
    assert np.array_equal(labels.as_array(), records["label"])
    assert np.array_equal(points.as_array(), records["point"] * 2)


def test_arrays_are_read_in_place_and_kept_alive():
    array = np.zeros(4, np.int32)
    pipe, alive = reader(array), weakref.ref(array)
    pipe.build()
    array[:] = 7
    del array
    gc.collect()
    assert stream(pipe, 1) == [7] * 4
    del pipe
    gc.collect()
    assert alive() is None


def test_an_output_is_no_view_of_the_data_set():
    array = np.ones((4, 5000), np.uint8)
    for (batch,) in Loader(reader(array)):
        batch[:] = 0
    assert array.all()


@pytest.mark.parametrize("source", [np.arange(10), range(10)])
@pytest.mark.parametrize(
    "order",
    [
        {"random_shuffle": True, "seed": 3},
        {"num_shards": 3, "shard_id": 1, "pad_last_batch": True},
        {"num_shards": 2, "shuffle_after_epoch": True},
    ],
)
def test_the_order_is_that_of_the_file_reader(tmp_path, source, order):
    (tmp_path / "x").write_bytes(b"x")
    labels = collect(lambda: fn.readers.file(files=[tmp_path / "x"] * 10, **order)[1], 6)
    assert stream(reader(source, **order), 6) == [x.item() for x in labels]


def test_kinds_of_item():
    picture, encoded = photo(9, 7), io.BytesIO()
    picture.save(encoded, "PNG")

    def graph():
        image, data, number = fn.readers.indexed(
            [(picture, encoded.getvalue(), 2.5)], layouts="HWC"
        )
        return image, fn.decoders.image(data), number

    images, decoded, numbers = make(graph).run()
    assert (images.layout(), numbers.dtype, numbers.at(3)) == ("HWC", types.FLOAT64, 2.5)
    assert np.array_equal(images.at(0), picture)
    assert np.array_equal(decoded.at(0), picture)


def test_lists_of_samples_and_of_labels():
    ragged = [np.arange(n) for n in (1, 3, 2)]
    ((got,),) = Loader(reader(ragged, num_outputs=1))
    assert [x.tolist() for x in got] == [x.tolist() for x in ragged]
    ((rows, labels),) = Loader(reader((np.eye(3), [5, 6, 7])))
    assert (rows.tolist(), labels.tolist()) == (np.eye(3).tolist(), [5, 6, 7])


@pytest.mark.parametrize(
    ("source", "arguments", "kind", "message"),
    [
        (iter([1]), {}, TypeError, "expected a length and items"),
        (np.array(1), {}, TypeError, "expected a length and items"),
        ([], {}, ValueError, "has no samples"),
        (np.zeros((0, 2)), {}, ValueError, "has no samples"),
        ((np.zeros(2), np.zeros(3)), {}, ValueError, "have 2 to 3 rows"),
        ([np.zeros(2)] * 300, {}, ValueError, "pass num_outputs=1"),
        (np.zeros(2), {"num_outputs": 2}, ValueError, "there are 1 arrays"),
        (range(2), {"num_outputs": 0}, ValueError, "num_outputs"),
        (np.zeros((2, 2)), {"layouts": "HW"}, ValueError, "layout"),
        (range(2), {"layouts": "HW"}, ValueError, "layout"),
        (range(2), {"layouts": ["", ""]}, ValueError, "more `layouts` than outputs"),
        (range(2), {"num_shards": 3}, ValueError, "more than the number of samples"),
        ([None], {}, TypeError, "expected integers, floats or bools"),
        ([(1, 2), (1,)], {}, ValueError, "has 1 parts, not 2"),
        (Squares(2, bad=[0]), {}, RottenError, "item 0"),
    ],
)
def test_bad_sources(source, arguments, kind, message):
    with pytest.raises(kind, match=message):
        reader(source, **arguments).run()


def test_an_exception_keeps_its_type_and_its_step():
    pipe = reader(Squares(12, bad=[6]))
    assert stream(pipe, 1) == [0, 1, 2, 3]
    with pytest.raises(RottenError, match="item 6") as caught:
        pipe.run()
    assert "index 6: " in caught.value.__notes__[0]
    assert stream(pipe, 1) == [8, 9, 10, 11]


def test_an_exception_does_not_pass_for_the_end_of_an_epoch():
    source = Squares(8, bad=[1])
    source.failure = StopIteration
    with pytest.raises(errors.CallbackError, match="StopIteration"):
        list(Loader(reader(source)))


def test_failed_items_are_replaced_and_their_exceptions_let_go():
    source = Squares(20, bad=[2, 17])
    loader = Loader(reader(source), on_error="replace")
    with pytest.warns(UserWarning, match="is rotten"):
        batches = list(loader)
    assert np.flatnonzero(~np.concatenate([x.valid for x in batches])).tolist() == [2, 17]
    for batch in batches:
        assert np.array_equal(batch[0], batch.indices)
        assert np.array_equal(batch[1][:, 0], batch.indices**2)
    assert sorted(x[:2] for x in loader.errors) == [("index 17", 17), ("index 2", 2)]
    source.bad = []
    for _ in range(5):
        list(loader)
    gc.collect()
    assert not source.raised


@pytest.mark.parametrize("shortage", [MemoryError(), OSError(errno.EMFILE, "too many files")])
def test_an_item_is_not_replaced_for_what_the_process_lacks(shortage):
    source = Squares(8, bad=[1])
    source.failure = lambda _: shortage
    loader = Loader(reader(source), on_error="replace")
    steps = iter(loader)
    with pytest.raises(type(shortage)) as caught:
        next(steps)
    assert caught.value is shortage
    assert next(steps)[0].tolist() == [4, 5, 6, 7]
    assert loader.errors == []


def test_past_max_errors_the_exception_is_raised():
    loader = Loader(reader(Squares(8, bad=[1, 2])), on_error="replace", max_errors=1)
    with warnings.catch_warnings(action="ignore"), pytest.raises(RottenError):
        list(loader)


@pytest.mark.parametrize("source", [np.arange(20), range(20)])
def test_replaying_and_resuming(source):
    loader = Loader(reader(source), shuffle=True, seed=0)
    assert loader.replay(0, 17).source == "index 17"
    steps = iter(loader)
    next(steps)
    other = Loader(pickle.loads(pickle.dumps(reader(source))))
    other.load_state_dict(loader.state_dict())
    assert [x[0].tolist() for x in other] == [x[0].tolist() for x in steps]


@pytest.mark.parametrize("other", [np.zeros((9, 2)), np.zeros((8, 3)), np.zeros((8, 2), "f4")])
def test_a_state_of_other_arrays_is_refused(other):
    state = Loader(reader(np.zeros((8, 2)))).state_dict()
    with pytest.raises(errors.DataError, match="another data set"):
        Loader(reader(other)).load_state_dict(state)


def test_a_hundred_million_indices_take_no_memory(tmp_path):
    script = """
        from stoker import Loader

        def peak_kilobytes(size):
            for source in range(size), np.broadcast_to(np.arange(64), (size, 64)):
                loader = Loader(make(lambda: fn.readers.indexed(source)), shuffle=True, seed=0)
                assert len(loader) == size // 2
                assert len(next(iter(loader))[0]) == 2
            with open("/proc/self/status") as status:
                return int(status.read().split("VmHWM:")[1].split()[0])

        small = peak_kilobytes(100)
        print(peak_kilobytes(10**8) - small)
    """
    assert int(run_script(tmp_path, script)[0]) < 4096  # A bit for each would be 12 MB.

"""Pipelines that return a dict, text in batches, and the loader's `ragged` and `pad`."""

import copy
import json
import pickle
import warnings

import numpy as np
import pytest
from running import assert_same, make

import stoker
from stoker import Loader, Pipeline, fn
from stoker.errors import ArgumentError, DataError, UnknownNameError
from stoker.loader import NamedBatch

CAPTIONS = ["a cat", "", "猫 🐈", "x", "ab", "cd"]
ROWS = [np.arange(2 * n, dtype=np.int16).reshape(n, 2) + 1 for n in (2, 0, 3, 1, 2, 2)]
ITEMS = [
    (text.encode(), rows, i) for i, (text, rows) in enumerate(zip(CAPTIONS, ROWS, strict=True))
]


def pairs(device="cpu"):
    text, rows, label = fn.readers.indexed(ITEMS)
    outputs = {"text": fn.decoders.text(text), "rows": rows, "label": label}
    return {name: getattr(x, device)() for name, x in outputs.items()}


@pytest.fixture(params=["numpy", "torch", "jax"])
def output(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_batches_go_by_name_and_text_is_str(output, device):
    first, last = Loader(make(lambda: pairs(device)), output=output, ragged="rows")
    assert isinstance(first, dict)
    assert list(first) == ["text", "rows", "label"]
    assert first["text"] + last["text"] == CAPTIONS
    assert (lambda text, rows, label: label.tolist())(**last) == [4, 5]
    assert (last.indices.tolist(), last.valid.tolist(), last.epoch) == ([4, 5], [True] * 2, 0)


def test_a_batch_can_be_pickled_and_copied():
    batch = next(iter(Loader(make(pairs), pad="rows")))
    for twin in pickle.loads(pickle.dumps(batch)), copy.copy(batch), copy.deepcopy(batch):
        assert (type(twin), twin["text"]) == (NamedBatch, CAPTIONS[:4])
        assert_same(twin.lengths["rows"], batch.lengths["rows"])


def test_frameworks_move_a_batch_with_its_attributes():
    torch = pytest.importorskip("torch")
    accelerate = pytest.importorskip("accelerate.utils")
    lightning = pytest.importorskip("lightning.fabric.utilities")
    batch = next(iter(Loader(make(pairs), output="torch")))
    for move in accelerate.send_to_device, lightning.move_data_to_device:
        moved = move(batch, torch.device("meta"))
        assert [x.device.type for x in (moved["label"], *moved["rows"])] == ["meta"] * 5
        assert (moved["text"], moved.indices.tolist()) == (CAPTIONS[:4], [0, 1, 2, 3])


def test_a_dtype_is_for_the_floats_of_a_batch_alone():
    torch = pytest.importorskip("torch")
    batch = NamedBatch(image=torch.zeros(2), ids=[torch.tensor([50257])], text=["a"])
    for cast in batch.to(torch.bfloat16), batch.to(dtype=torch.bfloat16):
        assert (cast["image"].dtype, cast["text"]) == (torch.bfloat16, ["a"])
        assert (cast["ids"][0].dtype, cast["ids"][0].item()) == (torch.int64, 50257)


def constants():
    return {"b": 1, "é": 2}


class Subclass(Pipeline):
    def define_graph(self):
        return constants()


def by_set_outputs():
    with Pipeline(batch_size=1) as pipe:
        pipe.set_outputs(constants())
    return pipe


def reloaded(pipe):
    return Pipeline.deserialize(pipe.serialize())


@pytest.mark.parametrize(
    "again",
    [
        lambda x: x,
        copy.copy,
        copy.deepcopy,
        reloaded,
        lambda x: pickle.loads(pickle.dumps(reloaded(x))),
    ],
)
@pytest.mark.parametrize(
    "build", [lambda: make(constants), lambda: Subclass(batch_size=1), by_set_outputs]
)
def test_names_last(build, again):
    pipe = again(build())
    assert pipe.output_names() == ("b", "é")
    first, second = outputs = pipe.run()
    assert (outputs["b"], outputs["é"], outputs[-1], second.at(0)) == (first, second, second, 2)
    with pytest.raises(UnknownNameError, match="the outputs are 'b', 'é'"):
        outputs["c"]


def test_without_names_nothing_is_stored():
    pipe = make(lambda: (1, 2))
    assert [list(x) for x in json.loads(pipe.serialize())["outputs"]] == [["from"]] * 2
    assert (pipe.output_names(), type(pipe.run())) == (None, tuple)
    assert b"output_names" not in pickle.dumps(pipe)


def test_bad_names():
    with pytest.raises(TypeError, match="name must be a str, not 0"):
        make(lambda: {0: 1})
    with pytest.raises(TypeError, match="output 'a' must be a node"):
        make(lambda: {"a": {"b": 1}})
    with pytest.raises(ArgumentError, match="output 0 is named 'b' too"):
        Pipeline.deserialize(make(constants).serialize().replace("é".encode(), b"b"))


def test_a_dict_from_branches():
    @stoker.pipeline_def(batch_size=2, enable_conditionals=True)
    def graph():
        number = fn.readers.indexed(np.arange(2))
        if number > 0:
            return {"x": number * 10}
        return {"x": number - 1}

    assert next(iter(Loader(graph())))["x"].tolist() == [-1, 10]


def test_replay_goes_by_name():
    outputs = Loader(make(pairs)).replay(0, 2).outputs
    assert (outputs["text"], outputs["label"]) == (CAPTIONS[2], 2)


def test_text_that_was_never_checked():
    graph = lambda: fn.reshape(fn.readers.indexed([b"a", b"\xff"]), layout="$")
    with pytest.raises(DataError, match="index 1: the text is not UTF-8"):
        next(iter(Loader(make(graph))))


@pytest.mark.parametrize("framework", ["pytorch", "jax"])
def test_dalis_iterators(framework):
    pytest.importorskip(framework.removeprefix("py"))
    iterator = pytest.importorskip(f"stoker.plugin.{framework}").DALIGenericIterator
    graph = lambda: {name: x for name, x in pairs().items() if name != "rows"}
    batch = next(iterator(make(graph), ["caption", "label"], size=8))
    assert (batch[0] if framework == "pytorch" else batch)["caption"] == CAPTIONS[:4]
    with pytest.raises(ArgumentError, match="goes by position"):
        iterator(make(graph), ["label", "text"], size=8)


def test_one_warning_when_an_output_changes_its_form():
    loader = Loader(make(pairs))
    with pytest.warns(UserWarning, match=r"in shape: 'rows'.*ragged=\['rows'\]") as caught:
        forms = [type(batch["rows"]) for _ in range(3) for batch in loader]
    assert (forms, len(caught), caught[0].filename) == ([list, np.ndarray] * 3, 1, __file__)


def test_that_warning_as_an_error_loses_no_batch():
    steps = iter(Loader(make(pairs)))
    next(steps)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        next(steps)
    assert next(steps).indices.tolist() == [4, 5]


@pytest.mark.parametrize("ragged", [["rows"], [1], 1, [-2], True])
def test_ragged_outputs_are_always_lists(output, ragged):
    batches = list(Loader(make(pairs), output=output, ragged=ragged))
    assert [type(x["rows"]) for x in batches] == [list, list]
    for got, expected in zip([x for b in batches for x in b["rows"]], ROWS, strict=True):
        assert_same(np.asarray(got), expected)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(("pad", "fill"), [(["rows"], 0), ({1: -100}, -100), (True, 0)])
def test_padding(output, device, pad, fill):
    for batch in Loader(make(lambda: pairs(device)), output=output, pad=pad):
        rows = [ROWS[i] for i in batch.indices]
        longest = max(map(len, rows))
        expected = [np.pad(x, [(0, longest - len(x)), (0, 0)], constant_values=fill) for x in rows]
        assert type(batch["rows"]) is type(batch["label"])
        assert_same(np.asarray(batch["rows"]), np.stack(expected))
        assert list(batch.lengths) == ["rows"]
        assert batch.lengths["rows"].tolist() == [len(x) for x in rows]
        assert isinstance(batch["text"][0], str)


def test_padding_random_shapes():
    draw = np.random.default_rng(0)
    for ndim in 1, 2, 3:
        arrays = [draw.random(draw.integers(0, 4, ndim), np.float32) for _ in range(40)]
        pipe = make(lambda arrays=arrays: fn.readers.indexed(arrays, num_outputs=1), batch_size=3)
        for batch in Loader(pipe, pad={0: np.nan}):
            assert batch[0].shape[1:] == tuple(batch.shapes[0].max(0))
            for row, shape, index in zip(batch[0], batch.shapes[0], batch.indices, strict=True):
                assert_same(row[tuple(map(slice, shape))], arrays[index])
                assert np.isnan(row).sum() == row.size - arrays[index].size


def test_padded_text_is_its_bytes():
    batch = next(iter(Loader(make(pairs), pad="text")))
    rows = zip(batch["text"], batch.lengths["text"], strict=True)
    assert [row[:length].tobytes().decode() for row, length in rows] == CAPTIONS[:4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ragged": ["box"]}, "ragged: there is no output 'box'; the outputs are 'text', 'rows'"),
        ({"pad": [3]}, "pad: there is no output 3"),
        ({"pad": "rows", "ragged": [1]}, "'rows' is in both"),
        ({"pad": {"rows": "x"}}, "must be a number"),
        ({"pad": {"rows": 0.5}}, r"int16, which cannot hold 0\.5"),
        ({"pad": {"text": -1}}, "uint8, which cannot hold -1"),
        ({"pad": "label"}, "no length"),
    ],
    ids=str,
)
def test_bad_selections(arguments, message):
    with pytest.raises((ArgumentError, DataError), match=message):
        next(iter(Loader(make(pairs), **arguments)))


def test_a_subclass_may_have_an_attribute_called_output_names():
    class Old(stoker.Pipeline):
        def define_graph(self):
            self.output_names = ["its own"]
            return fn.readers.indexed(np.arange(2))

    assert next(iter(stoker.Loader(Old(batch_size=2))))[0].tolist() == [0, 1]

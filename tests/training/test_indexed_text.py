"""readers.indexed on strings and dicts."""

import collections
import pickle

import numpy as np
import pytest
from pictures import photo
from running import assert_same, make
from stored_pickles import private_names

import stoker
from stoker import Loader, fn
from stoker.errors import ArgumentError, BadSampleWarning

WORDS = ["a cat", "", "猫 🐈", " x\n"]
NUMBERS = np.arange(4)


def batch_of(source, **arguments):
    (batch,) = Loader(make(lambda: fn.readers.indexed(source, **arguments)))
    return batch


@pytest.mark.parametrize("arguments", [{}, {"num_outputs": 1}], ids=str)
@pytest.mark.parametrize("kind", [list, tuple, np.array, lambda x: np.array(x, object)])
def test_strings_are_text(kind, arguments):
    assert batch_of(kind(WORDS), **arguments) == (WORDS,)


@pytest.mark.parametrize(
    "source",
    [
        (WORDS, NUMBERS),
        [WORDS, NUMBERS],
        (WORDS, range(4)),
        (np.array(WORDS), NUMBERS),
        list(zip(WORDS, NUMBERS, strict=True)),
    ],
)
def test_strings_beside_numbers(source):
    words, numbers = batch_of(source)
    assert (words, numbers.tolist()) == (WORDS, [0, 1, 2, 3])


def test_text_that_item_0_does_not_show():
    assert batch_of(collections.UserList(WORDS), num_outputs=1) == (WORDS,)


def test_rows_that_are_lists_stay_rows():
    assert batch_of([["a", "b"], ["c", "d"]], num_outputs=2) == (["a", "c"], ["b", "d"])


def test_a_series_goes_by_position():
    series = pytest.importorskip("pandas").Series(WORDS, index=[3, 2, 1, 0])
    assert batch_of(series) == (WORDS,)
    assert batch_of({"text": series}) == {"text": WORDS}


def test_paths_feed_the_file_reader(tmp_path):
    paths = [tmp_path / name for name in ("é.txt", "b.txt")]
    for path in paths:
        path.write_text(path.stem)
    graph = lambda: fn.decoders.text(fn.io.file.read(fn.readers.indexed(paths)))
    assert list(Loader(make(graph))) == [(["é", "b"],)]


@pytest.mark.parametrize("num_outputs", [None, 2])
def test_text_is_known_at_build(num_outputs):
    def graph():
        words, encoded = fn.readers.indexed([("a", b"b")], num_outputs=num_outputs)
        return stoker.cond(fn.random.coin_flip(), lambda: words, lambda: fn.decoders.text(encoded))

    assert make(graph).run()[0].layout() == "$"


ROWS = [{"text": x, "meta": {"n": n, "pair": [n, n]}} for x, n in zip(WORDS, NUMBERS, strict=True)]
COLUMNS = {"text": WORDS, "meta": {"n": NUMBERS, "pair": np.stack([NUMBERS] * 2, 1)}}


@pytest.mark.parametrize("source", [ROWS, COLUMNS], ids=["rows", "columns"])
def test_dicts_give_dicts(source):
    pipe = make(lambda: fn.readers.indexed(source, layouts={"meta.pair": "X"}))
    assert [x.layout() for x in pipe.run()] == ["$", "", "X"]
    assert private_names(pipe) == set()
    (batch,) = Loader(pickle.loads(pickle.dumps(pipe)))
    assert (list(batch), batch["text"]) == (["text", "meta.n", "meta.pair"], WORDS)
    assert_same(batch["meta.pair"], COLUMNS["meta"]["pair"])
    assert list(batch_of(source, columns=["meta.n", "text"])) == ["meta.n", "text"]
    assert batch_of(source, columns="text") == {"text": WORDS}
    with pytest.raises(ArgumentError, match=r"no 'label', only \['text', 'meta.n', 'meta.pair'\]"):
        batch_of(source, columns=["label"])


def test_a_dict_of_arrays_is_read_in_place():
    pipe = make(lambda: fn.readers.indexed({"a": NUMBERS, "b": NUMBERS}))
    assert [node.operator for node in pipe.plan().nodes] == ["readers.indexed"]


def test_keys_match_in_any_order_and_numbered_items_stay_items():
    batch = batch_of([{"a": "1", "b": "2"}, {"c": None, "b": "4", "a": "3"}])
    assert batch == {"a": ["1", "3"], "b": ["2", "4"]}
    assert batch_of({0: "a", 1: "b"}) == (["a", "b"],)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"a": None}, "'a': .*None"),
        ({}, "KeyError: 'a'"),
        ({"a": b"x"}, "no str"),
        ({"a": "\ud800"}, "surrogate"),
    ],
    ids=ascii,
)
def test_a_bad_value_is_a_bad_sample(bad, message):
    pipe = make(lambda: fn.readers.indexed([{"a": "x"}, bad, {"a": "z"}]))
    with pytest.warns(BadSampleWarning, match=message):
        (batch,) = Loader(pipe, on_error="replace")
    assert (batch["a"][::2], batch.valid.tolist()) == (["x", "z"], [True, False, True])


def test_bad_arguments():
    with pytest.raises(ArgumentError, match=r"differ in length: \{'a': 4, 'b': 1}"):
        batch_of({"a": WORDS, "b": [1]})
    with pytest.raises(ArgumentError, match="only dicts have names"):
        batch_of(WORDS, columns="a")
    with pytest.raises(TypeError, match="num_outputs was given"):
        batch_of(ROWS, num_outputs=2)


def test_a_hugging_face_data_set(monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    datasets = pytest.importorskip("datasets")
    photos = [photo(8, 8, seed) for seed in range(4)]
    data = datasets.Dataset.from_dict({"image": photos, "text": WORDS}).select([2, 0])
    expected = np.stack([photos[2], photos[0]])
    batch = batch_of(data)
    assert batch["text"] == [WORDS[2], WORDS[0]]
    assert_same(batch["image"], expected)

    encoded = data.cast_column("image", datasets.Image(decode=False))
    graph = lambda: fn.decoders.image(
        fn.readers.indexed(encoded, columns="image.bytes")["image.bytes"]
    )
    assert_same(next(iter(Loader(make(graph))))[0], expected)

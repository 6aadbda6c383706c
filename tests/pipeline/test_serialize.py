import copy
import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pictures import photo
from running import make

import stoker
from stoker import OperatorConcurrency, Pipeline, fn, types

# Never change this: it stands for the files that users have kept.
VERSION_1 = """{
  "format": "stoker-pipeline",
  "version": 1,
  "options": {"batch_size": 2, "seed": 3, "cpu_queue_depth": 1, "concurrency": "none"},
  "nodes": [
    {"id": 0, "op": "external_source", "args": {"layout": "HW", "name": "in"}},
    {"id": 1, "op": "constant", "args": {"value": {"type": "bool", "shape": [], "data": [true]}}},
    {"op": "flip", "inputs": [[0, 0]], "args": {"horizontal": 0, "vertical": {"from": [1, 0]}}},
    {"op": "cast", "inputs": [[2, 0]], "args": {"dtype": "float16"}, "origin": "mine.py:7"}
  ],
  "outputs": [{"from": [3, 0], "type": "float16", "ndim": 2, "layout": "HW"}]
}"""


def same_outputs(a, b):
    return all(
        np.array_equal(x, y) for _ in range(3) for x, y in zip(a.run(), b.run(), strict=True)
    )


@pytest.fixture
def pipe(tmp_path):
    name = os.fsdecode(b'caf\xe9 "1".jpg')
    photo(40, 60).save(tmp_path / name)

    def graph():
        jpegs, labels = fn.readers.file(file_root=tmp_path, files=[name], name='r\\ü"')
        images = fn.decoders.image(jpegs, output_type=types.BGR)
        pair = fn.random_resized_crop([images, images], size=9, interp_type=types.INTERP_CUBIC)
        flip = fn.random.coin_flip(probability=0.3)
        return (
            fn.crop_mirror_normalize(pair[0], mirror=flip, std=[0.1, 57.12, 1e-9]),
            pair[1],
            labels,
        )

    return make(graph, output_ndim=[3, None, 1], concurrency=OperatorConcurrency.NONE)


def test_a_loaded_pipeline_gives_the_same_samples(pipe, tmp_path):
    saved = pipe.serialize(filename=tmp_path / "pipe.json")
    assert b'"std": [0.1, 57.12, 1e-9]' in saved
    assert json.loads(saved)["nodes"][2]["args"]["interp_type"] == "cubic"
    loaded = Pipeline.deserialize(filename=tmp_path / "pipe.json")
    assert loaded.serialize() == saved
    assert (loaded.concurrency, loaded.num_outputs) == (OperatorConcurrency.NONE, 3)
    assert loaded.epoch_size() == pipe.epoch_size()
    assert same_outputs(pipe, loaded)


def test_settings_can_be_replaced(pipe):
    assert len(Pipeline.deserialize(pipe.serialize(), batch_size=7).run()[0]) == 7
    other = Pipeline(num_threads=1)
    other.deserialize_and_build(pipe.serialize())
    assert same_outputs(pipe, other)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_loads(encoding):
    loaded = Pipeline.deserialize(VERSION_1.replace("\n", "\r\n").encode(encoding))
    data = np.arange(12).reshape(2, 2, 3)
    assert np.array_equal(loaded.run(**{"in": data})[0], data[:, ::-1])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    arrays.arrays(
        st.sampled_from(["?", "u1", "i2", "i8", "u8", "f2", "f4", "f8"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_constants_survive_exactly(value):
    constant = make(lambda: types.Constant(value, dtype=types.to_dali_type(value.dtype)))
    result = Pipeline.deserialize(constant.serialize()).run()[0].at(0)
    np.testing.assert_array_equal(result, value, strict=True)


def test_python_code_cannot_be_saved():
    with pytest.raises(
        ValueError, match=r"python_function at .*test_serialize.py.* cannot be saved"
    ):
        make(lambda: fn.python_function(function=int)).serialize()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2, "novelty": 0', "version 2.*newer Stoker"),
        ('"stoker-pipeline"', '"other"', "is 'other', not 'stoker-pipeline'"),
        ('"format"', '"other"', 'lacks "format"'),
        ('"seed": 3,', '"seed": 3', "line 4, column .*not JSON"),
        ('"seed"', '"sede"', "options: .*'sede'; did you mean 'seed'"),
        ('"batch_size": 2', '"batch_size": 4294967298', "32 bits"),
        ('"flip"', '"flipp"', "node 2: .*did you mean 'flip'"),
        ('"horizontal"', '"horizontl"', "node 2: flip: .*did you mean 'horizontal'"),
        ("[[0, 0]]", "[[3, 0]]", "node 2: flip: there is no node 3"),
        ("[[0, 0]]", "[0, 0]", r"as in \[3, 0\]"),
        ('"id": 1', '"id": 5', "count up"),
        ('"shape": []', '"shape": [2]', "1 numbers do not make bool"),
        ('"shape": []', '"shape": [1.5]', "int64 cannot hold 1.5"),
        ("[true]", "[2]", "bool cannot hold 2"),
        ('"dtype": "float16"', '"dtype": "float"', "'dtype': 'float' is not"),
        ("{\n", "\x08\x00", "DALI's own files"),
        (VERSION_1, "[" * 100000, "STOKER_MAX_JSON_DEPTH"),
        (VERSION_1, "", "not JSON"),
        ('"seed": 3,', '"seed": NaN,', "not JSON"),
        ('"seed": 3,', '"seed": 3, "seed": 4,', "'seed' comes twice"),
        ('"seed": 3,', '"seed": 9223372036854775808,', "range of 64 bits"),
        ('"seed": 3,', '"seed": 1e999,', "range of 64 bits"),
        ('"seed": 3,', '"\\u0000": 3,', "holds a zero"),
        ('"seed": 3,', '"\\udc80": 3,', "not UTF-8"),
    ],
    ids=lambda text: text[:20].encode("unicode_escape").decode(),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text(VERSION_1.replace(old, new) + "\0" * ("DALI" in message))
    with pytest.raises(stoker.Error, match=f"bad.json: cannot load the pipeline: .*{message}"):
        Pipeline.deserialize(filename=tmp_path / "bad.json")


def places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def test_any_value_anywhere_is_taken_or_refused():
    document = json.loads(VERSION_1)
    wild = [None, -1, 2**62, 1e300, "", "nan", [], [[]], [-1] * 9, {}, {"hex": "0"}, {"from": 1}]
    refused = 0
    for parent, key in list(places(document)):
        kept = parent[key]
        for value in wild:
            parent[key] = copy.deepcopy(value)
            try:
                Pipeline.deserialize(json.dumps(document)).build()
            except stoker.Error:
                refused += 1
        parent[key] = kept
    assert refused > 500


def test_the_drawing_shows_the_plan(pipe, tmp_path):
    path = tmp_path / "plan.dot"
    pipe.save_graph_to_dot_file(path, show_tensors=True, show_ids=True, use_colors=True)
    dot = path.read_text()
    assert r'n0 [label="readers.file#0\nr\\ü\"", style=filled' in dot
    assert 'n2 -> n5 [style=bold, label="uint8 (9, 9, 3) HWC"]' in dot
    assert r'n4 -> n5 [style=dashed, label="mirror\nint32 ()"]' in dot
    pipe.save_graph_to_dot_file(path)
    assert 'n0 -> output2 [style=solid, label=""]' in path.read_text()

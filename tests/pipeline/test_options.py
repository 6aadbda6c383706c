"""Options whose defaults come from the environment."""

import json
import math
import pickle
import pickletools
import time

import numpy as np
import pytest
from image_files import encode
from PIL import Image
from running import collect, feed, make

from stoker import Pipeline, fn, types
from stoker.errors import ArgumentError, LimitError

GIVEN = {
    "retry_seconds": 0,
    "read_ahead_bytes": 2**40,
    "stall_seconds": 5,
    "max_pixels": 100,
    "max_sample_bytes": 2**35,
    "max_jpeg_scans": 20,
    "jpeg_index": "off",
    "jpeg_index_group": "job \udcff",
    "jpeg_index_bytes": 50000,
    "cache": "folder \udcff",
    "cache_bytes": 0,
    "keep_damaged_shards": True,
}


def past(name, limit):
    return rf"above the limit of {limit}; set {name} .*STOKER_{name.upper()} "


def decoding(file):
    return lambda: fn.decoders.image(feed([np.frombuffer(file, np.uint8)] * 4))


def test_two_pipelines_have_different_limits():
    graph = decoding(encode(Image.new("RGB", (16, 16)), "PNG"))
    strict, lax = make(graph, max_pixels=255), make(graph, max_pixels=256)
    for _ in range(2):
        with pytest.raises(LimitError, match=past("max_pixels", 255)):
            strict.run()
        assert lax.run()[0].at(0).shape == (16, 16, 3)


def test_scans_are_limited():
    file = encode(Image.new("RGB", (16, 16)), "JPEG", progressive=True)
    scans = file.count(b"\xff\xda")
    assert len(collect(decoding(file), max_jpeg_scans=scans)) == 4
    with pytest.raises(LimitError, match=past("max_jpeg_scans", scans - 1)):
        collect(decoding(file), max_jpeg_scans=scans - 1)


def test_a_limit_can_be_raised():
    header = b"P5 32768 32768 255 "
    with pytest.raises(LimitError, match=past("max_pixels", 2**29)):
        collect(decoding(header))
    with pytest.raises(LimitError, match=past("max_sample_bytes", 1000)):
        collect(decoding(header), max_pixels=2**30, max_sample_bytes=1000)


@pytest.mark.parametrize(
    "graph",
    [lambda: fn.zeros(shape=[1001], dtype=types.UINT8), lambda: np.zeros(1001, np.uint8)],
    ids=["folded", "constant"],
)
def test_the_build_obeys_a_limit(graph):
    with pytest.raises(LimitError, match=past("max_sample_bytes", 1000)):
        make(graph, max_sample_bytes=1000).build()
    assert collect(graph, max_sample_bytes=1001)[0].shape == (1001,)


def test_feeding_obeys_a_limit_and_leaves_none_behind():
    pipe = make(lambda: fn.external_source(name="x"), max_sample_bytes=1000)
    with pytest.raises(LimitError, match=past("max_sample_bytes", 1000)):
        pipe.feed_input("x", [np.zeros(1001, np.uint8)])
    assert collect(lambda: np.zeros(1001, np.uint8))[0].shape == (1001,)


def test_a_reader_obeys_a_limit(tmp_path):
    (tmp_path / "file").write_bytes(bytes(1001))
    with pytest.raises(LimitError, match=past("max_sample_bytes", 1000)):
        collect(lambda: fn.readers.file(files=[tmp_path / "file"])[0], max_sample_bytes=1000)


@pytest.mark.parametrize("parallel", [False, True])
def test_stall_seconds_comes_before_the_variable(monkeypatch, parallel):
    def slow(info):
        time.sleep(1.6 if info.idx_in_epoch == 0 else 0)
        return np.zeros(1)

    def graph():
        if parallel:
            return fn.external_source(slow, batch=False, parallel=True)
        return fn.python_function(fn.random.uniform(), function=lambda x: time.sleep(1.6) or x)

    monkeypatch.setenv("STOKER_STALL_SECONDS", "1000")
    with pytest.warns(UserWarning, match="no progress for 1 s"):
        collect(graph, stall_seconds=1, batch_size=1, prefetch_queue_depth=1)


@pytest.mark.parametrize(
    "copy",
    [lambda x: Pipeline.deserialize(x.serialize()), lambda x: pickle.loads(pickle.dumps(x))],
    ids=["saved", "pickled"],
)
def test_a_copy_keeps_what_was_given(copy):
    for given in GIVEN, {"retry_seconds": 2.5, "cache_bytes": 2**40}, {}:
        again = copy(make(fn.random.coin_flip, **given))
        assert {name: getattr(again, name) for name in GIVEN} == dict.fromkeys(GIVEN) | given


def test_defaults_are_not_saved(monkeypatch):
    monkeypatch.setenv("STOKER_RETRY_SECONDS", "5")
    pipe = make(fn.random.coin_flip)
    pipe.run()
    assert not set(json.loads(pipe.serialize())["options"]) & set(GIVEN)
    pickled = {x for _, x, _ in pickletools.genops(pickle.dumps(pipe)) if isinstance(x, str)}
    assert "batch_size" in pickled
    assert not pickled & set(GIVEN)


def test_a_checkpoint_does_not_depend_on_them():
    plain = make(fn.random.uniform, enable_checkpointing=True)
    other = make(fn.random.uniform, enable_checkpointing=True, **GIVEN)
    assert plain.checkpoint() == other.checkpoint()


def test_retrying_for_ever_can_be_saved():
    saved = make(fn.random.coin_flip, retry_seconds=math.inf).serialize()
    assert Pipeline.deserialize(saved).retry_seconds > 1e9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("retry_seconds", x) for x in (-1, math.nan, "1")],
        *[(name, 1e9) for name in GIVEN if name.endswith(("bytes", "pixels"))],
        *[(name, 0) for name in GIVEN if name.endswith(("bytes", "pixels")) and GIVEN[name]],
        ("cache_bytes", -1),
        *[("cache", x) for x in (False, "", "a\0b")],
        ("keep_damaged_shards", "no"),
        ("stall_seconds", 0.5),
        ("max_jpeg_scans", -1),
        *[("jpeg_index", x) for x in (3, "a\0b")],
        ("jpeg_index_group", 3),
    ],
)
def test_a_bad_value_is_refused(name, value):
    with pytest.raises(ArgumentError, match=f"{name} must"):
        Pipeline(**{name: value})

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from iterator_traces import grid, stoker_iterator
from running import make

import stoker
from stoker import fn
from stoker.errors import ArgumentError, DataError
from stoker.plugin.base_iterator import _DaliBaseIterator


class Plain(_DaliBaseIterator):
    def __next__(self):
        return [int(outputs[0].at(0)) for outputs, _ in self._next_outputs()]


def counting(length, fails_at=None, **options):
    def source(info):
        if info.iteration == length:
            raise StopIteration
        if info.iteration == fails_at:
            raise OSError("bad batch")
        return np.array(10 * info.epoch_idx + info.iteration)

    return make(lambda: fn.external_source(source, batch=False), **options)


def test_a_subclass_may_have_counters_of_its_own():
    batches = Plain(counting(3))
    batches._step = batches._start = batches._shards = batches._fetched = 0
    assert list(batches) == [[0], [1], [2]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sample").write_text("x")
    return tmp_path


@pytest.mark.parametrize("auto_reset", [False, True])
@pytest.mark.parametrize(
    ("policy", "padded", "first", "second"),
    [
        ("FILL", False, "012 345 601", "234 560"),
        ("FILL", True, "012 345 666", "012 345 666"),
        ("DROP", False, "012 345", "234 560"),
        ("DROP", True, "012 345", "012 345"),
        ("PARTIAL", False, "012 345 6", "234 560 1"),
        ("PARTIAL", True, "012 345 6", "012 345 6"),
    ],
)
def test_policies(folder, policy, padded, first, second, auto_reset):
    batches = stoker_iterator(folder, (7, 3, 1, [0], policy, padded, "moving", auto_reset))
    for expected in (first, second):
        assert " ".join("".join(map(str, step[0])) for step in batches) == expected


def events(batches, count):
    """Steps, with None for the end of an epoch."""
    seen = []
    for _ in range(count):
        seen.append(next(batches, None))
        if seen[-1] is None and not batches._auto_reset:
            batches.reset()
    return seen


@pytest.mark.parametrize("setting", grid()[::7], ids=str)
def test_an_iterator_resumes_anywhere(folder, setting):
    expected = events(stoker_iterator(folder, setting), 14)
    batches = stoker_iterator(folder, setting)
    for done in range(8):
        resumed = stoker_iterator(folder, setting, batches.checkpoints())
        assert resumed.checkpoints() == batches.checkpoints()
        assert events(resumed, 14 - done) == expected[done:]
        events(batches, 1)


@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.parametrize("size", [-1, 12])
def test_a_source_ends_epochs_and_resumes(size, prepare):
    def iterator(saved=None):
        pipe = counting(3, enable_checkpointing=True, checkpoint=saved)
        return Plain(pipe, size, auto_reset=True, prepare_first_batch=prepare)

    expected = [[0], [1], [2], None, [10], [11], [12], None, [20]]
    batches = iterator()
    for done in range(len(expected)):
        assert events(iterator(*batches.checkpoints()), 9 - done) == expected[done:]
        assert events(batches, 1) == [expected[done]]


def test_reset_in_mid_epoch_is_ignored(caplog):
    batches = Plain(counting(3), 12)
    next(batches)
    batches.reset()
    assert "mid-epoch" in caplog.text
    assert list(batches) == [[1], [2]]


def test_pipelines_stay_in_step_after_a_failure():
    def failing(x):
        if x == 1:
            raise OSError("bad sample")
        return x

    def graph():
        numbers = fn.external_source(lambda info: np.array(info.iteration), batch=False)
        return fn.python_function(numbers, function=failing)

    batches = Plain([make(graph), counting(9)], 32)
    assert next(batches) == [0, 0]
    with pytest.raises(OSError, match="bad sample"):
        next(batches)
    assert events(batches, 3) == [[2, 2], [3, 3], None]


@pytest.mark.parametrize(
    ("count", "options", "words"),
    [
        (0, {}, "expected a pipeline"),
        (2, {}, "several pipelines"),
        (1, {"size": 0}, "cannot be 0"),
        (1, {"size": 4, "reader_name": "r"}, "excludes"),
        (1, {"auto_reset": "maybe"}, "auto_reset"),
        (1, {"last_batch_policy": 1}, "LastBatchPolicy"),
        (1, {"output_map": ["a", "b"]}, "2 names, for 1 outputs"),
        (1, {"output_map": ["a", "a"]}, "distinct"),
    ],
)
def test_bad_arguments(count, options, words):
    with pytest.raises(ArgumentError, match=words):
        Plain([counting(3) for _ in range(count)], **options)


def test_bad_data():
    with pytest.raises(DataError, match="no first batch"):
        Plain(counting(0))
    with pytest.raises(DataError, match="must have 4 samples"):
        next(Plain(make(lambda: fn.external_source(lambda: np.zeros(2))), 8))


def test_checkpoints_must_belong_together(folder):
    setting = (10, 3, 3, [0, 1], "FILL", False, "moving", True)
    batches = stoker_iterator(folder, setting)
    early = batches.checkpoints()
    next(batches)
    with pytest.raises(DataError, match="not saved together"):
        stoker_iterator(folder, setting, [early[0], batches.checkpoints()[1]])
    damaged = [json.loads(x) for x in early]
    for state in damaged:
        state["front"]["iterator"]["ahead"] = [0]
    with pytest.raises(DataError, match="ahead"):
        stoker_iterator(folder, setting, list(map(json.dumps, damaged)))
    with pytest.warns(UserWarning, match="not an iterator's"):
        Plain(counting(3, checkpoint=counting(3, enable_checkpointing=True).checkpoint()))


def test_no_framework_is_imported():
    code = "import sys, stoker.plugin.base_iterator; print({'torch', 'jax'} & set(sys.modules))"
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(stoker.__file__).parents[1]
    )
    assert output.strip() == b"set()"

"""What any released version has stored opens, and goes on as the run that stored it did."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import stored_programs as programs
from PIL import Image
from running import apply
from stored_programs import STORED, assert_same_steps, make, runs, two_epochs

from stoker import Pipeline, fn, jpeg_index
from stoker._base import records
from stoker.errors import DataError

# The stored programs are older than Loader(ragged=).
pytestmark = pytest.mark.filterwarnings("ignore:an output changes between an array and a list")

EXPECTED = {x.name: json.loads((x / "expected.json").read_text()) for x in sorted(STORED.iterdir())}


def each(kind):
    cases = [(version, name) for version, expected in EXPECTED.items() for name in expected[kind]]
    return pytest.mark.parametrize(("expected", "name"), cases, indirect=["expected"])


@pytest.fixture(params=EXPECTED)
def expected(request, monkeypatch):
    """Also enters that version's folder."""
    monkeypatch.chdir(STORED / request.param)
    return EXPECTED[request.param]


def read(name):
    return Path(name).read_bytes()


@each("pipelines")
def test_a_pipeline(expected, name):
    pipe = Pipeline.deserialize(filename=f"pipeline-{name}.json")
    assert_same_steps(runs(pipe), expected["pipelines"][name])


@each("pipelines")
def test_a_loaded_pipeline_takes_the_state_of_its_program(expected, name):
    saved = json.loads(read(f"pipeline-{name}.json"))
    del saved["options"]["seed"]
    loader = programs.Loader(Pipeline.deserialize(json.dumps(saved)), world_size=1)
    loader.load_state_dict(json.loads(read(f"loader-{name}.json")))
    assert_same_steps(two_epochs(loader), expected["loaders"][name])


@each("checkpoints")
def test_a_checkpoint(expected, name):
    pipe = make(getattr(programs, name), checkpoint=read(f"checkpoint-{name}.json"))
    assert_same_steps(runs(pipe), expected["checkpoints"][name])


@each("loaders")
def test_a_loaders_state(expected, name):
    loader = programs.Loader(make(getattr(programs, name)), world_size=1)
    loader.load_state_dict(json.loads(read(f"loader-{name}.json")))
    assert_same_steps(two_epochs(loader), expected["loaders"][name])


def test_an_iterators_checkpoints(expected):
    batches = programs.iterator([read(f"iterator-{shard}.json") for shard in range(2)])
    assert_same_steps(two_epochs(batches), expected["iterator"])


def test_a_pickle(expected):
    assert_same_steps(runs(pickle.loads(read("pipeline.pickle"))), expected["pickle"])


def test_preprocessed_coco_annotations(expected):
    steps = programs.coco_outputs(preprocessed_annotations="preprocessed")
    assert_same_steps(steps, expected["coco"])


def costs_seen(profile):
    seen = {}
    note = lambda graph, _: seen.update({node.name: node.cost for node in graph.nodes})
    make(programs.on_gpu, stream_passes=[note], profile=profile).plan()
    return seen


def test_a_profile_gives_a_pass_each_cost(expected):
    saved = {x["name"]: x["seconds_per_batch"] for x in json.loads(read("profile.json"))["nodes"]}
    assert len(set(saved.values())) >= 5
    assert costs_seen("profile.json").items() >= saved.items()


def decode_with_index(folder, monkeypatch):
    """Gives the number of entries afterwards. The windows begin in mid-row, below the first."""
    monkeypatch.setenv("STOKER_JPEG_INDEX", str(folder))
    for path in Path("indexed").iterdir():
        for x in (150, 380):
            window = {"start": [x, 17], "shape": [20, 7], "axis_names": "WH"}
            (got,) = apply(fn.decoders.image_slice, [np.fromfile(path, np.uint8)], **window)
            np.testing.assert_array_equal(got, np.asarray(Image.open(path))[17:24, x : x + 20])
    return jpeg_index.info().entries


def test_the_entries_of_a_jpeg_index_are_hit(expected, tmp_path, monkeypatch):
    """A file that missed would get an entry, as the empty index shows. A damaged one would warn."""
    assert decode_with_index(tmp_path / "empty", monkeypatch) == 2
    (stored,) = Path("index").iterdir()
    copy = shutil.copytree("index", tmp_path / "index")
    assert decode_with_index(copy, monkeypatch) == 2
    assert {x.name: x.read_bytes() for x in copy.iterdir()} == {stored.name: stored.read_bytes()}


def newer(name):
    return json.dumps(json.loads(read(name)) | {"version": 1000})


def newer_profile(folder):
    (folder / "profile.json").write_text(newer("profile.json"))
    return folder / "profile.json"


@pytest.mark.parametrize(
    "load",
    [
        lambda _: Pipeline.deserialize(newer("pipeline-plain.json")),
        lambda _: make(programs.plain, checkpoint=newer("checkpoint-plain.json")).build(),
        lambda _: programs.iterator([newer(f"iterator-{shard}.json") for shard in range(2)]),
        lambda _: programs.loader(programs.plain).load_state_dict(
            json.loads(newer("loader-plain.json"))
        ),
        lambda folder: costs_seen(newer_profile(folder)),
    ],
    ids=["pipeline", "checkpoint", "iterator", "loader", "profile"],
)
def test_a_newer_version_is_refused(expected, load, tmp_path):
    with pytest.raises(DataError, match=r"of version 1000, .* a newer Stoker is needed"):
        load(tmp_path)


def test_a_newer_pickle_is_refused_before_its_classes_are_looked_for(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "VERSION", 1000)
        saved = pickle.dumps(make(fn.random.uniform)).replace(b"DataNode", b"Unheard0")
    with pytest.raises(DataError, match=r"of version 1000, .* a newer Stoker is needed"):
        pickle.loads(saved)


def test_newer_coco_annotations_are_refused(expected, tmp_path):
    saved = bytearray(read("preprocessed/annotations.stoker"))
    saved[8] = 200  # the version, which follows the magic number
    (tmp_path / "annotations.stoker").write_bytes(saved)
    with pytest.raises(DataError, match="format of another version of Stoker; save it again"):
        programs.coco_outputs(preprocessed_annotations=tmp_path)


def test_a_newer_jpeg_index_is_left_alone(expected, tmp_path, monkeypatch):
    (tmp_path / "jpeg-index-v1000").write_bytes(b"unknown")
    assert decode_with_index(tmp_path, monkeypatch) == 2
    assert (tmp_path / "jpeg-index-v1000").read_bytes() == b"unknown"

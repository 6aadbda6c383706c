"""STOKER_DUMP_GRAPH."""

import json
import re

import numpy as np
import pytest
from running import feed, make

from stoker import StreamPolicy, errors, fn

ODD_NAME = 'a "b" \\ & \n é'


def diamond():
    top = fn.copy(feed([np.zeros(3)] * 2).gpu(), name="top")
    return fn.select(0, fn.copy(top, name="left"), fn.copy(top, name=ODD_NAME), name="join")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STOKER_DUMP_GRAPH", str(tmp_path / "dumps"))
    return tmp_path / "dumps"


def nodes_after(folder, name):
    (path,) = folder.glob(f"pipeline-0/*-{name}.json")
    return json.loads(path.read_text())["nodes"]


def test_each_pass_leaves_a_pair_of_files(folder):
    make(diamond).plan()
    paths = sorted(folder.glob("pipeline-0/*.json"))
    assert [x.stem for x in paths[:3]] == ["00-copy_graph", "01-prune", "02-validate"]
    for number, path in enumerate(paths):
        dump = json.loads(path.read_text())
        assert (dump["format"], dump["version"]) == ("stoker-plan", 1)
        assert path.stem == f"{number:02}-{dump['after']}"
        edges = sum(len(x["inputs"]) for x in dump["nodes"])
        assert len(re.findall(r"n\d+ -> n\d+", path.with_suffix(".dot").read_text())) == edges > 0


def test_a_dump_shows_what_its_pass_did(folder):
    def graph():
        x = feed([np.zeros(3)] * 2)
        return fn.cat(fn.squeeze(x[None], axes=0), fn.squeeze(x[None], axes=0))

    make(graph).plan()
    before, after = (nodes_after(folder, name) for name in ("validate", "merge_duplicates"))
    assert [[x["operator"] for x in nodes].count("squeeze") for nodes in (before, after)] == [2, 1]


def test_streams_and_events(folder):
    plan = make(diamond, stream_policy=StreamPolicy.PER_OPERATOR).plan()
    assert not any(x["sends"] for x in nodes_after(folder, "assign_streams"))
    nodes = {x["id"]: x for x in nodes_after(folder, "place_events")}
    assert [
        (x["name"], x["stream"], x["sends"], tuple(nodes[i]["name"] for i in x["waits_for"]))
        for x in nodes.values()
    ] == [(x.name, x.stream, x.sends, x.waits_for) for x in plan.nodes]

    dot = next(folder.glob("pipeline-0/*-place_events.dot")).read_text()
    assert dot.count('label="Send"') == dot.count('label="Recv"') == 2
    assert r"a \"b\" \\ &amp; \\x0a é" in dot
    colors = set(re.findall(r'stream (\d).*fillcolor="(.*)"', dot))
    assert len(colors) == len({color for _, color in colors}) == 2


def test_each_pipeline_has_its_own_folder(folder):
    for _ in range(2):
        make(diamond).build()
    assert sorted(x.name for x in folder.iterdir()) == ["pipeline-0", "pipeline-1"]


def test_a_folder_that_cannot_be_written(folder):
    folder.write_text("a file")
    with pytest.raises(errors.Error, match=r"STOKER_DUMP_GRAPH: .*dumps.*Not a directory"):
        make(diamond).build()

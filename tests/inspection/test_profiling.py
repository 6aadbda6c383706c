"""Profiles and traces. Each verdict is earned by a wide margin, so that load cannot change it."""

import gc
import itertools
import json
import time
from collections import defaultdict

import numpy as np
import pytest
from devices import SIMULATED, simulated_only
from interpreter import run_script
from running import feed, make

from stoker import StreamPolicy, errors, fn, simulator

ODD_NAME = 'a "b" \\ \n é'


def record(pipe, batches=6, pause=0.0):
    with pipe.profile() as profile:
        for _ in range(batches):
            pipe.run()
            time.sleep(pause)
    return profile


def verdict(profile):
    result = json.loads(profile.to_json())
    return result["limited_by"], result["limiting_node"]


def tracks_in(path):
    events = json.loads(path.read_text())["traceEvents"]
    names = {x["tid"]: x["args"]["name"] for x in events if x["name"] == "thread_name"}
    tracks = {name: [] for name in names.values()}
    for event in events:
        if event["ph"] == "X":
            tracks[names[event["tid"]]].append(event)
    for spans in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in itertools.pairwise(spans))
    return tracks


def light():
    return fn.random.uniform(name=ODD_NAME)


def slowly(value):
    time.sleep(0.02)
    return value


def test_limited_by_the_consumer():
    profile = record(make(light), pause=0.05)
    assert verdict(profile) == ("consumer", None)
    assert "Limited by the consumer." in str(profile)


def test_limited_by_an_operator():
    def graph():
        return fn.python_function(light(), function=slowly, name="slow")

    profile = record(make(graph, batch_size=2), batches=4)
    assert verdict(profile) == ("operator", "slow")
    assert "Limited by the operator 'slow'." in str(profile)
    assert json.loads(profile.to_json())["nodes"][0]["seconds_per_batch"] >= 2 * 0.02


def test_limited_by_one_operator_of_a_segment():
    def graph():
        noise = fn.random.normal(shape=[1 << 20], name="heavy")
        return fn.copy(noise[:4], name="trifle")

    assert verdict(record(make(graph, batch_size=4))) == ("operator", "heavy")


def test_limited_by_a_reader(tmp_path):
    (tmp_path / "large").write_bytes(bytes(32 << 20))

    def graph():
        data, _ = fn.readers.file(files=[str(tmp_path / "large")], name="reader")
        return fn.copy(data[:4])

    profile = record(make(graph, batch_size=2))
    assert verdict(profile) == ("reading", "reader")
    assert "Limited by reading, in 'reader'." in str(profile)


def test_limited_by_an_external_source():
    def graph():
        return fn.copy(fn.external_source(lambda: slowly(np.zeros(1)), batch=False))

    assert verdict(record(make(graph, batch_size=2), batches=4)) == ("reading", None)


def test_a_profile_is_read_once_it_is_stopped():
    with make(light).profile() as profile, pytest.raises(errors.StateError, match="being recorded"):
        profile.to_json()
    gc.collect()
    assert verdict(profile) == (None, None)
    assert "No verdict" in str(profile)


def test_profiles_overlap_and_see_only_their_own_time(tmp_path):
    pipe = make(light)
    pipe.run()
    with pipe.profile() as outer:
        pipe.run()
        inner = record(pipe, batches=2)
        pipe.run()
    pipe.run()
    outer.save(tmp_path / "profile.json")
    saved = json.loads((tmp_path / "profile.json").read_text())
    assert (saved["format"], saved["version"], saved["batches"]) == ("stoker-profile", 1, 4)
    assert [x["name"] for x in saved["nodes"]] == [ODD_NAME]
    assert json.loads(inner.to_json())["batches"] == 2


def test_the_trace_has_every_sample_once(tmp_path):
    pipe = make(light, batch_size=50, num_threads=3, prefetch_queue_depth=1)
    record(pipe, batches=3).save_trace(tmp_path / "trace.json")
    tracks = tracks_in(tmp_path / "trace.json")
    assert list(tracks) == ["consumer", "worker 0", "worker 1", "worker 2"]
    assert any(x["name"] == "wait" for x in tracks["consumer"])
    samples = defaultdict(int)
    for span in itertools.chain(*tracks.values()):
        if span["name"] == ODD_NAME:
            samples[span["args"]["iteration"]] += span["args"]["samples"]
    assert samples == {0: 50, 1: 50, 2: 50}


def fork_on_gpu():
    top = fn.copy(feed([np.zeros(1 << 16)] * 2).gpu(), name="top")
    return fn.copy(top, name="left"), fn.copy(top, name="right").cpu()


def test_streams_have_tracks_with_the_gpus_times(tmp_path):
    pipe = make(fork_on_gpu, stream_policy=StreamPolicy.PER_OPERATOR, prefetch_queue_depth=1)
    profile = record(pipe, batches=3)
    profile.save_trace(tmp_path / "trace.json")
    tracks = tracks_in(tmp_path / "trace.json")
    spans = {}
    for node in pipe.plan().nodes:
        if node.stream is not None:
            track = tracks[f"stream {node.stream}" + " (simulated)" * SIMULATED]
            spans[node.name] = [x for x in track if x["name"] == node.name]
            assert [x["args"]["iteration"] for x in spans[node.name]] == [0, 1, 2]
    for top, right in zip(spans["top"], spans["right"], strict=True):
        assert top["ts"] + top["dur"] <= right["ts"] + 2

    result = json.loads(profile.to_json())
    assert result["simulated"] == SIMULATED
    seconds = {x["name"]: x["seconds_per_batch"] for x in result["nodes"]}
    assert seconds["right"] > 0
    assert seconds["right"] == pytest.approx(
        np.mean([x["dur"] for x in spans["right"]]) / 1e6, abs=2e-6
    )


@simulated_only
@pytest.mark.parametrize("fault", ["", "cuEventElapsedTime:2:719", "cuLaunchKernel:2:719"])
def test_timing_events_do_not_leak(fault, monkeypatch):
    gc.collect()
    before = simulator.report().objects
    monkeypatch.setenv("STOKER_SIM_FAIL", fault)
    pipe = make(fork_on_gpu, prefetch_queue_depth=1)
    with pipe.profile() as profile:
        if fault:
            with pytest.raises(errors.Error, match=fault.split(":")[0]):
                pipe.run()
        pipe.run()
    assert "GPU: simulated" in str(profile)
    del pipe, profile
    gc.collect()
    assert simulator.report().objects == before


def test_the_variable_traces_each_pipeline_until_the_exit(tmp_path, monkeypatch):
    monkeypatch.setenv("STOKER_TRACE", str(tmp_path / "trace-%p.json"))
    (process,) = run_script(
        tmp_path,
        """
        make(lambda: fn.random.uniform(name="dropped")).run()
        pipe = make(lambda: fn.random.uniform(name="kept"))
        pipe.run()
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(os.getpid())
        """,
    )
    for suffix, name in (("", "dropped"), (".1", "kept")):
        tracks = tracks_in(tmp_path / f"trace-{process}{suffix}.json")
        assert name in {x["name"] for x in itertools.chain(*tracks.values())}


def test_a_trace_that_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("STOKER_TRACE", str(tmp_path / "missing" / "trace.json"))
    with pytest.raises(errors.Error, match=r"STOKER_TRACE: cannot write .*No such file"):
        make(light).build()

import re
import subprocess

import pytest
from interpreter import run_module


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("videos") / "pattern.mp4"
    command = "ffmpeg -v error -f lavfi -i testsrc2=64x48 -frames:v 96 -c:v libx264"
    subprocess.run([*command.split(), path], check=True)
    return path


def test_the_comparison_gives_a_rate(video, monkeypatch):
    monkeypatch.delenv("DALI_PYTHON", raising=False)
    brief = "--seconds=0.05", "--rounds=1"
    printed = run_module("bench.compare.video", "--data", video.parent, *brief)
    assert re.search(r"^stoker +\S+ +[1-9]", printed, re.MULTILINE)


def test_memory_is_measured_at_both_lengths(video):
    brief = "--repeats=1", "--batches=1", "--threads=1"
    printed = run_module("bench.scenarios.video_memory", "--video", video, *brief)
    rows = re.findall(r"^(\w+) +(\d+) +\S+ +[1-9]\S+$", printed, re.MULTILINE)
    assert rows == [("mp4", "1"), ("mp4", "10"), ("mkv", "1"), ("mkv", "10")]


def test_each_start_finds_all_clips():
    printed = run_module("bench.scenarios.video_startup", "--videos=3")
    assert re.findall(r"(first|second) +(\d+)", printed) == [("first", "6"), ("second", "6")] * 2

import re

from interpreter import run_module
from recordings import noise, recording


def test_the_comparison_gives_a_rate_for_each_format(monkeypatch):
    monkeypatch.delenv("DALI_PYTHON", raising=False)
    folder = recording("a.flac", "", noise(0.5, 16000)).parent
    printed = run_module("bench.compare.audio", "--data", folder, "--seconds=0.05", "--rounds=1")
    found = re.findall(r"^1 (\w+) files.*\n.*\nstoker +\S+ +[1-9]", printed, re.MULTILINE)
    assert found == ["flac", "wav"]


def test_a_window_is_timed_beside_the_whole():
    printed = run_module("bench.scenarios.audio_windows", "--minutes=0.05", "--formats=flac")
    assert re.search(r"^flac +\d\S+ +\d\S+$", printed, re.MULTILINE)

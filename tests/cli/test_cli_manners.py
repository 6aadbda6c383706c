"""Help, mistakes, exit codes, signals and terminals."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import sys

import pytest
from stoker_program import PROGRAM, call, make_photos, report, saved

import stoker
from stoker import fn, pipeline_def

ODD_NAME = 'a\x1b[2J\x9b\u202e"\\é'


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_photos(tmp_path / "photos")


def test_each_command_has_help_that_fits_a_terminal():
    commands = re.findall(r"^  (\w+) ", call("--help").stdout, re.MULTILINE)
    assert {"run", "profile", "graph", "ops", "info"} <= set(commands)
    for command in commands:
        text = call(command, "--help").stdout
        assert f"usage: stoker {command}" in text
        assert text == call("help", command).stdout
        assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("rnu", 2, "did you mean 'run'?"),
        ("zzzzzz", 2, "'stoker --help' lists them"),
        ("run", 2, "PIPELINE is missing"),
        ("run trian", 2, "did you mean 'train'?"),
        ("run train.json", 4, "there is no file or recipe 'train.json'\n"),
        ("run train --concur=none", 2, "did you mean '--concurrency'?"),
        ("run train", 2, "needs --data"),
        ("run photos", 2, "try 'train --data photos'"),
        ("run train photos", 2, "'photos' is one argument too many"),
        ("run train --batch_size=2", 2, "did you mean '--batch-size'?"),
        ("run train --data", 2, "--data needs a value"),
        ("run train --data --epoch", 2, "--data needs a value"),
        ("run train --epoch=1", 2, "--epoch takes no value"),
        ("run train --threads 0", 2, "from 1 to 1024, not '0'"),
        ("run train --batches 1e3", 2, "not '1e3'"),
        ("run train --seed 99999999999999999999", 2, "whole number"),
        ("run train --data photos --epoch --batches 2", 2, "either"),
        ("graph train --stream-policy per-operator", 2, "did you mean 'per_operator'?"),
        ("graph train --data photos --dot --json", 2, "neither"),
        ("preview val --data photos --output 5", 2, "no output 5"),
        ("ops resise", 2, "did you mean 'resize'?"),
        ("run photos/cats/0.jpg", 3, "cannot load the pipeline"),
        ("run -- --missing.json", 4, "no file or recipe '--missing.json'"),
        ("run train --data missing", 4, "missing"),
        ("run train --data photos --save photos/cats/0.jpg", 4, "cannot write"),
        ("run train --data photos --gpu --device-id 999", 6, "device_id is 999"),
    ],
)
def test_mistakes(line, code, message):
    done = call(*line.split(), code=code)
    assert message in done.stderr
    assert done.stdout == ""


def test_what_a_file_cannot_do(tmp_path):
    path = saved(pipeline_def(batch_size=1)(lambda: fn.external_source(name="x"))(), tmp_path)
    for command in ("run", "profile", "preview"):
        assert "'x' is an external source" in call(command, path, code=2).stderr
    assert "this pipeline has 0" in call("graph", path, "--data=photos", code=2).stderr
    assert "--gpu is for recipes" in call("graph", path, "--gpu", code=2).stderr


def test_a_limit(tmp_path):
    large = pipeline_def(batch_size=1, max_memory=1 << 20)(lambda: fn.random.uniform(shape=1 << 22))
    assert "max_memory" in call("run", saved(large(), tmp_path), code=5).stderr


def test_the_name_of_a_broken_file_stays_text(photos):
    (photos / "cats" / f"{ODD_NAME}\n\udcff\udced\udca0\udc80.jpg").write_text("no image")
    message = call("run", "val", "--data=photos", "--epoch", code=3).stderr
    assert r'a\x1b[2J\u009b\u202e"\é\x0a\xff\xed\xa0\x80.jpg' in message
    assert message.splitlines()[1:] == ["  in node 'decoders.image#1'"]


@pytest.mark.parametrize(
    "name", [b"\xf0\x9f\x90\x88", b"\xf4\x90\x80\x80", b"\xc0\xaf", b"\xe7\x8c", b"\x80\xc3\xa9"]
)
def test_only_what_is_not_utf8_is_escaped(name):
    message = call(os.fsdecode(name), code=2).stderr
    assert f"no command '{name.decode(errors='backslashreplace')}'" in message


def test_the_name_of_a_node_stays_text(tmp_path):
    name = f"{ODD_NAME}\n"
    path = saved(pipeline_def(batch_size=1)(lambda: fn.random.uniform(name=name))(), tmp_path)
    assert report("graph", path)["nodes"][0]["name"] == name
    assert call("graph", path, "--json").stdout.isascii()
    assert r'a\x1b[2J\u009b\u202e"\é\x0a' in call("graph", path).stdout
    assert r"a\\x1b[2J\\u009b\\u202e\"\\é\\x0a" in call("graph", path, "--streams").stdout


def test_warnings(photos, tmp_path):
    @pipeline_def(batch_size=1)
    def lenient():
        return fn.decoders.image(fn.readers.file(file_root=photos)[0], allow_truncated=True)

    cut = photos / "cats" / "0.jpg"
    cut.write_bytes(cut.read_bytes()[:-200])
    warnings = call("run", saved(lenient(), tmp_path)).stderr
    assert re.match(r"(?s)stoker: warning: .*0\.jpg", warnings)


def test_a_bar_on_a_terminal_and_ctrl_c():
    ours, theirs = pty.openpty()
    command = [PROGRAM, "run", "val", "--data=photos", "--batch-size=1", "--batches=2000000000"]
    with subprocess.Popen(
        command,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        try:
            shown = os.read(ours, 100)
            process.send_signal(signal.SIGINT)
            assert process.wait() == -signal.SIGINT
        finally:
            process.kill()
    with contextlib.suppress(OSError):  # how a terminal says that it has ended
        while more := os.read(ours, 1000):
            shown += more
    os.close(ours)
    assert re.fullmatch(rb"(  0% \[ +\] running\r\x1b\[K)+", shown)
    assert call(*command[1:-1]).stderr == ""


def test_python_starts_it_and_a_closed_pipe_ends_it_quietly():
    module = [sys.executable, "-m", "stoker"]
    env = {**os.environ, "PYTHONPATH": str(PROGRAM.parents[2])}
    version = subprocess.check_output([*module, "--version"], env=env, text=True)
    assert version == f"stoker {stoker.__version__}\n"
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*module, "ops"], env=env, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_full_disk():
    with open("/dev/full", "w") as full:
        assert "No space left" in call("info", stdout=full, code=4).stderr

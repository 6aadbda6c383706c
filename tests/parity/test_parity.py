import os
import pickle
import subprocess
from pathlib import Path

import comparisons
import harness
import pytest
import sample_files
import sample_shards

DALI_PYTHON = os.environ.get("DALI_PYTHON")
NVIMGCODEC_DIR = os.environ.get("NVIMGCODEC_DIR")  # DALI's experimental decoders need it.
pytestmark = pytest.mark.skipif(not DALI_PYTHON, reason="DALI_PYTHON names no Python with DALI")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("parity")
    sample_files.write_all(path)
    sample_shards.write_shards(path / "shards", DALI_PYTHON)
    return path


@pytest.fixture(scope="module")
def run_on_dali(folder):
    command = [DALI_PYTHON, Path(__file__).with_name("dali_server.py"), folder]
    libraries = ":".join(filter(None, [NVIMGCODEC_DIR, os.environ.get("LD_LIBRARY_PATH")]))
    env = {**os.environ, "LD_LIBRARY_PATH": libraries}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    ) as server:

        def run(name):
            server.stdin.write(f"{name}\n".encode())
            server.stdin.flush()
            reply = pickle.load(server.stdout)
            assert not isinstance(reply, str), f"DALI failed:\n{reply}"
            return reply

        yield run


@pytest.mark.parametrize("name", harness.load_cases())
def test_same_as_dali(name, folder, run_on_dali):
    if harness.CASES[name].needs_nvimgcodec and not NVIMGCODEC_DIR:
        pytest.skip("NVIMGCODEC_DIR names no folder with nvImageCodec")
    theirs, ours = run_on_dali(name), harness.run_case(name, folder)
    assert [layout for layout, _ in ours] == [layout for layout, _ in theirs]
    for (_, our_samples), (_, their_samples) in zip(ours, theirs, strict=True):
        getattr(comparisons, harness.CASES[name].compare)(our_samples, their_samples)

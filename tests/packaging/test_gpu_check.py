"""scripts/gpu_check.py, as far as it goes without a GPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
CHECK = "scripts.gpu_check"


def run(module, *arguments, **settings):
    environment = {name: x for name, x in os.environ.items() if not name.endswith("_PYTHON")}
    return subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=ROOT,
        env=environment | {"PYTHONPATH": str(ROOT / "python"), **settings},
        capture_output=True,
        text=True,
    )


def test_a_dry_run_passes_and_gives_no_figure(tmp_path):
    (tmp_path / "class").mkdir()
    Image.fromarray(np.zeros((40, 40, 3), np.uint8)).save(tmp_path / "class/0.jpg")
    steps = ["kernels", "decoding", "pipelines"]
    done = run(CHECK, *steps, "--simulated", "--data", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for row in ("copy +ran", "randaugment +stoker +ran", "kernels +passed", "pipelines +passed"):
        assert re.search(f"^{row}", done.stdout, re.MULTILINE)
    assert re.search("^decoding +passed", done.stdout, re.MULTILINE)
    assert not re.search("GB/s|images/s|%", done.stdout)


def test_a_step_that_fails_or_takes_too_long_fails_the_check(tmp_path):
    for option, verdict in [(f"--data={tmp_path}", r"FAILED \("), ("--patience=0", "FAILED: out")]:
        done = run(CHECK, "pipelines", "--simulated", option)
        assert done.returncode == 1
        assert re.search(f"pipelines +{verdict}", done.stdout)


def test_with_no_gpu_it_says_so_and_fails():
    done = run(CHECK, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert done.stderr.startswith("There is no GPU to check")


def test_the_simulator_is_never_timed():
    for command in (["bench.kernels.gpu_operators"], ["bench.compare.side_by_side", "--gpu"]):
        done = run(*command, STOKER_DEVICE="sim")
        assert done.returncode != 0
        assert "needs --dry-run" in done.stderr

"""Tests and times Stoker on this machine's GPU. docs/gpu.md describes the steps.

With --wheel it needs no network, compiler or package but pip: what Python lacks comes from dist/.
"""

import argparse
import contextlib
import ctypes
import importlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# The module of each package in requirements-test.txt, where it has another name.
MODULES = {"pillow": "PIL", "pytest-timeout": "pytest_timeout"}
TORCH_TESTS = "tests/gpu/test_torch.py"


class Step(NamedTuple):
    command: list[str]
    seconds: int  # The limits of all steps add up to less than ten minutes.
    obstacle: str = ""  # Why it cannot run here.


def open_gpu() -> str:
    """Describes the first GPU, and holds its context, which would take each pipeline a while."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(f"There is no GPU to check: {error}. For a dry run, give make SIMULATED=1.")

    def call(function: str, *arguments: object) -> None:
        if result := getattr(driver, function)(*arguments):
            sys.exit(f"There is no GPU to check: {function} failed with error {result}.")

    device, version, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDriverGetVersion", ctypes.byref(version))
    call("cuDevicePrimaryCtxRetain", ctypes.byref(ctypes.c_void_p()), device)
    major, minor = divmod(version.value // 10, 100)
    return f"{name.value.decode()}, with a driver for CUDA {major}.{minor}"


def install_wheel(folder: str) -> None:
    """The machine's own NumPy and Pillow come first, because its PyTorch was built for them."""
    subprocess.run([ROOT / "scripts/wheel.sh"], check=True)
    packages = (ROOT / "requirements-test.txt").read_text().split()
    missing = [name for name in packages if not importlib.util.find_spec(MODULES.get(name, name))]
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-compile"]
    pip += ["--root-user-action=ignore", "--find-links", str(ROOT / "dist/tests")]
    pip += ["--target", folder]
    subprocess.run([*pip, "--no-deps", *(ROOT / "dist").glob("*.whl")], check=True)
    if missing:
        subprocess.run([*pip, *missing], check=True)
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, *inherited]))


def run_pytest(arguments: list[str]) -> int:
    if os.environ["STOKER_DEVICE"] == "cuda":
        open_gpu()
    # pyproject.toml would put the source tree before the wheel.
    options = ["-q", "--tb=short", "-o", "pythonpath=tests/support tests/parity"]
    return int(importlib.import_module("pytest").main([*options, *arguments]))


def plan_steps(simulated: bool, data: Path | None) -> dict[str, Step]:
    pytest = [sys.executable, __file__, "--pytest"]
    tests = [*pytest, "tests/gpu", "--ignore", TORCH_TESTS]
    subset = [*tests, "-k", "not random_graph and not process"]
    kernels = [sys.executable, "-m", "bench.kernels.gpu_operators"]
    folder = [f"--data={data}"] if data else []
    decoding = [sys.executable, "-m", "bench.scenarios.mixed_decoding", *folder]
    pipelines = [
        sys.executable,
        "-m",
        "bench.compare.side_by_side",
        "train",
        "val",
        "randaugment",
        "--gpu",
    ]
    pipelines += ["--rounds=1", *folder]
    if simulated:
        tests = subset = [*pytest, "tests/gpu/test_driver.py"]
        kernels += ["--dry-run", "--batch-size=2", "--side=24"]
        decoding += ["--dry-run", "--batch-size=2"]
        pipelines += ["--dry-run"]

    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path=f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"
    )
    # Some calls are meant to fail, and a failure that is not meant fails its test.
    memcheck = [str(sanitizer), "--error-exitcode=1", "--report-api-errors=no", *subset]
    no_sanitizer = "it needs a GPU" if simulated else "" if sanitizer else "it is not installed"
    has_torch = "TORCH_PYTHON" in os.environ
    return {
        "tests": Step(tests, 120),
        "torch": Step([*pytest, TORCH_TESTS], 60, "" if has_torch else "there is no PyTorch"),
        "kernels": Step(kernels, 100),
        "decoding": Step(decoding, 35),
        "pipelines": Step(pipelines, 160),
        "sanitizer": Step(memcheck, 120, no_sanitizer),
    }


def run_step(step: Step, patience: float) -> str:
    if step.obstacle:
        return f"skipped: {step.obstacle}"
    start = time.perf_counter()
    with subprocess.Popen(step.command, cwd=ROOT, start_new_session=True) as process:
        try:
            verdict = "FAILED" if process.wait(step.seconds * patience) else "passed"
        except subprocess.TimeoutExpired:
            verdict = "FAILED: out of time"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return f"{verdict} ({time.perf_counter() - start:.0f} s)"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"of {', '.join(plan_steps(True, None))}")
    parser.add_argument("--wheel", action="store_true", help="check the wheel in dist/")
    parser.add_argument("--simulated", action="store_true", help="a dry run, with no GPU")
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--patience", type=float, default=1, help="scales the time limits")
    parser.add_argument("--pytest", nargs=argparse.REMAINDER, help="only run pytest, with these")
    options = parser.parse_args()
    if options.pytest:
        return run_pytest(options.pytest)

    os.environ["STOKER_DEVICE"] = "sim" if options.simulated else "cuda"
    if importlib.util.find_spec("torch"):
        os.environ.setdefault("TORCH_PYTHON", sys.executable)
    steps = plan_steps(options.simulated, options.data and options.data.resolve())
    if unknown := set(options.steps) - set(steps):
        parser.error(f"there is no step {unknown.pop()}")
    card = "the simulator, which says nothing of a GPU" if options.simulated else open_gpu()

    verdicts = {}
    with tempfile.TemporaryDirectory() as folder:
        if options.wheel:
            install_wheel(folder)
        for name in options.steps or steps:
            print(f"\n== {name}, on {card}", flush=True)
            verdicts[name] = run_step(steps[name], options.patience)
    print(f"\n== Stoker on {card}")
    for name, verdict in verdicts.items():
        print(f"{name:12}{verdict}")
    return any(verdict.startswith("FAILED") for verdict in verdicts.values())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"The wheel could not be built or installed. {error}")

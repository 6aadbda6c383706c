"""Stoker against the peers that are installed, on the same files and cores.

DALI_PYTHON and TORCH_PYTHON name interpreters that have DALI and torchvision; by default, this one
is tried. Each figure is the median of some rounds, in which the loaders take turns.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from tqdm import tqdm

HERE = Path(__file__).resolve().parent
WORKLOADS = ["train", "val", "small", "randaugment", "autoaugment", "trivialaugment", "ssd"]
NOT_IN_TORCHVISION = ["small", "ssd"]
PEERS = {"dali": ("DALI_PYTHON", "nvidia.dali"), "torchvision": ("TORCH_PYTHON", "torchvision")}


def isolated(python: str) -> list[str]:
    """The packages on our PYTHONPATH may not suit another interpreter."""
    return [python] if python == sys.executable else [python, "-E"]


def installed_loaders() -> dict[str, str]:
    loaders = {"stoker": sys.executable}
    for name, (variable, module) in PEERS.items():
        python = os.environ.get(variable, sys.executable)
        probe = [*isolated(python), "-c", f"import {module}"]
        if subprocess.run(probe, capture_output=True).returncode == 0:
            loaders[name] = python
        else:
            print(f"Skipping {name}: set {variable} to a Python that has it", file=sys.stderr)
    return loaders


def measure(python: str, *arguments: object) -> dict[str, float]:
    command = [*isolated(python), str(HERE / "runners.py"), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    figures: dict[str, float] = json.loads(result.stdout.splitlines()[-1])
    return figures


def data_for(workload: str, options: argparse.Namespace) -> Path:
    """What the user gave, or else generated pictures."""
    given: Path | None = options.coco if workload == "ssd" else options.data
    if given:
        return given
    sys.path.append(str(HERE.parent / "examples"))
    from gallery import generated_coco, generated_folder

    if workload == "ssd":
        return generated_coco(HERE.parent / "build/coco")
    return generated_folder(HERE.parent / "build/pictures")


def rehearse(workload: str, loaders: dict[str, str], options: argparse.Namespace) -> None:
    """Only Stoker can use the simulated GPU, so the peers stay on the CPU."""
    for name, python in loaders.items():
        flags = ["--gpu"] * (options.gpu and name == "stoker")
        measure(python, name, workload, data_for(workload, options), 0.01, "--batch-size=1", *flags)
        print(f"{workload:16}{name:12}ran", flush=True)


def compare(workload: str, loaders: dict[str, str], options: argparse.Namespace) -> None:
    names = list(loaders)
    task = [workload, data_for(workload, options), options.seconds, *["--gpu"] * options.gpu]
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in names}
    for name in tqdm(names * options.rounds, workload, leave=False, disable=None):
        runs[name].append(measure(loaders[name], name, *task))
    ours = statistics.median(run["rate"] for run in runs["stoker"])
    for name in names:
        rate, first, peak = (statistics.median(x[key] for x in runs[name]) for key in runs[name][0])
        lead = "" if name == "stoker" else f"{ours / rate:.2f}x"
        print(f"{workload:16}{name:12}{rate:10,.0f}{first:9.2f}{peak:10.0f}{lead:>8}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--coco", type=Path, help="for ssd: has instances_SPLIT.json and SPLIT/")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gpu", action="store_true", help="deliver batches on the first GPU")
    parser.add_argument("--dry-run", action="store_true", help="run little, and print no figures")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")
    if options.gpu and not options.dry_run and os.environ.get("STOKER_DEVICE") in ("sim", "cpu"):
        parser.error("STOKER_DEVICE asks for no real GPU, so --gpu needs --dry-run")

    loaders = installed_loaders()
    if not options.dry_run:
        figures = f"{'images/s':>10}{'first s':>9}{'peak MiB':>10}{'lead':>8}"
        print(f"{'workload':16}{'loader':12}{figures}")
    for workload in options.workloads:
        able = dict(loaders)
        if workload in NOT_IN_TORCHVISION:
            able.pop("torchvision", None)
        (rehearse if options.dry_run else compare)(workload, able, options)


if __name__ == "__main__":
    main()

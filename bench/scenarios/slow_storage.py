"""The training pipeline with a delay before each read, against the same with none."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.compare.contenders import STOKER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--milliseconds", type=float, default=5)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    rates: dict[bool, list[float]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as folder:
        shim = f"{folder}/slow_disk.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", Path(__file__).with_name("slow_disk.c"), "-o", shim],
            check=True,
        )
        os.environ["SLOW_DISK_US"] = str(round(options.milliseconds * 1000))
        for slow in [*rates] * options.rounds:
            os.environ["LD_PRELOAD"] = shim if slow else ""
            figures = STOKER.run("train", options.data, options.seconds)
            rates[slow].append(figures["rate"])
    full, delayed = map(statistics.median, rates.values())
    print(f"{full:,.0f} images/s at once, {delayed:,.0f} with the delay: {delayed / full:.0%}")


if __name__ == "__main__":
    main()

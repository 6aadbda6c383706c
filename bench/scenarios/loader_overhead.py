"""The Loader against `run()` in a loop, on the same graph. They take turns, and medians count."""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import stoker
from bench.compare.runners import photo_graph, rate_over
from bench.compare.work import CORES, MEAN, STD, generated_data
from stoker import fn

BATCH_SIZES = {"train": 64, "small": 512}


def small_graph() -> Any:
    pictures = np.random.default_rng(0).integers(0, 256, (20 * 512, 32, 32, 3), np.uint8)
    images = fn.reshape(fn.readers.indexed(pictures, random_shuffle=True), layout="HWC")
    where = {f"crop_pos_{axis}": fn.random.uniform(range=(0, 1)) for axis in "xy"}
    flip = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, crop=(28, 28), mirror=flip, mean=MEAN, std=STD, **where)


def pipeline(workload: str, folder: Path) -> stoker.Pipeline:
    def graph() -> Any:
        if workload == "small":
            return small_graph()
        return photo_graph(fn, workload, str(folder), None, False)

    return stoker.pipeline_def(graph)(batch_size=BATCH_SIZES[workload], num_threads=CORES, seed=1)


def by_run(pipe: stoker.Pipeline) -> Iterator[int]:
    while True:
        arrays = [np.asarray(batch.as_tensor()) for batch in pipe.run()]
        yield len(arrays[0])


def by_loader(pipe: stoker.Pipeline) -> Iterator[int]:
    loader = stoker.Loader(pipe, seed=1, last_batch="pad")
    while True:
        yield from (len(batch[0]) for batch in loader)


def compare(workload: str, options: argparse.Namespace) -> None:
    rates: dict[Any, list[float]] = {by_run: [], by_loader: []}
    for way in tqdm([*rates] * options.rounds, workload, leave=False, disable=None):
        batches = way(pipeline(workload, options.data))
        rate_over(batches, options.seconds / 4)
        rates[way].append(rate_over(batches, options.seconds))
    run, loader = map(statistics.median, rates.values())
    print(f"{workload:10}{run:12,.0f}{loader:12,.0f}{loader / run - 1:+9.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*BATCH_SIZES], help=", ".join(BATCH_SIZES))
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(BATCH_SIZES):
        parser.error(f"there is no workload {unknown.pop()}")
    options.data = options.data or generated_data()

    print(f"{'images/s':10}{'run()':>12}{'Loader':>12}")
    for workload in options.workloads:
        compare(workload, options)


if __name__ == "__main__":
    main()

"""Whether cost grows faster than the job: each case at its usual size, and at ten times that.

It prints CPU time for each unit of work, so a ratio near 1 is linear growth; and the peak of
memory above that of an idle interpreter, for which a ratio of up to 10 is linear.
"""

import argparse
import io
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import stoker
from bench.compare.work import MEAN, SIDE, STD
from stoker import OperatorConcurrency, fn

GROWTH = 10
ROUNDS = 3


class Job(NamedTuple):
    graph: Callable[[], Any]
    units_per_step: float
    settings: dict[str, Any]


class Case(NamedTuple):
    unit: str  # what there is ten times as much of
    usual: int
    prepare: Callable[[int, Path], Job]


class Cost(NamedTuple):
    build: float  # seconds for each unit
    run: float  # seconds for each unit of a step's work
    memory: int


# The data and the settings grow.


def jpeg(pixels: int) -> Any:
    height = round((pixels * 3 / 4) ** 0.5)
    rng = np.random.default_rng(0)
    patch = Image.fromarray(rng.integers(0, 256, (32, 32, 3), np.uint8)).resize((128, 128))
    picture, encoded = Image.new("RGB", (pixels // height, height)), io.BytesIO()
    for x, y in np.ndindex(picture.width // 128 + 1, height // 128 + 1):
        picture.paste(patch, (128 * x, 128 * y))
    picture.save(encoded, "JPEG", quality=90)
    return np.frombuffer(encoded.getvalue(), np.uint8)


def training(pixels: int) -> Callable[[], Any]:
    files = np.broadcast_to(file := jpeg(pixels), (100_000, len(file)))

    def graph() -> Any:
        images = fn.resize(fn.decoders.image_random_crop(fn.readers.indexed(files)), size=SIDE)
        return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)

    return graph


def files(count: int, folder: Path) -> Job:
    """Each class is a link to one folder, so that there is little to write."""
    (folder / "class").mkdir()
    (folder / "root").mkdir()
    for number in range(500):
        (folder / "class" / f"{number:08}.jpg").write_bytes(b"x")
    for number in range(count // 500):
        (folder / "root" / f"{number:08}").symlink_to(folder / "class")
    graph = partial(fn.readers.file, file_root=folder / "root", random_shuffle=True)
    return Job(lambda: tuple(graph()), 256, {"batch_size": 256})


def batch_size(count: int, _: Path) -> Job:
    return Job(training(500 * 375), count, {"batch_size": count})


def image_size(pixels: int, _: Path) -> Job:
    return Job(training(pixels), 8 * pixels, {"batch_size": 8})


def threads(count: int, _: Path) -> Job:
    return Job(training(500 * 375), 64, {"batch_size": 64, "num_threads": count})


# The graph grows. Its samples are tiny, so that what is measured is the engine.


def source() -> Any:
    return fn.readers.indexed(np.zeros((4096, 2, 2, 3), np.uint8), layouts="HWC")


def brighten(images: Any, number: int) -> Any:
    return fn.brightness(images, brightness=1 + number / 1e6)


def join(images: Any, number: int) -> Any:
    return fn.permute_batch(images, indices=[1, 0, 3, 2], name=f"join {number}")


def on_gpu(images: Any, number: int) -> Any:
    return brighten(images.gpu(), number)


def add(images: Any, number: int) -> Any:
    return images + number


def branch(images: Any, number: int) -> Any:
    if fn.random.coin_flip(dtype=stoker.types.BOOL):
        images = brighten(images, number)
    return images


def chain(step: Callable[[Any, int], Any], count: int, _: Path, **settings: Any) -> Job:
    def graph() -> Any:
        images = source()
        for number in range(count):
            images = step(images, number)
        return images

    return Job(graph, count, settings)


def fan(step: Callable[[Any, int], Any], count: int, _: Path, **settings: Any) -> Job:
    def graph() -> Any:
        images = source()
        ends = [step(images, number) for number in range(count)]
        while len(ends) > 1:
            ends = [fn.cat(*ends[at : at + 50]) for at in range(0, len(ends), 50)]
        return ends[0]

    return Job(graph, count, settings)


def outputs(count: int, _: Path) -> Job:
    return Job(lambda: tuple(map(brighten, [source()] * count, range(count))), count, {})


def inputs(count: int, _: Path) -> Job:
    batch = np.zeros((4, 1), np.uint8)
    return Job(lambda: tuple(fn.external_source(lambda: batch) for _ in range(count)), count, {})


CASES = {
    "files": Case("file", 128_000, files),
    "batch size": Case("sample", 64, batch_size),
    "image size": Case("pixel", 500 * 375, image_size),
    "threads": Case("thread", 8, threads),
    "chain": Case("node", 300, partial(chain, brighten)),
    "chain of sums": Case("node", 300, partial(chain, add)),
    "chain of ifs": Case("if", 100, partial(chain, branch, enable_conditionals=True)),
    "chain of joins": Case("node", 300, partial(chain, join)),
    "chain on the GPU": Case("node", 300, partial(chain, on_gpu)),
    "fan": Case("node", 300, partial(fan, brighten)),
    "fan of joins": Case("node", 300, partial(fan, join)),
    "fan, in turns": Case("node", 300, partial(fan, join, concurrency=OperatorConcurrency.NONE)),
    "fan on the GPU": Case("node", 300, partial(fan, on_gpu)),
    "outputs": Case("output", 300, outputs),
    "inputs": Case("input", 300, inputs),
}


def memory(field: str) -> int:
    found = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(found[0])


def seconds_per_step(pipe: stoker.Pipeline, seconds: float) -> float:
    """Nothing runs between steps, so each is charged for one iteration."""
    start, steps = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds or not steps:
        pipe.run()
        steps += 1
    return spent / steps


def measure(name: str, size: int, seconds: float) -> Cost:
    """The least of some rounds counts. The first also pays for imports and for filling pools."""
    builds = []
    with tempfile.TemporaryDirectory() as folder:
        job = CASES[name].prepare(size, Path(folder))
        settings = {"batch_size": 4, "num_threads": 2, "exec_async": False, **job.settings}
        idle = memory("VmRSS")
        for _ in range(2):
            pipe, start = None, time.process_time()
            pipe = stoker.pipeline_def(job.graph)(seed=1, **settings)
            pipe.build()
            builds.append(time.process_time() - start)
        assert pipe
        pipe.run()
        step = min(seconds_per_step(pipe, seconds / ROUNDS) for _ in range(ROUNDS))
    return Cost(min(builds) / size, step / job.units_per_step, memory("VmHWM") - idle)


def in_new_process(name: str, size: int, seconds: float) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure, name, size, seconds).result()


def columns(usual: float, grown: float, scale: float) -> str:
    return f"{usual * scale:11.4g}{grown * scale:10.4g}{grown / usual:7.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES], help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=0.3, help="of running, for each size")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    os.environ.setdefault("STOKER_DEVICE", "sim")

    print(f"{'':34}{'build, µs each':>28}{'run, µs each':>28}{'peak memory, MB':>28}")
    print(f"{'':18}{'1x is':>16}" + f"{'1x':>11}{'10x':>10}{'ratio':>7}" * 3)
    for name in options.cases:
        case = CASES[name]
        costs = (in_new_process(name, case.usual * x, options.seconds) for x in (1, GROWTH))
        table = "".join(map(columns, *costs, (1e6, 1e6, 1e-6)))
        print(f"{name:18}{f'{case.usual:,} {case.unit}s':>16}{table}", flush=True)


if __name__ == "__main__":
    main()

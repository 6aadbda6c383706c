"""Ten million small samples and 200,000 photos, with bad files mixed in, over several ranks.

Fails unless every sample is right and accounted for, and the process stays as large as it was.
"""

import argparse
import ctypes
import math
import os
import re
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import median_low

import numpy as np
import workloads
from tqdm import trange

from stoker import Loader, pipeline_def

RANKS, THREADS = 4, 2
LEAST_EPOCHS = 100  # An epoch may be one batch, and pools take up to 24 batches to settle.

# From the second quarter of the epochs to the last, so over half of the samples. Pools make the
# resident size swing by megabytes, so it is the heap and the objects that show a small leak: at
# full scale, 11 bytes for each photo, or one byte for four small samples.
MOST_GROWTH = {
    "resident kB": 16384,
    "heap kB": 1024,
    "objects": 2000,
    "threads": 0,
    "descriptors": 0,
    "mappings": 16,
}
# Slow reads start threads that stay, up to 24 for each worker. A busy machine may do that late.
FOR_AN_IO_THREAD = {"resident kB": 64, "heap kB": 32, "threads": 1, "mappings": 4}
MAX_IO_THREADS = RANKS * THREADS * 24


class SoakError(Exception):
    pass


def check(holds, complaint):
    if not holds:
        raise SoakError(complaint)


class HeapInfo(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _NAMES = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = tuple((name, ctypes.c_size_t) for name in _NAMES.split())


describe_heap = ctypes.CFUNCTYPE(HeapInfo)(("mallinfo2", ctypes.CDLL(None)))


def take_readings():
    heap = describe_heap()
    status = Path("/proc/self/status").read_text()
    threads = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
    return {
        "resident kB": int(re.search(r"VmRSS:\s*(\d+)", status)[1]),
        "heap kB": (heap.uordblks + heap.hblkhd) // 1024,
        "objects": sys.getallocatedblocks(),
        "threads": len(threads),
        "io_threads": threads.count("stoker reading\n"),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "mappings": Path("/proc/self/maps").read_text().count("\n"),
    }


def check_flat(readings):
    """The first quarter warms up. Pools swell and shrink, so medians are compared."""
    quarter = len(readings) // 4
    parts = readings[quarter : 2 * quarter], readings[-quarter:]
    medians = {x: [median_low(each[x] for each in part) for part in parts] for x in readings[0]}
    early, late = medians["io_threads"]
    grown, started = ["io_threads"] * (late > MAX_IO_THREADS), late - early
    for name, growth in MOST_GROWTH.items():
        (early, late), most = medians[name], growth + started * FOR_AN_IO_THREAD.get(name, 0)
        print(f"  {name:12}{early:10,} ->{late:10,}{late - early:+8,}, of at most {most:+,}")
        grown += [name] * (late - early > most)
    check(not grown, f"these have grown: {', '.join(grown)}")


def check_content(workload, batch):
    images, variants = batch
    probes = images[:, workload.probed, workload.probed].astype(np.int16)
    errors = np.abs(probes - workload.expected[batch.indices, variants]).max(axis=(1, 2, 3))
    wrong = batch.indices[errors > workload.tolerance].tolist()
    check(not wrong, f"epoch {batch.epoch}: samples {wrong[:10]} have the wrong content")


def run_epoch(workload, loaders, epoch):
    times_valid = np.zeros(len(workload.expected), int)
    for step in zip(*loaders, strict=True):
        for batch in step:
            check(batch.epoch == epoch, f"epoch {epoch} has a batch of epoch {batch.epoch}")
            check_content(workload, batch)
            np.add.at(times_valid, batch.indices, batch.valid)
    times_valid[list(workload.bad)] += 1
    wrong = np.flatnonzero(times_valid != 1).tolist()
    check(not wrong, f"epoch {epoch}: samples {wrong[:10]} were valid too often or too seldom")
    wrong = sorted({error.index for x in loaders for error in x.errors} ^ workload.bad)
    check(not wrong, f"epoch {epoch}: `errors` is wrong about samples {wrong[:10]}")


def make_loader(workload, rank):
    batch_size = min(workload.batch_size, len(workload.expected) // RANKS)
    pipe = pipeline_def(workload.graph)(batch_size=batch_size, num_threads=THREADS)
    bearing = {"on_error": "replace", "max_errors": len(workload.bad)}
    return Loader(pipe, shuffle=True, rank=rank, world_size=RANKS, **bearing)


def soak(name, workload, samples):
    count, start = len(workload.expected), time.monotonic()
    epochs = max(math.ceil(samples / count), LEAST_EPOCHS)
    loaders = [make_loader(workload, rank) for rank in range(RANKS)]
    readings = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "sample .* is replaced")
        for epoch in trange(epochs, desc=name, leave=False, disable=None):
            run_epoch(workload, loaders, epoch)
            for loader in loaders:
                loader.pipeline._stoker.engine.core.settle()
            readings.append(take_readings())
    print(
        f"{name}: {epochs * count:,} right and accounted for, in {epochs} epochs of {count:,} "
        f"with {len(workload.bad)} bad, on {RANKS} ranks, in {time.monotonic() - start:.0f} s"
    )
    check_flat(readings)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of samples")
    parser.add_argument("--data", type=Path, help="a folder of JPEGs, instead of made-up photos")
    options = parser.parse_args(arguments)
    stages = [
        ("small samples", workloads.small_samples, 50_000, 10_000_000),
        ("photos", partial(workloads.photos, data=options.data), 2_000, 200_000),
    ]
    for name, prepare, distinct, samples in stages:
        count = max(round(distinct * min(options.scale, 1) ** 0.5), 16)
        with tempfile.TemporaryDirectory() as folder:
            try:
                soak(name, prepare(Path(folder), count), samples * options.scale)
            except SoakError as error:
                sys.exit(f"{name}: FAILED: {error}")


if __name__ == "__main__":
    main()

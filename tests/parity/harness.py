"""Pipelines that run on both Stoker and DALI from one source.

A case is a function in `cases/` that defines a graph and returns its outputs. Its module imports
from `stoker`, which `dali_server.py` points at `nvidia.dali`, and otherwise only from NumPy and
the standard library. Arguments of type `Files` name sample files that both sides read.
"""

import importlib
import pkgutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from stoker import fn, pipeline_def

BATCH_SIZE = 4
CASES = {}


@dataclass(frozen=True)
class Files:
    """Stands for the path of `name` among the files that `sample_files.py` writes."""

    name: str = ""


@dataclass
class Case:
    graph: object
    arguments: dict
    compare: str
    iterations: int
    needs_nvimgcodec: bool
    options: dict = field(default_factory=dict)


def case(*variants, compare="close", iterations=1, needs_nvimgcodec=False, **options):
    """Registers a graph function once for each dict of keyword arguments in `variants`.

    `compare` names a function in `comparisons.py`. Other options go to the pipeline. A function
    may have several of these decorators.
    """

    def register(graph):
        name = f"{graph.__module__.rpartition('.')[2]}.{graph.__name__}"
        registered = sum(known.startswith(f"{name}-") for known in CASES)
        for number, arguments in enumerate(variants or [{}], registered):
            made = Case(graph, arguments, compare, iterations, needs_nvimgcodec, options)
            CASES[f"{name}-{number}"] = made
        return graph

    return register


def load_cases():
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "cases")]):
        importlib.import_module(f"cases.{module.name}")
    return CASES


def feed(samples, layout=""):
    """A node that gives the same list of arrays in every iteration."""
    return fn.external_source(source=lambda: samples, layout=layout)


def noise(shapes, dtype=np.uint8, seed=0):
    """An array per shape: integers over their range (of 16 bits at most), floats in [0, 1)."""
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return [np.asarray(rng.random(shape), dtype) for shape in shapes]
    if dtype in (bool, np.bool_):
        return [np.asarray(rng.random(shape) < 0.5) for shape in shapes]
    low, high = max(np.iinfo(dtype).min, -32768), min(np.iinfo(dtype).max, 65535)
    return [np.asarray(rng.integers(low, high + 1, shape), dtype) for shape in shapes]


def images(channels=3, dtype=np.uint8, seed=0):
    """A node with a ragged batch of noise images."""
    shapes = [(h, w, channels) for h, w in [(37, 53), (64, 48), (101, 75), (40, 123)]]
    return feed(noise(shapes, dtype, seed), "HWC")


def per_sample(values, dtype=np.float32):
    """A node with one of `values` for each sample."""
    return feed([np.array(value, dtype) for value in values])


def run_case(name, folder):
    """Gives, for each output, its layout and the samples of all iterations."""
    chosen = CASES[name]
    arguments = {
        key: str(Path(folder) / value.name) if isinstance(value, Files) else value
        for key, value in chosen.arguments.items()
    }
    options = {"batch_size": BATCH_SIZE, "num_threads": 2, "seed": 1, **chosen.options}
    pipe = pipeline_def(lambda: chosen.graph(**arguments), **options)()
    runs = [pipe.run() for _ in range(chosen.iterations)]
    return [
        (batches[0].layout(), [np.array(sample) for batch in batches for sample in batch])
        for batches in zip(*runs, strict=True)
    ]

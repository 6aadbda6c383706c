"""Shards that other tools have counted, and what the block order does to a network."""

import argparse
import importlib.util
import runpy
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from containers import write_tar
from numbered_shards import check_traffic, payload, write_shards
from running import make

import stoker
from stoker import fn

torch = pytest.importorskip("torch")


COUNTS = [300] * 40


def write_with_wids(root, patch):
    wids_index = pytest.importorskip("wids.wids_index")
    patch.setattr(wids_index.wids_dl, "download_file", lambda path, _: path)  # It copies to /tmp.
    patch.chdir(root)
    files = [str(root / write_shards(root, COUNTS))]
    wids_index.main_create(
        argparse.Namespace(files=files, output=None, name="", base=None, info=None)
    )


def write_with_img2dataset(root, patch):
    """With its writers alone, since the package imports much more. Some downloads have failed."""
    if not (package := importlib.util.find_spec("img2dataset")):
        pytest.skip("img2dataset is not installed")
    patch.setitem(sys.modules, "wandb", types.ModuleType("wandb"))
    writer, logger = (
        runpy.run_path(Path(package.origin).with_name(name)) for name in ("writer.py", "logger.py")
    )
    schema = writer["pa"].schema([("key", "string")])
    for shard, count in enumerate(COUNTS):
        tar = writer["WebDatasetSampleWriter"](shard, str(root), False, 3, schema, "bin")
        write = tar.tarwriter.write
        tar.tarwriter.write = lambda x, write=write: write(
            x | {"n": int(x["__key__"]).to_bytes(8, "little")}
        )
        for number in range(shard * count, (shard + 1) * count):
            tar.write(payload(number), str(number), None, {"key": str(number)})
        tar.write(None, "failed", None, {"key": "failed"})
        tar.close()
        tried, failures, times = count + 1, (1, 0), (0, 1)
        logger["write_stats"](
            root, shard, tried, count, *failures, *times, logger["CappedCounter"](), 3
        )


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("write", [write_with_wids, write_with_img2dataset])
def test_other_tools_counts_spare_the_scan(write, server, monkeypatch):
    write(server.root, monkeypatch)
    for world_size in (1, 3, 4, 8):
        check_traffic(server, "{000..039}.tar", sum(COUNTS), world_size)


CLASSES, FEATURES, SHARDS, LENGTH = 20, 32, 80, 250


def draw_samples(rng, labels):
    """Each class is two overlapping clouds, which no plane parts from the others."""
    centres = np.random.default_rng(0).normal(size=(CLASSES, FEATURES))
    signs = rng.choice([-1, 1], (len(labels), 1))
    return (signs * centres[labels] + rng.normal(0, 1.2, (len(labels), FEATURES))).astype("f4")


def accuracy_after_training(paths, shuffle, seed):
    dtypes = [stoker.types.FLOAT, stoker.types.INT64]
    graph = lambda: tuple(fn.readers.webdataset(paths=paths, ext=["x", "cls"], dtypes=dtypes))
    loader = stoker.Loader(make(graph, batch_size=64), shuffle=shuffle, seed=seed, output="torch")
    torch.manual_seed(seed)
    nn = torch.nn
    model = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, CLASSES))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, 2 * len(loader))
    for _ in range(2):
        for samples, labels in loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(samples), labels[:, 0]).backward()
            optimizer.step()
            schedule.step()
    labels = np.arange(10_000) % CLASSES
    guesses = model(torch.from_numpy(draw_samples(np.random.default_rng(2), labels))).argmax(1)
    return np.mean(guesses.numpy() == labels)


def test_a_network_learns_as_well_from_blocks_of_class_sorted_shards(server):
    labels = np.arange(SHARDS * LENGTH) * CLASSES // (SHARDS * LENGTH)
    samples = draw_samples(np.random.default_rng(1), labels)
    for shard, indices in enumerate(np.arange(len(labels)).reshape(SHARDS, LENGTH)):
        parts = [
            (f"{i}.{name}", x[i].tobytes())
            for i in indices
            for name, x in [("x", samples), ("cls", labels)]
        ]
        write_tar(server.root / f"{shard}.tar", parts)
    paths = server.s3(f"{{0..{SHARDS - 1}}}.tar")
    full, blocks, in_order = (
        np.mean([accuracy_after_training(paths, shuffle, seed) for seed in seeds])
        for shuffle, seeds in [(True, range(2)), ("blocks", range(2)), (False, [0])]
    )
    assert blocks > full - 0.01
    assert in_order < full - 0.1

"""Training from a loopback server that is as slow as an object store.

speed   an epoch of the training pipeline: from local shards, remote ones, and by webdataset
mixing  how many classes a batch has, from class-sorted shards of ImageNet's size
scale   what a rank's reader needs to start and to resume, among a billion samples

The row of webdataset needs a Python that has it and torchvision, and the program curl. Each
figure comes from a new process. Pictures repeat, so the JPEG index is off.
"""

import argparse
import importlib.util
import io
import itertools
import json
import multiprocessing
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

import stoker
from bench.compare.runners import augment
from bench.compare.work import CORES, MEAN, SIDE, STD, generated_data, list_files
from bench.scenarios.slow_server import slow_server
from stoker import fn

T = TypeVar("T")
Shuffle = bool | Literal["blocks"]
BATCH = 64
MOST_BLOCKS = 1 << 20  # that the seek points of a manifest make
MANIFEST = "stoker-index.json"


def apart(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


# Data. A data set is links to one shard, so it costs little disk and stays in the page cache.


def write_shard(path: Path, pictures: Path, length: int) -> dict[str, Any]:
    """Gives its manifest."""
    files = itertools.islice(itertools.cycle(list_files(pictures)), length)
    with tarfile.open(path, "w") as archive:
        for key, (name, label) in enumerate(files):
            for extension, data in [("jpg", Path(name).read_bytes()), ("cls", b"%03d" % label)]:
                member = tarfile.TarInfo(f"{key:08}.{extension}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return index(path, path.with_suffix(".json"))


def index(shards: Path, output: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "stoker", "index", shards, "--output", output]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    manifest: dict[str, Any] = json.loads(output.read_text())
    return manifest


def link_shards(shard: Path, folder: Path, count: int) -> str:
    """Gives their pattern, from the parent of the folder."""
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:06}.tar").symlink_to(shard)
    return f"{folder.name}/{{000000..{count - 1:06}}}.tar"


def write_wids_index(folder: Path, length: int) -> None:
    paths = sorted(folder.glob("*.tar"))
    shards = [{"url": x.name, "nsamples": length, "filesize": x.stat().st_size} for x in paths]
    (folder / "shardindex.json").write_text(json.dumps({"wids_version": 1, "shardlist": shards}))


def two_data_sets(root: Path, pictures: Path, count: int, length: int) -> tuple[str, str]:
    """The same shards, with our manifest and with an index of wids."""
    write_shard(root / "shard.tar", pictures, length)
    own, wids = (link_shards(root / "shard.tar", root / name, count) for name in ("own", "wids"))
    index(root / "own", root / "own" / MANIFEST)
    write_wids_index(root / "wids", length)
    return own, wids


def loader_of(
    paths: str, cache: Path | None = None, decodes: bool = True, **options: Any
) -> stoker.Loader:
    def graph() -> Any:
        files, labels = fn.readers.webdataset(paths=paths, ext=["jpg", "cls"])
        return augment(fn, "train", files, None, gpu=False) if decodes else files, labels

    settings = {"cache": cache, "cache_bytes": 1 << 40 if cache else 0, "jpeg_index": False}
    pipe = stoker.pipeline_def(graph)(batch_size=BATCH, num_threads=CORES, **settings)
    return stoker.Loader(pipe, shuffle="blocks", seed=1, **options)


# Speed.


class Speed(NamedTuple):
    first_batch: float  # seconds, with the build
    rate: float  # after that


def time_batches(start: float, batches: Iterable[Any], seconds: float = np.inf) -> Speed:
    iterator = iter(batches)
    next(iterator)
    first, count = time.perf_counter(), 0
    for batch in iterator:
        count += len(batch[0])
        if time.perf_counter() - first > seconds:
            break
    return Speed(first - start, count / (time.perf_counter() - first))


def stoker_speed(paths: str, cache: Path | None = None) -> Speed:
    return time_batches(time.perf_counter(), loader_of(paths, cache))


def webdataset_speed(paths: str, workers: int, seconds: float) -> Speed:
    import torch
    import webdataset
    from torchvision import transforms

    multiprocessing.set_start_method("fork", force=True)  # as in a program of its own
    steps = [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize(*np.divide([MEAN, STD], 255))]
    start = time.perf_counter()
    samples = webdataset.WebDataset(paths, shardshuffle=100, empty_check=False).shuffle(1000)
    pairs = samples.decode("pil").to_tuple("jpg", "cls").map_tuple(transforms.Compose(steps), int)
    return time_batches(
        start, torch.utils.data.DataLoader(pairs, BATCH, num_workers=workers), seconds
    )


def speed(root: Path, address: str, options: argparse.Namespace) -> None:
    own, wids = two_data_sets(root, options.data, options.shards, options.length)
    cache = root / "cache"
    turns: dict[str, list[Speed]] = {}

    def take_turn(name: str, function: Callable[..., Speed], *arguments: Any) -> None:
        turns.setdefault(name, []).append(apart(function, *arguments))

    for _ in range(options.rounds):
        take_turn("local shards", stoker_speed, f"{root}/{own}")
        for name, pattern in [("manifest", own), ("wids index", wids)]:
            take_turn(f"{name}, no cache", stoker_speed, f"{address}/{pattern}")
            for state in ("cold", "warm"):
                take_turn(f"{name}, {state} cache", stoker_speed, f"{address}/{pattern}", cache)
            shutil.rmtree(cache)
        for workers in options.workers if importlib.util.find_spec("webdataset") else []:
            arguments = f"{address}/{own}", workers, options.seconds
            take_turn(f"webdataset, {workers} workers", webdataset_speed, *arguments)
    print_speeds({name: Speed(*np.median(all_, axis=0)) for name, all_ in turns.items()})


def print_speeds(speeds: dict[str, Speed]) -> None:
    peer = max((x.rate for name, x in speeds.items() if "webdataset" in name), default=None)
    print(f"{'':26}{'images/s':>10}{'of local':>10}{'first batch':>13}{'of best webdataset':>20}")
    for name, (first_batch, rate) in speeds.items():
        lead = f"{rate / peer:.1f}x" if peer else "not installed"
        share = rate / speeds["local shards"].rate
        print(f"{name:26}{rate:10,.0f}{share:10.0%}{first_batch:11.2f} s{lead:>20}")


# Mixing.

CLASSES, WHOLE_BATCH = 1000, 256


def classes_in_batches(paths: str, shuffle: Shuffle, ranks: int, steps: int) -> float:
    """The mean number in all the ranks' batches of a step, if classes are equal and in order."""
    graph = stoker.pipeline_def(lambda: fn.readers.webdataset(paths=paths, ext="cls", name="r"))
    labels = []
    for rank in range(ranks):
        pipe = graph(batch_size=WHOLE_BATCH // ranks, cache_bytes=0)
        loader = stoker.Loader(pipe, shuffle, 1, rank, ranks, last_batch="drop")
        indices = [batch.indices for batch in itertools.islice(loader, steps)]
        labels.append(np.array(indices) * CLASSES // pipe.epoch_size("r"))
    return statistics.mean(len(set(step)) for step in np.hstack(labels))


def mixing(root: Path, address: str, options: argparse.Namespace) -> None:
    own, wids = two_data_sets(root, options.data, options.sorted_shards, options.length)
    orders: list[tuple[str, str, Shuffle]] = [
        ("full shuffle", f"{root}/{own}", True),
        ("blocks, manifest", f"{root}/{own}", "blocks"),
        ("blocks, wids index", f"{root}/{wids}", "blocks"),
        ("in order", f"{root}/{own}", False),
    ]
    print(f"{f'classes of {CLASSES} in {WHOLE_BATCH} samples':34}{'1 rank':>10}{'8 ranks':>10}")
    for name, paths, shuffle in orders:
        one, eight = (classes_in_batches(paths, shuffle, x, options.steps) for x in (1, 8))
        print(f"{name:34}{one:10.1f}{eight:10.1f}")


# Scale.


def peak_megabytes() -> float:
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(peak) * 1024 / 1e6


def start_rank(paths: str, world_size: int, state: dict[str, Any] | None) -> dict[str, Any]:
    """Prints its figures, and gives a state from the middle of the epoch."""
    start = time.perf_counter()
    loader = loader_of(paths, decodes=False, rank=world_size // 3, world_size=world_size)
    if state:
        loader.load_state_dict(state)
    figures = f"{time.perf_counter() - start:9.2f} s{peak_megabytes():7.0f} MB"
    middle = loader.state_dict() | {"place": len(loader) // 2 * BATCH * world_size}
    next(iter(loader))
    figures += f"{time.perf_counter() - start:13.2f} s{peak_megabytes():7.0f} MB"
    task = f"{'resume on' if state else 'start on'} {world_size:,} ranks"
    print(f"{task:26}{figures}", flush=True)
    return middle


def write_large_manifest(folder: Path, manifest: dict[str, Any], count: int) -> None:
    """That of one shard, repeated. Its seek points are thinned as `stoker index` would."""
    (shard,) = manifest["shards"]
    offsets = np.cumsum(shard.get("seek", []), dtype=np.int64)
    stride = 1
    while count * shard["count"] > MOST_BLOCKS * stride * manifest["seek_interval"]:
        stride *= 2
    shard["seek"] = np.diff(offsets[stride - 1 :: stride], prepend=0).tolist()
    manifest["seek_interval"] *= stride
    manifest["shards"] = [shard | {"name": f"{number:06}.tar"} for number in range(count)]
    (folder / MANIFEST).write_text(json.dumps(manifest))


def scale(root: Path, address: str, options: argparse.Namespace) -> None:
    manifest = write_shard(root / "shard.tar", options.data, options.large_length)
    paths = f"{address}/{link_shards(root / 'shard.tar', root / 'all', options.many_shards)}"
    write_large_manifest(root / "all", manifest, options.many_shards)
    size = f"{options.many_shards * options.large_length:,} samples"
    print(f"{size:26}{'ready':>11}{'peak':>10}{'first batch':>15}{'peak':>10}", flush=True)
    apart(start_rank, paths, 1000, apart(start_rank, paths, 1024, None))
    (root / "all" / MANIFEST).unlink()
    write_wids_index(root / "all", options.large_length)
    print("with a wids index", flush=True)
    apart(start_rank, paths, 1000, apart(start_rank, paths, 1024, None))


PARTS = {"speed": speed, "mixing": mixing, "scale": scale}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--milliseconds", type=float, default=50, help="before each reply")
    parser.add_argument("--megabytes", type=float, default=50, help="a second, for a connection")
    parser.add_argument("--length", type=int, default=1000, help="samples in a shard")
    parser.add_argument("--shards", type=int, default=16 * CORES, help="for speed")
    parser.add_argument("--rounds", type=int, default=3)
    workers = [CORES, 2 * CORES, 4 * CORES]
    parser.add_argument("--workers", type=int, nargs="*", default=workers, help="of webdataset")
    parser.add_argument("--seconds", type=float, default=15, help="for a turn of webdataset")
    parser.add_argument("--sorted-shards", type=int, default=1281, help="for mixing")
    parser.add_argument("--steps", type=int, default=200, help="for mixing")
    parser.add_argument("--many-shards", type=int, default=100_000, help="for scale")
    parser.add_argument("--large-length", type=int, default=10_000, help="samples in one of those")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    options.data = options.data or generated_data()

    for part in options.parts:
        with (
            tempfile.TemporaryDirectory() as folder,
            slow_server(
                Path(folder), options.milliseconds / 1e3, options.megabytes * 1e6
            ) as address,
        ):
            PARTS[part](Path(folder), address, options)
        print(flush=True)


if __name__ == "__main__":
    main()

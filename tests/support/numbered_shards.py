"""Shards whose samples say which they are, and loaders that read them back."""

import json
import random

import numpy as np
from containers import write_tar
from running import make

from stoker import Loader, fn, types


def payload(number, size=1000):
    """Of between half and one and a half times that size."""
    generator = random.Random(number)
    return generator.randbytes(size // 2 + generator.randrange(size + 1))


def write_shards(folder, counts, size=1000, first=0):
    """Gives the pattern of their names."""
    folder.mkdir(exist_ok=True, parents=True)
    for shard, count in enumerate(counts):
        members = []
        for number in range(first, first + count):
            members.append((f"{number}.bin", payload(number, size)))
            members.append((f"{number}.n", number.to_bytes(8, "little")))
        write_tar(folder / f"{shard:03}.tar", members)
        first += count
    return f"{{000..{len(counts) - 1:03}}}.tar"


def write_wids_index(folder, counts, ending=".tar"):
    shards = [
        {"url": path.name, "nsamples": count, "filesize": path.stat().st_size}
        for path, count in zip(sorted(folder.glob(f"*{ending}")), counts, strict=True)
    ]
    index = {"__kind__": "wids-shard-index-v1", "wids_version": 1, "shardlist": shards}
    (folder / "shardindex.json").write_text(json.dumps(index))


def write_stats_files(folder, counts):
    for shard, count in enumerate(counts):
        stats = {"count": count + 3, "successes": count}
        (folder / f"{shard:03}_stats.json").write_text(json.dumps(stats))


def numbered_pipeline(paths, reader=None, **options):
    """Its outputs are the number, the payload and a random draw."""

    def graph():
        number, data = fn.readers.webdataset(
            paths=paths, ext=["n", "bin"], dtypes=[types.INT64, types.UINT8], **reader or {}
        )
        return number, data, fn.random.uniform()

    return make(graph, **{"batch_size": 16, "seed": 5} | options)


def numbered_loader(paths, reader=None, options=None, **loader):
    pipe = numbered_pipeline(paths, reader, **options or {})
    return Loader(pipe, **{"shuffle": "blocks", "seed": 3, "ragged": [1]} | loader)


def samples_of(batches, size=1000):
    """The number and the draw of each valid sample. Each must be the one that its index says."""
    found = []
    for batch in batches:
        numbers = batch[0].ravel()
        assert np.array_equal(numbers, batch.indices)
        for number, data, draw, valid in zip(numbers, *batch[1:], batch.valid, strict=True):
            assert data.tobytes() == payload(int(number), size)
            found += [(int(number), float(draw))] * int(valid)
    return found


def numbers_of(batches, size=1000):
    return [number for number, _ in samples_of(batches, size)]


def check_traffic(server, pattern, count, world_size, size=1000):
    """One epoch of all ranks, without a cache. Whatever they ask for counts, at start-up too."""
    server.log.clear()
    seen, steps = [], set()
    for rank in range(world_size):
        place = {"rank": rank, "world_size": world_size}
        loader = numbered_loader(server.s3(pattern), options={"cache_bytes": 0}, **place)
        steps.add(len(loader))
        seen += numbers_of(loader, size)
        del loader
    assert (sorted(seen), len(steps)) == (list(range(count)), 1)
    stored = sum(path.stat().st_size for path in server.root.glob("*.tar"))
    assert server.sent <= 1.15 * stored
    assert len(server.log) < count / 20

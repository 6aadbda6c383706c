"""How much an epoch fetches under mixes, buckets and selections, with no disk cache."""

import numpy as np
import pytest
from mixed_sources import STRIDE, all_samples, mixed_pipeline
from numbered_shards import write_shards
from stoker_program import call

from stoker import Loader, fn, types

COUNTS = [60] * 300, [40] * 150
LENGTHS = [sum(x) for x in COUNTS]
GENERATOR = np.random.default_rng(0)
KEYS = [GENERATOR.geometric(0.4, x).clip(max=8) for x in LENGTHS]
MASKS = [GENERATOR.random(x) < 0.5 for x in LENGTHS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    for source, counts in enumerate(COUNTS):
        write_shards(root / str(source), counts, 9, source * STRIDE)
        call("index", root / str(source))
    return root


@pytest.mark.parametrize(
    "options", [{}, {"buckets": KEYS}, {"select": MASKS}, {"buckets": KEYS, "select": MASKS}]
)
def test_each_byte_goes_to_about_one_rank(folder, server, options):
    def source(number):
        (server.root / str(number)).symlink_to(folder / str(number))
        paths = server.s3(f"{number}/{{000..{len(COUNTS[number]) - 1}}}.tar")
        return lambda: fn.readers.webdataset(paths=paths, ext=["n"], dtypes=[types.INT64])

    sources, seen = [source(0), source(1)], []
    for rank in range(2):
        pipe = mixed_pipeline(sources, batch_size=16, cache_bytes=0)
        seen += all_samples(Loader(pipe, "blocks", rank=rank, world_size=2, **options))
    wanted = options.get("select", [np.ones(x) for x in LENGTHS])
    assert sorted(x[:2] for x in seen) == [
        (s, i) for s in (0, 1) for i in np.flatnonzero(wanted[s])
    ]
    stored = sum(path.stat().st_size for path in folder.glob("*/*.tar"))
    assert server.sent <= 1.15 * stored
    assert len(server.log) < len(seen) / 10

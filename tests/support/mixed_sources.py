"""Sources whose samples say which they are, and worlds of loaders over a mix of them."""

import numpy as np
from running import make

from stoker import Loader, fn, mix

STRIDE = 1_000_000


def array_source(source, length, **reader):
    return lambda: fn.readers.indexed(source * STRIDE + np.arange(length)[:, None], **reader)


def mixed_pipeline(sources, weights=None, epoch_size=None, batch_size=8, **options):
    """Its outputs are the sample's name and a random draw. A source may be just a length."""
    functions = [x if callable(x) else array_source(i, x) for i, x in enumerate(sources)]

    def graph():
        return mix(functions, weights, epoch_size), fn.random.uniform()

    return make(graph, batch_size=batch_size, **{"seed": None} | options)


def samples_of(batch):
    """The source, index and draw of each valid sample, checked against its name."""
    assert np.array_equal(batch[0].ravel(), batch.sources * STRIDE + batch.indices)
    rows = zip(batch.sources.tolist(), batch.indices.tolist(), batch[1].tolist(), strict=True)
    return [row for row, valid in zip(rows, batch.valid, strict=True) if valid]


def make_world(make_pipeline, size, state=None, **options):
    loaders = [Loader(make_pipeline(), rank=x, world_size=size, **options) for x in range(size)]
    for loader in loaders if state else ():
        loader.load_state_dict(state)
    return loaders


def run_world(loaders, steps=None):
    """The batches of that many steps, or of the epoch, in the order of step and rank."""
    (length,) = {len(loader) for loader in loaders}
    epochs = [iter(loader) for loader in loaders]
    batches = [next(x) for _ in range(length if steps is None else steps) for x in epochs]
    if steps is None:
        assert [next(x, None) for x in epochs] == [None] * len(loaders)
    assert all(loader.state_dict() == loaders[0].state_dict() for loader in loaders)
    return batches


def all_samples(batches):
    return [sample for batch in batches for sample in samples_of(batch)]

"""No policy, thread count or optimisation changes the results of any graph."""

import io
import random

import numpy as np
import pytest
from pictures import photo
from running import feed, make, samples

from stoker import OperatorConcurrency, QueueDepthPolicy, fn, math, types


def jpeg(seed):
    file = io.BytesIO()
    photo(30 + 7 * seed, 70 - 5 * seed, seed).save(file, "JPEG", subsampling=seed % 3)
    return np.frombuffer(file.getvalue(), np.uint8)


JPEGS = [jpeg(seed) for seed in range(5)]


def as_bytes(x):
    return fn.cast(x, dtype=types.UINT8)


def fraction():
    return fn.random.uniform(range=[0, 1])


def sized(x):
    return fn.resize(x, size=[12, 15])


# Each makes a uint8 HWC image with three channels out of two.
STEPS = [
    lambda x, y: fn.resize(x, resize_shorter=20),
    lambda x, y: fn.resize(x, size=fn.random.uniform(range=[5, 40], shape=2)),
    lambda x, y: fn.random_resized_crop(x, size=17),
    lambda x, y: fn.crop(x, crop=(9, 11), crop_pos_x=fraction(), out_of_bounds_policy="pad"),
    lambda x, y: fn.slice(x, rel_start=[0.2, 0.1], rel_end=[0.9, 1.0], axis_names="HW"),
    lambda x, y: fn.flip(x, horizontal=fn.random.coin_flip(), vertical=1),
    lambda x, y: fn.crop_mirror_normalize(x, mean=3, dtype=types.UINT8, output_layout="HWC"),
    lambda x, y: fn.transpose(x, perm=[1, 0, 2], transpose_layout=False),
    lambda x, y: x[::-1, ::2, ::-1],
    lambda x, y: fn.copy(x),
    lambda x, y: as_bytes(math.sqrt(x * 1.5 + fraction()) * (types.Constant([1, 2, 3]) + 4)),
    lambda x, y: as_bytes((sized(x) + sized(y) * 2 - 7) // 3),
    lambda x, y: as_bytes(x - fn.reductions.mean(y) / 2),
    lambda x, y: fn.cat(sized(x), sized(y), axis=1),
    lambda x, y: fn.pad(x),
    lambda x, y: fn.normalize(x, batch=True, axes=[0, 1], scale=40, shift=128, dtype=types.UINT8),
    lambda x, y: fn.permute_batch(x, indices=fn.batch_permutation()),
    lambda x, y: fn.python_function(x, function=lambda a: a[::-1] // 2, output_layouts="HWC"),
]


def random_graph(seed):
    rng = random.Random(seed)
    files = feed(JPEGS)
    nodes = [fn.decoders.image(files), fn.decoders.image_random_crop(files)]
    for _ in range(rng.randint(2, 14)):
        step, inputs = rng.choice(STEPS), (rng.choice(nodes[-2:]), rng.choice(nodes))
        nodes += [step(*inputs) for _ in range(rng.choice([1, 1, 2]))]
    return nodes[-1], rng.choice(nodes), rng.choice(nodes).shape()


def results(seed, **options):
    pipe = make(lambda: random_graph(seed), batch_size=len(JPEGS), **options)
    batches = [batch for _ in range(3) for batch in pipe.run()]
    return [
        (batch.layout(), [(x.dtype, x.shape, x.tobytes()) for x in samples(batch)])
        for batch in batches
    ]


@pytest.mark.parametrize("seed", range(60))
def test_settings_change_nothing(seed, monkeypatch):
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    expected = results(seed, num_threads=1, exec_pipelined=False, exec_async=False)
    rng = random.Random(seed)
    for concurrency in OperatorConcurrency:
        for policy in QueueDepthPolicy:
            monkeypatch.setenv("STOKER_OPTIMIZE", rng.choice("0111"))
            options = {"num_threads": rng.randint(1, 6), "prefetch_queue_depth": rng.randint(1, 4)}
            assert (
                results(seed, concurrency=concurrency, queue_policy=policy, **options) == expected
            )

"""Whole pipelines with a mixed decoder, against the same ones on the CPU."""

import comparisons
import pytest
from devices import simulated_only
from pictures import photo
from running import make, samples

from stoker import StreamPolicy, fn, simulator
from stoker.auto_aug import auto_augment, rand_augment, trivial_augment

NORMAL = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    (root / "a").mkdir()
    for index in range(8):
        photo(40, 40 + 8 * (index % 4), index).save(root / f"a/{index}.jpg", subsampling=index % 3)
    return root


def train(jpegs):
    images = fn.resize(fn.decoders.image_random_crop(jpegs, device="mixed"), size=[24, 24])
    return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **NORMAL)


def decode(jpegs):
    return fn.decoders.image(jpegs, device="mixed")


def validate(jpegs):
    images = fn.resize(decode(jpegs), resize_shorter=32)
    return fn.crop_mirror_normalize(images, crop=(24, 24), **NORMAL)


GRAPHS = {
    "decode": decode,
    "train": train,
    "validate": validate,
    "auto_augment": lambda x: auto_augment.auto_augment(decode(x), shape=[40, 40]),
    "rand_augment": lambda x: rand_augment.rand_augment(decode(x), n=2, m=9, shape=[40, 40]),
    "trivial_augment": lambda x: trivial_augment.trivial_augment_wide(decode(x)),
}


def results(root, name, **options):
    def graph():
        jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
        return GRAPHS[name](jpegs), labels.gpu()

    pipe = make(graph, batch_size=16, **options)
    assert not any(node.falls_back or node.operator == "to_cpu" for node in pipe.plan().nodes)
    return [samples(batch.as_cpu()) for _ in range(3) for batch in pipe.run()]


@pytest.mark.parametrize("name", GRAPHS)
def test_every_policy_gives_the_cpu_s_images(root, name, monkeypatch):
    ours = [results(root, name, stream_policy=policy) for policy in StreamPolicy]
    monkeypatch.setenv("STOKER_DEVICE", "cpu")
    for first, *others, expected in zip(*ours, results(root, name), strict=True):
        comparisons.close(first, expected)
        for other in others:
            comparisons.exact(other, first)


@simulated_only
@pytest.mark.parametrize("decoder", ["image", "image_random_crop"])
def test_a_mixed_decoder_sends_its_packets_and_its_jobs_and_launches_two_kernels(root, decoder):
    def graph():
        jpegs, _ = fn.readers.file(file_root=root)
        return getattr(fn.decoders, decoder)(jpegs, device="mixed")

    pipe = make(graph, batch_size=8, prefetch_queue_depth=1)
    before = simulator.report()
    for _ in range(5):
        pipe.run()
    after = simulator.report()
    assert (after.transfers - before.transfers, after.launches - before.launches) == (10, 10)

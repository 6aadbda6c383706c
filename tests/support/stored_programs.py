"""The programs whose files are in tests/compatibility/stored. They run in such a folder.

They stand for users' programs, so they never change, and neither does this module's name, which
the pickles hold. Add new ones instead.
"""

from pathlib import Path

import numpy as np

import stoker
from stoker import Loader, Pipeline, fn, math, newaxis, ops, pipeline_def, tfrecord, types
from stoker.auto_aug import auto_augment, rand_augment, trivial_augment
from stoker.plugin.base_iterator import _DaliBaseIterator

STORED = Path(__file__).parents[1] / "compatibility" / "stored"
SAMPLES = 7


def decoded(device="cpu", **arguments):
    files, labels = fn.readers.file(file_root="photos", random_shuffle=True, **arguments)
    return fn.decoders.image(files, device=device), labels


def plain():
    files, labels = fn.readers.file(file_root="photos", random_shuffle=True)
    images = fn.resize(fn.decoders.image_random_crop(files), size=[12, 16])
    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mirror=mirror, mean=[9, 8, 7], std=[2, 3, 4])
    return images, labels, mirror, fn.random.normal(shape=[2]), fn.random.uniform(seed=3)


def sign(x):
    if x < -0.3:
        return -1
    return 1 if x > 0.3 else 0


def conditionals():
    images, _ = decoded()
    x, coin = fn.random.uniform(), fn.random.coin_flip()
    if coin and not -0.5 < x < 0:
        images, y = fn.flip(images), fn.random.normal()
    elif x > 0.5 or sign(x) == 0:
        images, y = fn.crop(images, crop=[8, 8], crop_pos_x=fn.random.uniform(range=[0, 1])), x
    else:
        y = 5.0
    z = stoker.switch(fn.random.choice(3), [lambda: x, fn.random.uniform, lambda: 2.0])
    return images, y, stoker.cond(coin, lambda: z, lambda: -z), sign(x)


def arithmetic():
    images, labels = decoded()
    x, n = fn.random.uniform(shape=[3]), fn.random.choice(5)
    mixed = (images[1:-1, ::2] * types.Constant(0.5).float32() + x[newaxis, newaxis("W")]) / 3
    whole = ((n << 2 | 1) ^ labels) % 7 - n // 2 + (n >= 2) * np.uint8(4) + (~n & 3) ** 2
    curved = math.clamp(math.atan2(x, 2), -0.2, 0.3) + math.sqrt(abs(x)) - math.max(x, 0)
    return mixed, whole, curved, types.Constant([5, 6, 7, 8, 9])[n], images.shape()[..., 0]


def auto():
    images, _ = decoded()
    return auto_augment.auto_augment(images, shape=images.shape())


def rand():
    return rand_augment.rand_augment(decoded()[0], n=1, m=20, max_translate_abs=8)


def trivial():
    return trivial_augment.trivial_augment_wide(decoded()[0], num_magnitude_bins=3, seed=4)


def draws():
    """The random operators that the others leave out."""
    images, labels = decoded()
    small = fn.random_resized_crop(images, size=[6, 6])
    mask = fn.cast(images[:, :, 0] // 64, dtype=types.INT32)
    boxes = types.Constant([[0.2, 0.2, 0.7, 0.7]])
    return (
        small,
        fn.random.beta(alpha=2, beta=3),
        fn.batch_permutation(allow_repetitions=True),
        fn.noise.gaussian(small, stddev=60),
        fn.noise.shot(small, factor=60),
        fn.noise.salt_and_pepper(small, prob=0.3),
        fn.random_crop(images, size=[2, 1]),
        fn.random_erase(small, probability=1),
        fn.mixup(small, labels, num_classes=4, draw="sample")[1],
        fn.cutmix(small, labels, num_classes=4)[0],
        *fn.random_crop_generator(images.shape()),
        *fn.random_bbox_crop(boxes, scaling=[0.3, 1], allow_no_crop=False, bbox_layout="xyXY")[:2],
        fn.roi_random_crop(mask, crop_shape=[9, 9], roi_start=[7, 7], roi_shape=[2, 2]),
        fn.segmentation.random_mask_pixel(mask, foreground=1),
        fn.segmentation.random_object_bbox(mask, format="box"),
    )


def readers():
    """A state holds a fingerprint of each reader's data."""
    feature = {"n": tfrecord.FixedLenFeature([], tfrecord.int64)}
    return (
        fn.readers.file(file_list="list.txt")[1],
        fn.readers.webdataset(paths="shard.tar", ext="cls"),
        fn.readers.tfrecord(path="shard.tfrecord", features=feature)["n"],
        fn.readers.numpy(file_root="arrays"),
        fn.readers.coco(file_root="photos", annotations_file="coco.json", image_ids=True)[3],
        fn.readers.indexed(np.arange(SAMPLES) * 10),
        fn.readers.indexed(range(SAMPLES)),
    )


def numbered(info):
    if info.iteration == 2:
        raise StopIteration
    return np.array([info.epoch_idx, info.idx_in_epoch])


def sourced():
    return fn.external_source(numbered, batch=False), fn.random.uniform()


def on_gpu():
    images, _ = decoded("mixed")
    return fn.resize(images, size=[8, 8]), fn.flip(images, name="flipped") + 1


def make(graph, **options):
    options = {"batch_size": 2, "num_threads": 2, **options}
    return pipeline_def(graph, enable_conditionals=graph is conditionals, **options)()


def loader(graph):
    return Loader(make(graph), shuffle=True, seed=5, world_size=1)


def double(x):
    return x * 2


class Subclass(Pipeline):
    """It has each kind of Python object that a graph can hold."""

    def __init__(self, shift):
        super().__init__(2, 1, seed=6, enable_checkpointing=True)
        self.shift, self.cast = shift, ops.Cast(dtype=types.FLOAT)

    def numbers(self, iteration):
        return np.arange(2) + iteration * self.shift

    def define_graph(self):
        x = fn.python_function(fn.external_source(self.numbers), function=double)
        rows, items = fn.readers.indexed(np.arange(4)), fn.readers.indexed(range(5))
        return stoker.cond(fn.random.coin_flip(), lambda: self.cast(x), lambda: 0.5), rows, items


class Labels(_DaliBaseIterator):
    def __next__(self):
        return [batch for outputs, _ in self._next_outputs() for batch in outputs]


def iterator(checkpoints=(None, None)):
    def graph(shard):
        labels = decoded(name="reader", shard_id=shard, num_shards=2)[1]
        return labels, fn.random.uniform()

    define = pipeline_def(graph, batch_size=3, num_threads=1, enable_checkpointing=True)
    pipes = [define(shard, checkpoint=saved) for shard, saved in enumerate(checkpoints)]
    return Labels(pipes, reader_name="reader", auto_reset=True)


def summary(sample):
    """Its numbers; or if they are many, its shape and a mean in which each has its own weight."""
    sample = np.asarray(sample)
    if sample.size <= 8:
        return sample.ravel().tolist()
    return [*sample.shape, float(np.average(sample.ravel(), weights=np.arange(sample.size) % 17))]


def summarize(batches):
    """One list of numbers for a step."""
    return [float(f"{x:.7g}") for batch in batches for sample in batch for x in summary(sample)]


def runs(pipe, count=4):
    """An epoch's end is an empty step."""
    steps = []
    for _ in range(count):
        try:
            steps.append(summarize(pipe.run()))
        except StopIteration:
            steps.append([])
            pipe.reset()
    return steps


def two_epochs(batches):
    """The rest of this one, and the next. Each step begins with its epoch and indices, if known."""
    steps = []
    for _ in range(2):
        for batch in batches:
            place = [batch.epoch, *batch.indices.tolist()] if hasattr(batch, "indices") else []
            steps.append(place + summarize(batch))
        steps.append([])
    return steps


def assert_same_steps(steps, recorded):
    assert list(map(len, steps)) == list(map(len, recorded))
    for step, expected in zip(steps, recorded, strict=True):
        np.testing.assert_allclose(step, expected, rtol=1e-3, atol=1e-6)


def coco_outputs(**source):
    options = {"polygon_masks": True, "image_ids": True, "category_ids": True}
    return runs(make(lambda: tuple(fn.readers.coco(file_root="photos", **options, **source))))

"""mixup, cutmix and one_hot give the CPU's bits, from the same draws."""

import numpy as np
import pytest
from devices import check_launches, check_on_gpu
from random_images import TYPES, random_images
from running import feed, make

from stoker import cond, fn, types
from stoker.errors import DataError

MIXERS = [fn.mixup, fn.cutmix]
# Two neighbours are of one class.
CLASSES = [np.array([x], np.int32) for x in (3, 0, 0, 6, 1)]


@pytest.mark.parametrize("size", [(1, 1), (0, 4), (5, 7), (41, 37)])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("mixer", MIXERS)
def test_mixing(mixer, dtype, size):
    def operator(x, labels):
        by_sample = mixer(fn.flip(x), labels, num_classes=7, draw="sample", alpha=0.5)
        return *mixer(x, labels, num_classes=7), *by_sample

    check_on_gpu(operator, random_images([size] * 5, 3, dtype), CLASSES, compare="exact")


@pytest.mark.parametrize("mixer", MIXERS)
def test_soft_labels(mixer):
    def operator(x, labels):
        smooth = fn.one_hot(labels, num_classes=7, on_value=0.94, off_value=0.01)
        return tuple(mixer(x, smooth, draw="sample"))

    check_on_gpu(operator, random_images([(9, 6)] * 5, 3), CLASSES, compare="exact")


@pytest.mark.parametrize("draw", ["batch", "sample"])
def test_smoothing_and_a_choice_for_the_batch(draw):
    def operator(x, labels):
        common = {"num_classes": 7, "label_smoothing": 0.1, "probability": 0.5, "draw": draw}
        cutmix, mixup = (lambda f=f: f(x, labels, **common) for f in MIXERS[::-1])
        coins = [
            fn.per_batch(fn.random.coin_flip(probability=p, device="cpu")) for p in (0, 0.5, 1)
        ]
        return fn.per_batch(fn.flip(x)), *(y for coin in coins for y in cond(coin, cutmix, mixup))

    check_on_gpu(operator, random_images([(9, 6)] * 5, 3), CLASSES, compare="exact")


@pytest.mark.parametrize("mixer", MIXERS)
def test_launches(mixer):
    def operator(x, labels):
        return tuple(mixer(x, labels, num_classes=7))

    check_launches(operator, random_images([(9, 6)] * 5, 3), CLASSES)


@pytest.mark.parametrize("mixer", MIXERS)
def test_labels_from_the_host_take_no_transfer_and_are_checked(mixer):
    def graph():
        images = feed(random_images([(4, 4)] * 5, 3)).gpu()
        return tuple(mixer(images, feed(CLASSES).gpu(), num_classes=6))

    pipe = make(graph, batch_size=5)
    assert [x.operator for x in pipe.plan().nodes if x.operator.startswith("to_")] == ["to_gpu"]
    with pytest.raises(DataError, match="between 0 and 5; got 6"):
        pipe.run()


@pytest.mark.parametrize("dtype", TYPES)
def test_one_hot_of_each_type(dtype):
    def operator(x):
        results = (types.FLOAT, types.UINT8, types.FLOAT16, types.INT64)
        return tuple(
            fn.one_hot(x, num_classes=5, dtype=to, on_value=9, off_value=2) for to in results
        )

    labels = [np.array(x).astype(dtype) for x in ([0, 4, 5, 1.7], [], [-1, -0.5, 100])]
    check_on_gpu(operator, labels, compare="exact")


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot_of_masks(axis):
    def operator(x):
        return fn.one_hot(x, num_classes=3, axis=axis), fn.one_hot(x, num_classes=0, axis=axis)

    masks = [x % 4 for x in random_images([(13, 21), (0, 2), (1, 1)])]
    check_on_gpu(operator, masks, compare="exact")
    check_launches(operator, masks)

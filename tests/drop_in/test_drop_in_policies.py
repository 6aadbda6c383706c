"""Each native result must be one that torchvision can give, and come as often."""

import itertools
from functools import partial

import numpy as np
import PIL.Image
import pytest
from drop_in import in_memory, natively
from outcomes import assert_same_odds, of_unknown_size
from torchvision import transforms as v1
from torchvision.transforms import AutoAugmentPolicy, InterpolationMode, v2
from torchvision.transforms.autoaugment import _apply_op

from stoker.plugin.torchvision import DataLoader

each_api = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])


def noise(height, width, *channels):
    """Its levels are uneven and do not span the range, so that every operation shows."""
    levels = np.random.default_rng(width).random((height, width, *channels)) ** 2
    return PIL.Image.fromarray(np.uint8(20 + 215 * levels))


def results_of(policy, image, name, level, bins):
    """With each sign that the magnitude may have."""
    if isinstance(policy, v2.Transform):
        make, signed = policy._AUGMENTATION_SPACE[name]
        table = make(bins, image.height, image.width)
        apply = partial(policy._apply_image_or_video_transform, fill=policy._fill)
    else:
        table, signed = space_of(policy, image, bins)[name]
        apply = partial(_apply_op, fill=policy.fill)
    magnitude = 0.0 if table is None or not table.ndim else float(table[level])
    signs = (1, -1) if signed else (1,)
    return [apply(image, name, x * magnitude, interpolation=policy.interpolation) for x in signs]


def space_of(policy, image, bins):
    if isinstance(policy, v2.Transform):
        return policy._AUGMENTATION_SPACE
    if isinstance(policy, v1.TrivialAugmentWide):
        return policy._augmentation_space(bins)
    return policy._augmentation_space(bins, image.size[::-1])


def after_any_operations(policy, levels, rounds, image):
    bins, images = policy.num_magnitude_bins, [image]
    for _ in range(rounds):
        cases = itertools.product(images, space_of(policy, image, bins), levels)
        images = [x for case in cases for x in results_of(policy, *case, bins)]
    return {x.tobytes() for x in images}


def after_any_sub_policy(policy, image):
    possible = set()
    for steps in getattr(policy, "policies", None) or policy._policies:
        images = [image]
        for name, chance, level in steps:
            changed = [y for x in images for y in results_of(policy, x, name, level, 10)]
            images = changed * (chance > 0) + images * (chance < 1)
        possible |= {x.tobytes() for x in images}
    return possible


@each_api
@pytest.mark.parametrize(
    ("options", "channels"),
    [
        ({}, [3]),
        ({"num_ops": 1, "magnitude": 30, "fill": [9, 99, 199]}, [3]),
        ({"num_ops": 1, "num_magnitude_bins": 11, "interpolation": InterpolationMode.BICUBIC}, []),
    ],
)
def test_rand_augment(api, options, channels):
    policy = api.RandAugment(**options)
    possible = partial(after_any_operations, policy, [policy.magnitude], policy.num_ops)
    transform = of_unknown_size(policy) if policy.magnitude == 30 else policy
    assert_same_odds(transform, [noise(21, 30, *channels)], 2500, possible)


@each_api
@pytest.mark.parametrize("bins", [31, 3])
def test_trivial_augment_wide(api, bins):
    policy = api.TrivialAugmentWide(bins, InterpolationMode.BILINEAR, fill=128)
    possible = partial(after_any_operations, policy, range(bins), 1)
    assert_same_odds(policy, [noise(34, 37, 3)], 3000, possible)


@each_api
@pytest.mark.parametrize("name", AutoAugmentPolicy)
def test_auto_augment(api, name):
    policy = api.AutoAugment(name)
    possible = partial(after_any_sub_policy, policy)
    assert_same_odds(of_unknown_size(policy), [noise(21, 30, 3)], 2500, possible)


@each_api
@pytest.mark.parametrize(("bins", "level"), [(10, 3), (10, 6), (31, 9), (50, 49)])
def test_shifts_follow_each_pictures_size(api, bins, level):
    """At multiples of 331, they lie within a rounding error of whole numbers."""
    policy = api.RandAugment(1, level, bins)
    images = [noise(3, 331 * i) for i in range(1, 8)] + [noise(662, 5), noise(40, 57)]
    results = natively(of_unknown_size(policy), images, 150)
    for i, image in enumerate(images):
        ours = {x.tobytes() for x in results[150 * i : 150 * (i + 1)]}
        assert len(ours - after_any_operations(policy, [level], 1, image)) == 0


def test_other_magnitudes_by_size_run_in_python():
    policy = v2.RandAugment()
    make, _ = policy._AUGMENTATION_SPACE["TranslateX"]
    policy._AUGMENTATION_SPACE = {"Rotate": (make, True)}
    dataset = in_memory(np.zeros((1, 8, 9, 3), np.uint8), of_unknown_size(policy))
    with pytest.warns(UserWarning, match="magnitudes of its own for Rotate"):
        list(DataLoader(dataset, collate_fn=list))

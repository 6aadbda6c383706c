"""Colours, policies and warps on uint8 tensors in a graph, against torchvision itself."""

from collections import Counter

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import assert_same, natively
from pictures import photo
from torchvision import transforms as v1
from torchvision.transforms import InterpolationMode, v2

pytestmark = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])


def on_tensors(api, transform):
    return api.Compose([v2.ToImage() if api is v2 else v1.PILToTensor(), transform])


def outcomes(results):
    counts = Counter(x.numpy().tobytes() for x in results)
    return {result: count / len(results) for result, count in counts.items()}


def assert_same_outcomes(transform, image, times):
    torch.manual_seed(0)
    theirs = outcomes([transform(image) for _ in range(times)])
    ours = outcomes(natively(transform, [image], times))
    assert ours.keys() == theirs.keys()
    assert max(abs(ours[x] - theirs[x]) for x in ours) < 3 / times**0.5


def test_every_colour_is_adjusted_exactly(api):
    colours = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    colours[:100] = colours[:100] // 51 * 51  # greys, and ties between channels
    image = PIL.Image.fromarray(colours)
    for name, amount in [("hue", -0.5), ("hue", 0.125), ("saturation", 1.5), ("contrast", 0.25)]:
        transform = on_tensors(api, api.ColorJitter(**{name: (amount, amount)}))
        assert_same(natively(transform, [image])[0], transform(image))


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_adjustments_come_in_every_order(api, mode):
    jitter = api.ColorJitter((1.25, 1.25), (0.75, 0.75), (1.5, 1.5), (0.25, 0.25))
    assert_same_outcomes(on_tensors(api, jitter), photo(12, 16, 0).convert(mode), 600)


def test_a_policy_has_torchvisions_outcomes(api):
    image = photo(34, 38, 1).point(lambda x: 20 + x * 0.8)
    for policy in api.RandAugment(1, 24, fill=99), api.TrivialAugmentWide(3):
        assert_same_outcomes(on_tensors(api, policy), image, 1500)


def test_transforms_come_in_every_order(api):
    parts = [api.RandomSolarize(99, 1), api.RandomPosterize(2, 1), api.RandomEqualize(1)]
    assert_same_outcomes(on_tensors(api, api.RandomOrder(parts)), photo(30, 40, 0), 300)


@pytest.mark.parametrize("mode", [InterpolationMode.NEAREST, InterpolationMode.BILINEAR])
def test_a_given_warp_differs_only_at_ties(api, mode):
    rng, image = np.random.default_rng(0), photo(50, 70, 2)
    for trial in range(12):
        angle, scale, shear = map(float, np.float32(rng.uniform([-180, 0.5, -40], [180, 2, 40])))
        options = {"interpolation": mode, "fill": [0, 77, [1, 2, 3]][trial % 3]}
        options["center"] = [9, 20] if trial % 4 == 0 else None
        warps = (
            api.RandomRotation((angle, angle), **options),
            api.RandomAffine((angle, angle), None, (scale, scale), (shear, shear), **options),
        )
        transform = on_tensors(api, warps[trial % 2])
        difference = (natively(transform, [image])[0].int() - transform(image)).abs()
        assert (difference > 0).float().mean() < 0.001
        assert mode is InterpolationMode.NEAREST or difference.max() <= 1

"""The transforms of colours and levels, against torchvision itself."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from drop_in import assert_same, in_memory, natively
from PIL import Image
from torchvision import transforms as v1
from torchvision.transforms import v2

from stoker.plugin.torchvision import DataLoader

both_interfaces = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])
both_modes = pytest.mark.parametrize("mode", ["RGB", "L"])

# The name, the arguments, and how far the result may be from torchvision's on uint8 tensors.
CERTAIN = [
    ("Grayscale", {}, 1),
    ("Grayscale", {"num_output_channels": 3}, 1),
    ("RandomGrayscale", {"p": 1}, 1),
    ("RandomSolarize", {"threshold": 100, "p": 1}, 0),
    ("RandomSolarize", {"threshold": 99.5, "p": 1}, 0),
    ("RandomPosterize", {"bits": 3, "p": 1}, 0),
    ("RandomInvert", {"p": 1}, 0),
    ("RandomAutocontrast", {"p": 1}, 1),
    ("RandomEqualize", {"p": 1}, 0),
    ("RandomAdjustSharpness", {"sharpness_factor": 0.3, "p": 1}, 1),
    ("RandomAdjustSharpness", {"sharpness_factor": 4, "p": 1}, 1),
]


def pictures(mode):
    rng = np.random.default_rng(0)
    sizes = [(1, 1), (2, 9), (9, 2), (3, 3), *rng.integers(4, 70, (6, 2))]
    ends = [np.sort(rng.integers(0, 256, (2, 3)), axis=0) for _ in sizes]
    arrays = [
        rng.integers(*x, (*size, 3), endpoint=True) for x, size in zip(ends, sizes, strict=True)
    ]
    return [Image.fromarray(x.astype(np.uint8)).convert(mode) for x in arrays]


def check(transform, mode, tolerance=0):
    images = pictures(mode)
    for ours, image in zip(natively(transform, images), images, strict=True):
        assert_same(ours, transform(image), tolerance)


@both_interfaces
@both_modes
@pytest.mark.parametrize(("name", "arguments", "tolerance"), CERTAIN)
def test_transforms_that_are_sure_to_apply(api, mode, name, arguments, tolerance):
    transform = getattr(api, name)(**arguments)
    check(transform, mode)
    to_tensor = v2.ToImage() if api is v2 else v1.PILToTensor()
    check(api.Compose([to_tensor, transform]), mode, tolerance)


@both_modes
def test_rgb(mode):
    check(v2.RGB(), mode)
    check(v2.Compose([v2.ToImage(), v2.RGB()]), mode)
    check(v2.Compose([v2.RGB(), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]), mode)


@both_interfaces
@both_modes
@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue"])
def test_jitter_by_a_fixed_amount(api, mode, name):
    for amount in [-0.5, -0.2, 0.001, 0.4] if name == "hue" else [0, 0.35, 1.9, 5]:
        check(api.ColorJitter(**{name: (amount, amount)}), mode)


@both_interfaces
def test_jitter_takes_every_order_equally_often(api):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8))
    amounts = {"brightness": 1.3, "contrast": 0.6, "saturation": 1.7, "hue": 0.25}
    possible = set()
    for order in itertools.permutations(amounts):
        steps = [api.ColorJitter(**{name: (amounts[name],) * 2}) for name in order]
        possible.add(api.Compose(steps)(image).tobytes())
    jitter = api.ColorJitter(**{name: (x, x) for name, x in amounts.items()})
    counts = Counter(x.tobytes() for x in natively(jitter, [image], times=2400))
    assert len(possible) == 24
    assert set(counts) == possible
    assert all(60 < count < 140 for count in counts.values())


@both_interfaces
@pytest.mark.parametrize(
    "arguments",
    [
        {"brightness": 0.4},
        {"contrast": (0.2, 1.3)},
        {"saturation": 1.5},
        {"hue": (-0.05, 0.1)},
        {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1},
    ],
)
def test_jitter_has_torchvisions_distribution(api, arguments):
    image, times = Image.fromarray(np.array([[(150, 110, 60), (20, 40, 90)]], np.uint8)), 1000
    jitter = api.ColorJitter(**arguments)
    torch.manual_seed(0)
    theirs = np.array([jitter(image) for _ in range(times)])
    ours = np.array(natively(jitter, [image], times))
    shares = [(x[..., np.newaxis] <= np.arange(256)).mean(axis=0) for x in (ours, theirs)]
    assert np.abs(shares[0] - shares[1]).max() < 0.09  # Kolmogorov and Smirnov's, at 0.1%


@both_interfaces
@pytest.mark.parametrize(("name", "arguments"), [x[:2] for x in CERTAIN if "p" in x[1]])
def test_the_chance_is_obeyed(api, name, arguments):
    image = Image.fromarray(np.random.default_rng(0).integers(30, 200, (20, 20, 3), np.uint8))
    changed = getattr(api, name)(**arguments)(image).tobytes()
    transform = getattr(api, name)(**{**arguments, "p": 0.25})
    counts = Counter(x.tobytes() for x in natively(transform, [image], times=400))
    assert set(counts) == {changed, image.tobytes()}
    assert 70 < counts[changed] < 130


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "steps",
    [
        [v2.ToImage(), v1.ColorJitter(contrast=(1.5, 1.5))],
        [v2.ToImage(), v1.RandomInvert(1)],
        [v1.ToTensor(), v1.RandomSolarize(0.5, 1)],
        [v1.ToTensor(), v1.Grayscale()],
    ],
)
def test_other_inputs_are_left_to_python(steps):
    image, transform = pictures("RGB")[-1], v2.Compose(steps)
    loader = DataLoader(in_memory(np.asarray(image)[np.newaxis], transform), collate_fn=list)
    assert "Python" in loader.explain()
    [[(ours, _)]] = loader
    assert_same(ours, transform(image))

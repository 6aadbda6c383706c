"""Trying a transform in both of torchvision's interfaces, and on each form of picture."""

import numpy as np
import PIL.Image
import pytest
from drop_in import assert_same, natively
from torchvision import transforms as v1
from torchvision.transforms import v2

both_interfaces = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])
in_each_form = pytest.mark.parametrize("form", ["pil", "bytes", "floats", "normalised"])


def pictures(count, channels=3, least=1, most=20):
    random = np.random.default_rng(count)
    tail = (3,) if channels == 3 else ()
    shapes = [(*random.integers(least, most + 1, 2), *tail) for _ in range(count)]
    return [PIL.Image.fromarray(random.integers(0, 256, x, np.uint8)) for x in shapes]


def after(form, api, transform):
    before = {
        "pil": [],
        "bytes": [api.PILToTensor()],
        "floats": [v1.ToTensor()],
        "normalised": [v1.ToTensor(), api.Normalize([0.4], [0.3])],
    }
    return api.Compose([*before[form], transform])


def check(transform, images, tolerance=0):
    for ours, image in zip(natively(transform, images), images, strict=True):
        assert_same(ours, transform(image), tolerance)


def distance(a, b):
    """Kolmogorov and Smirnov's, scaled so that chance exceeds 2 once in 1500 times."""
    points = np.concatenate([a, b])
    first, second = (np.searchsorted(np.sort(x), points, "right") / len(x) for x in (a, b))
    return np.abs(first - second).max() / np.sqrt(1 / len(a) + 1 / len(b))

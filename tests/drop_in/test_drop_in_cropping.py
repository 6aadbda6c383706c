"""Crops, flips and padding against torchvision's own."""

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


@both_interfaces
@in_each_form
@pytest.mark.parametrize("channels", [1, 3])
def test_center_crop(api, form, channels):
    for size in 7, (4, 11):
        check(after(form, api, api.CenterCrop(size)), pictures(30, channels))


@both_interfaces
@in_each_form
@pytest.mark.parametrize("name", ["RandomHorizontalFlip", "RandomVerticalFlip"])
def test_flips(api, form, name):
    for p in 0, 1:
        check(after(form, api, getattr(api, name)(p)), pictures(4))


@pytest.mark.parametrize("kind", [v1.RandomHorizontalFlip, v2.RandomVerticalFlip])
def test_flips_are_as_frequent_as_asked(kind):
    [image] = pictures(1, least=3)
    assert np.mean([x != image for x in natively(kind(0.3), [image], 2000)]) == pytest.approx(
        0.3, abs=0.04
    )

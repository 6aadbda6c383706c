"""Resize, RandomResizedCrop and the classifiers' preset, against torchvision."""

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import assert_same, in_memory, natively
from drop_in_forms import check
from torchvision import models
from torchvision import transforms as v1
from torchvision.transforms import InterpolationMode as Mode
from torchvision.transforms import v2

from stoker.plugin.torchvision import DataLoader

SIZES = [{"size": 33}, {"size": [21]}, {"size": (50, 37)}, {"size": 30, "max_size": 41}]


def noise(channels, count=8):
    random = np.random.default_rng(channels)
    shapes = [*random.integers(15, 130, (count, 2)), (50, 37), (33, 33), (25, 74)]
    arrays = (random.integers(0, 256, (*shape, channels), np.uint8) for shape in shapes)
    return [PIL.Image.fromarray(x.squeeze()) for x in arrays]


@pytest.mark.parametrize("api", [v1, v2])
@pytest.mark.parametrize(
    "mode", [Mode.NEAREST, Mode.NEAREST_EXACT, Mode.BILINEAR, Mode.BICUBIC, Mode.LANCZOS]
)
@pytest.mark.parametrize("channels", [1, 3])
def test_pil_images_are_exact(api, mode, channels):
    for size in SIZES:
        check(api.Resize(**size, interpolation=mode), noise(channels))


def test_the_longer_side_alone():
    check(v2.Resize(None, max_size=47), noise(3))


@pytest.mark.parametrize("height", [500, 501])
def test_a_very_tall_image(height):
    check(v1.Resize((40, 9)), [noise(3)[0].resize((5, height), PIL.Image.Resampling.NEAREST)])


@pytest.mark.parametrize(
    ("api", "mode", "antialias", "tolerance"),
    [
        (v2, Mode.NEAREST, True, 0),
        (v2, Mode.BILINEAR, True, 0),
        (v2, Mode.BICUBIC, True, 0),
        (v2, Mode.BILINEAR, False, 1),
        (v1, Mode.NEAREST, True, 0),
        (v1, Mode.BILINEAR, True, 1),
        (v1, Mode.BILINEAR, False, 1),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_tensors_of_bytes(api, mode, antialias, tolerance, channels):
    for size in SIZES:
        resize = api.Resize(**size, interpolation=mode, antialias=antialias)
        check(api.Compose([api.PILToTensor(), resize]), noise(channels), tolerance)


@pytest.mark.parametrize(
    "weights", [models.ResNet50_Weights.DEFAULT, models.EfficientNet_B0_Weights.DEFAULT]
)
def test_the_preset_of_a_classifier(weights):
    check(weights.transforms(), noise(3, count=2))


@pytest.mark.parametrize("api", [v1, v2])
@pytest.mark.parametrize("ratio", [(3 / 4, 4 / 3), (1.1, 1.1), (0.2, 9)])
def test_a_window_that_never_fits_gives_way_to_the_centre(api, ratio):
    check(api.RandomResizedCrop((20, 31), scale=(2, 3), ratio=ratio), noise(3, count=20))


def distance(ours, theirs):
    """Kolmogorov and Smirnov's."""
    edges = np.union1d(ours, theirs)
    below = [np.searchsorted(np.sort(x), edges, "right") / len(x) for x in (ours, theirs)]
    return abs(below[0] - below[1]).max()


@pytest.mark.parametrize(
    ("shape", "ranges"),
    [((30, 40), {}), ((40, 9), {}), ((6, 7), {"scale": (0.01, 0.5), "ratio": (0.3, 1.2)})],
)
def test_windows_are_drawn_as_torchvisions(shape, ranges):
    places = np.dstack([*np.indices(shape), np.zeros(shape)]).astype(np.uint8)
    image = PIL.Image.fromarray(places)
    transform = v1.RandomResizedCrop(40, interpolation=Mode.NEAREST, **ranges)
    results = np.array(natively(transform, [image], times=3000))[..., :2].astype(int)
    ours = np.hstack([results[:, 0, 0], results[:, -1, -1] - results[:, 0, 0] + 1])
    torch.manual_seed(0)
    theirs = np.array([transform.get_params(image, transform.scale, transform.ratio) for _ in ours])

    def features(windows):
        top, left, height, width = windows.T
        return top, left, height, width, height * width, width / height

    assert max(map(distance, features(ours), features(theirs))) < 0.05


@pytest.mark.parametrize(
    "steps",
    [
        [v1.Resize(9, Mode.BOX)],
        [v1.ToTensor(), v1.Resize(9)],
        [v1.PILToTensor(), v1.Resize(9, Mode.BICUBIC)],
    ],
)
def test_other_arithmetic_runs_in_python(steps):
    dataset = in_memory(np.asarray(noise(3)[0])[None], v1.Compose(steps))
    with pytest.warns(Warning, match="Resize"):
        ((image, _),) = next(iter(DataLoader(dataset, collate_fn=list)))
    assert_same(image, dataset[0][0])

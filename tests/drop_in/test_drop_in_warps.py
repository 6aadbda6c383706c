import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import assert_same, in_memory, natively
from outcomes import assert_same_odds, of_unknown_size
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

from stoker.plugin.torchvision import DataLoader

MODES = [InterpolationMode(x) for x in ("nearest", "bilinear", "bicubic", "nearest-exact")]

each_api = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])


def random_images(rng, channels, count=3):
    shapes = [(*rng.integers(1, 70, 2), channels)[: 2 + (channels > 1)] for _ in range(count)]
    return [PIL.Image.fromarray(rng.integers(0, 256, x, np.uint8)) for x in shapes]


def random_options(rng, trial):
    """Gives the number of channels too."""
    channels = 1 if trial % 5 == 0 else 3
    fill = [0, 99.7, tuple(rng.integers(0, 256, channels).tolist())][trial % 3]
    center = rng.integers(-5, 40, 2).tolist() if rng.random() < 0.4 else None
    return channels, {"interpolation": MODES[trial % 4], "fill": fill, "center": center}


def assert_agree(transform, images):
    for ours, image in zip(natively(transform, images), images, strict=True):
        assert_same(ours, transform(image))


@each_api
@pytest.mark.filterwarnings("ignore:.*center")
def test_a_given_rotation_is_exact(api):
    rng = np.random.default_rng(0)
    for trial in range(40):
        channels, options = random_options(rng, trial)
        angle = rng.uniform(-400, 400) if trial < 24 else 90.0 * rng.integers(-2, 5)
        transform = api.RandomRotation((angle, angle), expand=rng.random() < 0.5, **options)
        assert_agree(transform, random_images(rng, channels))


@each_api
def test_a_given_affine_map_is_exact(api):
    rng = np.random.default_rng(1)
    for trial in range(60):
        channels, options = random_options(rng, trial)
        parts = rng.uniform([-180, 0.5, -50, -50], [180, 2, 50, 50])
        if trial % 7 < 3:  # Round numbers put positions on the edges of pixels.
            parts = rng.choice([0, 45, 90]), rng.choice([0.8, 1, 2]), *rng.choice([0, 45], 2)
        angle, scale, *shear = map(float, parts)
        shear = np.repeat(shear[: 1 + trial % 2], 2).tolist()
        transform = api.RandomAffine((angle, angle), None, (scale, scale), shear, **options)
        assert_agree(transform, random_images(rng, channels))


def test_a_fill_by_class_is_that_for_pil_images():
    images = random_images(np.random.default_rng(2), 3)
    for key in (PIL.Image.Image, tv_tensors.Image):
        assert_agree(v2.RandomRotation((30, 30), fill={key: (1, 2, 3), "others": 77}), images)


@each_api
@pytest.mark.parametrize("knows_size", [False, True])
def test_shifts_are_whole_and_have_torchvisions_odds(api, knows_size):
    image = PIL.Image.fromarray(np.random.default_rng(3).integers(1, 256, (10, 14), np.uint8))
    transform = api.RandomAffine(0, (0.2, 0.13))
    transform = transform if knows_size else of_unknown_size(transform)
    assert_same_odds(transform, [image, image.crop((0, 0, 13, 9))], 1500)


def measure_map(image):
    """The linear part of the map that was applied to ramps along x and y."""
    x, y = np.asarray(image, float)[..., :2].transpose(2, 0, 1)
    return [(z[24, 32] - z[24, 16], z[32, 24] - z[16, 24]) for z in (x, y)]


@each_api
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomRotation", {"degrees": (-10, 50)}),
        ("RandomAffine", {"degrees": (-40, 10), "scale": (0.7, 1.5)}),
        ("RandomAffine", {"degrees": 0, "shear": (-30, 10)}),
        ("RandomAffine", {"degrees": 0, "shear": (-30, 10, 5, 25)}),
    ],
)
def test_maps_have_torchvisions_distribution(api, name, arguments):
    y, x = np.indices((48, 48), np.uint8) * 5
    image, count = PIL.Image.fromarray(np.dstack([x, y, x])), 1000
    transform = getattr(api, name)(**arguments, interpolation=InterpolationMode.BILINEAR)
    torch.manual_seed(0)
    ours = np.array([measure_map(x) for x in natively(transform, [image], count)])
    theirs = np.array([measure_map(transform(image)) for _ in range(count)])
    bounds = np.arange(-200, 200).reshape(-1, 1, 1, 1)
    assert abs((ours <= bounds).mean(1) - (theirs <= bounds).mean(1)).max() < 0.09


@pytest.mark.parametrize(
    "steps",
    [[v2.RandomRotation((9, 9), fill=300)], [v1.ToTensor(), v2.RandomAffine((9, 9))]],
)
@pytest.mark.filterwarnings("ignore")
def test_other_cases_run_in_python(steps):
    dataset = in_memory(np.full((2, 9, 9, 3), 50, np.uint8), v2.Compose(steps))
    loader = DataLoader(dataset, 2, collate_fn=list)
    assert "Python" in loader.explain()
    assert_same(next(iter(loader))[0][0], dataset[0][0])

"""Transforms straight after the decoder, which hides the size and decodes only what they keep."""

import numpy as np
import pytest
import torch
from drop_in import assert_same
from pictures import photo
from torchvision import datasets
from torchvision import transforms as v1
from torchvision.transforms import v2

from stoker.plugin.torchvision import DataLoader

pytestmark = pytest.mark.parametrize("api", [v1, v2], ids=["v1", "v2"])

SIZES = [(9, 12), (16, 16), (17, 50), (61, 23), (47, 70), (90, 83)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    (root / "a").mkdir()
    for number, size in enumerate(SIZES):
        photo(*size, number).save(root / f"a/{number}.jpg", subsampling=number % 3)
        photo(*size, number).save(root / f"a/{number}.png")
    return root


def results(root, transform):
    """Pairs of our result and the picture that it was made from."""
    loader = DataLoader(datasets.ImageFolder(root, transform), 5, collate_fn=list)
    assert "Python" not in loader.explain()
    ours = [image for batch in loader for image, _ in batch]
    return zip(ours, (image for image, _ in datasets.ImageFolder(root)), strict=True)


def test_chains_that_draw_nothing(root, api):
    steps = [
        api.CenterCrop((21, 14)),
        api.CenterCrop(55),
        api.Pad((3, 0, 1, 7), fill=9),
        api.Pad((-2, 3)),
        api.Pad(5, padding_mode="reflect"),
        api.Pad((1, 4), padding_mode="edge"),
        api.Pad(3, padding_mode="symmetric"),
        api.Resize(19, max_size=30),
        api.Resize((33, 12), v1.InterpolationMode.BICUBIC),
        api.Resize(40, v1.InterpolationMode.NEAREST),
        api.RandomHorizontalFlip(1),
        api.RandomVerticalFlip(1),
        api.RandomRotation((30, 30), expand=True),
    ]
    rng = np.random.default_rng(0)
    for first in steps:
        for others in rng.choice(len(steps), (3, 2)):
            transform = api.Compose([first, *(steps[x] for x in others), v1.ToTensor()])
            for ours, image in results(root, transform):
                assert_same(ours, transform(image))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect"])
def test_a_random_crop_is_a_window_of_the_padded_picture(root, api, mode):
    for ours, image in results(root, api.RandomCrop((11, 13), 2, padding_mode=mode)):
        padded = np.asarray(api.Pad(2, padding_mode=mode)(image))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (11, 13, 3))
        assert (windows == np.asarray(ours)).all(axis=(2, 3, 4, 5)).any()


def test_erasing_paints_one_box_of_the_right_area(root, api):
    erasing = api.RandomErasing(1, scale=(0.1, 0.1), ratio=(1, 1), value=-1)
    for ours, image in results(root, api.Compose([v1.ToTensor(), erasing])):
        side = round((0.1 * image.width * image.height) ** 0.5)
        top, left = torch.nonzero(ours[0] == -1)[0]
        expected = v1.ToTensor()(image)
        expected[:, top : top + side, left : left + side] = -1
        assert_same(ours, expected)

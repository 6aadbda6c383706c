"""Crops, flips and padding against torchvision's own."""

from collections import Counter

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import in_memory, natively
from drop_in_forms import after, both_interfaces, check, in_each_form, pictures
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

from stoker.plugin.torchvision import DataLoader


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


MODES = ["constant", "edge", "reflect", "symmetric"]


@both_interfaces
@in_each_form
@pytest.mark.parametrize("mode", MODES)
def test_pad(api, form, mode):
    paddings = [3, [2], (0, 4), (1, 2, 3, 4)]
    if form == "pil" or mode != "reflect":
        paddings += [(-2, 3, 2, -1), -1]
    for number, padding in enumerate(paddings):
        transform = api.Pad(padding, 7 * (number % 2) if mode == "constant" else 0, mode)
        check(after(form, api, transform), pictures(4, 1 + number % 2 * 2, least=6))


@both_interfaces
@pytest.mark.parametrize("mode", MODES)
def test_margins_wider_than_the_picture(api, mode):
    check(api.Pad((9, 2, 1, 14), padding_mode=mode), pictures(30, most=6))


@pytest.mark.parametrize(
    ("form", "transform"),
    [
        ("pil", v1.Pad(2, (1, 2.7, 255))),
        ("pil", v2.Pad(2, None)),
        ("pil", v2.Pad(2, {PIL.Image.Image: (4, 5, 6), "others": 9})),
        ("bytes", v2.Pad(2, {PIL.Image.Image: 3, "others": (4, 5.5, 6)})),
        ("bytes", v2.Compose([v2.ToImage(), v2.Pad(2, {tv_tensors.Image: 3, torch.Tensor: 4})])),
        ("floats", v1.Pad(2, 0.3)),
        ("normalised", v2.Pad(2, (-1.5, 0, 300))),
    ],
)
def test_fills(form, transform):
    check(after(form, v2, transform), pictures(3))


@pytest.mark.parametrize(
    ("transform", "reason"),
    [
        (v1.Pad(1, 300), "fills bytes with 300"),
        (v1.Pad(1, (1, 2)), "fills with (1, 2)"),
        (after("bytes", v2, v2.Pad((-1, 0, 2, 0), padding_mode="reflect")), "cuts off a tensor"),
    ],
)
def test_other_padding_is_left_to_python(transform, reason):
    loader = DataLoader(in_memory(np.zeros((2, 8, 8, 3), np.uint8), transform))
    assert reason in loader.explain()


def tally(results):
    return Counter(np.asarray(x).tobytes() for x in results)


@both_interfaces
@pytest.mark.parametrize(
    ("form", "arguments"),
    [
        ("pil", {"size": (4, 3)}),
        ("normalised", {"size": 5, "padding": 1}),
        ("bytes", {"size": 5, "padding": (2, 0), "padding_mode": "reflect"}),
        ("pil", {"size": (7, 4), "pad_if_needed": True, "fill": (1, 2, 3)}),
        *(
            ("pil", {"size": (6, 7), "padding": (1, -1, 0, 1), "pad_if_needed": True, **mode})
            for mode in ({"padding_mode": x} for x in MODES)
        ),
    ],
)
def test_random_crop_has_the_same_outcomes_as_often(api, form, arguments):
    [image] = pictures(1, least=5, most=5)
    transform = after(form, api, api.RandomCrop(**arguments))
    torch.manual_seed(0)
    ours, theirs = natively(transform, [image], 600), [transform(image) for _ in range(150)]
    assert type(ours[0]) is type(theirs[0])
    ours, theirs = (tally(np.round(np.asarray(x), 3) for x in xs) for xs in (ours, theirs))
    assert set(ours) == set(theirs)
    expected = 600 / len(ours)
    assert all(abs(count - expected) < 4 * expected**0.5 for count in ours.values())

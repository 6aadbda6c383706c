"""RandomErasing against torchvision's own."""

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import assert_same, natively
from drop_in_forms import after, both_interfaces, distance
from torchvision import transforms as v1
from torchvision.transforms import v2

IMAGE = PIL.Image.fromarray(np.random.default_rng(0).integers(100, 200, (24, 40, 3), np.uint8))


def planes(image):
    return v2.functional.pil_to_tensor(image) if isinstance(image, PIL.Image.Image) else image


def box_of(erased, plain):
    """Top, left, height and width."""
    changed = ((planes(erased).float() - planes(plain).float()).abs() > 1e-5).any(0).numpy()
    ys, xs = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
    return (ys[0], xs[0], len(ys), len(xs)) if len(ys) else (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("api", "form", "value"),
    [
        (v2, "pil", (1, 2, 3)),
        (v1, "bytes", 7.9),
        (v2, "bytes", (255, 0, 3.5)),
        (v1, "floats", 0),
        (v2, "floats", 0.25),
        (v1, "normalised", (-3, 0, 2.5)),
        (v2, "normalised", 0),
    ],
)
def test_values(api, form, value):
    plain = after(form, api, torch.nn.Identity())(IMAGE)
    for ours in natively(after(form, api, api.RandomErasing(1, value=value)), [IMAGE], 10):
        box = box_of(ours, plain)
        assert box[2] > 0
        paint = torch.tensor(value).reshape(-1, 1, 1)
        assert_same(ours, v2.functional.erase(plain, *box, paint))


@both_interfaces
@pytest.mark.parametrize(
    "arguments", [{}, {"p": 0.9, "scale": (0.5, 1), "ratio": (0.7, 3)}], ids=["usual", "unlikely"]
)
def test_boxes(api, arguments):
    erasing, plain = api.RandomErasing(**arguments), planes(IMAGE)
    torch.manual_seed(0)
    results = (
        natively(after("bytes", api, erasing), [IMAGE], 1500),
        [erasing(plain) for _ in range(1500)],
    )
    ours, theirs = (np.array([box_of(x, plain) for x in each]) for each in results)
    assert distance(ours[:, 2] > 0, theirs[:, 2] > 0) < 2
    ours, theirs = (x[x[:, 2] > 0] for x in (ours, theirs))
    for a, b in zip(ours.T, theirs.T, strict=True):
        assert distance(a, b) < 2
    assert distance(ours[:, 2] * ours[:, 3], theirs[:, 2] * theirs[:, 3]) < 2


@both_interfaces
@pytest.mark.parametrize("form", ["bytes", "floats", "normalised"])
def test_noise(api, form):
    def noise_in(results):
        return np.concatenate([x[(x.float() - plain).abs() > 1e-5].numpy() for x in results])

    plain = after(form, api, torch.nn.Identity())(IMAGE)
    transform = after(form, api, api.RandomErasing(1, value="random"))
    torch.manual_seed(0)
    ours, theirs = natively(transform, [IMAGE], 40), [transform(IMAGE) for _ in range(40)]
    assert ours[0].dtype == theirs[0].dtype
    assert distance(noise_in(ours), noise_in(theirs)) < 2

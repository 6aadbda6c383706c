"""GaussianBlur against torchvision's own."""

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import natively
from drop_in_forms import after, both_interfaces, check, distance, pictures


@both_interfaces
@pytest.mark.parametrize("form", ["pil", "bytes"])
@pytest.mark.parametrize(
    ("size", "sigma"), [(1, 1), (3, 0.1), ((3, 7), 1.3), ((9, 5), 5), (23, 0.7), (23, 2)]
)
def test_blur(api, form, size, sigma):
    images = pictures(3, 3, 12, 40) + pictures(1, 1, 12, 40)
    for same_mode in images[:3], images[3:]:
        check(after(form, api, api.GaussianBlur(size, sigma)), same_mode, tolerance=1)


@both_interfaces
def test_one_uniform_sigma_serves_both_axes(api):
    dot = PIL.Image.fromarray(np.pad(np.uint8([[255]]), 3))
    transform = api.GaussianBlur(3, (0.3, 1))
    torch.manual_seed(0)
    ours = np.stack(natively(transform, [dot], 1000))
    theirs = np.stack([transform(dot) for _ in range(1000)])
    np.testing.assert_allclose(ours[:, 3, 4].astype(int), ours[:, 4, 3], atol=1)
    assert distance(ours[:, 3, 3], theirs[:, 3, 3]) < 2

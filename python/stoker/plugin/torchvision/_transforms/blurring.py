"""GaussianBlur."""

from collections.abc import Sequence
from typing import Any

from stoker import fn
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._translation import translates


def gaussian_blur(picture: Picture, kernel_size: Sequence[int], sigma: Any) -> Picture:
    """As in torchvision, the kernel's width comes first."""
    picture.need_bytes()  # On floats, torchvision's long sums are off by more than 1e-6.
    window = list(reversed(kernel_size))
    return picture.then("gaussian_blur", {"window_size": window, "sigma": sigma})


@translates("GaussianBlur")
def _gaussian_blur(transform: Any, picture: Picture) -> Picture:
    low, high = map(float, transform.sigma)
    sigma = low if low == high else fn.random.uniform(range=[low, high])
    return gaussian_blur(picture, transform.kernel_size, sigma)

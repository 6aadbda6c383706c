"""The twins of torchvision's functions on uint8 tensors, in both of its interfaces."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torchvision.transforms import _functional_tensor
from torchvision.transforms.v2 import functional as functional_v2
from torchvision.transforms.v2.functional import _geometry

from stoker.plugin.torchvision._deferred.images import MIN_ADOPTED_PIXELS, need, picture_from
from stoker.plugin.torchvision._deferred.pillow import MAX_FACTOR
from stoker.plugin.torchvision._deferred.tensor_operations import with_frames
from stoker.plugin.torchvision._deferred.tensors import (
    Contents,
    DeferredTensor,
    Frame,
    Layout,
    contents_of,
    deferred_tensor,
)
from stoker.plugin.torchvision._deferred.torchvision import twin_in_both, twin_of
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._transforms import color
from stoker.plugin.torchvision._transforms.blurring import gaussian_blur
from stoker.plugin.torchvision._transforms.resizing import as_torch, resize
from stoker.plugin.torchvision._transforms.warps import on_grid


def _bytes_of(tensor: Any) -> Contents:
    """Of a deferred tensor, or of a copy of one image's elements."""
    if isinstance(tensor, DeferredTensor):
        need(tensor.dtype == torch.uint8)
        return contents_of(tensor)
    need(type(tensor) is torch.Tensor and tensor.dtype == torch.uint8 and tensor.is_cpu)
    *outer, channels, height, width = tensor.shape
    need(math.prod(outer) == 1 and channels in (1, 3) and height * width >= MIN_ADOPTED_PIXELS)
    pixels = tensor.reshape(channels, height, width).numpy().transpose(1, 2, 0).copy(order="K")
    layout = Layout.INTERLEAVED if tensor.stride(-3) == 1 else Layout.PLANAR
    return Contents((Frame(picture_from(pixels)),), tensor.shape, torch.uint8, layout)


def _mapped(tensor: Any, step: Callable[[Picture], Picture], layout: Layout | None = None) -> Any:
    contents = _bytes_of(tensor)
    frames = [Frame(step(frame.as_bytes())) for frame in contents.frames]
    return deferred_tensor(with_frames(contents, frames, layout or contents.layout.of_copy()))


def _adjust(name: str, is_v2: bool, image: Any, *arguments: Any, **named: Any) -> Any:
    (amount,) = (*arguments, *named.values())
    need(isinstance(amount, int | float) and set(named) <= {f"{name}_factor"})
    need(-0.5 <= amount <= 0.5 if name == "hue" else 0 <= amount <= MAX_FACTOR)
    channels, height, width = image.shape[-3:]
    # torchvision hands the very tensor back where there is nothing to do.
    need(channels == 3 or name not in ("saturation", "hue"))
    need(min(height, width) > 2 or name != "sharpness")
    layout = None if name != "hue" else Layout.PLANAR if is_v2 else Layout.INTERLEAVED
    return _mapped(image, lambda x: color.on_tensor(x, name, float(amount), is_v2), layout)


for _name in ("brightness", "contrast", "saturation", "hue", "sharpness"):
    twin_in_both(f"adjust_{_name}")(functools.partial(_adjust, _name))


@twin_in_both("autocontrast")
def _autocontrast(is_v2: bool, image: Any) -> Any:
    return _mapped(image, lambda x: color.on_tensor(x, "autocontrast", 0, is_v2))


@twin_in_both("equalize")
def _equalize(_: bool, image: Any) -> Any:
    return _mapped(image, color.equalize, Layout.PLANAR)


@twin_in_both("solarize")
def _solarize(_: bool, image: Any, threshold: float) -> Any:
    need(isinstance(threshold, int | float) and 0 <= threshold <= 255)
    threshold = float(np.float32(threshold))
    return _mapped(image, lambda x: color.solarize(x, threshold))


@twin_in_both("rgb_to_grayscale")
def _grey_tensor(is_v2: bool, image: Any, num_output_channels: int = 1) -> Any:
    need(image.shape[-3] == 3 and num_output_channels in (1, 3))

    def step(picture: Picture) -> Picture:
        grey = color.on_tensor(picture, "saturation", 0, is_v2)
        return color.with_channels(grey, num_output_channels)

    return _mapped(image, step, Layout.REPEATED if num_output_channels == 3 else Layout.PLANAR)


@twin_in_both("gaussian_blur")
def _blur(_: bool, image: Any, kernel_size: Any, sigma: Any = None) -> Any:
    (width, height), (across, down) = kernel_size, sigma
    need(all(x % 2 and 0 < x // 2 < y for x, y in zip((height, width), image.shape[-2:])))  # noqa: B905
    need(0 < across < MAX_FACTOR and 0 < down < MAX_FACTOR)
    sigmas = [float(down), float(across)]
    return _mapped(image, lambda x: gaussian_blur(x, kernel_size, sigmas), Layout.PLANAR)


@twin_of(functional_v2, "resize_image")
def _resize(
    image: Any,
    size: Any,
    interpolation: Any = "bilinear",
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Any:
    need(isinstance(image, DeferredTensor))  # PyTorch's own is as fast as a copy and ours.
    mode = _geometry._check_interpolation(interpolation)
    new_size = tuple(_geometry._compute_resized_output_size(image.shape[-2:], size, max_size))
    if new_size == image.shape[-2:]:
        return image
    if mode.value != "nearest":  # Otherwise it goes through floats, and rounds only once.
        need(antialias and _geometry._do_native_uint8_resize_on_cpu(mode))
    resampling = as_torch(mode.value, bool(antialias), is_second=True)
    layout = Layout.PLANAR if contents_of(image).layout is Layout.CROPPED else None
    return _mapped(image, lambda x: resize(x, new_size, **resampling), layout)


def _sample_grid(is_v2: bool, img: Any, grid: Any, mode: str, fill: Any) -> Any:
    """All of the affine and perspective transforms end here."""
    need(grid.dtype == torch.float32 and len(grid) == 1)
    arguments = {"grid": grid[0].numpy(), **on_grid(mode, fill, img.shape[-3], is_v2)}
    size = tuple(grid.shape[1:3])
    return _mapped(img, lambda x: x.then("sample_grid", arguments, size=size), Layout.PLANAR)


twin_of(_functional_tensor, "_apply_grid_transform")(functools.partial(_sample_grid, False))
twin_of(_geometry, "_apply_grid_transform")(functools.partial(_sample_grid, True))

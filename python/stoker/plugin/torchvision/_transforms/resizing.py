"""Resizing, alone and in the preset that comes with a classifier's weights."""

from collections.abc import Sequence
from typing import Any

import PIL
import torch
from torchvision.transforms._presets import ImageClassification

from stoker import fn, types
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture
from stoker.plugin.torchvision._transforms.conversions import convert, normalized
from stoker.plugin.torchvision._transforms.cropping import center_crop, height_and_width
from stoker.plugin.torchvision._translation import is_v2, translates

_PILLOW = "pillow" if int(PIL.__version__.split(".")[0]) >= 13 else "pillow12"
FILTERS = {
    "nearest": types.INTERP_NN,
    "nearest-exact": types.INTERP_NN,
    "bilinear": types.INTERP_LINEAR,
    "bicubic": types.INTERP_CUBIC,
    "lanczos": types.INTERP_LANCZOS3,
}


def filter_name(transform: Any) -> str:
    name = getattr(transform.interpolation, "value", transform.interpolation)
    if name not in FILTERS:
        raise NotNative(f"its interpolation is {name}")
    return str(name)


def as_pillow(name: str) -> dict[str, Any]:
    """The operator's arguments for a filter. Pillow always antialiases."""
    return {"interp_type": FILTERS[name], "compat": _PILLOW}


def as_torch(name: str, antialias: bool, is_second: bool) -> dict[str, Any]:
    """The same for a uint8 tensor, in torchvision's first or second interface."""
    # v1 works in floats, so its cubic overshoots between the axes. Without antialiasing, PyTorch
    # has another cubic.
    has_cubic = is_second and antialias
    if name not in ("nearest", "bilinear") and not (name == "bicubic" and has_cubic):
        raise NotNative(f"it resizes a tensor with {name} interpolation")
    return {"interp_type": FILTERS[name], "antialias": antialias, "compat": "torch"}


def _resampling(transform: Any, picture: Picture) -> dict[str, Any]:
    name = filter_name(transform)
    if picture.kind is Kind.PIL:
        return as_pillow(name)
    picture.need_bytes()
    return as_torch(name, bool(transform.antialias), is_v2(transform))


def resize(picture: Picture, size: Any, max_size: int | None = None, **resampling: Any) -> Picture:
    """`size` is the shorter side, or both sides, or None if `max_size` is the longer one."""
    if size is None:
        longer, _ = height_and_width(max_size or 0)
        return picture.but(fn.resize(picture.node, resize_longer=longer, **resampling), size=None)
    sides = height_and_width(size)
    is_pair = isinstance(size, Sequence) and len(size) == 2
    if max_size is not None and (is_pair or max_size <= sides[0]):
        raise NotNative("torchvision refuses its max_size")
    if is_pair:
        return picture.then("resize", {"size": sides, **resampling}, size=sides)
    node = fn.resize(picture.node, resize_shorter=sides[0], max_size=max_size, **resampling)
    is_square = picture.size is not None and picture.size[0] == picture.size[1]
    return picture.but(node, size=sides if is_square else None)


@translates("Resize")
def _resize(transform: Any, picture: Picture) -> Picture:
    return resize(picture, transform.size, transform.max_size, **_resampling(transform, picture))


@translates("RandomResizedCrop")
def _random_resized_crop(transform: Any, picture: Picture) -> Picture:
    size, scale, ratio = height_and_width(transform.size), transform.scale, transform.ratio
    if not (0 <= scale[0] <= scale[1] > 0 and 0 < ratio[0] <= ratio[1]):
        raise NotNative("its scale or its ratio is not a positive range")
    window = {"random_area": list(scale[:2]), "random_aspect_ratio": list(ratio[:2])}
    arguments = window | _resampling(transform, picture)
    return picture.but(fn.random_resized_crop(picture.node, size=size, **arguments), size=size)


@translates(ImageClassification)
def _preset(transform: Any, picture: Picture) -> Picture:
    picture.need_pil()  # On a tensor, being within 1 would not be close enough for floats.
    picture = resize(picture, transform.resize_size, **_resampling(transform, picture))
    picture = center_crop(picture, transform.crop_size)._replace(kind=Kind.TENSOR)
    return normalized(convert(picture, torch.float32, scale=True), transform.mean, transform.std)

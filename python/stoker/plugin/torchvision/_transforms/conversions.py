"""From PIL images to tensors, and from bytes to normalised floats. These add no nodes."""

from typing import Any

import numpy as np
import torch
from torchvision import tv_tensors

from stoker import fn
from stoker.plugin.torchvision._picture import Kind, Levels, NotNative, Picture
from stoker.plugin.torchvision._translation import is_v2, translates


def _as_floats(picture: Picture, white: float) -> Picture:
    levels = Levels((0.0,) * picture.channels, (white,) * picture.channels)
    return picture._replace(levels=levels, is_float=True)


def convert(picture: Picture, dtype: Any, scale: bool) -> Picture:
    if picture.kind is Kind.PIL:
        raise NotNative("it is given a PIL image")
    if dtype is None or dtype == (torch.float32 if picture.is_float else torch.uint8):
        return picture
    if dtype != torch.float32 or picture.is_planar:
        raise NotNative(f"it converts to {dtype} at this point")
    return _as_floats(picture, 255 if scale else 1)


def normalized(picture: Picture, mean: Any, std: Any) -> Picture:
    mean, std = (np.asarray(x, np.float32).astype(float).ravel() for x in (mean, std))
    if not picture.is_float or not {len(mean), len(std)} <= {1, picture.channels} or not std.all():
        raise NotNative("torchvision refuses its input or its arguments")
    mean, std = (np.broadcast_to(x, picture.channels) for x in (mean, std))
    if not picture.levels:
        arguments = {"mean": mean.tolist(), "std": std.tolist()}
        return picture.but(fn.crop_mirror_normalize(picture.node, **arguments))
    old_mean, old_std = np.array(picture.levels.mean), np.array(picture.levels.std)
    levels = Levels(tuple(old_mean + mean * old_std), tuple(std * old_std))
    return picture._replace(levels=levels)


@translates("PILToTensor")
def pil_to_tensor(transform: Any, picture: Picture) -> Picture:
    if is_v2(transform) and picture.kind is not Kind.PIL:
        return picture
    picture.need_pil()
    return picture._replace(kind=Kind.TENSOR)


@translates("ToTensor")
def to_tensor(_: Any, picture: Picture) -> Picture:
    picture.need_pil()
    return _as_floats(picture._replace(kind=Kind.TENSOR), 255)


@translates("ToImage")
def to_image(_: Any, picture: Picture) -> Picture:
    return picture._replace(kind=Kind.IMAGE)


@translates("ToPureTensor")
def to_pure_tensor(_: Any, picture: Picture) -> Picture:
    return picture._replace(kind=Kind.TENSOR) if picture.kind is Kind.IMAGE else picture


@translates("ToDtype")
def to_dtype(transform: Any, picture: Picture) -> Picture:
    dtype = transform.dtype
    if isinstance(dtype, dict):
        key = tv_tensors.Image if picture.kind is Kind.IMAGE else torch.Tensor
        if key not in dtype and "others" not in dtype:
            raise NotNative("it names no type for images")
        dtype = dtype.get(key, dtype.get("others"))
    return convert(picture, dtype, transform.scale)


@translates("ConvertImageDtype")
def convert_image_dtype(transform: Any, picture: Picture) -> Picture:
    return convert(picture, transform.dtype, scale=True)


@translates("Normalize")
def normalize(transform: Any, picture: Picture) -> Picture:
    return normalized(picture, transform.mean, transform.std)

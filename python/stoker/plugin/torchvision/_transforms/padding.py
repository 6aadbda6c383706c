"""Transforms that add margins."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import PIL.Image
import torch
from torchvision import tv_tensors

from stoker import fn
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture
from stoker.plugin.torchvision._transforms.cropping import height_and_width, ready_for
from stoker.plugin.torchvision._translation import is_v2, translates

_CLASSES = {Kind.PIL: PIL.Image.Image, Kind.TENSOR: torch.Tensor, Kind.IMAGE: tv_tensors.Image}


def _margins(picture: Picture, padding: int | Sequence[int], mode: str) -> list[int]:
    margins = list(padding) if isinstance(padding, Sequence) else [padding]
    if len(margins) not in (1, 2, 4) or not all(isinstance(x, int) for x in margins):
        raise NotNative(f"its padding is {padding}")
    if mode == "reflect" and min(margins) < 0 and picture.kind is not Kind.PIL:
        raise NotNative("it reflects the parts that it cuts off a tensor")
    return margins * (4 // len(margins))


def given_fill(transform: Any, picture: Picture) -> Any:
    if not is_v2(transform):
        return transform.fill
    fills, key = transform._fill, _CLASSES[picture.kind]
    if key not in fills and "others" not in fills:
        raise NotNative("it names no fill for images")
    return fills.get(key, fills.get("others"))


def fill_of(transform: Any, picture: Picture) -> Any:
    fill = given_fill(transform, picture)
    if is_v2(transform):
        return 0 if fill is None else fill
    if picture.kind is not Kind.PIL and not isinstance(fill, Real):
        raise NotNative("torchvision refuses its fill for a tensor")
    return fill


def pad(
    picture: Picture, padding: int | Sequence[int], fill: Any = 0, mode: str = "constant"
) -> Picture:
    left, top, right, bottom = margins = _margins(picture, padding, mode)
    picture, fill = ready_for(picture, fill if mode == "constant" else None)
    arguments = {"padding": margins, "mode": mode, "fill_values": fill}
    size = picture.size and (top + picture.size[0] + bottom, left + picture.size[1] + right)
    return picture.then("pad_image", arguments, size=size)


def window(picture: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """Of a picture of known size. What lies outside it is black."""
    assert picture.size
    rows, columns = picture.size
    if not (-height < top < rows and -width < left < columns and height > 0 and width > 0):
        raise NotNative("the window has none of the picture")
    margins = -left, -top, left + width - columns, top + height - rows
    return picture.then("pad_image", {"padding": margins}, size=(height, width))


def random_crop(
    picture: Picture,
    size: int | Sequence[int],
    padding: int | Sequence[int] = 0,
    pad_if_needed: bool = False,
    fill: Any = 0,
    mode: str = "constant",
) -> Picture:
    size, margins = height_and_width(size), _margins(picture, padding, mode)
    is_filled = mode == "constant" and (pad_if_needed or max(margins) > 0)
    picture, fill = ready_for(picture, fill if is_filled else None)
    arguments = {"padding": margins, "mode": mode, "fill_values": fill}
    node = fn.random_crop(picture.node, size=size, pad_if_needed=bool(pad_if_needed), **arguments)
    return picture.but(node, size=size)


@translates("Pad")
def _pad(transform: Any, picture: Picture) -> Picture:
    return pad(picture, transform.padding, fill_of(transform, picture), transform.padding_mode)


@translates("RandomCrop")
def _random_crop(transform: Any, picture: Picture) -> Picture:
    padding, fill, mode = (
        transform.padding or 0,
        fill_of(transform, picture),
        transform.padding_mode,
    )
    if padding and is_v2(transform):
        left, right, top, bottom = transform.padding
        padding = left, top, right, bottom
    elif padding and transform.pad_if_needed:  # v1 then pads the padded picture.
        picture, padding = pad(picture, padding, fill, mode), 0
    return random_crop(picture, transform.size, padding, transform.pad_if_needed, fill, mode)

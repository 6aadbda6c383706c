"""Crops and flips. They are views, so the operators before them make only what they keep."""

from collections.abc import Sequence
from typing import Any

from stoker import fn
from stoker.plugin.torchvision._picture import NotNative, Picture
from stoker.plugin.torchvision._translation import translates


def height_and_width(size: int | Sequence[int]) -> tuple[int, int]:
    sides = list(size) if isinstance(size, Sequence) else [size]
    if len(sides) not in (1, 2) or not all(isinstance(x, int) and x > 0 for x in sides):
        raise NotNative(f"its size is {size}")
    return sides[0], sides[-1]


def center_crop(picture: Picture, size: int | Sequence[int]) -> Picture:
    """Pads a picture that is too small with zeros."""
    size = height_and_width(size)
    if picture.levels and any(picture.levels.mean):  # No byte stands for 0 any more.
        picture = picture.finished()
    node = fn.crop(picture.node, crop=size, rounding="torchvision", out_of_bounds_policy="pad")
    return picture.but(node, size=size)


def flip(picture: Picture, horizontal: Any = 0, vertical: Any = 0) -> Picture:
    return picture.but(fn.flip(picture.node, horizontal=horizontal, vertical=vertical))


def _coin(probability: float) -> Any:
    if 0 < probability < 1:
        return fn.random.coin_flip(probability=probability)
    return int(probability >= 1)


@translates("CenterCrop")
def _center_crop(transform: Any, picture: Picture) -> Picture:
    return center_crop(picture, transform.size)


@translates("RandomHorizontalFlip")
def _random_horizontal_flip(transform: Any, picture: Picture) -> Picture:
    return flip(picture, horizontal=_coin(transform.p))


@translates("RandomVerticalFlip")
def _random_vertical_flip(transform: Any, picture: Picture) -> Picture:
    return flip(picture, vertical=_coin(transform.p))

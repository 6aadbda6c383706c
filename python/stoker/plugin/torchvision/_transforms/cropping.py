"""Crops and flips. They are views, so the operators before them make only what they keep."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from stoker import fn
from stoker.plugin.torchvision._picture import NotNative, Picture
from stoker.plugin.torchvision._translation import translates


def height_and_width(size: int | Sequence[int]) -> tuple[int, int]:
    sides = list(size) if isinstance(size, Sequence) else [size]
    if len(sides) not in (1, 2) or not all(isinstance(x, int) and x > 0 for x in sides):
        raise NotNative(f"its size is {size}")
    return sides[0], sides[-1]


def ready_for(picture: Picture, fill: Any) -> tuple[Picture, list[float]]:
    """The picture in a form that can hold `fill`, if there is one, and the values to write."""
    if fill is None:
        return picture, [0.0]
    given = list(fill) if isinstance(fill, Sequence) else [fill]
    if len(given) not in (1, picture.channels) or not all(isinstance(x, Real) for x in given):
        raise NotNative(f"it fills with {fill!r}")
    values = [float(x) for x in given]
    if picture.is_float:
        stays_bytes = picture.levels and not any(picture.levels.mean) and not any(values)
        return picture if stays_bytes else picture.finished(), values
    if not all(0 <= x <= 255 for x in values):
        raise NotNative(f"it fills bytes with {fill!r}")
    return picture, [x // 1 for x in values]


def center_crop(picture: Picture, size: int | Sequence[int]) -> Picture:
    """Pads a picture that is too small with zeros."""
    size = height_and_width(size)
    picture, _ = ready_for(picture, 0)
    node = fn.crop(picture.node, crop=size, rounding="torchvision", out_of_bounds_policy="pad")
    return picture.but(node, size=size)


def flip(picture: Picture, horizontal: Any = 0, vertical: Any = 0) -> Picture:
    return picture.then("flip", {"horizontal": horizontal, "vertical": vertical})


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

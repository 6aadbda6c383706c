"""Transforms of colours and levels, with the arithmetic of Pillow or of torchvision's tensors."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stoker import fn, types
from stoker.data_node import DataNode
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture, sometimes
from stoker.plugin.torchvision._translation import is_v2, translates

_ADJUSTMENTS = ("brightness", "contrast", "saturation", "hue")
_ON_TENSORS = (*_ADJUSTMENTS, "sharpness", "autocontrast")
_ORDERS = np.array(list(itertools.permutations(range(len(_ADJUSTMENTS)))), np.int32)
_SPACES = {1: types.GRAY, 3: types.RGB}


def _mapped(operator: str, picture: Picture, **arguments: Any) -> Picture:
    picture.need_bytes()
    return picture.then(operator, arguments)


def brightness(picture: Picture, factor: float | DataNode) -> Picture:
    return _mapped("enhance", picture, brightness=factor)


def contrast(picture: Picture, factor: float | DataNode) -> Picture:
    return _mapped("enhance", picture, contrast=factor)


def saturation(picture: Picture, factor: float | DataNode) -> Picture:
    return _mapped("enhance", picture, saturation=factor)


def hue(picture: Picture, turns: float | DataNode) -> Picture:
    return _mapped("enhance", picture, hue=turns)


def sharpness(picture: Picture, factor: float | DataNode) -> Picture:
    return _mapped("sharpness", picture, factor=factor)


def posterize(picture: Picture, bits: int | DataNode) -> Picture:
    return _mapped("posterize", picture, bits=bits)


def solarize(picture: Picture, threshold: float | DataNode) -> Picture:
    if not isinstance(threshold, DataNode):
        threshold = math.ceil(min(max(threshold, 0), 256))
    return _mapped("solarize", picture, threshold=threshold)


def invert(picture: Picture) -> Picture:
    return solarize(picture, 0)


def autocontrast(picture: Picture) -> Picture:
    return _mapped("auto_contrast", picture)


def equalize(picture: Picture) -> Picture:
    return _mapped("equalize", picture, compat="pillow")


def on_tensor(picture: Picture, name: Any, amount: Any, is_second: bool) -> Picture:
    """An adjustment as torchvision's first or second interface makes it on a uint8 tensor. `name`
    may be a node, which has its place in the list of them."""
    kind = name if isinstance(name, DataNode) else _ON_TENSORS.index(name)
    return _mapped("adjust_as_torch", picture, kind=kind, amount=amount, is_v2=is_second)


def jitter(picture: Picture, amounts: dict[str, Any], order: Any = None) -> Picture:
    return _mapped("enhance", picture, **amounts, **({} if order is None else {"order": order}))


def with_channels(picture: Picture, channels: int) -> Picture:
    if channels == picture.channels:
        return picture
    picture.need_bytes()
    spaces = {"image_type": _SPACES[picture.channels], "output_type": _SPACES[channels]}
    return picture.then("color_space_conversion", {"compat": "pillow", **spaces}, channels=channels)


def grayscale(picture: Picture, channels: int) -> Picture:
    return with_channels(with_channels(picture, 1), channels)


def need_own_class(transform: Any, picture: Picture) -> None:
    if picture.kind is Kind.IMAGE and not is_v2(transform):
        raise NotNative("it is of the first interface, and is given a tv_tensors.Image")


def _with_chance(
    transform: Any, picture: Picture, change: Callable[..., Picture], *arguments: Any
) -> Picture:
    need_own_class(transform, picture)
    return sometimes(transform.p, picture, lambda: change(picture, *arguments))


def _drawn(low: float, high: float) -> Any:
    return low if np.float32(low) == np.float32(high) else fn.random.uniform(range=[low, high])


@translates("ColorJitter")
def color_jitter(transform: Any, picture: Picture) -> Picture:
    need_own_class(transform, picture)
    ranges = {name: getattr(transform, name) for name in _ADJUSTMENTS}
    amounts = {name: _drawn(*ends) for name, ends in ranges.items() if ends is not None}
    if not amounts:
        return picture
    if picture.kind is Kind.PIL:
        return jitter(picture, amounts, fn.random.choice(_ORDERS) if len(amounts) > 1 else None)
    order = fn.random.choice(np.array(list(itertools.permutations(range(len(amounts)))), np.int32))
    kinds = types.Constant([_ON_TENSORS.index(name) for name in amounts])
    drawn = fn.stack(*(x if isinstance(x, DataNode) else float(x) for x in amounts.values()))
    for turn in (order[i] for i in range(len(amounts))):
        picture = on_tensor(picture, kinds[turn], drawn[turn], is_v2(transform))
    return picture


@translates("Grayscale")
def to_grayscale(transform: Any, picture: Picture) -> Picture:
    need_own_class(transform, picture)
    if transform.num_output_channels not in _SPACES:
        raise NotNative("torchvision refuses its number of channels")
    if picture.channels == 1 and picture.kind is Kind.TENSOR and not is_v2(transform):
        return picture  # The first interface never adds channels to a tensor.
    return grayscale(picture, transform.num_output_channels)


@translates("RandomGrayscale")
def random_grayscale(transform: Any, picture: Picture) -> Picture:
    return _with_chance(transform, picture, grayscale, picture.channels)


@translates("RGB")
def to_rgb(_: Any, picture: Picture) -> Picture:
    return with_channels(picture, 3)


@translates("RandomSolarize")
def random_solarize(transform: Any, picture: Picture) -> Picture:
    threshold = transform.threshold
    if not math.isfinite(threshold) or (picture.kind is not Kind.PIL and not 0 <= threshold <= 255):
        raise NotNative(f"its threshold is {threshold}")
    return _with_chance(transform, picture, solarize, threshold)


@translates("RandomPosterize")
def random_posterize(transform: Any, picture: Picture) -> Picture:
    if not isinstance(transform.bits, int) or not 1 <= transform.bits <= 8:
        raise NotNative(f"it keeps {transform.bits} bits")
    return _with_chance(transform, picture, posterize, transform.bits)


@translates("RandomInvert")
def random_invert(transform: Any, picture: Picture) -> Picture:
    return _with_chance(transform, picture, invert)


@translates("RandomAutocontrast")
def random_autocontrast(transform: Any, picture: Picture) -> Picture:
    return _with_chance(transform, picture, autocontrast)


@translates("RandomEqualize")
def random_equalize(transform: Any, picture: Picture) -> Picture:
    return _with_chance(transform, picture, equalize)


@translates("RandomAdjustSharpness")
def random_adjust_sharpness(transform: Any, picture: Picture) -> Picture:
    if not 0 <= transform.sharpness_factor < math.inf:
        raise NotNative(f"its factor is {transform.sharpness_factor}")
    return _with_chance(transform, picture, sharpness, transform.sharpness_factor)

"""Rotations and affine maps, which torchvision samples in one way on PIL images and in another
on tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import fn, types
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture
from stoker.plugin.torchvision._transforms.color import need_own_class
from stoker.plugin.torchvision._transforms.cropping import ready_for
from stoker.plugin.torchvision._transforms.padding import fill_of, given_fill
from stoker.plugin.torchvision._transforms.resizing import FILTERS, filter_name
from stoker.plugin.torchvision._translation import is_v2, translates


def on_grid(name: str, fill: Any, channels: int, is_second: bool) -> dict[str, Any]:
    """The arguments for a warp of a uint8 tensor. No fill is not quite the same as one of 0."""
    if name not in ("nearest", "bilinear"):
        raise NotNative(f"it warps a tensor with {name} interpolation")
    arguments: dict[str, Any] = {"linear": name == "bilinear", "is_v2": is_second}
    if fill is not None:
        arguments["fill"] = values = list(fill) if isinstance(fill, Sequence) else [fill]
        are_bytes = all(isinstance(x, int | float) and 0 <= x <= 255 for x in values)
        if len(values) not in (1, channels) or not are_bytes:
            raise NotNative(f"it fills bytes with {fill!r}")
    return arguments


def sampling_of(transform: Any, picture: Picture) -> dict[str, Any]:
    """The arguments for a warp that follow from a transform's `interpolation` and `fill`."""
    name = filter_name(transform)
    if picture.kind is not Kind.PIL:
        need_own_class(transform, picture)
        picture.need_bytes()
        return on_grid(name, given_fill(transform, picture), picture.channels, is_v2(transform))
    if name == "lanczos":
        raise NotNative(f"its interpolation is {name}")
    _, fill = ready_for(picture, fill_of(transform, picture))
    return {"interp_type": FILTERS[name], "fill_value": fill, "compat": "pillow"}


def width_and_height(picture: Picture) -> Any:
    if picture.size:
        return np.array(picture.size[::-1], np.float32)
    return picture.node.shape(dtype=types.FLOAT)[1::-1]


def rotate(
    picture: Picture, angle: Any, sampling: dict[str, Any], expand: bool = False, center: Any = None
) -> Picture:
    if picture.kind is not Kind.PIL:
        if expand:
            raise NotNative("it expands a tensor")
        return affine(picture, sampling, angle=-angle, center=center)
    node = fn.rotate(picture.node, angle=angle, keep_size=not expand, center=center, **sampling)
    return picture.but(node, size=None if expand else picture.size)


def affine(picture: Picture, sampling: dict[str, Any], **parts: Any) -> Picture:
    """`parts` are the arguments of fn.affine_matrix."""
    matrix = fn.affine_matrix(picture.node, **parts)
    operator = "warp_affine" if picture.kind is Kind.PIL else "sample_grid"
    return picture.then(operator, {"matrix": matrix, **sampling})


def _draw(bounds: Sequence[float]) -> Any:
    """A float32 from between each pair of bounds."""
    low, high = np.array(bounds, np.float32).reshape(-1, 2).T
    if not (np.isfinite(high - low) & (low <= high)).all():
        raise NotNative(f"it draws from {bounds}")
    if (low == high).all():
        return low
    if len(low) == 1:
        return fn.random.uniform(range=bounds)
    return fn.random.uniform(range=(0, 1), shape=len(low)) * (high - low) + low


@translates("RandomRotation")
def _random_rotation(transform: Any, picture: Picture) -> Picture:
    sampling, angle = sampling_of(transform, picture), _draw(transform.degrees)
    return rotate(picture, angle, sampling, bool(transform.expand), transform.center)


@translates("RandomAffine")
def _random_affine(transform: Any, picture: Picture) -> Picture:
    sampling = sampling_of(transform, picture)
    parts = {"angle": _draw(transform.degrees), "center": transform.center}
    if transform.translate is not None:
        reach = width_and_height(picture) * np.float32(transform.translate)
        parts["translate"] = fn.cast(fn.random.uniform(shape=2) * reach, dtype=types.INT32)
    if transform.scale is not None:
        parts["scale"] = _draw(transform.scale)
    if transform.shear is not None:
        parts["shear"] = _draw([*transform.shear, 0, 0][:4])
    return affine(picture, sampling, compat="v2" if is_v2(transform) else "v1", **parts)

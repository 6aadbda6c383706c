"""Rotations and affine maps. On tensors torchvision samples otherwise, so these need PIL images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import fn, types
from stoker.plugin.torchvision._picture import NotNative, Picture
from stoker.plugin.torchvision._transforms.cropping import ready_for
from stoker.plugin.torchvision._transforms.padding import fill_of
from stoker.plugin.torchvision._transforms.resizing import FILTERS, filter_name
from stoker.plugin.torchvision._translation import is_v2, translates


def sampling_of(transform: Any, picture: Picture) -> dict[str, Any]:
    """The arguments for a warp that follow from a transform's `interpolation` and `fill`."""
    picture.need_pil()
    name = filter_name(transform)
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
    node = fn.rotate(picture.node, angle=angle, keep_size=not expand, center=center, **sampling)
    return picture.but(node, size=None if expand else picture.size)


def affine(picture: Picture, sampling: dict[str, Any], **parts: Any) -> Picture:
    """`parts` are the arguments of fn.affine_matrix."""
    matrix = fn.affine_matrix(picture.node, **parts)
    return picture.but(fn.warp_affine(picture.node, matrix=matrix, **sampling))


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

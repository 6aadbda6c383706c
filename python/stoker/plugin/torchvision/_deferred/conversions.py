"""The twins of torchvision's conversions: between images and tensors, and of types and levels."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import functional
from torchvision.transforms.v2 import functional as functional_v2

from stoker.plugin.torchvision._deferred.images import deferred_image, need, picture_of
from stoker.plugin.torchvision._deferred.tensors import (
    Contents,
    DeferredTensor,
    Frame,
    Layout,
    contents_of,
    deferred_tensor,
)
from stoker.plugin.torchvision._deferred.torchvision import twin_of, twins_around
from stoker.plugin.torchvision._picture import Picture

_MAX_TABLES = 256
_to_pil_image = functional.to_pil_image


def as_tensor(frame: Frame, layout: Layout, kind: type = torch.Tensor) -> DeferredTensor:
    picture = frame.picture
    assert picture.size
    shape, dtype = torch.Size((picture.channels, *picture.size)), frame.levels().dtype
    return deferred_tensor(Contents((frame,), shape, dtype, layout), kind)


@functools.cache
def _unit_levels(channels: int, dtype: torch.dtype) -> torch.Tensor:
    return torch.arange(256, device="cpu").repeat(channels, 1, 1).to(dtype).div(255)


@twin_of(functional, "to_tensor")
def _to_tensor(pic: Any) -> Any:
    return as_unit_floats(picture_of(pic))


def as_unit_floats(picture: Picture) -> Any:
    table = _unit_levels(picture.channels, torch.get_default_dtype())
    return as_tensor(Frame(picture, table), Layout.PLANAR)


@twin_of(functional, "pil_to_tensor")
def _pil_to_tensor(pic: Any) -> Any:
    return as_tensor(Frame(picture_of(pic)), Layout.INTERLEAVED)


@twin_of(functional_v2, "to_image")
def _to_image(inpt: Any) -> Any:
    if isinstance(inpt, DeferredTensor):
        return inpt.as_subclass(tv_tensors.Image)
    return as_tensor(Frame(picture_of(inpt)), Layout.INTERLEAVED, kind=tv_tensors.Image)


@twin_of(functional, "to_pil_image")
def _from_tensor(pic: Any, mode: str | None = None) -> Any:
    need(isinstance(pic, DeferredTensor) and pic.ndim == 3)
    (frame,) = contents_of(pic.as_subclass(torch.Tensor)).frames
    usual_mode = "L" if frame.picture.channels == 1 else "RGB"
    need(mode in (None, usual_mode) and pic.dtype in (torch.uint8, torch.float32))
    if pic.dtype != torch.uint8:
        levels = np.array(_to_pil_image(frame.table)).reshape(256, -1)
        frame = Frame(frame.picture, torch.from_numpy(levels.T[:, None].copy()))
    return deferred_image(frame.as_bytes())


# On the levels of any tensor. Its operations have twins too, but these results can be remembered.

_tables: dict[Any, tuple[Any, torch.Tensor]] = {}  # with the table whose id is in the key


def _as_key(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        need(value.ndim <= 1)
        return value.dtype, _as_key(value.tolist())
    return tuple(value) if isinstance(value, list) else value


def _on_levels(original: Callable[..., Any], tensor: Any, *arguments: Any, **named: Any) -> Any:
    contents = contents_of(tensor)
    is_in_place = arguments[2] if len(arguments) > 2 else named.get("inplace")
    need(len(contents.frames) == 1 and not is_in_place)
    levels = contents.frames[0].levels()
    key = original, id(levels), *map(_as_key, arguments), *named, *map(_as_key, named.values())
    if key not in _tables:
        if len(_tables) >= _MAX_TABLES:
            _tables.clear()
        _tables[key] = levels, original(levels, *arguments, **named)
    table = _tables[key][1]
    need(table is not levels and table.shape == levels.shape and not table.is_complex())
    frames = (Frame(contents.frames[0].picture, table),)
    return deferred_tensor(Contents(frames, contents.shape, table.dtype, contents.layout.of_copy()))


twins_around(functional, "normalize convert_image_dtype", _on_levels)
twins_around(functional_v2, "normalize_image to_dtype_image", _on_levels)

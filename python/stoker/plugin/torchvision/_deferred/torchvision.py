"""The twins of torchvision's functions on pixels, in both of its interfaces.

Its other functions come down to Pillow's methods or PyTorch's operations, which have twins of their
own. Transforms from timm, open_clip, lightly and the like are made of the same parts.
"""

import functools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import _functional_pil, _functional_tensor, functional
from torchvision.transforms.v2 import functional as functional_v2
from torchvision.transforms.v2.functional import _geometry, _utils

from stoker.plugin.torchvision._deferred.hooks import Function, Patch, hooked, hooks
from stoker.plugin.torchvision._deferred.images import (
    MIN_ADOPTED_PIXELS,
    Deferred,
    deferred_image,
    need,
    picture_from,
    picture_of,
)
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
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._transforms import color
from stoker.plugin.torchvision._transforms.blurring import gaussian_blur
from stoker.plugin.torchvision._transforms.padding import pad
from stoker.plugin.torchvision._transforms.resizing import as_torch, resize
from stoker.plugin.torchvision._transforms.warps import on_grid

_PACKAGE = "torchvision.transforms"
_MAX_TABLES = 256
_to_pil_image = functional.to_pil_image
_twins: dict[Any, Callable[..., Any]] = {}  # by the original


def _twin_of(module: Any, name: str) -> Callable[[Function], Function]:
    def register(twin: Function) -> Function:
        if original := getattr(module, name, None):
            _twins[original] = twin
        return twin

    return register


def _twin_in_both(name: str) -> Callable[[Function], Function]:
    """For a function on tensors. The twin is first told whether it stands in for v2's."""

    def register(twin: Function) -> Function:
        _twin_of(_functional_tensor, name)(functools.partial(twin, False))
        _twin_of(functional_v2, f"{name}_image")(functools.partial(twin, True))
        return twin

    return register


# Between images and tensors.


def as_tensor(frame: Frame, layout: Layout, kind: type = torch.Tensor) -> DeferredTensor:
    picture = frame.picture
    assert picture.size
    shape, dtype = torch.Size((picture.channels, *picture.size)), frame.levels().dtype
    return deferred_tensor(Contents((frame,), shape, dtype, layout), kind)


@functools.cache
def _unit_levels(channels: int, dtype: torch.dtype) -> torch.Tensor:
    return torch.arange(256, device="cpu").repeat(channels, 1, 1).to(dtype).div(255)


@_twin_of(functional, "to_tensor")
def _to_tensor(pic: Any) -> Any:
    return as_unit_floats(picture_of(pic))


def as_unit_floats(picture: Picture) -> Any:
    table = _unit_levels(picture.channels, torch.get_default_dtype())
    return as_tensor(Frame(picture, table), Layout.PLANAR)


@_twin_of(functional, "pil_to_tensor")
def _pil_to_tensor(pic: Any) -> Any:
    return as_tensor(Frame(picture_of(pic)), Layout.INTERLEAVED)


@_twin_of(functional_v2, "to_image")
def _to_image(inpt: Any) -> Any:
    if isinstance(inpt, DeferredTensor):
        return inpt.as_subclass(tv_tensors.Image)
    return as_tensor(Frame(picture_of(inpt)), Layout.INTERLEAVED, kind=tv_tensors.Image)


@_twin_of(functional, "to_pil_image")
def _from_tensor(pic: Any, mode: str | None = None) -> Any:
    need(isinstance(pic, DeferredTensor) and pic.ndim == 3)
    (frame,) = contents_of(pic.as_subclass(torch.Tensor)).frames
    usual_mode = "L" if frame.picture.channels == 1 else "RGB"
    need(mode in (None, usual_mode) and pic.dtype in (torch.uint8, torch.float32))
    if pic.dtype != torch.uint8:
        levels = np.array(_to_pil_image(frame.table)).reshape(256, -1)
        frame = Frame(frame.picture, torch.from_numpy(levels.T[:, None].copy()))
    return deferred_image(frame.as_bytes())


# On Pillow's images. One whose pixels exist is copied, for the steps that are worth it.


def _on_a_copy(original: Callable[..., Any], image: Any, *arguments: Any, **named: Any) -> Any:
    need(not isinstance(image, Deferred))
    copy = deferred_image(picture_of(image), image.info)
    result = original(copy, *arguments, **named)
    return image if result is copy else result


for _module, _names in (
    (_functional_pil, "resize affine rotate perspective adjust_contrast adjust_saturation"),
    (_geometry, "_resize_image_pil"),
):
    for _name in _names.split():
        _twin_of(_module, _name)(functools.partial(_on_a_copy, getattr(_module, _name, None)))


def safe_turns(hue_factor: float) -> float:
    """The middle of its 255th of a turn, from which rounding to a float32 cannot move it."""
    return (int(hue_factor * 255) + math.copysign(0.5, hue_factor)) / 255


@_twin_of(_functional_pil, "adjust_hue")
def _hue_of_image(img: Any, hue_factor: float) -> Any:
    need(-0.5 <= hue_factor <= 0.5 and isinstance(img, Image.Image) and img.mode == "RGB")
    return deferred_image(color.hue(picture_of(img), safe_turns(hue_factor)))


@_twin_of(_functional_pil, "to_grayscale")
def _grey_image(img: Any, num_output_channels: int) -> Any:
    need(num_output_channels == 3)
    return deferred_image(color.grayscale(picture_of(img), 3))


@_twin_of(_functional_pil, "pad")
def _pad_image(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    need(isinstance(img, Deferred) and isinstance(padding, int | tuple | list))
    margins = [padding] if isinstance(padding, int) else list(padding)
    reach = math.inf if padding_mode == "constant" else min(img.size)
    need(padding_mode in ("constant", "edge", "reflect", "symmetric"))
    need(0 <= min(margins) <= max(margins) < reach)
    return deferred_image(pad(picture_of(img), margins, fill, padding_mode))


# On the levels of any tensor. Its operations have twins too, but these results can be remembered.

_tables: dict[Any, tuple[Any, torch.Tensor]] = {}  # with the table whose id is in the key


def _as_key(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        need(value.ndim <= 1)
        return value.dtype, _as_key(value.tolist())
    return tuple(value) if isinstance(value, list) else value


def _on_levels(original: Callable[..., Any], tensor: Any, *arguments: Any, **named: Any) -> Any:
    contents = contents_of(tensor)
    need(len(contents.frames) == 1 and not named.get("inplace") and True not in arguments[2:])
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


for _module, _names in (
    (functional, "normalize convert_image_dtype"),
    (functional_v2, "normalize_image to_dtype_image"),
):
    for _name in _names.split():
        _twin_of(_module, _name)(functools.partial(_on_levels, getattr(_module, _name)))


# On uint8 tensors.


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
    _twin_in_both(f"adjust_{_name}")(functools.partial(_adjust, _name))


@_twin_in_both("autocontrast")
def _autocontrast(is_v2: bool, image: Any) -> Any:
    return _mapped(image, lambda x: color.on_tensor(x, "autocontrast", 0, is_v2))


@_twin_in_both("equalize")
def _equalize(_: bool, image: Any) -> Any:
    return _mapped(image, color.equalize, Layout.PLANAR)


@_twin_in_both("solarize")
def _solarize(_: bool, image: Any, threshold: float) -> Any:
    need(isinstance(threshold, int | float) and 0 <= threshold <= 255)
    threshold = float(np.float32(threshold))
    return _mapped(image, lambda x: color.solarize(x, threshold))


@_twin_in_both("rgb_to_grayscale")
def _grey_tensor(is_v2: bool, image: Any, num_output_channels: int = 1) -> Any:
    need(image.shape[-3] == 3 and num_output_channels in (1, 3))

    def step(picture: Picture) -> Picture:
        grey = color.on_tensor(picture, "saturation", 0, is_v2)
        return color.with_channels(grey, num_output_channels)

    return _mapped(image, step, Layout.REPEATED if num_output_channels == 3 else Layout.PLANAR)


@_twin_in_both("gaussian_blur")
def _blur(_: bool, image: Any, kernel_size: Any, sigma: Any = None) -> Any:
    (width, height), (across, down) = kernel_size, sigma
    need(all(x % 2 and 0 < x // 2 < y for x, y in zip((height, width), image.shape[-2:])))  # noqa: B905
    need(0 < across < MAX_FACTOR and 0 < down < MAX_FACTOR)
    sigmas = [float(down), float(across)]
    return _mapped(image, lambda x: gaussian_blur(x, kernel_size, sigmas), Layout.PLANAR)


@_twin_of(functional_v2, "resize_image")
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


_twin_of(_functional_tensor, "_apply_grid_transform")(functools.partial(_sample_grid, False))
_twin_of(_geometry, "_apply_grid_transform")(functools.partial(_sample_grid, True))


# Where torchvision keeps its references to these functions.


def _for_image_tensors(wrapper: Callable[..., Any], kernel: Callable[..., Any]) -> Any:
    def twin(image: Any, *arguments: Any, **named: Any) -> Any:
        need(type(image) == tv_tensors.Image)  # noqa: E721
        plain = kernel(image.as_subclass(torch.Tensor), *arguments, **named)
        return plain.as_subclass(tv_tensors.Image)

    return hooked(wrapper, twin)


@hooks.finder
def _patches() -> Iterator[Patch]:
    replacements = {id(original): hooked(original, twin) for original, twin in _twins.items()}
    modules = [x for name, x in list(sys.modules.items()) if name.startswith(_PACKAGE)]
    for owner in [*map(vars, modules), *_utils._KERNEL_REGISTRY.values()]:
        for key, value in list(owner.items()):
            if hook := replacements.get(id(value)):
                yield Patch.of(owner, key, hook)
            elif key is tv_tensors.Image and (
                hook := replacements.get(id(getattr(value, "__wrapped__", None)))
            ):
                yield Patch.of(owner, key, _for_image_tensors(value, hook))

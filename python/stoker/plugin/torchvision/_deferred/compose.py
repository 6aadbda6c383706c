"""A short way through a v1 Compose, for its most common transforms.

Their own code would record the same steps, but its checks and its arithmetic on one-element tensors
take several times as long as the recording. With ten views of each image, that is most of the time.
The parameters still come from `get_params`.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.modules import module as module_hooks
from torchvision import transforms as v1
from torchvision.transforms import functional

from stoker.plugin.torchvision._deferred.conversions import as_unit_floats
from stoker.plugin.torchvision._deferred.hooks import Patch, hooks, is_deferring
from stoker.plugin.torchvision._deferred.images import Deferred, deferred_image
from stoker.plugin.torchvision._deferred.on_images import safe_turns
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._transforms import color
from stoker.plugin.torchvision._transforms.blurring import gaussian_blur
from stoker.plugin.torchvision._transforms.cropping import flip
from stoker.plugin.torchvision._transforms.padding import window
from stoker.plugin.torchvision._transforms.resizing import FILTERS, as_pillow, resize

_AMOUNTS = ("brightness", "contrast", "saturation", "hue")


class _Value:
    """What passes from one transform to the next. A picture becomes an object only if it must."""

    __slots__ = ("info", "object", "picture")

    def __init__(self, value: Any) -> None:
        self.set(value)

    def set(self, value: Any) -> None:
        self.object = value
        self.picture: Any = value._picture if isinstance(value, Deferred) else None
        self.info = value.info if self.picture else None

    def get(self) -> Any:
        if self.object is None and self.picture:
            self.object = deferred_image(self.picture, self.info)
        return self.object

    def record(self, picture: Picture, keeps_info: bool = True) -> None:
        self.object, self.picture, self.info = None, picture, self.info if keeps_info else None


def _toss() -> float:
    return torch.rand(1).item()  # type: ignore[no-any-return]


@functools.lru_cache
def _single(probability: float) -> float:
    """As it is when it is compared with a tensor."""
    return float(np.float32(probability))


def _compose(transform: Any, value: _Value) -> None:
    _run(transform.transforms, value)


def _random_apply(transform: Any, value: _Value) -> None:
    if not _single(transform.p) < _toss():
        _run(transform.transforms, value)


def _random_resized_crop(transform: Any, value: _Value) -> None:
    box = transform.get_params(value.get(), transform.scale, transform.ratio)
    size, name = tuple(transform.size), getattr(transform.interpolation, "value", None)
    is_usual = len(size) == 2 and all(type(x) is int and x > 0 for x in (*size, *box[2:]))
    if is_usual and name in FILTERS and transform.antialias:
        cropped = window(value.picture, *box)
        value.record(cropped if cropped.size == size else resize(cropped, size, **as_pillow(name)))
    else:
        how = transform.size, transform.interpolation
        value.set(functional.resized_crop(value.get(), *box, *how, antialias=transform.antialias))


def _random_horizontal_flip(transform: Any, value: _Value) -> None:
    if _toss() < _single(transform.p):
        value.record(flip(value.picture, horizontal=1))


def _color_jitter(transform: Any, value: _Value) -> None:
    order, *drawn = transform.get_params(*(getattr(transform, name) for name in _AMOUNTS))
    amounts = {name: x for name, x in zip(_AMOUNTS, drawn, strict=True) if x is not None}
    if value.picture.channels == 1:
        amounts.pop("hue", None)
    if "hue" in amounts:
        amounts["hue"] = safe_turns(amounts["hue"])
    if amounts:
        picture = color.jitter(value.picture, amounts, order.tolist())
        value.record(picture, keeps_info=amounts.keys() == {"saturation"})


def _random_grayscale(transform: Any, value: _Value) -> None:
    if _toss() < _single(transform.p):
        channels = value.picture.channels
        value.record(color.grayscale(value.picture, channels), keeps_info=channels == 1)


def _random_solarize(transform: Any, value: _Value) -> None:
    if _toss() < transform.p:
        value.set(functional.solarize(value.get(), transform.threshold))


def _gaussian_blur(transform: Any, value: _Value) -> None:
    sigma, sides = transform.get_params(*transform.sigma), transform.kernel_size
    if sigma > 0 and all(x % 2 and 1 < x < min(value.picture.size) for x in sides):
        value.record(gaussian_blur(value.picture, sides, [sigma, sigma]), keeps_info=False)
    else:
        value.set(functional.gaussian_blur(value.get(), sides, [sigma, sigma]))


def _to_tensor(_: Any, value: _Value) -> None:
    value.set(as_unit_floats(value.picture))


_SHORTCUTS: dict[type, Callable[[Any, _Value], None]] = {
    v1.ColorJitter: _color_jitter,
    v1.Compose: _compose,
    v1.GaussianBlur: _gaussian_blur,
    v1.RandomApply: _random_apply,
    v1.RandomGrayscale: _random_grayscale,
    v1.RandomHorizontalFlip: _random_horizontal_flip,
    v1.RandomResizedCrop: _random_resized_crop,
    v1.RandomSolarize: _random_solarize,
    v1.ToTensor: _to_tensor,
}


def _code_of(kind: type) -> Any:
    return kind.forward if issubclass(kind, torch.nn.Module) else kind.__call__  # type: ignore[attr-defined]


# A program may put a method of its own on one of these classes, before this or later.
_OWN_CODE = {
    kind: code
    for kind in (*_SHORTCUTS, v1.Normalize)
    if getattr(code := _code_of(kind), "__module__", None) == kind.__module__
}


def _is_unchanged(transform: Any) -> bool:
    kind, members = type(transform), transform.__dict__
    if "_forward_hooks" not in members:  # It is no Module.
        return kind is v1.Compose or kind.__call__ is _OWN_CODE.get(kind)
    has_hooks = members["_forward_hooks"] or members["_forward_pre_hooks"]
    return not has_hooks and "forward" not in members and kind.forward is _OWN_CODE.get(kind)


def _run(transforms: Iterable[Any], value: _Value) -> None:
    for transform in transforms:
        shortcut = _SHORTCUTS.get(type(transform)) if value.picture else None
        if shortcut and _is_unchanged(transform):
            shortcut(transform, value)
        elif type(transform) is v1.Normalize and _is_unchanged(transform):
            value.set(transform.forward(value.get()))
        else:
            value.set(transform(value.get()))


def _has_global_hooks() -> bool:
    return bool(module_hooks._global_forward_hooks or module_hooks._global_forward_pre_hooks)


@hooks.finder
def _patches() -> Iterator[Patch]:
    original = v1.Compose.__call__

    def call(self: Any, img: Any) -> Any:
        is_usual = torch.get_default_dtype() == torch.float32 and not _has_global_hooks()
        if not (isinstance(img, Deferred) and is_deferring() and is_usual):
            return original(self, img)
        _run(self.transforms, value := _Value(img))
        return value.get()

    call.__module__ = original.__module__
    if original.__module__ == v1.Compose.__module__:
        yield Patch.of(v1.Compose, "__call__", call)

"""The table of twins for torchvision's functions on pixels, and the places that they go in.

Its other functions come down to Pillow's methods or PyTorch's operations, which have twins of their
own. Transforms from timm, open_clip, lightly and the like are made of the same parts.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torchvision import tv_tensors
from torchvision.transforms import _functional_tensor
from torchvision.transforms.v2 import functional as functional_v2
from torchvision.transforms.v2.functional import _utils

from stoker.plugin.torchvision._deferred.hooks import Function, Patch, hooked, hooks
from stoker.plugin.torchvision._deferred.images import need

_PACKAGE = "torchvision.transforms"
_twins: dict[Any, Callable[..., Any]] = {}  # by the original


def twin_of(module: Any, name: str) -> Callable[[Function], Function]:
    def register(twin: Function) -> Function:
        if original := getattr(module, name, None):
            _twins[original] = twin
        return twin

    return register


def twin_in_both(name: str) -> Callable[[Function], Function]:
    """For a function on tensors. The twin is first told whether it stands in for v2's."""

    def register(twin: Function) -> Function:
        twin_of(_functional_tensor, name)(functools.partial(twin, False))
        twin_of(functional_v2, f"{name}_image")(functools.partial(twin, True))
        return twin

    return register


def twins_around(module: Any, names: str, twin: Callable[..., Any]) -> None:
    """For a twin that calls the original, which it is given first."""
    for name in names.split():
        twin_of(module, name)(functools.partial(twin, getattr(module, name, None)))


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

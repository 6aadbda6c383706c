"""The table from torchvision's transforms to the functions that translate them."""

from collections.abc import Callable
from typing import Any, TypeAlias

from torchvision import transforms as v1
from torchvision.transforms import v2

from stoker.plugin.torchvision._picture import NotNative, Picture

Translator: TypeAlias = Callable[[Any, Picture], Picture]

translators: dict[type, Translator] = {}

_HARMLESS_METHODS = {"__init__", "__repr__", "__str__", "__annotate_func__", "extra_repr"}


def translates(*classes: str | type) -> Callable[[Translator], Translator]:
    """A name stands for the classes of that name in both of torchvision's interfaces."""

    def register(function: Translator) -> Translator:
        for x in classes:
            found = [getattr(api, x, None) for api in (v1, v2)] if isinstance(x, str) else [x]
            translators.update({known: function for known in found if known})
        return function

    return register


def is_v2(transform: object) -> bool:
    return isinstance(transform, v2.Transform)


def _is_method(value: object) -> bool:
    return callable(value) or isinstance(value, staticmethod | classmethod | property)


def check_behaves_as(transform: object, known: type) -> None:
    """A subclass counts as its parent only if it leaves all behaviour alone."""
    added = [x for x in type(transform).__mro__ if x not in known.__mro__]
    names = [name for x in added for name, value in vars(x).items() if _is_method(value)]
    names += [name for name in vars(transform) if callable(getattr(known, name, None))]
    if overridden := [x for x in names if hasattr(known, x) and x not in _HARMLESS_METHODS]:
        raise NotNative(f"it overrides {known.__name__}.{overridden[0]}")
    if getattr(transform, "_forward_hooks", None) or getattr(transform, "_forward_pre_hooks", None):
        raise NotNative("it has hooks")


def find_translator(transform: object) -> Translator:
    known = next((x for x in type(transform).__mro__ if x in translators), None)
    if known is None:
        raise NotNative("a graph cannot hold it")
    check_behaves_as(transform, known)
    return translators[known]


def translate(transform: object, picture: Picture) -> Picture:
    return find_translator(transform)(transform, picture)

"""Twins that programs add for transforms of their own."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from PIL import Image

from stoker._graph.arguments import convert_arguments
from stoker._graph.schema import schema_of
from stoker._tensors.arrays import as_array
from stoker.errors import ArgumentError
from stoker.plugin.torchvision._deferred.hooks import Patch, hooks, is_deferring
from stoker.plugin.torchvision._deferred.images import Deferred, deferred_image, pending
from stoker.plugin.torchvision._picture import NotNative
from stoker.plugin.torchvision._translation import check_behaves_as

Twin = Callable[[Any, Image.Image], Any]

_twins: dict[type, Twin] = {}


def register_transform(cls: type, twin: Twin | None = None) -> Any:
    """Has `twin(transform, image)` run in the place of `transform(image)`, for objects of `cls` and
    deferred Pillow images. It may be used as a decorator: `@register_transform(Gamma)`.

    The twin must draw the numbers that the transform would and give its result, by means that keep
    an image deferred, such as `image.point` or `apply_operator`. If it returns `NotImplemented`,
    the transform runs. A subclass counts as `cls` unless it overrides a method.
    """
    if not isinstance(cls, type) or "__call__" not in dir(cls):
        raise ArgumentError(f"register_transform needs a class of callables, not {cls!r:.60}")
    if twin is None:
        return functools.partial(register_transform, cls)
    _twins[cls] = twin
    hooks.forget()
    return twin


def apply_operator(image: Image.Image, operator: str, **arguments: Any) -> Image.Image:
    """Within a twin, records one of Stoker's operators, or a plug-in's, by its name under `fn`.

    It gets uint8 HWC pixels and must give the same type and shape. Its draws are not PyTorch's, so
    draw in the twin, and pass the numbers as arguments.
    """
    try:
        picture = pending(image)
    except NotNative:
        raise ArgumentError(f"apply_operator needs a deferred image, not {image!r:.60}") from None
    convert_arguments(operator, arguments)  # so that a mistake shows at the caller's line
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if (param := schema_of(operator).find(name)) and param.per_sample:
            given[name] = as_array(value).copy()
    return deferred_image(picture.then(operator, given), image.info)


def _is_plain_call(cls: type, transform: object, arguments: tuple[Any, ...]) -> bool:
    if not is_deferring() or len(arguments) != 1 or not isinstance(arguments[0], Deferred):
        return False
    try:
        check_behaves_as(transform, cls)
        pending(arguments[0])
    except NotNative:
        return False
    return True


def _hook(cls: type, twin: Twin) -> Callable[..., Any]:
    original = next(vars(x)["__call__"] for x in cls.__mro__ if "__call__" in vars(x))

    def call(transform: Any, *arguments: Any, **named: Any) -> Any:
        if not named and _is_plain_call(cls, transform, arguments):
            result = twin(transform, arguments[0])
            if result is not NotImplemented:
                return result
        return original(transform, *arguments, **named)

    return call


@hooks.finder
def _patches() -> Iterator[Patch]:
    for cls, twin in _twins.items():
        yield Patch.of(cls, "__call__", _hook(cls, twin))

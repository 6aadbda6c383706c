"""The decorator that makes a function an augmentation."""

from collections.abc import Callable
from typing import Any, overload

from stoker.auto_aug.core._augmentation import Augmentation, MagnitudeRange
from stoker.errors import ArgumentError

__all__ = ["augmentation"]


@overload
def augmentation(function: Callable[..., Any], **settings: Any) -> Augmentation: ...
@overload
def augmentation(**settings: Any) -> Callable[[Callable[..., Any]], Augmentation]: ...
def augmentation(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    *,
    mag_range: MagnitudeRange | None = None,
    randomly_negate: bool | None = None,
    mag_to_param: Callable[[Any], Any] | None = None,
    param_device: str | None = None,
    name: str | None = None,
    augmentation_cls: type[Augmentation] | None = None,
) -> Any:
    """Makes an Augmentation of `function(data, parameter, ...)`.

    mag_range: the magnitudes of the first and last bin, or a NumPy array with one for each bin.
        Without it, the parameter is None.
    randomly_negate: whether half of the samples get the negative of the magnitude.
    mag_to_param: makes the parameter, a number or an array, of a magnitude. It is called while the
        pipeline is being defined.
    param_device: where the parameter lies: "cpu", or "auto" for where the data is.
    name: by default the function's.
    augmentation_cls: a subclass of Augmentation to make instead.
    """

    def decorate(op: Callable[..., Any]) -> Augmentation:
        if isinstance(op, Augmentation):
            raise ArgumentError(
                f"{op.name} is an augmentation already; {op.name}.augmentation(...) changes it"
            )
        make = augmentation_cls or Augmentation
        return make(op, mag_range, randomly_negate, mag_to_param, param_device, name)

    return decorate if function is None else decorate(function)

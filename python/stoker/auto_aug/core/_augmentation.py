"""An operation, and how a magnitude bin becomes its parameter."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from stoker._conditionals.convert import convert
from stoker._operators.nodes import constant_node
from stoker._tensors.arrays import Array
from stoker.auto_aug.core._draws import SignedBin, signed_bin
from stoker.data_node import DataNode
from stoker.errors import ArgumentError

MagnitudeRange = tuple[float, float] | Array

_UNCHANGED: Any = object()


def check_integer(what: str, value: Any, least: int, most: int | None = None) -> None:
    if (
        not isinstance(value, int | np.integer)
        or value < least
        or (most is not None and value > most)
    ):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ArgumentError(f"{what} must be an integer {bounds}, not {value!r:.60}")


def _keywords_of(op: Callable[..., Any]) -> dict[str, bool]:
    """What `op` takes by name after the data and the parameter, and whether each is required."""
    signature = inspect.signature(op)
    try:
        taken = signature.bind_partial(None, None).arguments
    except TypeError:
        raise ArgumentError(
            f"an augmentation's function takes the data and a parameter, not {signature}"
        ) from None
    return {
        name: x.default is x.empty
        for name, x in signature.parameters.items()
        if name not in taken and x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)
    }


class Augmentation:
    """A function `op(data, parameter, ...)` with its magnitudes. See `augmentation`."""

    def __init__(
        self,
        op: Callable[..., DataNode],
        mag_range: MagnitudeRange | None = None,
        randomly_negate: bool | None = None,
        mag_to_param: Callable[[Any], Any] | None = None,
        param_device: str | None = None,
        name: str | None = None,
    ) -> None:
        self.op = op
        self.mag_range = mag_range
        self.randomly_negate = bool(randomly_negate)
        self.mag_to_param: Callable[[Any], Any] = mag_to_param or np.asarray
        self.param_device = param_device or "cpu"
        self.name = name or getattr(op, "__name__", type(op).__name__)
        self.__doc__ = op.__doc__
        self._keywords = _keywords_of(op)
        if not isinstance(mag_range, np.ndarray | None) and np.shape(mag_range) != (2,):
            raise ArgumentError(
                f"{self.name}: 'mag_range' must be a pair or a NumPy array, not {mag_range!r:.60}"
            )

    def __repr__(self) -> str:
        return (
            f"Augmentation(name={self.name!r}, mag_range={self.mag_range!r}, "
            f"randomly_negate={self.randomly_negate})"
        )

    def augmentation(
        self,
        mag_range: MagnitudeRange | None = _UNCHANGED,
        randomly_negate: bool | None = _UNCHANGED,
        mag_to_param: Callable[[Any], Any] | None = _UNCHANGED,
        param_device: str | None = _UNCHANGED,
        name: str | None = _UNCHANGED,
        augmentation_cls: type[Augmentation] | None = None,
    ) -> Augmentation:
        """A copy with some settings changed. `None` puts one back to its default."""
        given: dict[str, Any] = {
            "mag_range": mag_range,
            "randomly_negate": randomly_negate,
            "mag_to_param": mag_to_param,
            "param_device": param_device,
            "name": name,
        }
        settings = {key: getattr(self, key) if x is _UNCHANGED else x for key, x in given.items()}
        return (augmentation_cls or type(self))(self.op, **settings)

    def __call__(
        self,
        data: DataNode,
        *,
        magnitude_bin: int | DataNode | SignedBin | None = None,
        num_magnitude_bins: int | None = None,
        **kwargs: Any,
    ) -> DataNode:
        """Applies the operation at one of `num_magnitude_bins` magnitudes.

        Of `kwargs`, the function gets those that it names.
        """
        for name, required in self._keywords.items():
            if required and name not in kwargs:
                raise ArgumentError(f"{self.name} needs the argument '{name}'")
        parameter = self._parameter(data, magnitude_bin, num_magnitude_bins)
        result: DataNode = convert(self.op)(data, parameter, **taken_by([self], kwargs))
        return result

    def _magnitudes(self, count: Any) -> Array:
        if isinstance(self.mag_range, np.ndarray):
            if count not in (None, len(self.mag_range)):
                raise ArgumentError(
                    f"{self.name} has {len(self.mag_range)} magnitudes, "
                    f"but 'num_magnitude_bins' is {count}"
                )
            return self.mag_range
        check_integer(f"{self.name}: 'num_magnitude_bins'", count, 1)
        assert self.mag_range is not None
        return np.linspace(*self.mag_range, count, dtype=np.float32)

    def _table(self, magnitudes: Iterable[Any]) -> Array:
        """A parameter for each magnitude, or with `randomly_negate`, for it and its negative."""
        if self.randomly_negate:
            magnitudes = [signed for x in magnitudes for signed in (x, -x)]
        parameters = [np.asarray(self.mag_to_param(x)) for x in magnitudes]
        if len(shapes := {x.shape for x in parameters}) != 1:
            raise ArgumentError(
                f"{self.name}: 'mag_to_param' must give arrays of one shape, not {sorted(shapes)}"
            )
        return np.array(parameters)

    def _parameter(self, data: DataNode, chosen: Any, count: int | None) -> DataNode | None:
        if self.mag_range is None:
            return None
        magnitudes = self._magnitudes(count)
        number = chosen.bin if isinstance(chosen, SignedBin) else chosen
        varies = isinstance(number, DataNode)
        if not varies:
            bins = len(magnitudes)
            check_integer(f"{self.name}: 'magnitude_bin'", number, -bins, bins - 1)
        table = self._table(magnitudes if varies else [magnitudes[number]])
        device = data.device if self.param_device == "auto" else self.param_device

        if self.randomly_negate:
            signed = chosen if isinstance(chosen, SignedBin) else signed_bin(number)
            index = signed.signed_magnitude_idx if varies else signed.random_sign
            return constant_node(table, device=device)[index]
        if varies:
            return constant_node(table, device=device)[number]
        return constant_node(table[0], device=device)


def taken_by(augmentations: Iterable[Augmentation], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `kwargs` that some augmentation has a name for."""
    names = {name for x in augmentations for name in x._keywords}
    return {name: value for name, value in kwargs.items() if name in names}


def refuse_unused(augmentations: Iterable[Augmentation], kwargs: Mapping[str, Any]) -> None:
    if unused := kwargs.keys() - taken_by(augmentations, kwargs).keys():
        raise ArgumentError(f"none of the augmentations takes the argument '{min(unused)}'")

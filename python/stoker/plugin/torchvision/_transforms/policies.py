"""RandAugment, AutoAugment and TrivialAugmentWide.

Whatever a policy can do to a picture in one round is a row of a table, and a sample draws its rows
all at once. A round then has one branch for each kind of work, which looks its values up, so the
graph does not grow with the number of magnitudes or sub-policies.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch

import stoker.math
from stoker import fn, types
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture, choose
from stoker.plugin.torchvision._transforms import color, warps
from stoker.plugin.torchvision._translation import is_v2, translates

_MAX_SHIFT = 150 / 331  # as a share of the picture's extent
_SOME_SIZE = (300, 500)

_ENHANCERS = {
    "Brightness": color.brightness,
    "Color": color.saturation,
    "Contrast": color.contrast,
    "Sharpness": color.sharpness,
}
_WITHOUT_MAGNITUDE: dict[str, Callable[[Picture], Picture]] = {
    "Identity": lambda picture: picture,
    "AutoContrast": color.autocontrast,
    "Equalize": color.equalize,
    "Invert": color.invert,
}


class Step(NamedTuple):
    """`kind` names the branch that does it, which is given `value`."""

    kind: str
    value: Any = None


Odds: TypeAlias = dict[Step, float]


def _tables(transform: Any, bins: int, size: tuple[int, int]) -> dict[str, tuple[list[Any], bool]]:
    """For each operation, its magnitudes and whether they take a random sign."""
    if is_v2(transform):
        space = transform._AUGMENTATION_SPACE.items()
        tables = {name: (make(bins, *size), signed) for name, (make, signed) in space}
    elif hasattr(transform, "num_ops") or hasattr(transform, "policies"):
        tables = transform._augmentation_space(bins, size)
    else:
        tables = transform._augmentation_space(bins)
    return {
        name: ([0] * bins if values is None or not values.ndim else values.tolist(), signed)
        for name, (values, signed) in tables.items()
    }


def _along(name: str, value: float) -> tuple[float, float]:
    return (value, 0) if name.endswith("X") else (0, value)


class _Space:
    """The operations of a policy, for one picture."""

    def __init__(self, transform: Any, picture: Picture, bins: int) -> None:
        if bins < 2:
            raise NotNative(f"it has {bins} magnitudes")
        self._bins = bins
        self._sampling = warps.sampling_of(transform, picture)
        self._is_v2, self._is_tensor = is_v2(transform), picture.kind is not Kind.PIL
        self._white = 255 if is_v2(transform) else 1  # in the units of Solarize
        self.tables = _tables(transform, bins, picture.size or _SOME_SIZE)
        other = self.tables if picture.size else _tables(transform, bins, _SOME_SIZE[::-1])
        self._by_size = {name for name, table in self.tables.items() if table != other[name]}
        for name in self._by_size:
            usual = torch.linspace(0, _MAX_SHIFT * _SOME_SIZE[name.endswith("X")], bins).tolist()
            if not name.startswith("Translate") or self.tables[name][0] != usual:
                raise NotNative(f"it has magnitudes of its own for {name}")

    def odds(self, name: str, level: int | None, probability: float = 1) -> Odds:
        """What may come of an operation that is applied with some probability."""
        if name not in self.tables or not 0 <= (level or 0) < self._bins:
            raise NotNative(f"it asks for {name} at magnitude {level}")
        signs = (1, -1) if self.tables[name][1] else (1,)
        probability = min(max(probability, 0), 1)
        odds: Odds = defaultdict(float, {Step("Identity"): 1 - probability})
        for sign in signs:
            odds[self._step(name, level or 0, sign)] += probability / len(signs)
        return {step: share for step, share in odds.items() if share}

    def _step(self, name: str, level: int, sign: int) -> Step:
        magnitude = sign * self.tables[name][0][level]
        if name in self._by_size:  # torch.linspace counts from the nearer end.
            from_end = level >= self._bins // 2
            terms = (from_end, level - from_end * (self._bins - 1), sign)
            return Step("TranslateBySize", tuple(_along(name, x) for x in terms))
        if name in ("TranslateX", "TranslateY"):
            return Step("Translate", _along(name, int(magnitude)))
        if name in ("ShearX", "ShearY"):
            return Step("Shear", _along(name, math.degrees(math.atan(magnitude))))
        if name in _ENHANCERS:
            return Step(name, 1 + magnitude)
        if name in _WITHOUT_MAGNITUDE:
            return Step(name)
        threshold = magnitude * self._white
        values = {
            "Rotate": magnitude,
            "Posterize": int(magnitude),
            "Solarize": math.ceil(np.float32(threshold) if self._is_tensor else threshold),
        }
        if name not in values:
            raise NotNative(f"it has an operation named {name}")
        return Step(name, values[name])

    def _shift_by_size(self, picture: Picture, terms: Any) -> Any:
        """Rounds as torch.linspace does, which decides the shifts that are almost whole."""
        extent = fn.cast(warps.width_and_height(picture), dtype=types.FLOAT64)
        end = fn.cast(extent * types.Constant(_MAX_SHIFT, types.FLOAT64), dtype=types.FLOAT)
        shift = fn.cast(end * terms[0] + end / (self._bins - 1) * terms[1], dtype=types.FLOAT)
        return stoker.math.floor(shift) * terms[2]

    def _work(self, picture: Picture, kind: str, value: Any) -> Picture:
        if kind == "TranslateBySize":
            kind, value = "Translate", self._shift_by_size(picture, value)
        if kind == "Translate":
            return warps.affine(picture, self._sampling, translate=value)
        if kind == "Shear":
            return warps.affine(picture, self._sampling, shear=value, center=(0, 0))
        if kind == "Rotate":
            return warps.rotate(picture, value, self._sampling)
        if kind in _ENHANCERS and self._is_tensor:
            return color.on_tensor(picture, _ENHANCERS[kind].__name__, value, self._is_v2)
        works = {**_ENHANCERS, "Posterize": color.posterize, "Solarize": color.solarize}
        return works[kind](picture, value)

    def apply(self, picture: Picture, steps: Sequence[Step], row: Any) -> Picture:
        """Takes each sample through the step that `row` names."""

        def branch(kind: str) -> Picture:
            if kind == "AutoContrast" and self._is_tensor:
                return color.on_tensor(picture, "autocontrast", 0, self._is_v2)
            if kind in _WITHOUT_MAGNITUDE:
                return _WITHOUT_MAGNITUDE[kind](picture)
            unused = next(x.value for x in steps if x.kind == kind)
            values = [x.value if x.kind == kind else unused for x in steps]
            dtype = types.INT32 if kind in ("Posterize", "Solarize") else types.FLOAT64
            return self._work(picture, kind, types.Constant(np.array(values), dtype)[row])

        kinds = sorted({x.kind for x in steps})
        index = types.Constant([kinds.index(x.kind) for x in steps])[row]
        return choose(index, [partial(branch, kind) for kind in kinds])


def _draw_row(odds: Mapping[Any, float]) -> Any:
    shares = np.array(list(odds.values()))
    return fn.random.choice(len(odds), p=(shares / shares.sum()).tolist())


def _any_operation(space: _Space, picture: Picture, levels: Sequence[int], rounds: int) -> Picture:
    odds: Odds = defaultdict(float)
    for name, level in itertools.product(space.tables, levels):
        for step, share in space.odds(name, level).items():
            odds[step] += share
    for _ in range(rounds):
        picture = space.apply(picture, list(odds), _draw_row(odds))
    return picture


@translates("RandAugment")
def _rand_augment(transform: Any, picture: Picture) -> Picture:
    space = _Space(transform, picture, transform.num_magnitude_bins)
    return _any_operation(space, picture, [transform.magnitude], transform.num_ops)


@translates("TrivialAugmentWide")
def _trivial_augment_wide(transform: Any, picture: Picture) -> Picture:
    bins = transform.num_magnitude_bins
    return _any_operation(_Space(transform, picture, bins), picture, range(bins), 1)


@translates("AutoAugment")
def _auto_augment(transform: Any, picture: Picture) -> Picture:
    space = _Space(transform, picture, 10)
    policies = transform._policies if is_v2(transform) else transform.policies
    if {len(x) for x in policies} != {2}:
        raise NotNative("its sub-policies are not pairs of operations")
    odds: dict[tuple[Step, Step], float] = defaultdict(float)
    for policy in policies:
        rounds = [space.odds(name, level, chance).items() for name, chance, level in policy]
        for (first, share), (second, other_share) in itertools.product(*rounds):
            odds[first, second] += share * other_share
    row = _draw_row(odds)
    for steps in zip(*odds, strict=True):
        picture = space.apply(picture, steps, row)
    return picture

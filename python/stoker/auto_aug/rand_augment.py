"""RandAugment (Cubuk et al., 2019): some random operations in a row, all at one magnitude."""

from collections.abc import Sequence
from typing import Any

from stoker.auto_aug import _suites
from stoker.auto_aug import augmentations as a
from stoker.auto_aug._suites import Limit, Shape
from stoker.auto_aug.core import Augmentation, select, signed_bin
from stoker.auto_aug.core._augmentation import check_integer, refuse_unused
from stoker.auto_aug.core._draws import draw_below, seed_for
from stoker.data_node import DataNode
from stoker.errors import ArgumentError
from stoker.types import DALIInterpType

__all__ = [
    "apply_rand_augment",
    "get_rand_augment_non_monotonic_suite",
    "get_rand_augment_suite",
    "rand_augment",
]


def rand_augment(
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """Applies `n` of 14 operations to each sample, drawn with replacement, at magnitude bin `m`.

    shape: the height and width. With it, translations reach `max_translate_rel` of them, by default
        100/224; without it, `max_translate_abs` pixels, by default 100.
    fill_value: for what lies outside the image; None repeats the border.
    interp_type: linear by default.
    monotonic_mag: whether a higher bin is always a stronger change. If not, the colour operations
        have AutoAugment's ranges.
    excluded: names of operations to leave out.
    """
    get_suite = get_rand_augment_suite if monotonic_mag else get_rand_augment_non_monotonic_suite
    suite = get_suite(shape is not None, max_translate_abs, max_translate_rel)
    suite = _suites.without(suite, excluded)
    arguments = _suites.geometry_arguments(suite, shape, fill_value, interp_type)
    return apply_rand_augment(suite, data, n, m, num_magnitude_bins, seed, **arguments)


def apply_rand_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    """RandAugment with any augmentations. Each gets those of `kwargs` that it names."""
    check_integer("'n'", n, 0)
    check_integer("'num_magnitude_bins'", num_magnitude_bins, 1)
    check_integer("'m'", m, 0, num_magnitude_bins - 1)
    if n and not augmentations:
        raise ArgumentError("RandAugment has no augmentations to pick from")
    refuse_unused(augmentations, kwargs)
    for layer in range(n):
        data = select(
            augmentations,
            draw_below(len(augmentations), seed_for(f"operation {layer}", seed)),
            data,
            magnitude_bin=signed_bin(m, seed=seed_for(f"sign {layer}", seed)),
            num_magnitude_bins=num_magnitude_bins,
            **kwargs,
        )
    return data


def _suite(
    colors: list[Augmentation], use_shape: bool, max_abs: Limit, max_rel: Limit
) -> list[Augmentation]:
    shifts = _suites.translations(
        use_shape, max_abs, max_rel, default_abs=100, default_rel=100 / 224
    )
    geometry = [*shifts, a.shear_x, a.shear_y, a.rotate]
    return [*geometry, *colors, a.equalize, a.auto_contrast, a.identity]


def get_rand_augment_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The 14 operations. With `use_shape`, the translations need the argument `shape`."""
    posterize = a.posterize.augmentation((8, 4))
    colors = [a.brightness, a.contrast, a.color, a.sharpness, posterize, a.solarize]
    return _suite(colors, use_shape, max_translate_abs, max_translate_rel)


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The same operations, with AutoAugment's ranges for those of colour."""
    return _suite(_suites.non_monotonic_colors(), use_shape, max_translate_abs, max_translate_rel)

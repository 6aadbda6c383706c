"""TrivialAugment (Müller and Hutter, 2021): one random operation at a random magnitude."""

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

__all__ = ["apply_trivial_augment", "get_trivial_augment_wide_suite", "trivial_augment_wide"]


def trivial_augment_wide(
    data: DataNode,
    num_magnitude_bins: int = 31,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """Applies one of 14 operations to each sample, at one of `num_magnitude_bins` magnitudes.

    shape: the height and width. With it, translations reach `max_translate_rel` of them, by default
        all; without it, `max_translate_abs` pixels, by default 32.
    fill_value: for what lies outside the image; None repeats the border.
    interp_type: linear by default.
    excluded: names of operations to leave out.
    """
    suite = get_trivial_augment_wide_suite(shape is not None, max_translate_abs, max_translate_rel)
    suite = _suites.without(suite, excluded)
    arguments = _suites.geometry_arguments(suite, shape, fill_value, interp_type)
    return apply_trivial_augment(suite, data, num_magnitude_bins, seed, **arguments)


def apply_trivial_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    """TrivialAugment with any augmentations. Each gets those of `kwargs` that it names."""
    check_integer("'num_magnitude_bins'", num_magnitude_bins, 1)
    if not augmentations:
        raise ArgumentError("TrivialAugment has no augmentations to pick from")
    refuse_unused(augmentations, kwargs)
    magnitude = draw_below(num_magnitude_bins, seed_for("magnitude", seed))
    result: DataNode = select(
        augmentations,
        draw_below(len(augmentations), seed_for("operation", seed)),
        data,
        magnitude_bin=signed_bin(magnitude, seed=seed_for("sign", seed)),
        num_magnitude_bins=num_magnitude_bins,
        **kwargs,
    )
    return result


def get_trivial_augment_wide_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The 14 operations. With `use_shape`, the translations need the argument `shape`."""
    return [
        *_suites.translations(
            use_shape, max_translate_abs, max_translate_rel, default_abs=32, default_rel=1
        ),
        *(x.augmentation((0, 0.99)) for x in (a.shear_x, a.shear_y)),
        a.rotate.augmentation((0, 135)),
        *(x.augmentation((0.01, 0.99)) for x in (a.brightness, a.contrast, a.color, a.sharpness)),
        a.posterize.augmentation((8, 2)),
        a.solarize,
        a.equalize,
        a.auto_contrast,
        a.identity,
    ]

"""What the three schemes share: lists of augmentations, and the arguments that they get."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker.auto_aug import augmentations as a
from stoker.auto_aug.core._augmentation import Augmentation, taken_by
from stoker.data_node import DataNode
from stoker.errors import ArgumentError

Shape = DataNode | Sequence[int] | None
Limit = float | tuple[float, float] | None  # one for both axes, or (height, width)


def translations(
    use_shape: bool, max_abs: Limit, max_rel: Limit, *, default_abs: float, default_rel: float
) -> list[Augmentation]:
    """translate_x and translate_y: by fractions of a shape, or else by pixels."""
    if use_shape and max_abs is not None:
        raise ArgumentError("with a shape, give 'max_translate_rel', not 'max_translate_abs'")
    if not use_shape and max_rel is not None:
        raise ArgumentError("without a shape, give 'max_translate_abs', not 'max_translate_rel'")
    if use_shape:
        x, y, limit = a.translate_x, a.translate_y, default_rel if max_rel is None else max_rel
    else:
        x, y = a.translate_x_no_shape, a.translate_y_no_shape
        limit = default_abs if max_abs is None else max_abs
    if np.shape(limit) not in ((), (2,)):
        raise ArgumentError(f"a translation's limit is a number or a pair, not {limit!r:.60}")
    height, width = np.broadcast_to(limit, 2).tolist()
    return [x.augmentation((0, width)), y.augmentation((0, height))]


def non_monotonic_colors() -> list[Augmentation]:
    """With AutoAugment's ranges, in which a higher bin is not always a stronger change."""
    factors = (0.1, 1.9)
    return [
        *(x.augmentation(factors, False, None) for x in (a.brightness, a.contrast, a.color)),
        a.sharpness.augmentation(factors, False, a.sharpness_kernel_shifted),
        a.posterize,
        a.solarize.augmentation((0, 256)),
    ]


def without(suite: list[Augmentation], excluded: Sequence[str] | None) -> list[Augmentation]:
    names = [x.name for x in suite]
    if isinstance(excluded, str):
        excluded = [excluded]
    for name in excluded or ():
        if name not in names:
            raise ArgumentError(f"cannot exclude {name!r}: there are {', '.join(names)}")
    return [x for x in suite if x.name not in (excluded or ())]


def geometry_arguments(
    suite: Sequence[Augmentation], shape: Shape, fill_value: int | None, interp_type: object
) -> dict[str, Any]:
    """Those that `suite` has a use for."""
    return taken_by(suite, {"shape": shape, "fill_value": fill_value, "interp_type": interp_type})

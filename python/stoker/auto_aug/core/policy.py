"""AutoAugment's policies."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Real

from stoker.auto_aug.core._augmentation import Augmentation, check_integer
from stoker.errors import ArgumentError

__all__ = ["Policy"]

Step = tuple[Augmentation, float, int | None]


def _with_distinct_names(augmentations: Iterable[Augmentation]) -> dict[Augmentation, Augmentation]:
    """Maps each to itself, or if any two share a name, each to a copy with a number in front."""
    distinct = list(dict.fromkeys(augmentations))
    if len({x.name for x in distinct}) == len(distinct):
        return {x: x for x in distinct}
    digits = len(str(len(distinct) - 1))
    return {x: x.augmentation(name=f"{i:0{digits}}__{x.name}") for i, x in enumerate(distinct)}


class Policy:
    """Sub-policies, of which `apply_auto_augment` picks one for each sample.

    A sub-policy is a list of steps: an augmentation, the probability that it is applied, and its
    magnitude bin, which is None if it has no `mag_range`.
    """

    def __init__(
        self, name: str, num_magnitude_bins: int, sub_policies: Sequence[Sequence[Step]]
    ) -> None:
        check_integer(f"{name}: 'num_magnitude_bins'", num_magnitude_bins, 1)
        self.name = name
        self.num_magnitude_bins = num_magnitude_bins
        steps = [step for sub_policy in sub_policies for step in sub_policy]
        for step in steps:
            self._check(step)
        named = _with_distinct_names(step[0] for step in steps)
        self.sub_policies: tuple[tuple[Step, ...], ...] = tuple(
            tuple((named[x], probability, magnitude) for x, probability, magnitude in sub_policy)
            for sub_policy in sub_policies
        )

    def _check(self, step: Step) -> None:
        if not (
            isinstance(step, Sequence) and len(step) == 3 and isinstance(step[0], Augmentation)
        ):
            raise ArgumentError(
                f"{self.name}: a step is (augmentation, probability, bin), not {step!r:.120}"
            )
        augmentation, probability, magnitude = step
        where = f"{self.name}: {augmentation.name}"
        if not (isinstance(probability, Real) and 0 <= probability <= 1):
            raise ArgumentError(f"{where}: a probability is from 0 to 1, not {probability!r}")
        if augmentation.mag_range is not None:
            check_integer(f"{where}: the bin", magnitude, 0, self.num_magnitude_bins - 1)
        elif magnitude is not None:
            warnings.warn(f"{where} has no magnitude, so {magnitude} is ignored", stacklevel=3)

    @property
    def augmentations(self) -> dict[str, Augmentation]:
        """Those that the steps use, by name."""
        used = {x.name: x for sub_policy in self.sub_policies for x, _, _ in sub_policy}
        return dict(sorted(used.items()))

    def __repr__(self) -> str:
        rows = "".join(
            f"\n    {[(x.name, *rest) for x, *rest in sub_policy]},"
            for sub_policy in self.sub_policies
        )
        return (
            f"Policy(name={self.name!r}, num_magnitude_bins={self.num_magnitude_bins}, "
            f"sub_policies=[{rows}\n])"
        )

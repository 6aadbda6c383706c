"""AutoAugment (Cubuk et al., 2018): a random one of some short sequences that a search found."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker import fn
from stoker._operators.nodes import constant_node
from stoker.auto_aug import _policy_tables, _suites
from stoker.auto_aug import augmentations as a
from stoker.auto_aug._suites import Limit, Shape
from stoker.auto_aug.core import Policy, select, signed_bin
from stoker.auto_aug.core._augmentation import refuse_unused
from stoker.auto_aug.core._draws import draw_below, seed_for
from stoker.auto_aug.core.policy import Step
from stoker.data_node import DataNode
from stoker.errors import ArgumentError
from stoker.types import DALIInterpType

__all__ = [
    "apply_auto_augment",
    "auto_augment",
    "auto_augment_image_net",
    "get_image_net_policy",
    "get_reduced_cifar10_policy",
    "get_reduced_image_net_policy",
    "get_svhn_policy",
]


def auto_augment(
    data: DataNode,
    policy_name: str = "image_net",
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
) -> DataNode:
    """Applies one of a policy's 25 sub-policies to each sample.

    policy_name: "image_net", "reduced_image_net", "reduced_cifar10" or "svhn".
    shape: the height and width. With it, translations reach `max_translate_rel` of them, by default
        all; without it, `max_translate_abs` pixels, by default 250.
    fill_value: for what lies outside the image; None repeats the border.
    interp_type: linear by default.
    """
    policy = _named_policy(policy_name, shape is not None, max_translate_abs, max_translate_rel)
    suite = list(policy.augmentations.values())
    arguments = _suites.geometry_arguments(suite, shape, fill_value, interp_type)
    return apply_auto_augment(policy, data, seed, **arguments)


def auto_augment_image_net(
    data: DataNode,
    shape: Shape = None,
    fill_value: int | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
) -> DataNode:
    """`auto_augment` with the policy "image_net"."""
    limits = (max_translate_abs, max_translate_rel)
    return auto_augment(data, "image_net", shape, fill_value, interp_type, *limits, seed)


def apply_auto_augment(
    policy: Policy, data: DataNode, seed: int | None = None, **kwargs: Any
) -> DataNode:
    """AutoAugment with any policy. Each augmentation gets those of `kwargs` that it names."""
    if not policy.sub_policies:
        raise ArgumentError(f"the policy {policy.name} has no sub-policies")
    refuse_unused(policy.augmentations.values(), kwargs)
    sub_policy = draw_below(len(policy.sub_policies), seed_for("sub-policy", seed))
    layers = itertools.zip_longest(*policy.sub_policies, fillvalue=(a.identity, 0, None))
    for layer, steps in enumerate(layers):
        choices = list(dict.fromkeys([a.identity, *(step[0] for step in steps)]))
        choice, probability, magnitude = _look_up(steps, choices, sub_policy)
        applied = fn.random.coin_flip(probability=probability, seed=seed_for(f"step {layer}", seed))
        data = select(
            choices,
            choice * applied,
            data,
            magnitude_bin=signed_bin(magnitude, seed=seed_for(f"sign {layer}", seed)),
            num_magnitude_bins=policy.num_magnitude_bins,
            **kwargs,
        )
    return data


def _look_up(steps: Sequence[Step], choices: list[Any], index: DataNode) -> list[DataNode]:
    """Of `steps[index]`: its augmentation's place among `choices`, its probability and its bin."""
    columns = (
        np.array([choices.index(x) for x, _, _ in steps], np.int32),
        np.array([probability for _, probability, _ in steps], np.float32),
        np.array([magnitude or 0 for _, _, magnitude in steps], np.int32),
    )
    return [constant_node(column)[index] for column in columns]


def _policy(
    name: str, table: _policy_tables.Table, use_shape: bool, max_abs: Limit, max_rel: Limit
) -> Policy:
    suite = [
        *_suites.translations(use_shape, max_abs, max_rel, default_abs=250, default_rel=1),
        *_suites.non_monotonic_colors(),
        *(a.shear_x, a.shear_y, a.rotate, a.solarize_add, a.invert, a.equalize, a.auto_contrast),
    ]
    by_name = {x.name: x for x in suite}
    return Policy(name, 11, [[(by_name[x], p, m) for x, p, m in steps] for steps in table])


def get_image_net_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """The policy that EfficientNet was trained with, also known as "v0"."""
    table = _policy_tables.IMAGE_NET
    return _policy("ImageNetPolicy", table, use_shape, max_translate_abs, max_translate_rel)


def get_reduced_image_net_policy() -> Policy:
    """The paper's policy for ImageNet, which was searched for on a part of it."""
    return _policy("ReducedImageNetPolicy", _policy_tables.REDUCED_IMAGE_NET, False, None, None)


def get_reduced_cifar10_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """The paper's policy for CIFAR-10."""
    table = _policy_tables.REDUCED_CIFAR10
    return _policy("ReducedCifar10Policy", table, use_shape, max_translate_abs, max_translate_rel)


def get_svhn_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """The paper's policy for SVHN."""
    table = _policy_tables.SVHN
    return _policy("SvhnPolicy", table, use_shape, max_translate_abs, max_translate_rel)


def _named_policy(name: str, use_shape: bool, max_abs: Limit, max_rel: Limit) -> Policy:
    getters = {
        "image_net": get_image_net_policy,
        "reduced_cifar10": get_reduced_cifar10_policy,
        "svhn": get_svhn_policy,
    }
    if name in getters:
        return getters[name](use_shape, max_abs, max_rel)
    if name != "reduced_image_net":
        names = ", ".join([*getters, "reduced_image_net"])
        raise ArgumentError(f"'policy_name' must be one of {names}, not {name!r:.60}")
    if use_shape or max_abs is not None or max_rel is not None:
        raise ArgumentError(f"{name} has no translations, so it takes no shape or limit for them")
    return get_reduced_image_net_policy()

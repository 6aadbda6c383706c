"""Transforms that hold others."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from stoker import fn
from stoker.plugin.torchvision._picture import NotNative, Picture, choose, sometimes
from stoker.plugin.torchvision._translation import find_translator, translate, translates

_MAX_SHUFFLED = 6  # The graph grows with their square.


def _parts(container: Any) -> Iterable[Any]:
    return container if isinstance(container, torch.nn.Sequential) else container.transforms  # type: ignore[no-any-return]


@translates("Compose", torch.nn.Sequential)
def in_turn(container: Any, picture: Picture) -> Picture:
    for part in _parts(container):
        try:
            picture = translate(part, picture)
        except NotNative as reason:
            raise NotNative(f"of its {type(part).__name__}: {reason}") from None
    return picture


def steps_of(transform: Any) -> Iterator[Any]:
    """The transforms that it calls one after another."""
    try:
        is_row = find_translator(transform) is in_turn
    except NotNative:
        is_row = False
    if is_row:
        for part in _parts(transform):
            yield from steps_of(part)
    elif transform is not None:
        yield transform


@translates("RandomApply")
def random_apply(container: Any, picture: Picture) -> Picture:
    return sometimes(container.p, picture, partial(in_turn, container, picture))


@translates("RandomChoice")
def random_choice(container: Any, picture: Picture) -> Picture:
    parts = container.transforms
    weights = np.array([1] * len(parts) if container.p is None else container.p, float)
    index = fn.random.choice(len(parts), p=(weights / weights.sum()).tolist())
    return choose(index, [partial(translate, part, picture) for part in parts])


@translates("RandomOrder")
def random_order(container: Any, picture: Picture) -> Picture:
    parts = container.transforms
    if not 0 < len(parts) <= _MAX_SHUFFLED:
        raise NotNative(f"it has {len(parts)} parts")
    order = fn.random.choice(np.array(list(itertools.permutations(range(len(parts)))), np.int32))
    for turn in range(len(parts)):
        picture = choose(order[turn], [partial(translate, part, picture) for part in parts])
    return picture


@translates("Identity", torch.nn.Identity)
def identity(_: Any, picture: Picture) -> Picture:
    return picture

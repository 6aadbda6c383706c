"""What passes from one native step to the next, in a graph or in a deferred image."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from stoker import fn, types
from stoker._conditionals.branches import Choice
from stoker._operators.calling import call
from stoker.plugin.torchvision._recording import Step


class NotNative(Exception):
    """Says why something has to run in Python."""


class Kind(enum.Enum):
    """The class of the object that torchvision would have at this point."""

    PIL = "a PIL image"
    TENSOR = "a tensor"
    IMAGE = "a tv_tensors.Image"


@dataclass(frozen=True)
class Levels:
    """Floats that are yet to be made: (byte - mean) / std, by channel."""

    mean: tuple[float, ...]
    std: tuple[float, ...]


class Picture(NamedTuple):
    """The pixels stay HWC bytes for as long as they can, so that one operator at the end does all
    the converting, normalising and transposing."""

    node: Any  # of a graph, or the last step that was recorded
    channels: int  # 1 or 3
    size: tuple[int, int] | None = None  # height and width, if all samples have the same
    kind: Kind = Kind.PIL
    levels: Levels | None = None
    is_planar: bool = False  # The node is now the CHW tensor itself.
    is_float: bool = False

    def but(self, node: Any, **changes: Any) -> Picture:
        return self._replace(node=node, **changes)

    def then(
        self,
        operator: str,
        arguments: dict[str, Any],
        *inputs: Any,
        size: tuple[int, int] | None = None,
        channels: int = 0,
    ) -> Picture:
        """After one more operator, on the picture and `inputs`, which may change its shape."""
        node, size, channels = self.node, size or self.size, channels or self.channels
        if isinstance(node, Step):
            node = node.then(operator, arguments, inputs, (*size, channels))  # type: ignore[misc]
        else:
            node = call(operator, [node, *inputs], arguments)
        return Picture(node, channels, size, *self[3:])

    def need_pil(self) -> None:
        if self.kind is not Kind.PIL:
            raise NotNative(f"it is given {self.kind.value}, not a PIL image")

    def need_bytes(self) -> None:
        if self.is_float or self.is_planar:
            raise NotNative("it comes after the conversion to floats")

    def finished(self) -> Picture:
        """With the node that holds the object's own elements."""
        if self.kind is Kind.PIL or self.is_planar:
            return self
        if self.levels:
            mean, std = list(self.levels.mean), list(self.levels.std)
            node = fn.crop_mirror_normalize(self.node, mean=mean, std=std)
        else:
            node = fn.crop_mirror_normalize(self.node, dtype=types.UINT8)
        return self.but(node, levels=None, is_planar=True)


def choose(index: Any, branches: Sequence[Callable[[], Picture]]) -> Picture:
    """For each sample, the picture of the branch that `index` names."""
    if len(branches) == 1:
        return branches[0]()
    choice, results = Choice(index, len(branches)), []
    for number, branch in enumerate(branches):
        with choice.branch(number):
            results.append(branch())
    if len({(x.levels, x.is_planar) for x in results}) > 1:
        # They can no longer wait for one conversion.
        for number, result in enumerate(results):
            with choice.branch(number):
                results[number] = result.finished()
    node = choice.merge([x.node for x in results], "the picture")
    if len({x.but(None, size=None) for x in results}) > 1:
        raise NotNative("its samples would differ in class, type or channels")
    same_size = len({x.size for x in results}) == 1
    return results[0].but(node, size=results[0].size if same_size else None)


def sometimes(probability: float, picture: Picture, change: Callable[[], Picture]) -> Picture:
    if not 0 < probability < 1:
        return change() if probability >= 1 else picture
    return choose(fn.random.coin_flip(probability=probability), [lambda: picture, change])

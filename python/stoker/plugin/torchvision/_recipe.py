"""How a data set's samples are made: a graph, and what is left for Python after it."""

from __future__ import annotations

import enum
import itertools
import operator
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import PIL.Image
import torch
from torchvision import tv_tensors

from stoker import fn
from stoker.plugin.torchvision._datasets import Part, contents, parts_of, read
from stoker.plugin.torchvision._outage import Roots
from stoker.plugin.torchvision._picture import Kind, NotNative, Picture, choose
from stoker.plugin.torchvision._transforms.containers import steps_of
from stoker.plugin.torchvision._translation import translate, translators


def _settings(value: Any) -> object:
    """Compares equal to a later one, unless a transform was changed or exchanged."""
    if isinstance(value, dict):
        return {key: _settings(x) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return [_settings(x) for x in value]
    if isinstance(value, torch.Tensor | np.ndarray):
        return value.tolist()
    if isinstance(value, (*translators, torch.nn.ModuleList)):
        return type(value), id(value), _settings(vars(value))
    return value if isinstance(value, str | float | int | enum.Enum) else id(value)


def snapshot(dataset: Any) -> object:
    try:
        return [(contents(x), _settings(x.dataset.transform)) for x in parts_of(dataset)]
    except NotNative:
        return None


def _name(step: Any) -> str:
    return str(getattr(step, "__name__", type(step).__name__))


class Recipe:
    """`picture` is None if the data set is to be indexed in Python."""

    def __init__(self, dataset: Any, directory: str) -> None:
        self.dataset = dataset
        self._directory = directory  # where relative paths start
        self.picture: Picture | None = None
        self.roots = Roots()
        self.rest: list[Any] = []
        self.explanation: list[tuple[str, str]] = []  # each step, and why it is not native or ""
        try:
            self._parts = parts_of(dataset)
            self._locate()
            self.picture = self._trace()
            self.roots = Roots(self._parts, directory)
        except NotNative as reason:
            self.rest = []
            self.explanation = [(f"{_name(dataset)} with its transforms", str(reason))]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dataset, self._directory)

    def _locate(self) -> None:
        self._part_of, self._row_of = np.zeros((2, len(self.dataset)), np.int64)
        for number, part in enumerate(self._parts):
            self._part_of[part.places], self._row_of[part.places] = number, part.rows

    def _by(
        self, key: Callable[[Part], Hashable], parts: Sequence[Part], make: Callable[..., Picture]
    ) -> Picture:
        """Gives each group of parts with one key a branch."""
        groups: dict[Hashable, list[Part]] = {}
        for part in parts:
            groups.setdefault(key(part), []).append(part)
        numbers = np.zeros(len(self.dataset), np.int32)
        for number, group in enumerate(groups.values()):
            for part in group:
                numbers[part.places] = number
        return choose(fn.readers.indexed(numbers), [partial(make, x) for x in groups.values()])

    def _trace(self) -> Picture:
        def stored_alike(parts: Sequence[Part]) -> Picture:
            self.explanation += [
                (name, "") for name in dict.fromkeys(_name(x.dataset) for x in parts)
            ]
            picture = read(parts, len(self.dataset), self._directory)
            return self._by(lambda x: id(x.dataset.transform), parts, partial(self._apply, picture))

        return self._by(lambda part: part.shape, self._parts, stored_alike)

    def _apply(self, stored: Picture, parts: Sequence[Part]) -> Picture:
        picture = stored
        for step in steps_of(parts[0].dataset.transform):
            try:
                if self.rest:
                    raise NotNative(f"it follows {_name(self.rest[0])}")
                picture = translate(step, picture)
                self.explanation.append((_name(step), ""))
            except NotNative as reason:
                if len(parts) < len(self._parts):
                    raise NotNative(f"{_name(step)}, of one of its parts: {reason}") from None
                self.rest.append(step)
                self.explanation.append((_name(step), str(reason)))
        if self.rest and picture is stored and parts[0].shape:
            name, why = self.explanation[-len(self.rest)]
            raise NotNative(f"nothing is left to do natively before {name}: {why}")
        return picture.finished()

    def targets(self, indices: Any) -> list[Any]:
        places = zip(self._part_of[indices].tolist(), self._row_of[indices].tolist(), strict=True)
        runs = itertools.groupby(places, operator.itemgetter(0))
        return [x for part, run in runs for x in self._parts[part].targets([row for _, row in run])]

    def samples(self, images: Sequence[torch.Tensor], indices: Any) -> list[tuple[Any, Any]]:
        """The data set's items, from the graph's results."""
        return list(zip(map(self._complete, images), self.targets(indices), strict=True))

    def _complete(self, image: Any) -> Any:
        assert self.picture
        if self.picture.kind is Kind.PIL:
            image = PIL.Image.fromarray(image.squeeze(2).numpy())
        elif self.picture.kind is Kind.IMAGE:
            image = tv_tensors.Image(image)
        for step in self.rest:
            image = step(image)
        return image

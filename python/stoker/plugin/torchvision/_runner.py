"""A recipe's graph as a pipeline, which makes whatever batches of indices it is given."""

import itertools
import operator
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

import stoker
from stoker._arrays import Array
from stoker.plugin.torchvision._recipe import Recipe

Made = tuple[Any, Array]  # A tensor or a list of tensors, and their indices.


def _joined(pieces: list[Made]) -> Made:
    if len(pieces) == 1:
        return pieces[0]
    indices = np.concatenate([np.zeros(0, np.int64), *(x for _, x in pieces)])
    return [image for images, _ in pieces for image in images], indices


class _Indices:
    """Hands batches to a loader index by index, and remembers their sizes."""

    def __init__(self, batches: Iterator[Sequence[int]], done: int, length: int) -> None:
        self.sizes: deque[int] = deque()
        rows = (self._note(batch, length) for batch in batches)
        self._flat = itertools.chain(itertools.repeat(0, done), itertools.chain.from_iterable(rows))

    def _note(self, batch: Sequence[int], length: int) -> list[int]:
        indices = [x + length if -length <= x < 0 else x for x in map(operator.index, batch)]
        self.sizes.append(len(indices))
        return indices

    def __iter__(self) -> Iterator[int]:
        return self._flat


class Runner:
    """Serves one epoch at a time. Batches of its own size are handed on with no copy."""

    def __init__(self, recipe: Recipe, settings: dict[str, Any], errors: dict[str, Any]) -> None:
        assert recipe.picture
        pipe = stoker.Pipeline(**settings)
        pipe.set_outputs(recipe.picture.node)
        self._length = len(recipe.dataset)
        self.loader = stoker.Loader(pipe, sampler=(), world_size=1, output="torch", **errors)
        self._start = self.loader.state_dict()

    def run(self, batches: Iterator[Sequence[int]], seed: int, done: int = 0) -> Iterator[Made]:
        """The draws depend on the seed and on each sample's place, which starts at `done`."""
        self.loader.sampler = indices = _Indices(batches, done, self._length)
        self.loader.load_state_dict({**self._start, "seed": seed, "place": done})
        pieces: list[Made] = []
        held = 0
        for step in self.loader:
            images, made = step[0], step.indices
            while indices.sizes and (due := indices.sizes[0] - held) <= len(made):
                whole = due == len(made) and isinstance(images, torch.Tensor)
                yield _joined([*pieces, (images if whole else images[:due], made[:due])])
                indices.sizes.popleft()
                images, made, pieces, held = images[due:], made[due:], [], 0
            if len(made):
                pieces.append((images, made))
                held += len(made)

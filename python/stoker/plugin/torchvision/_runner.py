"""A recipe's graph as a pipeline, which makes whatever batches of indices it is given."""

import itertools
import operator
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker.errors import ArgumentError, DataError, Error, LimitError, OutOfRangeError, ReadError
from stoker.loader import Loader
from stoker.pipeline import Pipeline
from stoker.plugin.torchvision._recipe import Recipe

RawBatch = tuple[Any, Array]  # A tensor or a list of tensors, and their indices.


def _cut(step: RawBatch | Error, start: int, end: int) -> RawBatch | Error:
    if isinstance(step, Error) or (start, end) == (0, len(step[1])):
        return step
    return step[0][start:end], step[1][start:end]


def _joined(pieces: list[RawBatch | Error]) -> RawBatch | Error:
    made = [x for x in pieces if not isinstance(x, Error)]
    if len(pieces) == 1 or len(made) < len(pieces):
        return next((x for x in pieces if isinstance(x, Error)), pieces[0])
    return [image for images, _ in made for image in images], np.concatenate([x[1] for x in made])


class _Indices:
    """Hands batches to a loader index by index, and remembers their sizes."""

    def __init__(self, batches: Iterator[Sequence[int]], done: int, length: int) -> None:
        self.sizes: deque[int] = deque()
        rows = (self._note(batch, length) for batch in batches)
        self._flat = itertools.chain(itertools.repeat(0, done), itertools.chain.from_iterable(rows))

    def _note(self, batch: Sequence[int], length: int) -> list[int]:
        indices = [x + length if -length <= x < 0 else x for x in map(operator.index, batch)]
        if outside := [x for x in indices if not 0 <= x < length]:
            raise IndexError(f"the sampler gave {outside[0]}, but there are {length} samples")
        self.sizes.append(len(indices))
        return indices

    def __iter__(self) -> Iterator[int]:
        return self._flat


class Runner:
    """Serves one epoch at a time. Batches of its own size are handed on with no copy."""

    def __init__(self, recipe: Recipe, settings: dict[str, Any], errors: dict[str, Any]) -> None:
        assert recipe.picture
        pipe = Pipeline(**settings)
        pipe.set_outputs(recipe.picture.node)
        self._length, self._batch_size = len(recipe.dataset), settings["batch_size"]
        self.loader = Loader(pipe, sampler=(), world_size=1, output="torch", **errors)
        self._start = self.loader.state_dict()

    def _steps(self) -> Iterator[RawBatch | Error]:
        steps = iter(self.loader)
        while True:
            try:
                step = next(steps)
            except StopIteration:
                return
            except (DataError, ReadError, LimitError, ArgumentError, OutOfRangeError) as error:
                yield error  # It is one sample's, and the epoch can go on.
            else:
                yield step[0], step.indices

    def run(
        self, batches: Iterator[Sequence[int]], seed: int, done: int = 0
    ) -> Iterator[RawBatch | Error]:
        """The draws depend on the seed and on each sample's place, which starts at `done`."""
        self.loader.sampler = indices = _Indices(batches, done, self._length)
        self.loader.load_state_dict({**self._start, "seed": seed, "place": done})
        sizes = indices.sizes  # The first counts down as its pieces come.
        pieces: list[RawBatch | Error] = []
        for step in self._steps():
            start, count = 0, min(self._batch_size, sum(sizes))
            while sizes and (start < count or sizes[0] == 0):
                taken = min(sizes[0], count - start)
                pieces.append(_cut(step, start, start + taken))
                start, sizes[0] = start + taken, sizes[0] - taken
                if sizes[0] == 0:
                    sizes.popleft()
                    yield _joined(pieces)
                    pieces = []

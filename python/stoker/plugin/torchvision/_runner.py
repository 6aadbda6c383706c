"""A recipe's graph as a pipeline, which makes whatever batches of indices it is given."""

import operator
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker.errors import ArgumentError, DataError, LimitError, OutOfRangeError, ReadError
from stoker.loader import Loader
from stoker.pipeline import Pipeline
from stoker.plugin.torchvision._errors import Failure, like_stock
from stoker.plugin.torchvision._recipe import Recipe

RawBatch = tuple[Any, Array]  # A tensor or a list of tensors, and their indices.


def _joined(pieces: list[RawBatch | Failure]) -> RawBatch | Failure:
    made = [x for x in pieces if not isinstance(x, Failure)]
    if len(pieces) == 1 or len(made) < len(pieces):
        return next((x for x in pieces if isinstance(x, Failure)), pieces[0])
    indices = np.concatenate([np.empty(0, np.int64), *(x[1] for x in made)])
    return [image for images, _ in made for image in images], indices


class _BatchLoader(Loader):
    def _sampled(self) -> Iterator[Any]:
        """Its batches begin where the runner has sought to."""
        return iter(self.batch_sampler or ())


class Runner:
    """Serves one epoch at a time. A batch is one step, and is handed on with no copy, unless it is
    larger than the pipeline's."""

    def __init__(self, recipe: Recipe, settings: dict[str, Any], errors: dict[str, Any]) -> None:
        recipe.roots.wait()
        pipe = Pipeline(device_id=recipe.gpu, **settings)
        pipe.set_outputs(recipe.picture.node)
        self._length, self._batch_size = len(recipe.dataset), settings["batch_size"]
        self.loader = _BatchLoader(pipe, batch_sampler=(), world_size=1, output="torch", **errors)
        self.loader._assembler.warns = False  # An array and a list are the same to what follows.

    def run(
        self, batches: Iterator[Sequence[int]], seed: int, done: int = 0
    ) -> Iterator[RawBatch | Failure]:
        """The draws depend on the seed and on each sample's place, which starts at `done`."""
        counts: deque[int] = deque()  # of the steps of each batch that the loader has seen
        self.loader.batch_sampler = _steps_of(batches, self._length, self._batch_size, counts)
        self.loader._core.seek(seed, 0, done)
        pieces: list[RawBatch | Failure] = []
        for step in self._steps():
            while counts[0] == 0:
                counts.popleft()
                yield _joined([])
            pieces.append(step)
            if len(pieces) == counts[0]:
                counts.popleft()
                yield _joined(pieces)
                pieces = []
        yield from (_joined([]) for _ in counts)

    def _steps(self) -> Iterator[RawBatch | Failure]:
        steps = iter(self.loader)
        while True:
            try:
                step = next(steps)
            except StopIteration:
                return
            except (DataError, ReadError, LimitError, ArgumentError, OutOfRangeError) as error:
                made: RawBatch | Failure = Failure(like_stock(error))  # The epoch can go on.
            else:
                made = step[0], step.indices
            yield made


def _steps_of(
    batches: Iterator[Sequence[int]], length: int, most: int, counts: deque[int]
) -> Iterator[Any]:
    for batch in batches:
        indices = [x + length if -length <= x < 0 else x for x in map(operator.index, batch)]
        if outside := [x for x in indices if not 0 <= x < length]:
            raise IndexError(f"the sampler gave {outside[0]}, but there are {length} samples")
        steps = [indices[at : at + most] for at in range(0, len(indices), most)]
        counts.append(len(steps))
        yield from steps

"""An epoch's seed and its batches of indices: drawn when PyTorch would, and resumable."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from stoker._base.records import pickled_as
from stoker.plugin.torchvision._generators import (
    borrowed_generators,
    process_state,
    restore,
    restore_process,
    state_of,
    states_of,
)

_MAX_NESTING = 4


@pickled_as(
    "torchvision position",
    "epoch batches seed generators process asked seeder earlier_seed workers",
)
@dataclass
class Position:
    """How far an epoch has been consumed, and what it takes to begin it again.

    An epoch draws its seed, which sets `seeder` and `seed`. Then the sampler starts, which sets
    `generators` and `process`, and runs ahead of the program: `asked` counts its batches, and
    `batches` those that the program has taken. Each of these brings news for `workers`.
    """

    epoch: int = 0
    batches: int = 0
    seed: int | None = None  # of a graph's draws
    generators: list[str] = field(default_factory=list)  # their states as the sampler started
    process: str = ""  # likewise, with those of Python and NumPy
    asked: int | None = None  # how often the sampler has been asked for more
    seeder: str | None = None  # the state of the generator that the workers' seed came from
    earlier_seed: int | None = None  # of the epoch before, if the workers are persistent
    # Each worker's generators after its last batch that was consumed; for a stream, at the start.
    workers: list[str] = field(default_factory=list)
    latest_workers: list[str] = field(default_factory=list)  # not stored

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """For the pickles of Stoker 0.1.0, which lack the later fields."""
        vars(self).update(vars(Position()), **fields)

    def following(self, is_persistent: bool) -> "Position":
        """The start of the next epoch, or of this one again if nothing was taken from it."""
        start = Position(self.epoch + (self.batches > 0))
        if is_persistent:
            start.earlier_seed = self.earlier_seed if self.seed is None else self.seed
            start.seeder, start.workers = self.seeder, self.latest_workers or self.workers
        return start


def _nested(sampler: Any) -> Iterator[Any]:
    for _ in range(_MAX_NESTING):
        yield sampler
        inner = getattr(sampler, "sampler", None)
        sampler = getattr(sampler, "batch_sampler", None) if inner is None else inner


def _own(candidates: Any) -> list[torch.Generator]:
    return [x for x in candidates if isinstance(x, torch.Generator)]


def generators_of(sampler: Any) -> list[torch.Generator]:
    return _own(getattr(x, "generator", None) for x in _nested(sampler))


def own_generators(loader: Any) -> list[torch.Generator]:
    """Those that are the loader's to save and restore, which PyTorch's global one is not."""
    found = _own([loader.generator]) + generators_of(loader._index_sampler)
    return [x for x in found if x is not torch.default_generator]


def length_of(sized: Any) -> int | None:
    try:
        return len(sized)
    except (TypeError, NotImplementedError):
        return None


def sharding_of(index_sampler: Any) -> dict[str, int | None]:
    """What a count of batches rests on, besides the data set and the batch size."""
    names = ("num_replicas", "num_processes")  # The second is Accelerate's.
    sizes = (getattr(x, name, None) for x in _nested(index_sampler) for name in names)
    world_size = next((x for x in sizes if isinstance(x, int)), 1)
    sampler = getattr(index_sampler, "sampler", None)
    return {"world_size": world_size, "sampler_length": length_of(sampler)}


def draw_seed(generator: torch.Generator | None = None) -> int:
    return int(torch.empty((), dtype=torch.int64).random_(generator=generator).item())


class Order:
    """The batches that `position` has not consumed. It draws what PyTorch's iterator does, and at
    the same moments: the seed at once, and the first batch at once if there are workers."""

    def __init__(self, loader: Any, position: Position) -> None:
        self._sampler, self._position = loader._index_sampler, position
        self._generators = [torch.default_generator, *generators_of(self._sampler)]
        self._length = length_of(self._sampler) if own_generators(loader) else None
        self._ready: list[Any] = []
        self.skipped_samples = 0
        if not position.generators:
            self._start(loader)
            return
        if position.seed is None:  # as Stoker 0.1.0 left it for worker processes
            self._draw_seed(loader)
        self._replay(loader.batch_sampler is not None)

    def _draw_seed(self, loader: Any) -> None:
        position = self._position
        if position.earlier_seed is None:
            position.seeder = state_of(loader.generator or torch.default_generator)
            position.seed = draw_seed(loader.generator)
        else:
            position.seed = draw_seed(torch.Generator().manual_seed(position.earlier_seed))

    def _open(self) -> None:
        """Most samplers draw when they are first asked, and then that is when the states count."""
        position, before = self._position, self._states()
        self._source, position.asked = iter(self._sampler), 0
        position.generators, position.process = before if self._states() != before else ([], "")

    def _states(self) -> tuple[list[str], str]:
        return states_of(self._generators), process_state()

    def _start(self, loader: Any) -> None:
        """PyTorch opens the sampler before it draws the seed, and again once workers are up."""
        position = self._position
        is_first = position.seed is None and position.earlier_seed is None
        if is_first or not loader.num_workers:
            self._open()
        if position.seed is None:
            self._draw_seed(loader)
        if loader.num_workers:
            self._open()
            self._ask()

    def _replay(self, is_batched: bool) -> None:
        position, asked = self._position, self._position.asked
        own = self._generators[1:]
        present = states_of(own)
        with borrowed_generators():
            if position.process:
                restore_process(position.process)
            restore(self._generators, position.generators)
            self._source, position.asked = iter(self._sampler), 0
            for _ in range(position.batches):
                self._ask()
                if self._ready and is_batched:
                    self.skipped_samples += len(self._ready[0])
                del self._ready[:1]
            while position.asked < (position.batches + 1 if asked is None else asked):
                self._ask()
        if asked is not None:  # An old state has only the replay to bring these where they were.
            restore(own, present)

    def _ask(self) -> None:
        position = self._position
        assert position.asked is not None
        if not position.generators:
            position.generators, position.process = self._states()
        self._ready += itertools.islice(self._source, 1)
        position.asked += 1
        if position.asked == self._length:  # A sampler may draw as it ends, which not all await.
            self._ask()

    def __iter__(self) -> Iterator[Any]:
        while True:
            if not self._ready:
                self._ask()
            if not self._ready:
                return
            yield self._ready.pop(0)

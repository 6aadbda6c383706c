"""An epoch's batches of indices, in a way that can be resumed."""

import base64
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from stoker._base.records import pickled_as


@pickled_as("torchvision position", "epoch batches seed generators")
@dataclass
class Position:
    """How far an epoch has been consumed, and what it takes to begin it again."""

    epoch: int = 0
    batches: int = 0
    seed: int | None = None  # of the draws
    generators: list[str] = field(default_factory=list)  # their states as the sampler started


def _generators_of(sampler: Any) -> list[torch.Generator]:
    own = [getattr(x, "generator", None) for x in (sampler, getattr(sampler, "sampler", None))]
    return [torch.default_generator, *(x for x in own if isinstance(x, torch.Generator))]


def _length(sampler: Any) -> int | None:
    try:
        return len(sampler)
    except (TypeError, NotImplementedError):
        return None


def sharding_of(batch_sampler: Any) -> dict[str, int | None]:
    """What a count of batches rests on, besides the data set and the batch size."""
    sampler = getattr(batch_sampler, "sampler", None)
    sizes = (getattr(x, "num_replicas", None) for x in (batch_sampler, sampler))
    world_size = next((x for x in sizes if isinstance(x, int)), 1)
    return {"world_size": world_size, "sampler_length": _length(sampler)}


def _states(generators: Sequence[torch.Generator]) -> list[str]:
    return [base64.b64encode(x.get_state().numpy().tobytes()).decode() for x in generators]


def _restore(generators: Sequence[torch.Generator], states: Sequence[str]) -> None:
    for generator, state in zip(generators, states, strict=False):
        generator.set_state(torch.frombuffer(bytearray(base64.b64decode(state)), dtype=torch.uint8))


def is_generator_state(state: str) -> bool:
    try:
        _restore([torch.Generator()], [state])
    except (ValueError, RuntimeError):
        return False
    return True


class RemainingBatches:
    """A batch sampler that gives what `position` has not consumed."""

    def __init__(self, batch_sampler: Any, position: Position) -> None:
        self._batch_sampler = batch_sampler
        self.position = position
        self.skipped_samples = 0

    def __iter__(self) -> Iterator[Sequence[int]]:
        """Samplers draw when they are first asked, so that is when the states count."""
        position, generators = self.position, _generators_of(self._batch_sampler)
        present = _states(generators)
        resumes = bool(position.generators)
        position.generators = position.generators or present
        _restore(generators, position.generators)
        batches = iter(self._batch_sampler)
        self.skipped_samples = sum(map(len, itertools.islice(batches, position.batches)))
        first = list(itertools.islice(batches, 1))
        if resumes:  # The program's own generator is not ours to wind back.
            _restore(generators[:1], present)
        yield from first
        yield from batches

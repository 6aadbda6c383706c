"""Loader: a pipeline as an ordinary iterable, with exact epochs."""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from stoker import _core
from stoker._tensors import frameworks
from stoker._tensors.arrays import Array
from stoker.errors import ArgumentError
from stoker.pipeline import Pipeline

__all__ = ["Batch", "LoadError", "Loader", "Replay"]


class Batch(tuple[Any, ...]):
    """An array for each of the pipeline's outputs, or a list of arrays where shapes differ."""

    indices: Array  # In the data set.
    valid: Array  # False for repeats and substitutes.
    epoch: int


class LoadError(NamedTuple):
    """A sample that failed to load."""

    source: str
    index: int  # type: ignore[assignment]
    message: str


@dataclass(frozen=True)
class Replay:
    """One sample's way through a pipeline. Nodes go by their names."""

    outputs: tuple[Any, ...]
    source: str
    branches: dict[str, int]  # For an `if`, 1 is true.
    draws: dict[str, list[float]]  # A window is y, x, height, width. Large draws are left out.
    origins: dict[str, str]

    def __str__(self) -> str:
        findings = {name: f"drew {values}" for name, values in self.draws.items()}
        findings |= {name: f"took branch {branch}" for name, branch in self.branches.items()}
        lines = [f"  {x} at {at} {findings[x]}" for x, at in self.origins.items() if x in findings]
        return "\n".join([self.source, *lines])


def _choice(name: str, value: object, *words: object) -> int:
    if value not in words:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, words))}, not {value!r}")
    return words.index(value)


def _rank_and_world_size() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


def _to_numpy(tensor: Any) -> Array:
    return np.asarray(tensor.as_cpu())


def _to_numpy_list(batch: Any) -> list[Array]:
    return [np.asarray(sample) for sample in batch.as_cpu()]


_CONVERTERS = {
    "numpy": (_to_numpy, _to_numpy_list),
    "torch": (frameworks.to_torch, frameworks.to_torch_list),
    "jax": (frameworks.to_jax, frameworks.to_jax_list),
}


def _converter(output: str) -> Callable[[Any], Any]:
    """From a batch to what the user gets."""
    _choice("output", output, *_CONVERTERS)
    importlib.import_module(output)
    whole, listed = _CONVERTERS[output]
    return lambda batch: whole(batch.as_tensor()) if batch.is_dense_tensor() else listed(batch)


class _DefaultSeed(int):
    """Zero, and known not to be the user's choice."""


_DEFAULT_SEED = _DefaultSeed(0)


class Loader:
    """Iterates over a pipeline an epoch at a time, telling its readers which samples to read.

    Parameters
    ----------
    shuffle
        Whether each epoch is a new permutation of the whole data set. By default, as the reader.
        "blocks" mixes runs of neighbouring samples, so that shards are read in large pieces and by
        one rank each. Take it for shards that are remote or compressed.
    seed
        Of the order, and of the pipeline if that has none. It must be the same on all ranks. A seed
        of the pipeline or of a reader does not set the order.
    rank, world_size
        By default those of torch.distributed or torchrun. All ranks make as many steps.
    last_batch
        "keep": each sample is valid once, and a rank left with nothing gets one repeat. "pad": the
        last batches are filled with repeats. "drop": a last step that is short is left out.
    sampler
        Instead of all that order: this rank's indices. It is iterated anew for each epoch.
    on_error
        "replace" puts another sample in the place of one that cannot be read or decoded.
    max_errors
        How many such samples are tolerated. By default 1% of the data set, and at least 10,
        besides those of up to ten damaged shards.
    output
        "numpy", "torch" or "jax". The last two leave a GPU's batches on the GPU.
    """

    _samples_batches = False  # The sampler gives a list for each step.

    def __init__(
        self,
        pipe: Pipeline,
        shuffle: bool | Literal["blocks"] | None = None,
        seed: int = _DEFAULT_SEED,
        rank: int | None = None,
        world_size: int | None = None,
        last_batch: str = "keep",
        sampler: Iterable[int] | None = None,
        on_error: str = "raise",
        output: str = "numpy",
        max_errors: int | None = None,
    ) -> None:
        if not isinstance(pipe, Pipeline):
            raise TypeError(
                f"expected a pipeline, but got {pipe!r:.80}; call a pipeline_def to make one"
            )
        found_rank, found_size = _rank_and_world_size()
        self.world_size = found_size if world_size is None else world_size
        self.rank = rank if rank is not None else found_rank if self.world_size > 1 else 0
        self.pipeline = pipe
        self.sampler = sampler
        self._convert = _converter(output)
        self._iteration: object = None  # Stands for the iterator that is the current one.
        if self.world_size < 1 or (max_errors is not None and max_errors < 0):
            raise ArgumentError("world_size must be positive, and max_errors not negative")
        replaces = _choice("on_error", on_error, "raise", "replace")
        if replaces:
            pipe._stoker.keep_damaged_shards()
        self._core = _core.Loader(
            pipe._stoker.engine.core,
            _choice("shuffle", shuffle, None, True, False, "blocks"),
            seed,
            self.rank,
            self.world_size,
            _choice("last_batch", last_batch, "keep", "pad", "drop"),
            replaces and (-1 if max_errors is None else max_errors),
            0 if sampler is None else 1 + self._samples_batches,
            seed is _DEFAULT_SEED,
        )
        pipe.build()
        pipe._stoker.engine.core.issue_warnings()

    def __len__(self) -> int:
        """The steps in an epoch; after `load_state_dict`, in what is left of it."""
        if self.sampler is not None and not isinstance(self.sampler, Sized):
            raise TypeError("the loader has no length, because its sampler has none")
        return self._core.steps(0 if self.sampler is None else len(self.sampler))

    def __iter__(self) -> Iterator[Batch]:
        """Begins a whole new epoch, and ends any earlier iterator."""
        self._core.epoch()  # Raises during a step, which may be waiting for this very thread.
        with self.pipeline._stoker.lock.current():
            self._core.begin()
            self._iteration = iteration = object()
        return _Epoch(self, iteration, iter(() if self.sampler is None else self.sampler))

    def _peek(self, indices: Iterator[Any]) -> Batch | None:
        """The next batch, which `del self._core.peeked` consumes."""
        engine = self.pipeline._stoker.engine
        if not (step := engine.wait_for(lambda: self._core.peek(indices))):
            return None
        outputs, epoch, index_bytes, valid_bytes = step
        try:
            batch = Batch(map(self._convert, engine.wrap(outputs)))
        except Exception:
            # On the CPU it would fail again. A GPU may have been full, or capturing a graph.
            if all(x.device() < 0 for x in outputs):
                del self._core.peeked
            raise
        batch.epoch = epoch
        batch.indices = np.frombuffer(index_bytes, np.int64)
        batch.valid = np.frombuffer(valid_bytes, np.bool_)
        return batch

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the next. After it is set, the next `for` gives that
        epoch: the whole of it, or the rest if a state of that very epoch has just been loaded."""
        return self._core.epoch()

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self._core.set_epoch(epoch)
        self._iteration = None

    @property
    def errors(self) -> list[LoadError]:
        """The samples that have been replaced and have not loaded since, each once."""
        return [LoadError(*row) for row in self._core.errors()]

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands, counted at what was consumed. JSON can hold it, and without a
        sampler it is the same on all ranks."""
        state: dict[str, Any] = json.loads(self._core.save())
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        """The next iteration gives the rest of the saved epoch, with its seed and shuffling.

        A state of another pipeline or data set is refused. With `strict=False` there is a warning
        instead: the position is kept if only the pipeline has changed, and otherwise the epoch.
        """
        self._core.restore(json.dumps(dict(state_dict)).encode(), strict)
        self._iteration = None
        self.pipeline._stoker.engine.core.issue_warnings()

    def replay(self, epoch: int, index: int) -> Replay:
        """Runs a sample of the data set again, alone, as it was or will be in that epoch."""
        engine = self.pipeline._stoker.engine
        with self.pipeline._stoker.lock.current():
            outputs, record = engine.wait_for(lambda: self._core.replay(epoch, index))
        events = json.loads(record, object_hook=_unhex)

        def found(key: str) -> dict[str, Any]:
            return {event["name"]: event[key] for event in events if key in event}

        samples = tuple(self._convert(x)[0] if len(x) else None for x in engine.wrap(outputs))
        source = next(iter(found("source").values()), "")
        return Replay(samples, source, found("branch"), found("draws"), found("origin"))


@dataclass(eq=False, repr=False)
class _Epoch(Iterator[Batch]):
    """Unlike a generator, this can go on after a step has raised, and threads can share it."""

    _loader: Loader
    _iteration: object
    _indices: Iterator[Any]

    def __next__(self) -> Batch:
        loader = self._loader
        lock = loader.pipeline._stoker.lock.current()
        lock.held = True
        try:
            batch = loader._peek(self._indices) if loader._iteration is self._iteration else None
            if batch is None:
                raise StopIteration
            del loader._core.peeked
            return batch
        finally:
            del lock.held


def _unhex(value: dict[str, Any]) -> Any:
    return os.fsdecode(bytes.fromhex(value["hex"])) if "hex" in value else value

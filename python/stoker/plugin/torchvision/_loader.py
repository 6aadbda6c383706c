"""The DataLoader: chooses who makes the batches, and keeps count of the epoch."""

import contextlib
import dataclasses
import itertools
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch.utils.data import default_collate

from stoker._base.lock import ForkSafeLock
from stoker.errors import ArgumentError, BadSampleWarning, DataError, StateError
from stoker.loader import LoadError
from stoker.plugin.torchvision._datasets import working_directory
from stoker.plugin.torchvision._order import Position, RemainingBatches, sharding_of
from stoker.plugin.torchvision._picture import Kind
from stoker.plugin.torchvision._pinning import pinned
from stoker.plugin.torchvision._recipe import Recipe, snapshot
from stoker.plugin.torchvision._runner import RawBatch, Runner
from stoker.plugin.torchvision._state import read_state, write_state
from stoker.plugin.torchvision._workers import Batches, Report, collate_with, draw_seed

_WORKER_SETTINGS = (
    *("num_workers", "pin_memory", "timeout", "worker_init_fn", "multiprocessing_context"),
    *("generator", "prefetch_factor", "persistent_workers", "in_order"),
)


class NotNativeWarning(UserWarning):
    """Part of a DataLoader's work runs in Python."""


@dataclasses.dataclass
class _Resources:
    """The pipelines and workers for the data set. They are made again if that changes."""

    snapshot: object
    recipe: Recipe
    runners: list[Runner] = dataclasses.field(default_factory=list)
    idle: list[Runner] = dataclasses.field(default_factory=list)
    persistent: Any = None  # PyTorch's loader, if its workers are to stay
    process: int = dataclasses.field(default_factory=os.getpid)


@dataclasses.dataclass
class _Failure:
    """Stands for a batch, since a generator that raised could not go on to the next."""

    error: Exception


class _Epoch:
    """An iterator with a length, as PyTorch's is."""

    def __init__(
        self, loader: "DataLoader", position: Position, start: Callable[[], Iterator[Any]]
    ) -> None:
        self._loader, self._position, self._start = loader, position, start
        self._batches: Iterator[Any] | None = start()
        self._lock = ForkSafeLock()

    def __iter__(self) -> "_Epoch":
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        lock = self._lock.current()
        lock.held = True
        try:
            batch, failed = self._take()
            self._position.batches += 1  # last; see _base/lock.py
            if failed:
                raise batch.error
            return batch
        finally:
            del lock.held

    def _take(self) -> tuple[Any, bool]:
        if self._batches is None:
            self._batches = self._start()
        try:
            batch = next(self._batches)
            return batch, isinstance(batch, _Failure)
        except StopIteration:
            if self._loader._position is self._position:
                self._loader._position = Position(self._position.epoch + 1)
            raise
        except Exception as error:
            return _Failure(error), True
        except BaseException:
            self._batches = None  # It may have lost a batch, so it starts again at the position.
            raise


class DataLoader(torch.utils.data.DataLoader):  # type: ignore[misc]
    """Takes the arguments of `torch.utils.data.DataLoader`, and yields what that would.

    What it knows of the data set and its transforms runs in C, on `num_workers` threads. The rest
    runs in Python, in PyTorch's worker processes; `explain()` tells which is which. `timeout`,
    `worker_init_fn`, `multiprocessing_context`, `persistent_workers` and `in_order` concern those
    processes, and have no effect where there are none.

    Parameters
    ----------
    on_error
        "replace" puts another sample in the place of one that cannot be read or decoded.
    max_errors
        How many such samples are tolerated. By default 1% of the data set, and at least 10.
    """

    def __init__(
        self, *arguments: Any, on_error: str = "raise", max_errors: int | None = None, **named: Any
    ) -> None:
        super().__init__(*arguments, **named)
        if on_error not in ("raise", "replace"):
            raise ArgumentError(f"on_error must be 'raise' or 'replace', not {on_error!r}")
        if on_error == "replace":
            self._need_indices("on_error")
        self.on_error, self.max_errors = on_error, max_errors
        self._resources: _Resources | None = None
        self._directory = working_directory()
        self._position = Position()
        self._resumes = False
        self._seed: int | None = None  # the latest epoch's
        self._errors: dict[int, LoadError] = {}
        self._warning = ""

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_resources": None}
        del state["_directory"]  # A pickle may be loaded on another machine.
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _resources=None)  # Stoker 0.1.0 had another name for it.
        self._directory = working_directory()

    def __iter__(self) -> Iterator[Any]:
        resources = self._current()
        self._warn(resources.recipe)
        if not self._has_indices:
            return super().__iter__()  # type: ignore[no-any-return]
        if not self._resumes:
            self._position = Position(self._position.epoch + (self._position.batches > 0))
        self._resumes = False
        remaining = RemainingBatches(self.batch_sampler, self._position)
        make = self._on_threads if self._suits_threads(resources.recipe) else self._in_workers
        return _Epoch(self, self._position, partial(make, resources, remaining))

    def explain(self) -> str:
        """A line for each step, that says whether it is native, and if not why."""
        steps = self._explain_steps(self._current().recipe)
        width = max(len(name) for name, _ in steps)
        return "\n".join(
            f"{x:{width}}  {f'Python: {why}' if why else 'native'}" for x, why in steps
        )

    @property
    def errors(self) -> list[LoadError]:
        """The samples that have been replaced and have not loaded since, each once."""
        self._drop_if_forked()
        runners = self._resources.runners if self._resources else ()
        native = {error.index: error for runner in runners for error in runner.loader.errors}
        return list((self._errors | native).values())

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands, counted at what was consumed. JSON can hold it."""
        self._need_indices("state_dict")
        return write_state(self._position, self._identity())

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        """The next iteration gives the rest of the saved epoch.

        A state for another length of the data set or batch size is refused, as is one from
        mid-epoch for another world size or length of the sampler. With `strict=False` there is a
        warning instead: the position is kept if only the batch size has changed, and otherwise the
        epoch.
        """
        self._need_indices("load_state_dict")
        self._position, self._resumes = read_state(state_dict, self._identity(), strict), True

    def _identity(self) -> dict[str, Any]:
        length = len(self.dataset) if hasattr(self.dataset, "__len__") else None
        return {"length": length, "batch_size": self.batch_size, **sharding_of(self.batch_sampler)}

    @property
    def _has_indices(self) -> bool:
        streams = isinstance(self.dataset, torch.utils.data.IterableDataset)
        return self.batch_sampler is not None and not streams

    def _need_indices(self, what: str) -> None:
        if not self._has_indices:
            raise StateError(f"{what} needs batches from a data set that has indices")

    def _drop_if_forked(self) -> None:
        """Threads and workers stay with the parent."""
        if self._resources and self._resources.process != os.getpid():
            self._resources = None

    def _current(self) -> _Resources:
        self._drop_if_forked()
        now = snapshot(self.dataset)
        if not self._resources or self._resources.snapshot != now:
            self._errors = {error.index: error for error in self.errors}
            self._resources = _Resources(now, Recipe(self.dataset, self._directory))
        return self._resources

    def _explain_steps(self, recipe: Recipe) -> list[tuple[str, str]]:
        if not self._has_indices:
            return [(type(self.dataset).__name__, "it is not read in batches of indices")]
        return recipe.explanation

    def _warn(self, recipe: Recipe) -> None:
        reasons = [(name, why) for name, why in self._explain_steps(recipe) if why]
        names = ", ".join(name for name, _ in reasons)
        if reasons and names != self._warning:
            cause = ", because of the first" if len(reasons) > 1 else ""
            text = f"Stoker runs {names} in Python{cause}: {reasons[0][1]}"
            warnings.warn(text, NotNativeWarning, stacklevel=3)
        self._warning = names

    # Batches from threads.

    def _suits_threads(self, recipe: Recipe) -> bool:
        """Python for each sample would be the bottleneck, unless PyTorch has one thread too."""
        needs_python = bool(recipe.rest) or self.collate_fn is not default_collate
        return recipe.picture is not None and not (needs_python and self.num_workers > 0)

    def _on_threads(self, resources: _Resources, remaining: RemainingBatches) -> Iterator[Any]:
        """Draws when PyTorch would, so that the sampler gets the same numbers."""
        if self.persistent_workers and self._seed is not None:
            self._seed = draw_seed(torch.Generator().manual_seed(self._seed))
        else:
            self._seed = draw_seed(self.generator)
        if remaining.position.seed is None:
            remaining.position.seed = self._seed
        indices = iter(remaining)
        if self.num_workers > 0:
            indices = itertools.chain(list(itertools.islice(indices, 1)), indices)
        batches = self._collated(resources, remaining, indices)
        return pinned(batches) if self.pin_memory and torch.cuda.is_available() else batches

    def _collated(
        self, resources: _Resources, remaining: RemainingBatches, batches: Iterator[Sequence[int]]
    ) -> Iterator[Any]:
        for first in itertools.islice(batches, 1):
            with self._runner(resources, self.batch_size or max(len(first), 1)) as runner:
                seed, done = remaining.position.seed or 0, remaining.skipped_samples
                for raw in runner.run(itertools.chain([first], batches), seed, done):
                    try:
                        batch = self._collate(resources.recipe, raw)
                    except Exception as error:
                        batch = _Failure(error)
                    yield batch

    @contextlib.contextmanager
    def _runner(self, resources: _Resources, batch_size: int) -> Iterator[Runner]:
        """Each iterator that is alive has a pipeline of its own."""
        if not resources.idle:
            settings = {
                "batch_size": batch_size,
                "num_threads": max(self.num_workers, 1),
                "prefetch_queue_depth": self.prefetch_factor or 2,
            }
            errors = {"on_error": self.on_error, "max_errors": self.max_errors}
            resources.runners.append(Runner(resources.recipe, settings, errors))
            resources.idle.append(resources.runners[-1])
        runner = resources.idle.pop()
        try:
            yield runner
        finally:
            resources.idle.append(runner)

    def _collate(self, recipe: Recipe, raw: RawBatch | Exception) -> Any:
        if isinstance(raw, Exception):
            raise raw
        images, indices = raw
        assert recipe.picture
        is_final = recipe.picture.kind is not Kind.PIL and not recipe.rest
        if is_final and isinstance(images, torch.Tensor) and self.collate_fn is default_collate:
            return [images, default_collate(recipe.targets(indices))]
        return self.collate_fn(recipe.samples(images, indices))

    # Batches from PyTorch's workers.

    def _in_workers(self, resources: _Resources, remaining: RemainingBatches) -> Iterator[Any]:
        is_plain = resources.recipe.picture is None and self.on_error == "raise"
        if resources.persistent is not None:
            loader = resources.persistent
            loader.batch_sampler.position = remaining.position
        else:
            loader = torch.utils.data.DataLoader(
                self.dataset if is_plain else Batches(resources.recipe, self.on_error),
                batch_sampler=remaining,
                collate_fn=self.collate_fn if is_plain else partial(collate_with, self.collate_fn),
                **{name: getattr(self, name) for name in _WORKER_SETTINGS if hasattr(self, name)},
            )
            resources.persistent = loader if self.persistent_workers else None
        return iter(loader) if is_plain else itertools.starmap(self._note_errors, loader)

    def _note_errors(self, batch: Any, report: Report) -> Any:
        most = max(len(self.dataset) // 100, 10) if self.max_errors is None else self.max_errors
        for index in report.loaded:
            self._errors.pop(index, None)
        for error in report.errors:
            if error.index in self._errors:
                continue
            if len(self._errors) >= most:
                raise DataError(
                    f"more than max_errors={most} samples have failed to load: {error.message}"
                )
            self._errors[error.index] = error
            text = f"sample {error.index} is replaced by another: {error.message}"
            warnings.warn(text, BadSampleWarning, stacklevel=3)
        return batch

"""Data sets whose items are another's whole batches, so that a worker does its own collating."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from torch._utils import ExceptionWrapper
from torch.utils import data

from stoker.plugin.torchvision._bad_samples import Findings
from stoker.plugin.torchvision._fetching import Collating, Fetcher
from stoker.plugin.torchvision._generators import process_state


class Nothing:
    """As an index, a turn that a worker sits out. As a batch, what it then gives."""


@dataclasses.dataclass
class Report:
    """What goes with a batch. PyTorch's pinning leaves a class like this alone."""

    findings: Findings = dataclasses.field(default_factory=Findings)
    worker: int = 0
    generators: str = ""  # the worker's, after the batch


class Fetched(NamedTuple):
    batch: Any  # or Nothing, or an ExceptionWrapper
    report: Report


def _fetched(make: Callable[[Findings], Any]) -> Fetched:
    """A worker's error goes as a value, since the draws that it has made count too."""
    worker, findings = data.get_worker_info(), Findings()
    if worker is None:
        return Fetched(make(findings), Report(findings))
    try:
        batch = make(findings)
    except Exception:
        batch = ExceptionWrapper(where=f"in DataLoader worker process {worker.id}")
    return Fetched(batch, Report(findings, worker.id, process_state()))


@dataclasses.dataclass
class Settings:
    fetcher: Fetcher
    collating: Collating
    is_batched: bool
    batch_size: int | None
    drop_last: bool


class Batches:
    """Its index is a list of indices."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __getitem__(self, indices: Any) -> Fetched:
        if indices is Nothing:
            return Fetched(Nothing, Report())
        return _fetched(partial(self._make, indices))

    def _make(self, indices: Any, findings: Findings) -> Any:
        fetcher, collating = self._settings.fetcher, self._settings.collating
        if not self._settings.is_batched:
            return collating.function(fetcher.item(indices))
        indices = indices if hasattr(indices, "__len__") else list(indices)
        return fetcher.batch(indices, findings, collating)


class _StreamReader(Iterator[Fetched]):
    """Unlike a generator, it can go on after a batch has raised. It may end with Nothing, whose
    report has the draws that were made after the last batch."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._stream = settings, settings.fetcher.open_stream()
        self._has_ended = False

    def __next__(self) -> Fetched:
        if self._has_ended:
            raise StopIteration
        return _fetched(self._make)

    def _make(self, _: Findings) -> Any:
        settings, fetcher, size = self._settings, self._settings.fetcher, self._settings.batch_size
        if size is None:
            try:
                sample = fetcher.next_item(self._stream)
            except StopIteration:
                self._has_ended = True
                return Nothing
            return settings.collating.function(sample)
        samples = fetcher.next_deferred_items(self._stream, size)
        self._has_ended = len(samples) < size
        if not samples or (self._has_ended and settings.drop_last):
            return Nothing
        return fetcher.collate(samples, settings.collating)


class StreamBatches(data.IterableDataset):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __iter__(self) -> Iterator[Fetched]:
        return _StreamReader(self._settings)

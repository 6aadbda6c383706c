"""Data sets whose items are another's whole batches, so that a worker does its own collating."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from torch.utils import data

from stoker.plugin.torchvision._bad_samples import Findings
from stoker.plugin.torchvision._collating import BatchWriter
from stoker.plugin.torchvision._fetching import Fetcher
from stoker.plugin.torchvision._generators import process_state


@dataclasses.dataclass
class Report:
    """What goes with a batch. PyTorch's pinning leaves a class like this alone."""

    findings: Findings
    worker: int = 0
    generators: str = ""  # the worker's, after the batch


class Fetched(NamedTuple):
    batch: Any
    report: Report | None  # None if there was nothing to do


def _reported(batch: Any, findings: Findings) -> Fetched:
    worker = data.get_worker_info()
    return Fetched(
        batch, Report(findings, worker.id, process_state()) if worker else Report(findings)
    )


@dataclasses.dataclass
class Settings:
    fetcher: Fetcher
    collate_fn: Callable[[Any], Any]
    is_batched: bool
    batch_size: int | None
    drop_last: bool
    pins: bool


class Batches:
    """Its index is a list of indices, or None for a turn that a worker sits out."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __getitem__(self, indices: Any) -> Fetched:
        fetcher, collate_fn, found = self._settings.fetcher, self._settings.collate_fn, Findings()
        if indices is None:
            return Fetched(None, None)
        if not self._settings.is_batched:
            return _reported(collate_fn(fetcher.item(indices)), found)
        indices = indices if hasattr(indices, "__len__") else list(indices)
        writer = BatchWriter(len(indices), self._settings.pins)
        samples = fetcher.items(indices, writer, found)
        return _reported(fetcher.collate(samples, writer, collate_fn), found)


class _StreamReader(Iterator[Fetched]):
    """Unlike a generator, it can go on after a batch has raised."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._stream = settings, settings.fetcher.open_stream()
        self._has_ended = False

    def __next__(self) -> Fetched:
        settings, fetcher, size = self._settings, self._settings.fetcher, self._settings.batch_size
        if self._has_ended:
            raise StopIteration
        if size is None:
            return _reported(settings.collate_fn(fetcher.next_item(self._stream)), Findings())
        writer = BatchWriter(size, settings.pins)
        samples = fetcher.next_items(self._stream, size, writer)
        self._has_ended = len(samples) < size
        if not samples or (self._has_ended and settings.drop_last):
            raise StopIteration
        return _reported(fetcher.collate(samples, writer, settings.collate_fn), Findings())


class StreamBatches(data.IterableDataset):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __iter__(self) -> Iterator[Fetched]:
        return _StreamReader(self._settings)

"""Asking a data set for its samples, with images deferred for as long as its code runs."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from stoker import jpeg_index
from stoker.plugin.torchvision._bad_samples import Findings, item, item_or_substitute
from stoker.plugin.torchvision._collating import (
    collate_deferred,
    is_default,
    pooled_stacking,
    realize_all,
    realize_in_rows,
)
from stoker.plugin.torchvision._deferred.hooks import deferring
from stoker.plugin.torchvision._outage import Roots
from stoker.plugin.torchvision._report import Board, explain_deferred


class Collating(NamedTuple):
    function: Callable[[Any], Any]
    pins: bool


def _realized(samples: Any) -> Any:
    return realize_in_rows(samples) if type(samples) is list else realize_all(samples)


class Fetcher:
    """Pixels are made once the data set has given a whole batch,
    since Python runs faster when decoding does not keep emptying the caches."""

    def __init__(self, dataset: Any, replaces: bool = False, board: Board | None = None) -> None:
        self.dataset, self.replaces, self.board = dataset, replaces, board or Board()
        self._roots: dict[int, Roots] = {}
        jpeg_index.info()  # The index lasts while a process has it open, and workers come and go.

    @contextlib.contextmanager
    def _timed(self, key: str, is_batch: bool = True) -> Iterator[None]:
        tally, start = self.board.tally, time.perf_counter_ns()
        try:
            yield
        finally:
            tally[key] += time.perf_counter_ns() - start
            self.board.post(is_batch)

    def _one(self, get: Callable[[], Any]) -> Any:
        with self._timed("fetching", is_batch=False), deferring(self.board.tally):
            sample = realize_all(get())
            self.board.tally["samples"] += 1
        return sample

    def _load(self, index: Any) -> Any:
        return item(self.dataset, index, self._roots)

    def item(self, index: Any) -> Any:
        return self._one(lambda: self._load(index))

    def _deferred_items(self, indices: Sequence[Any], found: Findings) -> Any:
        self.board.tally["samples"] += len(indices)
        if self.replaces:
            return [item_or_substitute(self._load, x, len(self.dataset), found) for x in indices]
        if not getattr(self.dataset, "__getitems__", None):
            return [self._load(x) for x in indices]
        samples = self.dataset.__getitems__(indices)
        return list(samples) if type(samples) is list else samples  # Collating empties a list.

    def items(self, indices: Sequence[Any], found: Findings) -> Any:
        with self._timed("fetching"), deferring(self.board.tally):
            return _realized(self._deferred_items(indices, found))

    def batch(self, indices: Sequence[Any], found: Findings, collating: Collating) -> Any:
        with self._timed("fetching", is_batch=False), deferring(self.board.tally):
            samples = self._deferred_items(indices, found)
        return self.collate(samples, collating)

    def open_stream(self) -> Any:
        with deferring(self.board.tally):
            return iter(self.dataset)

    def next_item(self, stream: Iterator[Any]) -> Any:
        try:
            return self._one(stream.__next__)
        except StopIteration:
            self.board.post()
            raise

    def next_deferred_items(self, stream: Iterator[Any], count: int) -> list[Any]:
        """For `collate`."""
        with self._timed("fetching"), deferring(self.board.tally):
            samples = list(itertools.islice(stream, count))
            self.board.tally["samples"] += len(samples)
        return samples

    def collate(self, samples: Any, collating: Collating) -> Any:
        with self._timed("fetching"), deferring(self.board.tally):
            if type(samples) is list and is_default(collating.function):
                return collate_deferred(samples, collating.pins)
            _realized(samples)
        with self._timed("collating"), pooled_stacking:
            return collating.function(samples)

    def explain(self) -> str:
        return explain_deferred(type(self.dataset).__name__, self.board.total())

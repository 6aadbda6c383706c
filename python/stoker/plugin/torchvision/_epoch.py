"""An epoch's iterator, and which of a loader's iterators its state is about."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from stoker._base.lock import ForkSafeLock
from stoker.plugin.torchvision._errors import Failure
from stoker.plugin.torchvision._order import Position


class Delivery(NamedTuple):
    batch: Any  # or a Failure
    # What the position's fields of these names are to be once it is consumed.
    workers: list[str] | None = None
    latest_workers: list[str] | None = None


class Superseded(Exception):
    """Another iterator has taken the persistent workers."""


class Progress:
    """The loader stands where the iterator that was last used does, unless that was a peek.

    A peek is an iterator that was dropped after at most one batch, as by `next(iter(loader))` in a
    callback. If an earlier iterator is still in mid-epoch then, the loader stands where that does.
    """

    def __init__(self, position: Position, resumes: bool = False) -> None:
        self.latest = position  # of the iterator that was last made or advanced
        self.resumes = resumes  # The next iterator goes on from there, until a batch is taken.
        self._unfinished: list[tuple[weakref.ref[Epoch], Position]] = []

    @property
    def position(self) -> Position:
        alive = [position for epoch, position in self._unfinished if epoch() is not None]
        was_peek = self.latest.batches <= 1 and any(x is self.latest for _, x in self._unfinished)
        if was_peek and not any(x is self.latest for x in alive):
            return next((x for x in reversed(alive) if x.batches), self.latest)
        return self.latest

    def begin(self, is_persistent: bool) -> Position:
        self.latest = self.latest if self.resumes else self.position.following(is_persistent)
        return self.latest

    def add(self, epoch: Epoch, position: Position) -> None:
        self._unfinished = [
            *(x for x in self._unfinished if x[0]() is not None),
            (weakref.ref(epoch), position),
        ]

    def end(self, position: Position, is_persistent: bool) -> None:
        if any(x is position for _, x in self._unfinished):
            self._unfinished = [x for x in self._unfinished if x[1] is not position]
            self.latest, self.resumes = position.following(is_persistent), False
            self.latest.epoch = position.epoch + 1


class Epoch:
    """An iterator with a length, as PyTorch's is. `start` gives the batches from `position` on."""

    def __init__(
        self, loader: Any, position: Position, start: Callable[[], Iterator[Delivery]]
    ) -> None:
        self._loader, self._position, self._start = loader, position, start
        self._progress: Progress = loader._progress
        # Lightning makes a resumed epoch's iterator before it tells the sampler its epoch.
        self._batches: Iterator[Delivery] | None = None if self._progress.resumes else start()
        self._lock = ForkSafeLock()
        self._progress.add(self, position)

    def __iter__(self) -> Epoch:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __getattr__(self, name: str) -> Any:
        """Subclasses of the loader reach for `_workers` and the like."""
        return getattr(getattr(vars(self).get("_batches"), "stock_iterator", None), name)

    def __next__(self) -> Any:
        lock, position, progress = self._lock.current(), self._position, self._progress
        lock.held = True
        try:
            batch, workers, latest_workers = self._take()
            error = [batch.take()] if isinstance(batch, Failure) else None
            # From here on it only assigns; see _base/lock.py.
            position.workers = workers or position.workers
            position.latest_workers = latest_workers or position.latest_workers
            position.batches += 1
            progress.latest, progress.resumes = position, False
            if error:
                raise error.pop()
            return batch
        finally:
            del lock.held

    def _take(self) -> Delivery:
        if self._batches is None:
            self._batches = self._start()
        try:
            return next(self._batches)
        except StopIteration:
            self._progress.end(self._position, self._loader.persistent_workers)
            raise
        except Superseded:
            self._batches = None
        except Exception as error:
            return Delivery(Failure(error))
        except BaseException:
            self._batches = None  # It may have lost a batch, so it starts again at the position.
            raise
        return self._take()

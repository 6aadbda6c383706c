"""Feeding a built pipeline's external sources."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import cast

from stoker import _core
from stoker._sources.ahead import Background, Outcome
from stoker._sources.feed import Batch, as_batch
from stoker._sources.producer import Producer
from stoker._sources.source import InputQueue, Source, WorkerSettings
from stoker._tensors.streams import Stream
from stoker.errors import ArgumentError, Error, StateError


class Feeder:
    def __init__(
        self,
        core: _core.Pipeline,
        batch_size: int,
        stall_seconds: int,
        queues: Mapping[str, InputQueue],
    ) -> None:
        self._core = core
        self._batch_size = batch_size
        self._stall_seconds = stall_seconds
        self._queues = queues
        self._pulls: list[Callable[[int, int], list[Batch]]] = []  # one for each source
        self._targets: list[tuple[str, bool]] = []  # each batch's node, and whether to borrow it
        self._outcomes: list[Outcome] = []  # of this iteration so far; they outlast Ctrl-C
        self._ending = False  # An error was raised, and StopIteration is due next.
        self._is_closed = False
        self._iteration = 0
        self._epoch = 0
        # The iteration and epoch of each batch that is fed, by its number among the engine's.
        self._fed: dict[int, tuple[int, int]] = {}
        self._end: tuple[int, int] | None = None  # where this epoch ran out
        self._running = contextlib.ExitStack()

    def start(self, settings: WorkerSettings) -> None:
        """Called once, before the engine has threads."""
        producers = self._make_producers()
        parallel = [producer for producer in producers if producer.source.parallel]
        if parallel:
            from stoker._sources.pool import Pool  # multiprocessing is slow to import

            pool = Pool(parallel, settings, self._stall_seconds)
            self._running.callback(pool.close)
        for producer in producers:
            source = producer.source
            if source.parallel:
                self._pulls.append(pool.attach(producer).pull)
            elif source.run_ahead:
                background = Background(self._stall_seconds)
                self._running.callback(background.close)
                self._pulls.append(background.attach(producer).pull)
            else:
                self._pulls.append(producer.pull)
            borrow = source.no_copy or source.parallel or source.run_ahead
            self._targets += [(name, borrow) for name, _ in producer.nodes]

    def _make_producers(self) -> list[Producer]:
        nodes: dict[Source, list[tuple[str, int]]] = {}
        for name, queue in self._queues.items():
            if queue.source:
                nodes.setdefault(queue.source, []).append((name, queue.position))
        return [Producer(x, nodes[x], self._batch_size, alone=len(nodes) == 1) for x in nodes]

    def feed(
        self, batches: Mapping[str, object], layout: str | None = None, stream: Stream | None = None
    ) -> None:
        """Feeds nodes by name, for the program. The library refuses unknown names."""
        feeds: list[_core.Feed] = []
        for name, data in batches.items():
            queue = self._queues.get(name)
            if queue and queue.source:
                raise ArgumentError(f"the node '{name}' has a source, so it cannot be fed as well")
            samples, own_layout, files = as_batch(
                name, data, stream or (queue.stream if queue else None)
            )
            feeds.append((name, samples, layout or own_layout, files, bool(queue and queue.borrow)))
        self._core.feed(feeds)

    def pull(self) -> None:
        """Feeds one batch from each source, or none from any.

        All are asked even if one fails or has run out, so that they stay in step.
        """
        if not self._pulls:
            return
        if self._ending:
            self._ending = False
            raise StopIteration
        fetched = self._core.fetched()
        number = fetched + self._core.pending()  # In a forked child, it raises here.
        self._fed = {x: position for x, position in self._fed.items() if x >= fetched}
        if number in self._fed:
            return  # Ctrl-C came before it was scheduled.
        position = self._iteration, self._epoch
        outcomes = self._outcomes
        for pull in self._pulls[len(outcomes) :]:
            try:
                outcomes.append(pull(self._iteration, self._epoch))
            except Exception as error:
                if self._is_closed:  # by the program's exit, under a daemon thread
                    raise StateError("the pipeline has been stopped") from None
                outcomes.append(error)
        if any(isinstance(x, BaseException) for x in outcomes):
            self._outcomes = []
            self._iteration += 1
            if any(isinstance(x, StopIteration) for x in outcomes):
                self._end = position
            raise self._first_failure(outcomes)
        feeds = self._as_feeds(cast(list[list[Batch]], outcomes))
        self._outcomes = []  # No signal handler runs from here until it is fed; see _base/lock.py.
        self._iteration += 1
        self._fed[number] = position
        try:
            self._core.feed(feeds)
        except Error:
            del self._fed[number]
            raise

    def _as_feeds(self, outcomes: list[list[Batch]]) -> list[_core.Feed]:
        batches = (batch for outcome in outcomes for batch in outcome)
        return [
            (name, samples, layout, files, borrow)
            for (name, borrow), (samples, layout, files) in zip(self._targets, batches, strict=True)
        ]

    def _first_failure(self, outcomes: list[Outcome]) -> BaseException:
        """Empties `outcomes`: a frame that held its own exception would keep the pipeline alive."""
        raised = [x for x in outcomes if isinstance(x, BaseException)]
        errors = [x for x in raised if not isinstance(x, StopIteration)]
        outcomes.clear()
        self._ending = 0 < len(errors) < len(raised)
        return (errors or raised)[0]

    def next_epoch(self) -> None:
        self.resume(0, self._epoch + 1)

    def position(self) -> tuple[int, int]:
        """The iteration and epoch of the first batch that has not been consumed."""
        return self._fed.get(self._core.fetched()) or self._end or (self._iteration, self._epoch)

    def resume(self, iteration: int, epoch: int) -> None:
        self._iteration, self._epoch, self._end = iteration, epoch, None

    def unresumable(self) -> list[str]:
        """The nodes whose sources keep their own position."""
        return [name for name, x in self._queues.items() if x.source and not x.source.indexed]

    def close(self) -> None:
        self._is_closed = True
        self._running.close()

"""Calling a source for one batch. It is the same on any thread and in any process."""

from collections.abc import Iterator, Sequence
from types import GeneratorType
from typing import Any

from stoker._sources.feed import Batch, as_batch, bad_data
from stoker._sources.info import BatchInfo, SampleInfo
from stoker._sources.source import Source
from stoker._tensors.gpu import GpuSamples
from stoker.errors import StateError


class Producer:
    def __init__(
        self, source: Source, nodes: Sequence[tuple[str, int]], batch_size: int, alone: bool
    ) -> None:
        """`nodes` are the names and positions of the outputs that are in use. `alone` says that
        the pipeline has no other source to keep in step with."""
        self.source = source
        self.nodes = nodes
        self.title = f"external_source in node '{nodes[0][0]}'"
        self.batch_size = batch_size
        self._alone = alone
        self._iterator: Iterator[object] | None = None
        self._broken = False
        self._taken: list[object] = []  # samples of a batch that Ctrl-C cut short

    def pull(self, iteration: int, epoch: int, share: range | None = None) -> list[Batch]:
        """A batch for each node, or in sample mode a share of it. StopIteration ends the epoch."""
        source = self.source
        if not source.batch:
            return self._pull_samples(iteration, epoch, share or range(self.batch_size))
        if not source.indexed:
            result = self._next()
        else:
            result = source.origin(BatchInfo(iteration, epoch) if source.batch_info else iteration)
        if source.num_outputs is None:
            return [self._as_batch(self.nodes[0][0], result)]
        self._check_count(result)
        return [self._as_batch(name, result[position]) for name, position in self.nodes]

    def _pull_samples(self, iteration: int, epoch: int, share: range) -> list[Batch]:
        rows: list[Any]
        if self.source.indexed:
            first, function = iteration * self.batch_size, self.source.origin
            rows = [function(SampleInfo(first + i, i, iteration, epoch)) for i in share]
        else:
            rows = self._take_samples()
        if self.source.num_outputs is None:
            return [self._as_batch(self.nodes[0][0], rows)]
        for row in rows:
            self._check_count(row)
        return [
            self._as_batch(name, [row[position] for row in rows]) for name, position in self.nodes
        ]

    def _as_batch(self, name: str, data: object) -> Batch:
        source = self.source
        batch = as_batch(name, data, source.stream)
        if isinstance(batch[0], GpuSamples):
            if source.parallel:
                raise bad_data(name, "with parallel=True, the source cannot give memory on a GPU")
            if source.run_ahead and not source.no_copy:
                raise bad_data(name, "with run_ahead=True, memory on a GPU needs no_copy=True")
        return batch

    def _take_samples(self) -> list[Any]:
        """Takes a whole batch's worth even if some fail, as the other sources do."""
        rows = self._taken
        while len(rows) < self.batch_size and not (rows and isinstance(rows[-1], StopIteration)):
            try:
                rows.append(self._next())
            except Exception as error:
                rows.append(error)
        self._taken = []
        failures = [row for row in rows if isinstance(row, Exception)][:1]
        if failures:
            rows.clear()  # A frame that held its own exception would keep the pipeline alive.
            raise failures.pop()
        return rows

    def _check_count(self, result: Any) -> None:
        try:
            got = f"{len(result)} results" if len(result) != self.source.num_outputs else None
        except TypeError:
            got = f"{result!r:.60}"
        if got:
            reason = f"the source gave {got}, but num_outputs={self.source.num_outputs}"
            raise bad_data(self.nodes[0][0], reason)

    def _next(self) -> Any:
        source = self.source
        if not source.iterated:
            return source.origin()
        try:
            return self._advance()
        except StopIteration:
            if source.cycle != "no":
                self._iterator = None
            if source.cycle != "quiet":
                raise
        return self._advance()

    def _advance(self) -> object:
        if self._broken:
            raise StateError(
                "external_source: an exception ended the generator early, so it cannot keep in "
                f"step with the other sources\n  in node '{self.nodes[0][0]}'"
            )
        if self._iterator is None:
            self._iterator = self.source.iterate()
        try:
            return next(self._iterator)
        except StopIteration:
            raise
        except BaseException:
            self._broken = isinstance(self._iterator, GeneratorType) and not self._alone
            raise

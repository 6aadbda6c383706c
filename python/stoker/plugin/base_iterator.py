"""DALI's epochs, for any framework. They are only counted: readers run on and are never rewound."""

from __future__ import annotations

import copy
import enum
import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

from stoker._base.lock import ForkSafeLock
from stoker.errors import ArgumentError, DataError
from stoker.pipeline import Pipeline
from stoker.pipeline._checkpoint import counter, write_checkpoint
from stoker.pipeline._outputs import check_order
from stoker.plugin._shards import Shards, common

__all__ = ["LastBatchPolicy"]

_Outputs = tuple[Any, ...]
_Step = list[tuple[_Outputs, int]]  # each pipeline's outputs, and how many are of the epoch


class LastBatchPolicy(enum.Enum):
    """What becomes of a batch that reaches past the end of the epoch."""

    FILL = 0  # It is given whole.
    DROP = 1
    PARTIAL = 2  # It is cut short.


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


def _checked_names(output_map: Sequence[str]) -> list[str]:
    if isinstance(output_map, str) or len(set(output_map)) != len(output_map):
        raise ArgumentError(f"output_map must be a list of distinct names, not {output_map!r}")
    return list(output_map)


class _DaliBaseIterator:
    """Runs pipelines in step, an epoch at a time. Subclasses call `_next_outputs()`.

    Parameters
    ----------
    pipelines
        One or a list. They have one batch size.
    output_map
        A name for each output.
    size
        The samples in an epoch, of all pipelines together. With neither this nor `reader_name`,
        there is one pipeline, and its epoch ends when a source runs out.
    reader_name
        The reader whose shard makes an epoch. It tells `size` and `last_batch_padded` itself.
    auto_reset
        Whether to call `reset()` at the end of each epoch.
    last_batch_padded
        Whether the source fills its last batch with repeats, and not from the next epoch.
    last_batch_policy
        See `LastBatchPolicy`. The older `fill_last_batch` chooses between FILL and PARTIAL.
    prepare_first_batch
        Whether to wait for the first batch at once.
    """

    __scheduled = 0  # how many pipelines have been asked for a step in place of the fetched one
    __owes_stop = False  # Ctrl-C has cut an automatic reset short, before its StopIteration.
    __is_counted = False  # whether that reset had counted the next epoch

    # Programs subclass the iterators. Names with one underscore are those that DALI's have too, or
    # are for our own subclasses. Two keep the rest out of the way.

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        output_map: Sequence[str] | None = None,
    ) -> None:
        self._pipes = list(pipelines) if isinstance(pipelines, Sequence) else [pipelines]
        self._size = int(size)
        self._reader_name = reader_name
        self._auto_reset = auto_reset in (True, "yes")
        self._last_batch_padded = last_batch_padded
        self._last_batch_policy = last_batch_policy
        if fill_last_batch is not None:
            warnings.warn("use last_batch_policy instead of fill_last_batch", stacklevel=3)
            self._last_batch_policy = LastBatchPolicy["FILL" if fill_last_batch else "PARTIAL"]
        if auto_reset not in (True, False, None, "yes", "no"):
            raise ArgumentError(f"auto_reset must be a bool, 'yes' or 'no', not {auto_reset!r}")
        self.__check_arguments()
        self.output_map = [] if output_map is None else _checked_names(output_map)
        for pipe in self._pipes:
            pipe.build()
            if output_map is not None and len(output_map) != pipe.num_outputs:
                raise ArgumentError(
                    f"output_map has {len(output_map)} names, for {pipe.num_outputs} outputs"
                )
            if output_map is not None:
                check_order(output_map, pipe._stoker.output_names(), "output_map")
        self.batch_size: int = common("batch size", [x.max_batch_size for x in self._pipes])
        self._counter = 0  # of one pipeline's samples with a reader, and otherwise of all
        self._ever_consumed = False
        self.__lock = ForkSafeLock()
        self.__fetched: list[_Outputs | Exception] = []  # of the next step; they outlast Ctrl-C
        self.__positions: list[dict[str, Any]] = []  # where the pipelines stood before those
        self.__shards = Shards(self._pipes, reader_name) if reader_name else None
        self.__size_first_epoch()
        self.__restore()
        self.__start(prepare_first_batch)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_DaliBaseIterator__turns" in state:  # Stoker 0.1.0 had other names for these.
            self.__lock = vars(self).pop("_DaliBaseIterator__turns")
            self.__positions = vars(self).pop("_DaliBaseIterator__marks")
            if self.__shards:
                self.__shards.rotations = vars(self.__shards).pop("turn")

    def __check_arguments(self) -> None:
        if not self._pipes or not all(isinstance(pipe, Pipeline) for pipe in self._pipes):
            raise ArgumentError(f"expected a pipeline or a list of them, not {self._pipes!r:.60}")
        if not isinstance(self._last_batch_policy, LastBatchPolicy):
            raise ArgumentError(
                f"last_batch_policy must be a LastBatchPolicy, not {self._last_batch_policy!r}"
            )
        if self._size == 0:
            raise ArgumentError("size cannot be 0")
        if self._reader_name and (self._size > 0 or self._last_batch_padded):
            raise ArgumentError("reader_name excludes size and last_batch_padded")
        if not self._reader_name and self._size < 0 and len(self._pipes) > 1:
            raise ArgumentError("several pipelines need a size or a reader_name")

    def __size_first_epoch(self) -> None:
        if shards := self.__shards:
            self._last_batch_padded = shards.padded
            self._size = -(-shards.total // shards.count)
            if self._last_batch_policy is LastBatchPolicy.DROP:
                self._size = shards.total // shards.count
            elif not shards.padded:
                self._size = _round_up(self._size, self.batch_size)
        elif self._size < 0:
            self._last_batch_policy, self._last_batch_padded = LastBatchPolicy.FILL, False

    def __start(self, prepare_first_batch: bool) -> None:
        for pipe in self._pipes:
            pipe.schedule_run()
        if not prepare_first_batch:
            return
        if any(pipe.empty() for pipe in self._pipes):
            if self._ever_consumed:  # It was saved at the end of an epoch.
                return
            raise DataError("the pipeline has no first batch: pass prepare_first_batch=False")
        self.__fetch()
        if any(isinstance(x, Exception) for x in self.__fetched):
            self.__take()

    @property
    def size(self) -> int:
        return self._size

    @property
    def __stride(self) -> int:
        return self.batch_size * (1 if self.__shards else len(self._pipes))

    def __len__(self) -> int:
        if self._size < 0:
            return 0  # It is not known.
        if self._last_batch_policy is LastBatchPolicy.DROP:
            return self._size // self.__stride
        return -(-self._size // self.__stride)

    def __iter__(self) -> Self:
        if self._ever_consumed:
            self.reset()
        return self

    def __next__(self) -> Any:
        raise NotImplementedError

    def next(self) -> Any:
        return self.__next__()

    def __fetch(self) -> None:
        """All pipelines are asked even if one fails, so that they stay in step."""
        if not self.__fetched and all(x._stoker.settings.enable_checkpointing for x in self._pipes):
            self.__positions = [pipe._stoker.position() for pipe in self._pipes]
        for pipe in self._pipes[len(self.__fetched) :]:
            before = pipe._stoker.engine.core.fetched()
            try:
                self.__fetched.append(pipe.share_outputs())
            except StopIteration as end:
                self.__fetched.append(end)
            except Exception as error:
                if pipe._stoker.engine.core.fetched() == before or self.__has_step_of(pipe):
                    raise  # It is not the step's, but a signal handler's or a warning.
                self.__fetched.append(error)

    def __has_step_of(self, pipe: Pipeline) -> bool:
        return len(self.__fetched) > self._pipes.index(pipe)

    def __count_step(self) -> None:
        self._counter += self.__stride
        self.__fetched, self.__positions, self.__scheduled = [], [], 0

    def __peek(self) -> list[_Outputs]:
        """The next step, which stays the next until it is counted. One that fails is counted at
        once, so that the epoch keeps its place in the data."""
        self.__fetch()
        failures = [x for x in self.__fetched if isinstance(x, Exception)][:1]
        if failures and isinstance(failures[0], StopIteration):
            self.__fetched, self.__positions = [], []
            raise failures.pop()
        try:
            for pipe in self._pipes[self.__scheduled :]:
                pipe.schedule_run()
                self.__scheduled += 1
            if failures:
                raise failures.pop()  # A frame that held its exception would keep the pipelines.
        except Exception:
            self.__count_step()
            raise
        return [x for x in self.__fetched if not isinstance(x, Exception)]

    def __take(self) -> None:
        self.__peek()
        self.__count_step()

    def __drops_next(self) -> bool:
        drops = self._last_batch_policy is LastBatchPolicy.DROP
        return drops and self._counter + self.__stride > self._size

    def __is_over(self) -> bool:
        return 0 <= self._size <= self._counter

    def _next_outputs(self, convert: Callable[[_Step], Any] = list) -> Any:
        """What `convert` makes of the next step. It is counted last; see _base/lock.py."""
        lock = self.__lock.current()
        lock.held = True
        try:
            outputs, stride = self.__next_of_epoch(), self.__stride
            try:
                result = convert(self.__with_counts(outputs))
            except Exception:
                self.__count_step()
                raise
            self._counter += stride
            self.__fetched, self.__positions, self.__scheduled = [], [], 0
            return result
        finally:
            del lock.held

    def __next_of_epoch(self) -> list[_Outputs]:
        self._ever_consumed = True
        if self.__owes_stop:
            self.__reset_itself()
            raise StopIteration
        try:
            if self.__is_over():
                raise StopIteration
            if self.__drops_next():
                self.__take()
                raise StopIteration
            return self.__peek()
        except StopIteration:
            if self._auto_reset and (self._size < 0 or self.__is_over()):
                self.__is_counted = False
                self.__reset_itself()
            raise

    def __reset_itself(self) -> None:
        try:
            self.reset()
        except (KeyboardInterrupt, SystemExit):
            self.__owes_stop = True
            raise

    def __with_counts(self, step: list[_Outputs]) -> _Step:
        counts = [len(outputs[0]) for outputs in step]
        if self._size >= 0 and set(counts) != {self.batch_size}:
            raise DataError(
                f"with a size or a reader_name, batches must have {self.batch_size} samples, "
                f"not {counts}"
            )
        if self._last_batch_policy is LastBatchPolicy.PARTIAL:
            counts = self.__partial_counts()
        return list(zip(step, counts, strict=False))

    def __partial_counts(self) -> list[int]:
        """Without a reader, pipelines that have nothing left are left out."""
        if self.__shards:
            left = [size - self._counter for size in self.__shards.current_sizes()]
        else:
            left = list(range(self._size - self._counter, 0, -self.batch_size)[: len(self._pipes)])
        return [max(0, min(count, self.batch_size)) for count in left]

    def reset(self) -> None:
        """Begins the next epoch. Before the end of this one, it only logs a warning."""
        with self.__lock.current():
            if not (self.__owes_stop and self.__is_counted):
                if self.__drops_next() and not self.__is_over():
                    self.__take()
                if self._counter < self._size:
                    logging.getLogger("stoker").warning("the iterator ignores reset() in mid-epoch")
                    return
                self.__count_next_epoch()
            for pipe in self._pipes:
                pipe.reset()
                if pipe.empty():
                    pipe.schedule_run()
            self.__owes_stop = False

    def __count_next_epoch(self) -> None:
        """Works on copies, so that a signal finds all of it done or none."""
        shards, size = copy.copy(self.__shards), self._size
        if shards:
            shards.epoch += 1
        if self._last_batch_policy is not LastBatchPolicy.FILL or self._last_batch_padded:
            count = 0
        elif shards:
            size = _round_up(shards.carry_over(self._counter), self.batch_size)
            count = min(shards.ahead)
        else:
            count = self._counter % size if size > 0 else 0
        self.__shards, self._size, self._counter, self.__is_counted = shards, size, count, True

    def checkpoints(self) -> list[bytes]:
        """One for each pipeline's `checkpoint=`, counted at what was consumed. An iterator over
        those pipelines goes on from here."""
        with self.__lock.current():
            own: dict[str, Any] = {"counter": self._counter, "consumed": self._ever_consumed}
            if self.__shards:
                own |= {"size": self._size, **self.__shards.state()}
            states = self.__positions or [pipe._stoker.position() for pipe in self._pipes]
            return [write_checkpoint(state, own) for state in states]

    def __restore(self) -> None:
        saved, *others = (pipe._stoker.checkpoints.iterator for pipe in self._pipes)
        if any(other != saved for other in others):
            raise DataError("the pipelines' checkpoints were not saved together, by one iterator")
        if saved is None:
            if any(pipe.is_restored_from_checkpoint for pipe in self._pipes):
                warnings.warn(
                    "the checkpoint is a pipeline's, not an iterator's: the epoch is counted anew",
                    stacklevel=4,
                )
            return
        self._counter = counter(saved, "counter")
        self._ever_consumed = bool(saved.get("consumed"))
        if self.__shards:
            self._size = counter(saved, "size")
            self.__shards.restore(saved)

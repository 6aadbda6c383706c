"""Loader."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, Literal, NamedTuple

from stoker import _core
from stoker._base.callers import wants_whole_length
from stoker.errors import ArgumentError, OutOfRangeError
from stoker.loader._assembly import Assembler, Padding, Selection
from stoker.loader._epochs import Epoch, MappedEpoch, Turn
from stoker.loader._replay import Replay, replay_of
from stoker.loader._samples import BatchSizes, batches_after, buckets_of, selection_of
from stoker.pipeline import Pipeline


class LoadError(NamedTuple):
    """A sample that failed to load."""

    source: str
    index: int  # type: ignore[assignment]
    message: str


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
    ragged
        Names or positions of outputs that are to be lists always, also when their samples happen to
        have one shape.
    pad
        Those that are to be arrays always, padded with zeros to the batch's longest sample; or a
        mapping from them to their fill values. `batch.lengths` and `batch.shapes` tell what was
        there. True, here or for `ragged`, is all outputs that it suits.
    map
        A function, such as a tokeniser, whose result takes each batch's place. It runs one batch
        ahead of the loop, on a thread of its own. A dict or a tuple gets the batch's attributes.
    batch_sampler
        Like `sampler`, but it gives a list of indices for each batch, of up to `batch_size`.
    select
        Indices, or a mask of bools: the samples that take part. With a mix, it may be a list with
        one for each source, in which None is all.
    buckets
        A key for each sample, selected or not; with a mix, it may be a list with those of each
        source. All of a batch has one key, which is `batch.bucket`, and `fn.bucket()` in the graph.
        `stoker.buckets` makes keys.
    batch_sizes
        A mapping or a function from each key to its batch size, which is at most the pipeline's.
    """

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
        ragged: Selection = None,
        pad: Padding = None,
        map: Callable[[Any], Any] | None = None,
        batch_sampler: Iterable[Iterable[int]] | None = None,
        select: Any = None,
        buckets: Any = None,
        batch_sizes: BatchSizes = None,
    ) -> None:
        if not isinstance(pipe, Pipeline):
            raise TypeError(
                f"expected a pipeline, but got {pipe!r:.80}; call a pipeline_def to make one"
            )
        if map is not None and not callable(map):
            raise TypeError(f"map must be a function of a batch, not {map!r:.80}")
        if batch_sampler is not None and (sampler is not None or last_batch == "drop"):
            raise ArgumentError('batch_sampler cannot go with a sampler, or with last_batch="drop"')
        found_rank, found_size = _rank_and_world_size()
        self.world_size = found_size if world_size is None else world_size
        self.rank = rank if rank is not None else found_rank if self.world_size > 1 else 0
        self.pipeline = pipe
        self.sampler = sampler
        self.batch_sampler = batch_sampler
        self._assembler = Assembler(pipe, output, ragged, pad)
        self._map = map
        self._turn = Turn()
        self._told_lightning: set[int] = set()
        if self.world_size < 1 or (max_errors is not None and max_errors < 0):
            raise ArgumentError("world_size must be positive, and max_errors not negative")
        replaces = _choice("on_error", on_error, "raise", "replace")
        if replaces:
            pipe._stoker.keep_damaged_shards()
        engine = pipe._stoker.engine
        self._lengths = _core.source_lengths(engine.core)
        bucketed = buckets_of(buckets, batch_sizes, self._lengths, engine.options.batch_size)
        self._assembler.bucket_keys = bucketed.keys
        self._core = _core.Loader(
            engine.core,
            _choice("shuffle", shuffle, None, True, False, "blocks"),
            seed,
            self.rank,
            self.world_size,
            _choice("last_batch", last_batch, "keep", "pad", "drop"),
            replaces and (-1 if max_errors is None else max_errors),
            2 if batch_sampler is not None else sampler is not None,
            seed is _DEFAULT_SEED,
            (selection_of(select, self._lengths), *bucketed.arrays),
        )
        pipe.build()
        engine.core.issue_warnings()

    def __len__(self) -> int:
        """The steps in an epoch; after `load_state_dict`, in what is left of it."""
        sampler = self.sampler if self.batch_sampler is None else self.batch_sampler
        if sampler is not None and not isinstance(sampler, Sized):
            raise TypeError("the loader has no length, because its sampler has none")
        sampled = 0 if sampler is None else len(sampler)
        if not wants_whole_length():
            return self._core.steps(sampled)
        length = self._core.steps(sampled, True)
        self._told_lightning.add(length)
        return length

    def _warn_if_cut_short(self) -> None:
        """Only with buckets can one epoch be longer than another."""
        if len(self._told_lightning) < 2 or not self._assembler.bucket_keys:
            return
        steps = self.state_dict()["place"] // self.world_size
        if steps in self._told_lightning and steps < self._core.steps(0, True):
            warnings.warn(
                f"Lightning has ended an epoch after {steps} steps, as many as an earlier one had, "
                "but with a mix and buckets some are longer; "
                "give the Trainer reload_dataloaders_every_n_epochs=1",
                stacklevel=3,
            )

    def _sampled(self) -> Iterator[Any]:
        """What the library asks for indices or batches in the epoch that has just been begun."""
        if self.batch_sampler is not None:
            return batches_after(self.batch_sampler, self.state_dict()["place"])
        return iter(() if self.sampler is None else self.sampler)

    def __iter__(self) -> Iterator[Any]:
        """Begins a whole new epoch, and ends any earlier iterator."""
        self._core.epoch()  # Raises during a step, which may be waiting for this very thread.
        self._warn_if_cut_short()
        with self.pipeline._stoker.lock.current():
            self._core.begin()
            self._turn.end()
            parts = self.pipeline, self._core, self._assembler, self._sampled()
            if self._map is None:
                epoch = Epoch(*parts)
            else:
                epoch = MappedEpoch(*parts, self._map, self._turn.worker)
            self._turn = epoch.turn
        return epoch

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the next. After it is set, the next `for` gives that
        epoch: the whole of it, or the rest if a state of that very epoch has just been loaded."""
        return self._core.epoch()

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self._core.set_epoch(epoch)
        self._turn.end()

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
        self._turn.end()
        self.pipeline._stoker.engine.core.issue_warnings()

    def replay(self, epoch: int, index: int, source: int = 0) -> Replay:
        """Runs a sample of the data set again, alone, as it was or will be in that epoch. If a mix
        has it there several times, this is the first."""
        engine = self.pipeline._stoker.engine
        if not 0 <= source < len(self._lengths):
            raise OutOfRangeError(f"there is no source {source} among {len(self._lengths)}")
        if len(self._lengths) > 1 and not 0 <= index < self._lengths[source]:
            raise OutOfRangeError(f"there is no sample {index} among {self._lengths[source]}")
        index += sum(self._lengths[:source])
        with self.pipeline._stoker.lock.current():
            outputs, record = engine.wait_for(lambda: self._core.replay(epoch, index))
        return replay_of(self._assembler.sample(engine.wrap(outputs)), record)

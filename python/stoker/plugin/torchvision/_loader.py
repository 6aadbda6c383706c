"""The DataLoader: chooses who makes the batches, and saves and restores its position."""

import dataclasses
import inspect
import os
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch.utils.data import IterableDataset, default_collate
from torch.utils.data.dataloader import DataLoader as StockLoader

from stoker._base.callers import is_read_ahead, is_rebuilding
from stoker.errors import ArgumentError, StateError
from stoker.loader import LoadError
from stoker.plugin.torchvision._accelerate import fetcher_of, is_data_pipe, wrap
from stoker.plugin.torchvision._datasets import working_directory
from stoker.plugin.torchvision._device import choose_gpu, describe, is_emulated
from stoker.plugin.torchvision._epoch import Epoch, Progress
from stoker.plugin.torchvision._fetching import Fetcher
from stoker.plugin.torchvision._frameworks import LoaderClass
from stoker.plugin.torchvision._generators import restore, states_of
from stoker.plugin.torchvision._in_workers import InWorkers, init_changes_data_set
from stoker.plugin.torchvision._on_threads import OnThreads
from stoker.plugin.torchvision._order import Position, length_of, own_generators, sharding_of
from stoker.plugin.torchvision._picture import Kind, NotNative
from stoker.plugin.torchvision._recipe import Recipe, snapshot
from stoker.plugin.torchvision._report import NotNativeWarning
from stoker.plugin.torchvision._state import read_state, write_state
from stoker.plugin.torchvision._uploading import Uploader, Uploads

_NOT_PICKLED = ("_directory", "_fetcher", "_progress", "_resources", "_uploader")


@dataclasses.dataclass
class _Resources:
    """The pipelines or the workers for the data set. They are made again if that changes."""

    snapshot: object
    source: OnThreads | InWorkers
    process: int = dataclasses.field(default_factory=os.getpid)


def _asks_for_its_worker(collate_fn: Any) -> bool:
    function = getattr(collate_fn, "func", collate_fn)
    codes = (getattr(x, "__code__", None) for x in (function, type(function).__call__))
    return any("get_worker_info" in code.co_names for code in codes if code)


class DataLoader(StockLoader, metaclass=LoaderClass):  # type: ignore[misc]
    """Takes the arguments of `torch.utils.data.DataLoader`, and yields what that would.

    If it knows the data set and all its transforms, they run as one graph on `num_workers` threads.
    `timeout`, `multiprocessing_context` and `in_order` then have no effect. Any other data set runs
    its own code in PyTorch's worker processes, with the work on pixels deferred to native code.
    `explain()` tells which it is, and where the time went.

    Parameters
    ----------
    on_error
        "replace" puts another sample in the place of one that cannot be read or decoded.
    max_errors
        How many such samples are tolerated. By default 1% of the data set, and at least 10.
    device
        The GPU that batches are to be on: "cuda", "cuda:1", a `torch.device` or an index. A graph
        decodes and augments there, and other batches are uploaded ahead of time.
    """

    _gpu: int | None = None  # Older pickles have none.

    def __init__(
        self,
        *arguments: Any,
        on_error: str = "raise",
        max_errors: int | None = None,
        device: str | int | torch.device | None = None,
        **named: Any,
    ) -> None:
        super().__init__(*arguments, **named)
        if on_error not in ("raise", "replace"):
            raise ArgumentError(f"on_error must be 'raise' or 'replace', not {on_error!r}")
        if on_error == "replace" and not self._has_indices:
            raise StateError("on_error needs batches from a data set that has indices")
        self.on_error, self.max_errors = on_error, max_errors
        self._gpu = choose_gpu(device)
        if device is not None:  # A subclass may have an attribute of this name.
            self.device = device
        self._errors: dict[int, LoadError] = {}  # from resources that are gone
        self._warning = ""  # until the first batch has shown whether one is due
        self._set_up(Progress(Position()))

    def _set_up(self, progress: Progress) -> None:
        self._progress = progress
        self._resources: _Resources | None = None
        self._fetcher: Fetcher | None = None
        self._uploader = None if self._gpu is None else Uploader(self._gpu)
        self._directory = working_directory()  # A pickle may be loaded on another machine.

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key not in _NOT_PICKLED}
        position = dataclasses.replace(self._progress.position)
        return state | {"_position": position, "_resumes": self._progress.resumes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._set_up(Progress(self.__dict__.pop("_position"), self.__dict__.pop("_resumes")))

    @property
    def dataset(self) -> Any:
        """The program's own. A framework that rebuilds the loader gets it accelerated instead."""
        if is_rebuilding():
            return wrap(self._deferring(), self.max_errors)
        return self.__dict__["dataset"]

    @dataset.setter
    def dataset(self, dataset: Any) -> None:
        self.__dict__["dataset"] = dataset

    @property
    def _iterator(self) -> Any:
        return self.__dict__.get("_iterator")

    @_iterator.setter
    def _iterator(self, iterator: Any) -> None:
        """Programs end PyTorch's persistent workers by setting this to None."""
        self.__dict__["_iterator"] = iterator
        resources = self.__dict__.get("_resources")
        if (
            resources
            and isinstance(resources.source, InWorkers)
            and resources.process == os.getpid()
        ):
            resources.source.stop_workers()

    def __iter__(self) -> Any:
        if is_data_pipe(self.dataset):
            return self._uploaded(super().__iter__(), self.num_workers > 0)
        return self._get_iterator()

    def _get_iterator(self) -> Any:
        if is_data_pipe(self.dataset):
            warnings.warn("Stoker leaves a DataPipe to PyTorch", NotNativeWarning, stacklevel=3)
            return super()._get_iterator()
        source, position = self._source(), self._progress.begin(self.persistent_workers)
        return Epoch(self, position, partial(source.epoch, self, position))

    def explain(self) -> str:
        """Which way the batches are made and, once some have been, what ran and for how long."""
        if self._fetcher and not self._resources and self._fetcher.board.total():
            return f"{self._fetcher.explain()}\nA framework has rebuilt the loader."
        source = self._source()
        if self._gpu is None:
            return source.explain()
        return f"{source.explain()}\n{self._explain_device(source, describe(self._gpu))}"

    def _explain_device(self, source: OnThreads | InWorkers, gpu: str) -> str:
        if isinstance(source, OnThreads) and source.is_on_gpu:
            return f"Images are decoded and augmented on {gpu}."
        why = ", since the collate_fn expects its samples there" * isinstance(source, OnThreads)
        when = "one batch ahead" if self.num_workers else "as each is asked for"
        return f"Batches are made on the CPU{why}. They are uploaded to {gpu}, {when}."

    def _uploaded(self, batches: Iterator[Any], reads_ahead: bool) -> Iterator[Any]:
        return Uploads(batches, self._uploader, reads_ahead) if self._uploader else batches

    @property
    def _pins(self) -> bool:
        """Whether uploads need pinned memory, whatever `pin_memory` says."""
        return self._gpu is not None and not is_emulated()

    @property
    def _graph_gpu(self) -> int | None:
        """A collate_fn of the program's was written for samples on the CPU."""
        return self._gpu if self.collate_fn is default_collate else None

    @property
    def errors(self) -> list[LoadError]:
        """The samples that have been replaced and have not loaded since, each once."""
        self._drop_if_forked()
        found = self._resources.source.errors if self._resources else {}
        return list((self._errors | found).values())

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands, counted at what was consumed. JSON can hold it."""
        position = self._past_end(self._progress.position)
        if position.batches and is_read_ahead() and length_of(self) is None:
            position = dataclasses.replace(position, batches=position.batches - 1)
        return write_state(position, self._identity(), states_of(own_generators(self)))

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        """The next iteration gives the rest of the saved epoch, or the next if nothing is left.

        A state for another length of the data set or batch size is refused, as is one from
        mid-epoch for another world size or length of the sampler. With `strict=False` there is a
        warning instead: the position is kept if only the batch size has changed, and otherwise the
        epoch.
        """
        position, own = read_state(state_dict, self._identity(), strict)
        restore(own_generators(self), own)
        self._progress = Progress(self._past_end(position), resumes=True)
        if self._resources and isinstance(self._resources.source, InWorkers):
            self._drop_resources()  # Persistent workers have drawn other numbers.

    def _past_end(self, position: Position) -> Position:
        """A trainer that counts the batches never asks for one after the last."""
        is_over = position.batches > 0 and position.batches == length_of(self)
        return position.following(self.persistent_workers) if is_over else position

    def _identity(self) -> dict[str, Any]:
        sizes = {"length": length_of(self.dataset), "batch_size": self.batch_size}
        return sizes | sharding_of(self._index_sampler)

    @property
    def _has_indices(self) -> bool:
        return self.batch_sampler is not None and not isinstance(self.dataset, IterableDataset)

    def _drop_if_forked(self) -> None:
        """Threads and workers stay with the parent."""
        if self._resources and self._resources.process != os.getpid():
            self._resources = None

    def _drop_resources(self) -> None:
        self._errors = {error.index: error for error in self.errors}
        self._resources = None

    def _source(self) -> OnThreads | InWorkers:
        self._drop_if_forked()
        dataset = self.dataset
        now = id(dataset), self._graph_gpu, (None if fetcher_of(dataset) else snapshot(dataset))
        if not self._resources or self._resources.snapshot != now:
            self._drop_resources()
            try:
                source: OnThreads | InWorkers = OnThreads(self._recipe())
            except NotNative as reason:
                source = InWorkers(self._deferring(), str(reason))
            self._resources = _Resources(now, source)
        return self._resources.source

    def _recipe(self) -> Recipe:
        if fetcher_of(self.dataset):
            raise NotNative("the data set is accelerated, to have PyTorch's own draws")
        if not self._has_indices:
            raise NotNative("it is not read in batches of indices")
        recipe = Recipe(self.dataset, self._directory, self._graph_gpu)
        has_work_left = recipe.picture.kind is Kind.PIL and self.collate_fn is not default_collate
        if has_work_left and self.num_workers:
            raise NotNative("its collate_fn works on Pillow's images, which needs processes")
        if self.num_workers and _asks_for_its_worker(self.collate_fn):
            raise NotNative("its collate_fn calls get_worker_info")
        if init_changes_data_set(self):
            raise NotNative("worker_init_fn changes the data set")
        return recipe

    def _deferring(self) -> Fetcher:
        dataset, replaces, board = self.dataset, self.on_error == "replace", None
        if given := fetcher_of(dataset):
            dataset, replaces, board = given.dataset, replaces or given.replaces, given.board
        if not self._fetcher or self._fetcher.dataset is not dataset:
            self._fetcher = Fetcher(dataset, replaces, board)
        return self._fetcher


def _full_signature() -> inspect.Signature:
    stock, own = (inspect.signature(x.__init__).parameters for x in (StockLoader, DataLoader))
    named = [x for x in stock.values() if x.kind is not x.VAR_KEYWORD]
    return inspect.Signature(
        [*named, own["on_error"], own["max_errors"], own["device"], own["named"]]
    )


# Lightning builds a loader again from the attributes that its constructor names.
vars(DataLoader.__init__)["__signature__"] = _full_signature()

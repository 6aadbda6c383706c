"""A data set with deferred images, for a loader that someone else builds."""

import functools
import inspect
import warnings
from collections.abc import Iterator, Sequence
from multiprocessing.context import get_spawning_popen
from typing import Any

from torch.utils import data

from stoker.loader import LoadError
from stoker.plugin.torchvision import _memory
from stoker.plugin.torchvision._bad_samples import Findings, note_findings
from stoker.plugin.torchvision._collating import pooled_stacking
from stoker.plugin.torchvision._deferred.hooks import is_deferring
from stoker.plugin.torchvision._fetching import Fetcher
from stoker.plugin.torchvision._report import NotNativeWarning


def show_to_worker(dataset: Any) -> None:
    """Has `get_worker_info().dataset` be the program's own."""
    object.__setattr__(data.get_worker_info(), "dataset", dataset)


class Accelerated:
    """Passes for the data set: its attributes are that one's, to read and to set."""

    _stoker_fetcher: Fetcher
    _stoker_max_errors: int | None
    _stoker_errors: dict[int, LoadError]

    def __init__(self, fetcher: Fetcher, max_errors: int | None) -> None:
        vars(self).update(_stoker_fetcher=fetcher, _stoker_max_errors=max_errors, _stoker_errors={})

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._stoker_fetcher.dataset.__class__  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self._stoker_fetcher.dataset, name)
        return self._stoker_forward(value) if inspect.ismethod(value) else value

    def _stoker_forward(self, method: Any) -> Any:
        """A data set that a method derives, as by `shard` or `shuffle`, is accelerated too."""
        own = self._stoker_fetcher

        @functools.wraps(method)
        def forward(*arguments: Any, **named: Any) -> Any:
            result = method(*arguments, **named)
            if type(result) is not type(own.dataset):
                return result
            return wrap(Fetcher(result, own.replaces, own.board), self._stoker_max_errors)

        return forward

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._stoker_fetcher.dataset, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._stoker_fetcher.dataset, name)

    def __repr__(self) -> str:
        return f"accelerate({self._stoker_fetcher.dataset!r})"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        if get_spawning_popen():
            return wrap, (self._stoker_fetcher, self._stoker_max_errors)
        return accelerate, (self._stoker_fetcher.dataset,)

    def explain(self) -> str:
        """What has run natively and what in Python, in all workers, and how long it took."""
        return self._stoker_fetcher.explain()

    def _stoker_enter(self) -> Fetcher:
        """In a worker of the other loader, has its collating use pooled memory from now on."""
        worker = data.get_worker_info()
        if worker and not _memory.pool.is_shared:
            _memory.share_batches()
            if _memory.pool.is_shared:
                pooled_stacking.__enter__()
        if worker and worker.dataset is self:
            show_to_worker(self._stoker_fetcher.dataset)
        return self._stoker_fetcher


class _Indexed(Accelerated, data.Dataset):  # type: ignore[misc]
    def __getitem__(self, index: Any) -> Any:
        if is_deferring():  # It is a part of another, which makes the pixels.
            return self._stoker_fetcher.dataset[index]
        return self._stoker_enter().item(index)

    def __getitems__(self, indices: Sequence[Any]) -> Any:
        fetcher, found = self._stoker_enter(), Findings()
        samples = fetcher.items(indices, found)
        note_findings(self._stoker_errors, found, self._stoker_max_errors, fetcher.dataset)
        return samples


class _Samples(Iterator[Any]):
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher, self._stream = fetcher, fetcher.open_stream()

    def __next__(self) -> Any:
        return next(self._stream) if is_deferring() else self._fetcher.next_item(self._stream)


class _Stream(Accelerated, data.IterableDataset):  # type: ignore[misc]
    def __iter__(self) -> Iterator[Any]:
        return _Samples(self._stoker_enter())


class _Sized(Accelerated):
    def __len__(self) -> int:
        return len(self._stoker_fetcher.dataset)


class _SizedIndexed(_Sized, _Indexed):
    pass


class _SizedStream(_Sized, _Stream):
    pass


def is_data_pipe(dataset: Any) -> bool:
    """PyTorch's loader seeds and shards these by walking their graph, so they stay with it."""
    return isinstance(dataset, data.IterDataPipe | data.MapDataPipe)


def wrap(fetcher: Fetcher, max_errors: int | None = None) -> Any:
    is_stream = isinstance(fetcher.dataset, data.IterableDataset)
    if hasattr(fetcher.dataset, "__len__"):
        return (_SizedStream if is_stream else _SizedIndexed)(fetcher, max_errors)
    return (_Stream if is_stream else _Indexed)(fetcher, max_errors)


def fetcher_of(dataset: Any) -> Fetcher | None:
    return dataset._stoker_fetcher if issubclass(type(dataset), Accelerated) else None


def accelerate(dataset: Any) -> Any:
    """The same data set, with its images deferred, for any PyTorch loader.

    It gives the samples that `dataset` would, from the same random draws. Attributes are read from
    `dataset` and set on it, and `explain()` reports what has run.
    """
    if is_data_pipe(dataset):
        warnings.warn("Stoker leaves a DataPipe as it is", NotNativeWarning, stacklevel=2)
        return dataset
    if not hasattr(dataset, "__getitem__") and not isinstance(dataset, data.IterableDataset):
        raise TypeError(f"accelerate needs a PyTorch data set, not {dataset!r:.60}")
    return dataset if fetcher_of(dataset) else wrap(Fetcher(dataset))

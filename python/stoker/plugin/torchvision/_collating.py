"""Making a batch's deferred pixels in the rows of its tensors, so that collating copies nothing."""

import dataclasses
import functools
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import collate, collate_tensor_fn, default_collate_fn_map
from torchvision import tv_tensors

from stoker.plugin.torchvision import _memory
from stoker.plugin.torchvision._deferred import images, tensors
from stoker.plugin.torchvision._deferred.hooks import Hooks, Patch
from stoker.plugin.torchvision._deferred.images import Deferred
from stoker.plugin.torchvision._deferred.tensors import DeferredTensor

Path = tuple[Any, ...]

_MAX_DEPTH = 8
_SCALARS = {int, float, bool, str, bytes, type(None)}
_stack = torch.stack


def _members(value: Any) -> Any:
    """Pairs of a key and a member. Nothing is asked that could run the program's code."""
    if isinstance(value, list | tuple):
        is_numbers = len(value) > 32 and type(value[0]) is type(value[-1]) is int
        return () if is_numbers else enumerate(value)
    if isinstance(value, dict):
        return dict.items(value)
    if isinstance(value, Mapping | SimpleNamespace) or dataclasses.is_dataclass(value):
        return getattr(value, "__dict__", {}).items()
    return ()


def _deferred_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, DeferredTensor | Deferred):
        yield path, value
    elif type(value) not in _SCALARS and len(path) < _MAX_DEPTH:
        for key, member in _members(value):
            yield from _deferred_in(member, (*path, key))


def _realize(value: Any) -> None:
    if isinstance(value, Deferred):
        images.realize(value)
    else:
        tensors.realize(value)


def realize_all(sample: Any) -> Any:
    """In place: the sample is then made of Pillow's and PyTorch's own classes."""
    for _, value in _deferred_in(sample):
        _realize(value)
    return sample


@dataclasses.dataclass
class _Column:
    """The tensors at one place of every sample."""

    batch: torch.Tensor
    kind: tuple[torch.Size, torch.dtype]  # of a row
    rows: dict[int, weakref.ref[torch.Tensor]] = dataclasses.field(default_factory=dict)

    def row(self, number: int) -> torch.Tensor:
        """With a storage of its own, so that saving a sample does not save its batch."""
        shape, dtype = self.kind
        return torch.from_numpy(self._bytes[number]).view(dtype).view(shape).detach()

    @functools.cached_property
    def _bytes(self) -> Any:
        return self.batch.view(len(self.batch), -1).view(torch.uint8).numpy()

    def holds(self, given: Sequence[Any]) -> bool:
        """Whether those that lie in it are in their rows, and the others would fit."""
        if not self.rows or max(self.rows) >= len(given) or len(given) > len(self.batch):
            return False
        if not all(given[row] is tensor() for row, tensor in self.rows.items()):
            return False
        others = [x for row, x in enumerate(given) if row not in self.rows]
        return _are_alike([given[min(self.rows)], *others])


def _are_alike(given: Sequence[Any]) -> bool:
    """And such that stacking them gives a plain tensor."""
    plain = [x.as_subclass(torch.Tensor) if type(x) is tv_tensors.Image else x for x in given]
    if not all(map(_memory.is_plain, plain)) or len({(x.shape, x.dtype) for x in plain}) > 1:
        return False
    image = next((x for x in given if type(x) is tv_tensors.Image), None)
    return image is None or type(image[:0]) is torch.Tensor  # See set_return_type.


class BatchWriter:
    """For one batch of up to `size` samples."""

    def __init__(self, size: int, pinned: bool = False) -> None:
        self._size, self._pinned = size, pinned
        self._columns: dict[Path, _Column] = {}
        self._taken: list[_Column] = []
        self._row = 0

    def add(self, sample: Any) -> Any:
        """As `realize_all`, for the next sample."""
        for path, value in _deferred_in(sample):
            if not (isinstance(value, DeferredTensor) and self._place(path, value)):
                _realize(value)
        self._row += 1
        return sample

    def _place(self, path: Path, tensor: DeferredTensor) -> bool:
        if not tensors.is_alone(tensor) or self._row >= self._size:
            return False
        contents = tensor._contents
        assert contents
        if path not in self._columns:
            batch = _memory.empty((self._size, *contents.shape), contents.dtype, self._pinned)
            self._columns[path] = _Column(batch, (contents.shape, contents.dtype))
        column = self._columns[path]
        if column.kind != (contents.shape, contents.dtype):
            return False
        tensors.become(tensor, contents.write(column.row(self._row)))
        column.rows[self._row] = weakref.ref(tensor)
        return True

    def collate(self, samples: list[Any], collate_fn: Callable[[Any], Any]) -> Any:
        """It may empty the list."""
        if collate_fn is not default_collate:  # It may change a batch and go on using its samples.
            with pooled_stacking:
                return collate_fn(samples)
        if default_collate_fn_map[torch.Tensor] is not collate_tensor_fn:
            return collate_fn(samples)
        functions = {**default_collate_fn_map, torch.Tensor: self._collate_tensors}
        batch = collate(list(samples), collate_fn_map=functions)  # It hands a list of text back.
        samples.clear()
        # Those that are still alive are the data set's, and must not change with the batch.
        for row in (row for column in self._taken for row in column.rows.values()):
            if (tensor := row()) is not None:
                tensor.data = tensor.clone()
        return batch

    def _collate_tensors(self, given: Sequence[Any], collate_fn_map: Any) -> Any:
        for path, column in self._columns.items():
            if column.holds(given):
                self._taken.append(self._columns.pop(path))
                for row in set(range(len(given))) - column.rows.keys():
                    column.batch[row] = given[row]
                return column.batch[: len(given)].detach()
        return _stack_tensors(given, collate_fn_map=collate_fn_map, pinned=self._pinned)


def _stack_into_pool(given: Any, pinned: bool = False) -> torch.Tensor | None:
    if not isinstance(given, list | tuple) or not given or not _are_alike(given):
        return None
    if not all(x.ndim < 4 or x.is_contiguous() for x in given):  # It may stay channels last.
        return None
    return _stack(given, out=_memory.empty((len(given), *given[0].shape), given[0].dtype, pinned))


def _stack_tensors(given: Any, *, collate_fn_map: Any = None, pinned: bool = False) -> Any:
    batch = _stack_into_pool(given, pinned)
    return collate_tensor_fn(given, collate_fn_map=collate_fn_map) if batch is None else batch


def _pooled_stack(tensors: Any, dim: Any = 0, **named: Any) -> Any:
    batch = _stack_into_pool(tensors) if dim == 0 and not named else None
    return _stack(tensors, dim, **named) if batch is None else batch


pooled_stacking = Hooks()
os.register_at_fork(after_in_child=pooled_stacking.forget)


@pooled_stacking.finder
def _patches() -> Iterator[Patch]:
    """Only a worker is ours to change: in the training process, other threads stack too."""
    if torch.utils.data.get_worker_info():
        yield Patch(vars(torch), "stack", _stack, _pooled_stack)
        yield Patch(default_collate_fn_map, torch.Tensor, collate_tensor_fn, _stack_tensors)

"""Making the deferred pixels of samples: in their batch, or for a collate_fn of the program's."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import collate, collate_tensor_fn, default_collate_fn_map
from torchvision import tv_tensors

from stoker._tensors.arrays import Array
from stoker.plugin.torchvision import _memory
from stoker.plugin.torchvision._deferred import images, tensors
from stoker.plugin.torchvision._deferred.hooks import Hooks, Patch
from stoker.plugin.torchvision._deferred.images import Deferred
from stoker.plugin.torchvision._deferred.tensors import DeferredTensor, as_words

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
    if isinstance(value, DeferredTensor):
        tensors.realize(value)
    elif isinstance(value, Deferred) and not images.unload(value):
        images.realize(value)


def realize_all(sample: Any) -> Any:
    """In place: the sample is then made of Pillow's and PyTorch's own classes."""
    for _, value in _deferred_in(sample):
        _realize(value)
    return sample


def realize_in_rows(samples: list[Any]) -> list[Any]:
    """The same for a batch's samples, in memory that is used again. The tensors at one place of
    them share a block, but each has a storage of its own, so that saving one does not save all."""
    blocks: dict[Path, tuple[Any, Array]] = {}
    for row, sample in enumerate(samples):
        for path, value in _deferred_in(sample):
            if isinstance(value, DeferredTensor) and tensors.is_alone(value) and value._contents:
                kind = shape, dtype = value.shape, value.dtype
                if path not in blocks:
                    blocks[path] = kind, as_words(_memory.empty((len(samples), *shape), dtype))
                if blocks[path][0] == kind:
                    value._contents.write(words := blocks[path][1][row])
                    tensors.become(value, torch.from_numpy(words).view(dtype).detach())
            _realize(value)
    return samples


def _images_give_tensors() -> bool:
    """They do unless the program has called `tv_tensors.set_return_type`."""
    return type(tv_tensors.Image([[0]])[0]) is torch.Tensor


def _are_alike(given: Sequence[Any]) -> bool:
    """And such that stacking them gives a plain tensor."""
    real = (x for x in given if not (isinstance(x, DeferredTensor) and x._contents))
    plain = (x.as_subclass(torch.Tensor) if type(x) is tv_tensors.Image else x for x in real)
    if not all(map(_memory.is_plain, plain)) or len({(x.shape, x.dtype) for x in given}) > 1:
        return False
    if not all(x.ndim < 4 or isinstance(x, DeferredTensor) or x.is_contiguous() for x in given):
        return False  # The batch may be laid out channels last.
    return not any(isinstance(x, tv_tensors.Image) for x in given) or _images_give_tensors()


def collate_deferred(samples: list[Any], pinned: bool) -> Any:
    """As `default_collate`, writing each pixel once. A sample leaves the list as soon as it is
    written, so that one decoded photo is held at a time."""
    columns: list[tuple[Array, list[Any]]] = []

    def allocate(given: Sequence[Any], collate_fn_map: Any) -> Any:
        if not any(isinstance(x, DeferredTensor) for x in given) or not _are_alike(given):
            return _stack_tensors(realize_all(given), collate_fn_map=collate_fn_map, pinned=pinned)
        batch = _memory.empty((len(given), *given[0].shape), given[0].dtype, pinned)
        columns.append((as_words(batch), list(given)))
        return batch

    functions = {**default_collate_fn_map, torch.Tensor: allocate}
    batch = collate(list(samples), collate_fn_map=functions)  # It hands a list of text back.
    for row in range(len(samples)):
        samples[row] = None
        for words, given in columns:
            _write(given[row], words[row])
            given[row] = None
    return batch


def _write(tensor: Any, out: Array) -> None:
    if isinstance(tensor, DeferredTensor) and tensor._contents:
        tensor._contents.write(out)
    else:
        torch.from_numpy(out).view(tensor.dtype).copy_(tensor)


def is_default(collate_fn: Any) -> bool:
    return (
        collate_fn is default_collate and default_collate_fn_map[torch.Tensor] is collate_tensor_fn
    )


def _stack_into_pool(given: Any, pinned: bool = False) -> torch.Tensor | None:
    if not isinstance(given, list | tuple) or not given or not _are_alike(given):
        return None
    if any(isinstance(x, DeferredTensor) for x in given):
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

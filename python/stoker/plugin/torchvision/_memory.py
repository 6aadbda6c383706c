"""Memory for batches that is used again, since fresh pages cost more than decoding does.

In a worker it is shared with the training process, which gets a lease on a block with each tensor.
A block is free once no tensor in the worker lies in it and all of its leases have been given back.
"""

from __future__ import annotations

import gc
import math
import mmap
import os
import threading
import weakref
from collections.abc import Sequence
from multiprocessing.reduction import DupFd, ForkingPickler
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.multiprocessing import get_sharing_strategy
from torch.multiprocessing.reductions import reduce_tensor

from stoker._sources.shared_memory import create_memfd
from stoker._tensors.arrays import Array

MIN_POOLED_BYTES = 1 << 18
_MAX_INLINE_BYTES = 1 << 14  # Such a tensor goes through the pipe sooner than its descriptor would.
_MAX_IDLE_TURNS = 128  # It also bounds the blocks, each of which takes two descriptors.
_HEADER_BYTES = mmap.PAGESIZE  # a byte for each lease
# A lease is sent by the worker and received by the training process, which later returns it. One
# that is kept never comes back, so the worker forgets its block.
_RETURNED, _SENT, _RECEIVED, _KEPT = range(4)


def _tensor_on(array: Array) -> torch.Tensor:
    """It holds the array even after `share_memory_` has moved it, for NumPy's views of it."""
    tensor = torch.from_numpy(array)
    tensor.untyped_storage()._stoker_array = array
    return tensor


class _Block:
    def __init__(self, capacity: int, is_shared: bool) -> None:
        self.capacity, self.turn, self.leases, self.descriptor = capacity, 0, 0, -1
        if is_shared:
            self.descriptor = create_memfd()
            weakref.finalize(self, os.close, self.descriptor).atexit = False
            os.ftruncate(self.descriptor, _HEADER_BYTES + capacity)
        flags = mmap.MAP_SHARED if is_shared else mmap.MAP_PRIVATE
        self.memory = mmap.mmap(self.descriptor, _HEADER_BYTES + capacity, flags)
        self.address = 0
        self._array: Any = lambda: None  # a weak reference to what all its tensors hold

    def is_used_here(self) -> bool:
        return self._array() is not None

    def is_free(self) -> bool:
        return not self.is_used_here() and not any(self.memory[: self.leases])

    def has_lease(self, state: int) -> bool:
        return state in self.memory[: self.leases]

    def take(self, size: int) -> torch.Tensor:
        array = np.frombuffer(self.memory, np.uint8, size, _HEADER_BYTES)
        self._array, self.leases, self.address = weakref.ref(array), 0, array.ctypes.data
        return _tensor_on(array)

    def lend(self) -> int:
        self.memory[self.leases] = _SENT
        self.leases += 1
        return self.leases - 1


class _Pool:
    """A block that it forgets lasts for as long as its tensors do."""

    def __init__(self) -> None:
        self.is_shared = False
        self.has_proc = False  # whether the training process can open this one's descriptors
        self.lock = threading.RLock()  # A worker pickles its batches on another thread.
        self._blocks: list[_Block] = []  # by their last turn
        self._turn = 0

    def take(self, size: int) -> torch.Tensor:
        capacity = 1 << (size - 1).bit_length()  # Pages that are never touched cost nothing.
        with self.lock:
            self._turn += 1
            blocks = [x for x in self._blocks if not self._is_spent(x)]
            free = (x for x in reversed(blocks) if x.capacity == capacity and x.is_free())
            block = next(free, None) or _Block(capacity, self.is_shared)
            block.turn, self._blocks = self._turn, [*(x for x in blocks if x is not block), block]
            return block.take(size)

    def _is_spent(self, block: _Block) -> bool:
        is_old = self._turn - block.turn > _MAX_IDLE_TURNS
        return (is_old or block.has_lease(_KEPT)) and not block.has_lease(_SENT)

    def block_of(self, tensor: torch.Tensor) -> _Block | None:
        address = tensor.untyped_storage().data_ptr()
        around = (x for x in self._blocks if 0 <= address - x.address < x.capacity)
        return next((x for x in around if x.is_used_here()), None)

    def share(self) -> None:
        with self.lock:
            self._blocks, self.is_shared, self.has_proc = [], True, _has_proc()


pool = _Pool()


def empty(shape: Sequence[int], dtype: torch.dtype, pinned: bool = False) -> torch.Tensor:
    """Pinned memory is PyTorch's to use again, since only it knows when a GPU has read it."""
    size = math.prod(shape) * dtype.itemsize
    if pinned or size < MIN_POOLED_BYTES:
        return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=pinned)
    return pool.take(size).view(dtype).view(shape).detach()


def is_plain(tensor: Any) -> bool:
    """Whether its elements are all that there is to it."""
    if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.layout != torch.strided:
        return False
    is_special = tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg()
    return not (is_special or tensor.requires_grad)


def share_batches() -> None:
    """In a worker, has its batches go to the training process in blocks of the pool."""
    if not pool.is_shared and get_sharing_strategy() == "file_descriptor":
        pool.share()
        gc.freeze()  # Recorded steps bring on full collections, which would copy inherited pages.
        ForkingPickler.register(torch.Tensor, _reduce)


def _has_proc() -> bool:
    """If a worker may see its parent's descriptors, the parent may see the worker's."""
    try:
        own, parent = os.stat("/proc/self/fd"), os.stat(f"/proc/{os.getppid()}/fd")
        is_ours = os.readlink("/proc/self") == str(os.getpid())
        return (
            is_ours and own.st_uid == parent.st_uid and bool(os.stat(f"/proc/{os.getppid()}/exe"))
        )
    except OSError:
        return False


class _ProcFd(NamedTuple):
    """As DupFd, but with no handshake, which takes a millisecond for each tensor."""

    process: int
    descriptor: int

    def detach(self) -> int:
        return os.open(f"/proc/{self.process}/fd/{self.descriptor}", os.O_RDWR)


def _reduce(tensor: torch.Tensor) -> Any:
    if not pool.is_shared or not is_plain(tensor) or tensor.is_shared() or not tensor.numel():
        return reduce_tensor(tensor)
    if tensor.nbytes <= _MAX_INLINE_BYTES and tensor.is_contiguous():
        elements = tensor.as_strided([tensor.numel()], [1]).view(torch.uint8).numpy().tobytes()
        return _from_bytes, (elements, tensor.dtype, tuple(tensor.shape))
    with pool.lock:
        if not pool.block_of(tensor) and tensor.is_contiguous():
            if tensor.nbytes < MIN_POOLED_BYTES:
                return reduce_tensor(tensor)
            tensor = empty(tensor.shape, tensor.dtype).copy_(tensor)
        block = pool.block_of(tensor)
        if block is None or block.leases == _HEADER_BYTES:
            return reduce_tensor(tensor if block is None else tensor.clone())
        place = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
        storage = tensor.untyped_storage()
        span = _HEADER_BYTES + storage.data_ptr() - block.address, storage.nbytes()
        number = block.descriptor
        handle = _ProcFd(os.getpid(), number) if pool.has_proc else DupFd(number)
        return _from_block, (handle, block.lend(), span, tensor.dtype, place)


def _from_bytes(elements: bytes, dtype: torch.dtype, shape: tuple[int, ...]) -> torch.Tensor:
    return torch.frombuffer(bytearray(elements), dtype=dtype).view(shape).clone()


_leases: dict[int, tuple[mmap.mmap, int]] = {}  # that this process holds, by the id of an array


def _from_block(
    handle: Any, lease: int, span: tuple[int, int], dtype: torch.dtype, place: Any
) -> torch.Tensor:
    (start, size), descriptor = span, handle.detach()
    try:
        memory = mmap.mmap(descriptor, start + size)
    finally:
        os.close(descriptor)
    array: Array = np.frombuffer(memory, np.uint8, size, start)
    memory[lease], _leases[id(array)] = _RECEIVED, (memory, lease)
    weakref.finalize(array, _end_lease, id(array), _RETURNED).atexit = False
    return _tensor_on(array).view(dtype).as_strided(*place).detach()


def _end_lease(key: int, state: int) -> None:
    if found := _leases.pop(key, None):
        memory, lease = found
        memory[lease] = state


def _keep_leases() -> None:
    """A child process will hold these batches too, for nobody knows how long."""
    for key in list(_leases):
        _end_lease(key, _KEPT)


os.register_at_fork(before=_keep_leases, after_in_child=lambda: _Pool.__init__(pool))

"""Batches as PyTorch's tensors and JAX's arrays.

A framework orders its own memory against its own streams, and knows nothing of ours. So what is on
a GPU is copied into memory that the framework owns, and the host does not wait for that. What is on
the CPU is shared, and what is on the simulator is downloaded.
"""

from __future__ import annotations

import functools
import importlib
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker._tensors.cpu import TensorCPU
from stoker._tensors.gpu import TensorGPU, TensorListGPU
from stoker._tensors.streams import torch_on_cuda
from stoker.errors import StateError


def _is_on_real_gpu(data: Any) -> bool:
    return isinstance(data, TensorGPU | TensorListGPU) and not data._first().is_simulated


def _padded_shape(batch: Any) -> tuple[int, ...]:
    return len(batch), *map(max, zip(*batch.shape(), strict=True))


def _fill_rows(padded: Any, samples: list[Any]) -> Any:
    for row, sample in enumerate(samples):
        padded[row, *map(slice, sample.shape)] = sample
    return padded


def to_padded_numpy(batch: Any, fill: float) -> Array:
    """One array, with `fill` after each sample along each axis."""
    samples = batch.as_cpu()._samples
    padded: Array = _fill_rows(np.full(_padded_shape(batch), fill, samples[0].dtype), samples)
    return padded


def to_torch(tensor: Any) -> Any:
    """On a GPU, the result is made on PyTorch's current stream, like any other tensor."""
    torch = importlib.import_module("torch")
    if not _is_on_real_gpu(tensor):
        return torch.from_dlpack(tensor.as_cpu())
    array = tensor._dense()
    with torch.cuda.device(array.device):
        if torch.cuda.is_current_stream_capturing():
            raise StateError(
                "a batch cannot be fetched while a CUDA graph is being captured: fetch it before, "
                "and copy each batch into the graph's input"
            )
        copy = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="cuda")
        if array.size:
            TensorGPU(array).copy_to_external(copy.data_ptr(), torch.cuda.current_stream(), True)
    return copy


def to_torch_list(batch: Any) -> list[Any]:
    """A tensor for each sample. On a GPU they are views of one, which takes one copy."""
    if not (len(batch) and _is_on_real_gpu(batch)):
        return [to_torch(sample) for sample in batch]
    shapes = batch.shape()
    parts = to_torch(batch.as_reshaped_tensor([-1])).split([math.prod(x) for x in shapes])
    return [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]


def to_padded_torch(batch: Any, fill: float) -> Any:
    if not _is_on_real_gpu(batch):
        return to_torch(TensorCPU(to_padded_numpy(batch, fill)))
    samples = to_torch_list(batch)
    return _fill_rows(samples[0].new_full(_padded_shape(batch), fill), samples)


def empty_caches(device: int) -> bool:
    """For the binding, when a GPU is full. PyTorch keeps what it has freed until it is asked."""
    if torch := torch_on_cuda():
        with torch.cuda.device(device):  # or it would open GPU 0
            torch.cuda.empty_cache()
    return torch is not None


class _Loan(TensorGPU):
    """Whoever exports this keeps it until the consumer is done, so its free need not wait."""

    def __dlpack__(self, stream: object = None, *_: object, **__: object) -> object:
        return self._capsule(stream, None)


@functools.cache
def _jax_copier(jax: Any) -> Any:
    """Its second result tells when the copy is done, even if the first is donated or deleted."""

    def copy_of(array: Any) -> tuple[Any, Any]:
        copy = jax.numpy.copy(array)
        return copy, copy.ravel()[:1].sum()

    return jax.jit(copy_of)


@functools.cache
def _loan_keeper() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "stoker loans")


def _keep_until(done: Any, _: _Loan) -> None:
    done.block_until_ready()


def to_jax(tensor: Any) -> Any:
    """XLA lets go of foreign memory once its readers are enqueued, and not once they have run."""
    jax = importlib.import_module("jax")
    if not _is_on_real_gpu(tensor):
        return jax.numpy.from_dlpack(tensor.as_cpu())
    loan = _Loan(tensor._dense().aligned())
    copy, done = _jax_copier(jax)(jax.numpy.from_dlpack(loan))
    try:
        _loan_keeper().submit(_keep_until, done, loan)
    except RuntimeError:  # The main thread has ended, and the pool with it.
        _keep_until(done, loan)
    return copy


def _put_on_gpu(array: Array, device_id: int) -> Any:
    jax = importlib.import_module("jax")
    gpus = {gpu.local_hardware_id: gpu for gpu in jax.local_devices(backend="cuda")}
    return jax.device_put(array, gpus[device_id])


def to_jax_list(batch: Any) -> list[Any]:
    """From a GPU, samples go by way of the host: JAX would compile a copy for each shape."""
    if not (len(batch) and _is_on_real_gpu(batch)):
        return [to_jax(sample) for sample in batch]
    return [_put_on_gpu(np.asarray(x), batch.device_id()) for x in batch.as_cpu()]


def to_padded_jax(batch: Any, fill: float) -> Any:
    """By way of the host too."""
    padded = to_padded_numpy(batch, fill)
    if _is_on_real_gpu(batch):
        return _put_on_gpu(padded, batch.device_id())
    return to_jax(TensorCPU(padded))

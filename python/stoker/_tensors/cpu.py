"""Samples and batches in the CPU's memory. They share it with NumPy, and through DLPack."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from stoker import _core
from stoker._tensors.arrays import Array, as_array
from stoker._tensors.base import Tensor, TensorList, address_of, checked_layout, reinterpreted
from stoker._tensors.enums import DTYPES, DALIDataType
from stoker._tensors.streams import Stream


def _copy_out(arrays: Sequence[Array], pointer: int | ctypes.c_void_p) -> None:
    address = address_of(pointer)
    for array in map(np.ascontiguousarray, arrays):
        ctypes.memmove(address, array.ctypes.data, array.nbytes)
        address += array.nbytes


class _OnCPU:
    """With STOKER_DEVICE=cpu, programs that were written for a GPU get these classes."""

    stream = None

    def device_id(self) -> None:
        return None


class TensorCPU(_OnCPU, Tensor):
    """An array with a layout. `np.asarray` and `torch.from_dlpack` take it without a copy."""

    _array: Array

    def __init__(self, data: object, layout: str | None = None, is_pinned: bool = False) -> None:
        """`is_pinned` has no effect."""
        self._array = as_array(data)
        self._layout = checked_layout(layout, self._array.ndim)

    def as_cpu(self) -> TensorCPU:
        return self

    def _as_gpu(self) -> Any:
        return TensorListCPU([self])._as_gpu()[0]

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def copy_to_external(
        self,
        ptr: int | ctypes.c_void_p,
        cuda_stream: object = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        _copy_out([self._array], ptr)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        interface: dict[str, Any] = self._array.__array_interface__
        return interface

    def __dlpack__(self, stream: object = None, **options: Any) -> Any:
        return self._array.__dlpack__(**{k: v for k, v in options.items() if v is not None})

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"TensorCPU({self._array!r}, layout={self._layout!r})"


class TensorListCPU(_OnCPU, TensorList, device="cpu"):
    """A batch. Its samples have one type, rank and layout, and each has its own shape."""

    _stacked: Array | None

    def __init__(
        self, data: object = (), layout: str | None = None, is_pinned: bool = False
    ) -> None:
        """Takes an array whose first axis is the samples, or a list. `is_pinned` has no effect."""
        super().__init__(data, layout)

    def _as_feed(self, stream: Stream | None) -> list[Array]:
        return self._samples

    def _as_array(self, data: object) -> Array:
        return as_array(data)

    def _tensor(self, array: Array) -> TensorCPU:
        return TensorCPU(array, self._layout)

    def _cut(self, start: int, shape: tuple[int, ...]) -> Array:
        return self._elements[start : start + math.prod(shape)].reshape(shape)

    @classmethod
    def _of(cls, batch: _core.Batch, stream: Stream | None) -> Self:
        self = cls.__new__(cls)
        count, dtype, self._layout, shape = batch.describe()
        self._batch = batch
        self._elements = np.frombuffer(batch, DTYPES[dtype])  # type: ignore[call-overload]
        if shape is not None:
            self._stacked = self._elements.reshape(count, *shape)
        return self

    @functools.cached_property
    def _elements(self) -> Array:
        """All of them, sample after sample."""
        if self._stacked is not None:
            return self._stacked.reshape(-1)
        return np.concatenate([sample.reshape(-1) for sample in self._samples] or [np.empty(0)])

    def at(self, index: int) -> Array:
        """A sample as a NumPy array, without a copy."""
        sample: Array = self._sample(index)
        return sample

    def as_array(self) -> Array:
        """One array with the samples along its first axis. A pipeline's output is not copied."""
        if self._stacked is not None:
            return self._stacked
        self._check_dense()
        return np.stack(self._samples)

    def as_tensor(self) -> TensorCPU:
        """As `as_array`; the layout gets an N in front."""
        return TensorCPU(self.as_array(), self._layout and "N" + self._layout)

    def as_reshaped_tensor(self, shape: Sequence[int]) -> TensorCPU:
        return TensorCPU(self._elements.reshape(shape))

    def as_cpu(self) -> TensorListCPU:
        return self

    def _as_gpu(self) -> Any:
        return self._copied_to_gpu()

    def data_ptr(self) -> int:
        return int(self._elements.ctypes.data)

    def copy_to_external(
        self,
        ptr: int | ctypes.c_void_p,
        cuda_stream: object = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        _copy_out([self._elements], ptr)

    def reinterpret(self, new_type: DALIDataType) -> None:
        """Reads the same bytes as another type of the same size."""
        super().reinterpret(new_type)
        self._elements = reinterpreted(self._elements, new_type)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = self.as_array()
        return array.astype(dtype or array.dtype, copy=bool(copy))

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorListCPU, (list(self), self._layout)

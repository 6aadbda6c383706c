"""What samples and batches have in common on either device."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from stoker import _core
from stoker._tensors.enums import DALIDataType, to_dali_type, to_numpy_type
from stoker._tensors.streams import Stream
from stoker.errors import DataError


def checked_layout(layout: str | None, ndim: int) -> str:
    if layout and len(layout) != ndim:
        raise DataError(f"the layout '{layout}' does not fit {ndim} dimensions")
    return layout or ""


def reinterpreted(array: Any, dtype: DALIDataType) -> Any:
    if np.dtype(to_numpy_type(dtype)).itemsize != array.itemsize:
        raise DataError(f"{array.dtype} cannot be read as {dtype}, which has another size")
    return array.view(to_numpy_type(dtype))


def address_of(pointer: int | ctypes.c_void_p) -> int:
    if not isinstance(pointer, int | np.integer | ctypes.c_void_p):
        raise TypeError(f"expected an address or a c_void_p, but got {type(pointer).__name__}")
    address = pointer.value if isinstance(pointer, ctypes.c_void_p) else int(pointer)
    if not address:
        raise ValueError("cannot copy to a null pointer")
    return address


class Tensor:
    _array: Any  # NumPy's, or a GpuArray
    _layout = ""
    _source = ""

    @property
    def dtype(self) -> DALIDataType:
        return to_dali_type(self._array.dtype)

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def ndim(self) -> int:
        return len(self._array.shape)

    def layout(self) -> str:
        return self._layout

    def set_layout(self, layout: str | None) -> None:
        self._layout = checked_layout(layout, self.ndim())

    def source_info(self) -> str:
        """The file that the sample came from, or an empty string."""
        return self._source

    def get_property(self, key: str) -> str | None:
        return {"source_info": self._source, "layout": self._layout}.get(key)

    def squeeze(self, dim: int | None = None) -> bool:
        """Removes axis `dim`, or all axes, where the extent is 1. Tells whether there were any."""
        candidates = range(self.ndim()) if dim is None else [range(self.ndim())[dim]]
        axes = tuple(axis for axis in candidates if self._array.shape[axis] == 1)
        self._array = self._array.squeeze(axes)
        self._layout = "".join(letter for at, letter in enumerate(self._layout) if at not in axes)
        return bool(axes)

    def reinterpret(self, new_type: DALIDataType) -> None:
        """Reads the same bytes as another type of the same size."""
        self._array = reinterpreted(self._array, new_type)


class TensorList:
    """A batch. Its samples have one type, rank and layout, and each has its own shape."""

    _by_device: ClassVar[dict[str, type[TensorList]]] = {}

    _stacked: Any = None  # All the samples, if they are known to be one array.
    _batch: _core.Batch | None = None
    _layout = ""

    def __init__(self, data: object = (), layout: str | None = None) -> None:
        if isinstance(data, list | tuple):
            self._samples = [self._as_array(sample) for sample in data]
            if len({(sample.dtype, sample.ndim) for sample in self._samples}) > 1:
                raise DataError("the samples of a batch must agree in type and rank")
            if data and all(isinstance(sample, Tensor) for sample in data):
                self._sources = [sample.source_info() for sample in data]
                layout = layout or data[0].layout()
        else:
            self._stacked = self._as_array(data)
            if self._stacked.ndim == 0:
                raise DataError("a batch needs a first axis, with its samples along it")
        self.set_layout(layout)

    def __init_subclass__(cls, device: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if device:
            cls._by_device[device] = cls

    @classmethod
    def _of(cls, batch: _core.Batch, stream: Stream | None) -> Self:
        raise NotImplementedError

    def _as_feed(self, stream: Stream | None) -> Any:
        """The samples as the binding reads them. Memory on a GPU is ready on `stream`."""
        raise NotImplementedError

    def _as_array(self, data: object) -> Any:
        raise NotImplementedError

    def _tensor(self, array: Any) -> Any:
        raise NotImplementedError

    def _cut(self, start: int, shape: tuple[int, ...]) -> Any:
        """The part of a pipeline's output that begins at element `start`."""
        raise NotImplementedError

    @functools.cached_property
    def _samples(self) -> list[Any]:
        if self._stacked is not None:
            return [self._stacked[i, ...] for i in range(len(self._stacked))]
        return self._cut_all(self._batch.shapes() if self._batch else [])

    def _cut_all(self, shapes: list[tuple[int, ...]]) -> list[Any]:
        samples, start = [], 0
        for shape in shapes:
            samples.append(self._cut(start, shape))
            start += samples[-1].size
        return samples

    def _sample(self, index: int) -> Any:
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no sample {index} in a batch of {len(self)}")
        return self._samples[index]

    def _source_paths(self) -> list[bytes]:
        return list(map(os.fsencode, self._sources))

    def _copied_to_gpu(self) -> Any:
        feed = "", self._as_feed(None), self._layout, self._source_paths(), False
        return wrap_batch(_core.copy_to_gpu(feed))

    def _check_dense(self) -> None:
        if not self.is_dense_tensor():
            shapes = ", ".join(map(str, list(dict.fromkeys(self.shape()))[:3]))
            raise DataError(f"the samples make no single array, as their shapes differ: {shapes}")

    def __getitem__(self, index: int) -> Any:
        tensor = self._tensor(self._sample(index))
        tensor._source = self._sources[index]
        return tensor

    def reinterpret(self, new_type: DALIDataType) -> None:
        """Reads the same bytes as another type of the same size."""
        self._samples = [reinterpreted(sample, new_type) for sample in self._samples]
        if self._stacked is not None:
            self._stacked = reinterpreted(self._stacked, new_type)

    @classmethod
    def broadcast(cls, sample: Tensor, num_samples: int) -> Self:
        """A batch that has this sample `num_samples` times."""
        return cls([sample] * num_samples)

    @functools.cached_property
    def _sources(self) -> list[str]:
        return self._batch.sources() if self._batch else [""] * len(self)

    def __len__(self) -> int:
        return len(self._samples if self._stacked is None else self._stacked)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    @property
    def dtype(self) -> DALIDataType:
        if self._stacked is not None:
            return to_dali_type(self._stacked.dtype)
        return to_dali_type(self._samples[0].dtype) if self._samples else DALIDataType.NO_TYPE

    def shape(self) -> list[tuple[int, ...]]:
        return [sample.shape for sample in self._samples]

    def ndim(self) -> int:
        if self._stacked is not None:
            return len(self._stacked.shape) - 1
        return self._samples[0].ndim if self._samples else len(self._layout)

    def layout(self) -> str:
        return self._layout

    def set_layout(self, layout: str | None) -> None:
        self._layout = checked_layout(layout, self.ndim()) if len(self) else layout or ""

    def is_dense_tensor(self) -> bool:
        """Whether all samples have one shape."""
        return self._stacked is not None or len(set(self.shape())) == 1

    def reset(self) -> None:
        """Lets go of the samples."""
        vars(self).clear()

    def __repr__(self) -> str:
        shapes = ", ".join(map(str, self.shape()[:4])) + (", ..." if len(self) > 4 else "")
        return (
            f"{type(self).__name__}(num_samples={len(self)}, dtype={self.dtype}, "
            f"layout={self._layout!r}, shape=[{shapes}])"
        )


def wrap_batch(batch: _core.Batch, stream: Stream | None = None) -> Any:
    """The tensor list for the batch's device. `stream` will use the batch if it is on a GPU."""
    return TensorList._by_device["cpu" if batch.device() < 0 else "gpu"]._of(batch, stream)

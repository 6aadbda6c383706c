"""DALI's iterators for PyTorch. Their tensors are yours to keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from stoker._tensors.enums import to_numpy_type
from stoker._tensors.frameworks import to_torch, to_torch_list
from stoker._tensors.text import is_text, to_strings
from stoker.errors import ArgumentError, DataError
from stoker.pipeline import Pipeline
from stoker.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "DALIRaggedIterator",
    "LastBatchPolicy",
    "feed_ndarray",
]


def feed_ndarray(dali_tensor: Any, arr: Any, cuda_stream: object = None) -> Any:
    """Copies a tensor, or a batch of one shape, into the PyTorch tensor `arr`, and returns that.

    On a GPU, the copy is made on `cuda_stream`, by default PyTorch's current one.
    """
    tensor = dali_tensor.as_tensor() if hasattr(dali_tensor, "as_tensor") else dali_tensor
    dtype = getattr(torch, np.dtype(to_numpy_type(tensor.dtype)).name)
    if (dtype, tensor.shape()) != (arr.dtype, list(arr.shape)):
        raise DataError(
            f"cannot copy {dtype} of shape {tensor.shape()} "
            f"into {arr.dtype} of shape {list(arr.shape)}"
        )
    if arr.is_cuda and arr.is_contiguous() and tensor.device_id() == arr.device.index:
        stream = torch.cuda.current_stream(arr.device) if cuda_stream is None else cuda_stream
        if arr.numel():
            tensor.copy_to_external(arr.data_ptr(), stream, non_blocking=True)
    else:
        arr.detach().copy_(to_torch(tensor if arr.is_cuda else tensor.as_cpu()))
    return arr


def _dense(batch: Any, count: int) -> Any:
    tensor = to_torch(batch.as_tensor())
    return tensor if count == len(batch) else tensor[:count]


def _listed(batch: Any, count: int) -> Any:
    return to_torch_list(batch)[:count]


def _sparse(batch: Any, count: int) -> Any:
    """Each sample lies in the corner of a box that holds the largest."""
    shapes = batch.shape()
    flat = to_torch(batch.as_reshaped_tensor([-1]))
    places = [np.indices((1, *x)).reshape(len(x) + 1, -1) for x in shapes[:count]]
    for sample, place in enumerate(places):
        place[0] = sample
    indices = np.concatenate([np.empty((batch.ndim() + 1, 0), np.int64), *places], axis=1)
    return torch.sparse_coo_tensor(
        torch.from_numpy(indices).to(flat.device),
        flat[: indices.shape[1]],
        (count, *map(max, zip(*shapes, strict=True))),
        check_invariants=False,
    )


class DALIGenericIterator(_DaliBaseIterator):
    __doc__ = f"""Gives a list with a dict of tensors for each pipeline.

    {(_DaliBaseIterator.__doc__ or "").partition(chr(10))[2].strip()}
    dynamic_shape
        Has no effect.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
            output_map,
        )

    def _tensors_of(self, name: str, batch: Any, count: int) -> Any:
        return _dense(batch, count)

    def __next__(self) -> list[dict[str, Any]]:
        return self._next_outputs(self.__convert)  # type: ignore[no-any-return]

    def __value_of(self, name: str, batch: Any, count: int) -> Any:
        if is_text(batch.layout()):
            return to_strings(batch)[:count]
        return self._tensors_of(name, batch, count)

    def __convert(self, step: list[tuple[tuple[Any, ...], int]]) -> list[dict[str, Any]]:
        return [
            {
                name: self.__value_of(name, batch, count)
                for name, batch in zip(self.output_map, outputs, strict=True)
            }
            for outputs, count in step
        ]


class DALIClassificationIterator(DALIGenericIterator):
    """A `DALIGenericIterator` whose outputs are "data" and "label"."""

    def __init__(
        self, pipelines: Pipeline | Sequence[Pipeline], *positional: Any, **keywords: Any
    ) -> None:
        super().__init__(pipelines, ["data", "label"], *positional, **keywords)


class DALIRaggedIterator(DALIGenericIterator):
    """A `DALIGenericIterator` for samples of many shapes.

    `output_types` has a tag for each output: "dense" (the default), "sparse_list" for a list of
    tensors, or "sparse_coo" for a sparse tensor.
    """

    DENSE_TAG = "dense"
    SPARSE_LIST_TAG = "sparse_list"
    SPARSE_COO_TAG = "sparse_coo"

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        output_types: Sequence[str] | None = None,
        *positional: Any,
        **keywords: Any,
    ) -> None:
        known = {
            self.DENSE_TAG: _dense,
            self.SPARSE_LIST_TAG: _listed,
            self.SPARSE_COO_TAG: _sparse,
        }
        tags = [self.DENSE_TAG] * len(output_map) if output_types is None else output_types
        if len(tags) != len(output_map) or not set(tags) <= set(known):
            raise ArgumentError(
                f"output_types needs one of {list(known)} for each output, not {output_types!r}"
            )
        self.__converters = {name: known[tag] for name, tag in zip(output_map, tags, strict=True)}
        super().__init__(pipelines, output_map, size, reader_name, *positional, **keywords)

    def _tensors_of(self, name: str, batch: Any, count: int) -> Any:
        return self.__converters[name](batch, count)

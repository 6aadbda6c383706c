"""A batch in whatever form the user has it, as the C library takes it."""

from typing import TypeAlias, cast

import numpy as np

from stoker._tensors.arrays import Array, as_array
from stoker._tensors.cpu import TensorCPU, TensorListCPU
from stoker._tensors.gpu import GpuSamples, TensorListGPU
from stoker._tensors.gpu_arrays import is_on_gpu
from stoker._tensors.streams import Stream
from stoker.errors import DataError

# The samples or one array of them all, their layout, and the files that they came from.
Batch: TypeAlias = tuple[Array | list[Array] | GpuSamples, str, list[bytes]]


def bad_data(name: str, reason: object) -> DataError:
    return DataError(f"external_source: {reason}\n  in node '{name}'")


def as_batch(name: str, data: object, stream: Stream | None = None) -> Batch:
    """`data` is a list of samples, an array with the samples along its first axis, or a
    tensor list. `name` is the node's, and memory on a GPU is ready on `stream`."""
    try:
        if type(data) is not np.ndarray:
            first = data[0] if isinstance(data, list | tuple) and data else data
            if not isinstance(data, TensorListGPU) and is_on_gpu(first):
                data = TensorListGPU(data, stream=stream)
            elif isinstance(data, list | tuple):
                if not (data and isinstance(data[0], TensorCPU)):
                    return [as_array(sample) for sample in data], "", []
                data = TensorListCPU(data)
            if isinstance(data, TensorListCPU | TensorListGPU):
                return data._as_feed(stream), data.layout(), data._source_paths()
        array = as_array(data)
    except (TypeError, ValueError, BufferError, DataError) as error:
        raise bad_data(name, error) from None
    if array.ndim == 0:
        raise bad_data(name, "expected a batch, but got one number")
    return array, "", []


def copy_batch(batch: Batch) -> Batch:
    samples, layout, files = batch
    assert not isinstance(samples, GpuSamples)
    copies = [x.copy() for x in samples] if isinstance(samples, list) else samples.copy()
    return copies, layout, files


def join_batches(parts: tuple[Batch, ...]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    samples = [sample for part in parts for sample in cast(list[Array], part[0])]
    return samples, parts[0][1], [file for part in parts for file in part[2]]

"""DALI's iterator for JAX."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from stoker._tensors.frameworks import to_jax
from stoker._tensors.text import is_text, to_strings
from stoker.errors import ArgumentError
from stoker.pipeline import Pipeline, pipeline_def
from stoker.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator

__all__ = ["DALIGenericIterator", "LastBatchPolicy", "data_iterator"]


def _shard_of_each_device(sharding: Any) -> tuple[dict[Any, int], int]:
    """Which part of a batch each of this process's devices holds, and how many parts there are."""
    rank = max(1, len(getattr(sharding, "spec", ())))
    shape = (len(sharding.device_set),) * rank
    rows, *rest = sharding.shard_shape(shape)
    if tuple(rest) != shape[1:]:
        raise ArgumentError(f"only the batch's axis can be sharded, unlike in {sharding}")
    places = sharding.addressable_devices_indices_map(shape)
    return {device: (at[0].start or 0) // rows for device, at in places.items()}, shape[0] // rows


class DALIGenericIterator(_DaliBaseIterator):
    """Gives a dict of arrays. See `stoker.plugin.base_iterator` for the arguments.

    With `sharding`, the pipelines' batches are this process's parts of one array, in order.
    Without, those of several pipelines are stacked along a new axis of devices, as `pmap` takes
    them: `devices`, or by default the GPUs that they are on, or else the first local ones.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: str | bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        sharding: Any = None,
        devices: Sequence[Any] | None = None,
    ) -> None:
        if last_batch_policy is LastBatchPolicy.PARTIAL:
            raise ArgumentError("the iterator for JAX does not take LastBatchPolicy.PARTIAL")
        if sharding is not None and devices is not None:
            raise ArgumentError("give either sharding or devices")
        self._sharding, self.__devices = sharding, devices
        count = len(pipelines) if isinstance(pipelines, Sequence) else 1
        places = count if devices is None else len(devices)
        if sharding is not None:
            shards, self.__shard_count = _shard_of_each_device(sharding)
            local = sorted(set(shards.values()))
            self.__pipeline_of = {device: local.index(x) for device, x in shards.items()}
            places = len(local)
        if places != count:
            raise ArgumentError(f"the devices need {places} pipelines, not {count}")
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            None,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
            output_map,
        )

    def __next__(self) -> dict[str, Any]:
        return self._next_outputs(self.__convert)  # type: ignore[no-any-return]

    def __convert(self, step: list[tuple[tuple[Any, ...], int]]) -> dict[str, Any]:
        columns = zip(*(outputs for outputs, _ in step), strict=True)
        return {
            name: self.__value_of(batches)
            for name, batches in zip(self.output_map, columns, strict=True)
        }

    def __value_of(self, batches: Sequence[Any]) -> Any:
        if is_text(batches[0].layout()):
            return [text for batch in batches for text in to_strings(batch)]
        return self.__join([to_jax(batch.as_tensor()) for batch in batches])

    def __join(self, parts: list[Any]) -> Any:
        if self._sharding is None:
            return parts[0] if len(parts) == 1 and self.__devices is None else self.__stack(parts)
        rows, *rest = parts[0].shape
        placed = [jax.device_put(parts[i], device) for device, i in self.__pipeline_of.items()]
        shape = (rows * self.__shard_count, *rest)
        return jax.make_array_from_single_device_arrays(shape, self._sharding, placed)

    def __stack(self, parts: list[Any]) -> Any:
        devices = self.__devices or [part.device for part in parts]
        if len(set(devices)) < len(parts):
            devices = jax.local_devices()[: len(parts)]
        if len(devices) < len(parts):
            return jnp.stack(parts)
        mesh = jax.sharding.Mesh(np.array(devices), ("device",))
        return jax.make_array_from_single_device_arrays(
            (len(parts), *parts[0].shape),
            jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("device")),
            [jax.device_put(x[None], device) for x, device in zip(parts, devices, strict=True)],
        )


def _shard_keywords(sharding: Any, devices: Sequence[Any] | None) -> list[dict[str, Any]]:
    """What sets each of this process's pipelines apart."""
    if sharding is not None:
        shards, count = _shard_of_each_device(sharding)
        owners = {shard: device for device, shard in reversed(shards.items())}
    elif devices is not None:
        count = len(devices) * jax.process_count()
        owners = dict(enumerate(devices, len(devices) * jax.process_index()))
    else:
        return [{}]
    return [
        {"shard_id": shard, "num_shards": count}
        | ({"device_id": device.local_hardware_id} if device.platform == "gpu" else {})
        for shard, device in sorted(owners.items())
    ]


def data_iterator(
    pipeline_fn: Callable[..., Any] | None = None,
    output_map: Sequence[str] = (),
    size: int = -1,
    reader_name: str | None = None,
    auto_reset: str | bool | None = False,
    last_batch_padded: bool = False,
    last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
    prepare_first_batch: bool = True,
    sharding: Any = None,
    devices: Sequence[Any] | None = None,
) -> Any:
    """As `pipeline_def`, but the function that it makes gives a `DALIGenericIterator`.

    With `sharding` or `devices`, there is a pipeline for each shard: the graph's function gets
    `shard_id` and `num_shards`, and `batch_size` is that of all shards together. The keyword
    `checkpoints` takes what the iterator's `checkpoints()` gave.
    """
    options = size, reader_name, auto_reset, last_batch_padded, last_batch_policy

    def decorate(function: Callable[..., Any]) -> Callable[..., DALIGenericIterator]:
        @functools.wraps(function)
        def create(
            *positional: Any, checkpoints: Sequence[bytes] | None = None, **keywords: Any
        ) -> DALIGenericIterator:
            each = _shard_keywords(sharding, devices)
            if (count := each[0].get("num_shards")) and "batch_size" in keywords:
                if keywords["batch_size"] % count:
                    raise ArgumentError(
                        f"a batch of {keywords['batch_size']} does not divide into {count} shards"
                    )
                keywords["batch_size"] //= count
            if checkpoints is not None:
                if len(checkpoints) != len(each):
                    raise ArgumentError(f"{len(checkpoints)} checkpoints for {len(each)} pipelines")
                each = [own | {"checkpoint": x} for own, x in zip(each, checkpoints, strict=True)]
            pipelines = [pipeline_def(function)(*positional, **keywords, **own) for own in each]
            return DALIGenericIterator(
                pipelines, output_map, *options, prepare_first_batch, sharding, devices
            )

        return create

    return decorate(pipeline_fn) if pipeline_fn else decorate

"""A pipeline as a stage of Ray Data."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stoker._tensors.arrays import Array
from stoker._tensors.text import is_text, to_strings
from stoker.errors import ArgumentError, DataError
from stoker.pipeline import Pipeline
from stoker.pipeline._outputs import check_order

__all__ = ["Stage", "map_batches"]


class Stage:
    """The class for `Dataset.map_batches`. Each actor makes one, with a pipeline of its own.

    Columns feed the external sources that have their names, and give way to the outputs. Other
    columns pass through. A batch may have any number of rows, and `bytes` are fed as uint8.

    Parameters
    ----------
    outputs
        The name of a column for each of the pipeline's outputs.
    num_threads
        For a pipeline that does not say.
    """

    def __init__(
        self, pipeline: Pipeline, outputs: Sequence[str], num_threads: int | None = None
    ) -> None:
        self._outputs = _column_names(pipeline, outputs)
        self._pipeline = copy.copy(pipeline)
        settings = self._pipeline._stoker.settings
        settings.num_threads = settings.num_threads or num_threads
        settings.exec_pipelined = False  # Ray prefetches, and each call must give all its rows.
        self._inputs = _inputs_of(self._pipeline)

    def __call__(self, batch: Mapping[str, Array]) -> dict[str, Array]:
        if missing := [name for name in self._inputs if name not in batch]:
            raise DataError(f"no column feeds the source '{missing[0]}'; there are {list(batch)}")
        size = self._pipeline._stoker.engine.options.batch_size
        columns: dict[str, list[Any]] = {name: [] for name in self._outputs}
        for start in range(0, len(batch[self._inputs[0]]), size):
            inputs = {name: _samples(batch[name][start : start + size]) for name in self._inputs}
            for column, output in zip(columns.values(), self._pipeline.run(**inputs), strict=True):
                has_text = is_text(output.layout())
                column += to_strings(output) if has_text else map(np.asarray, output.as_cpu())
        rest = {name: column for name, column in batch.items() if name not in self._inputs}
        return rest | {name: _column(samples) for name, samples in columns.items()}


def map_batches(
    dataset: Any, pipeline: Pipeline, outputs: Sequence[str], actors: int = 1, **options: Any
) -> Any:
    """Adds a `Stage` to a Ray dataset. `options` are for `Dataset.map_batches`.

    By default, Ray's batches have the pipeline's size, and an actor reserves a CPU for each of its
    threads. A pipeline with no `num_threads` gets `num_cpus` of them, or one.
    """
    from ray.data import ActorPoolStrategy

    threads = pipeline._stoker.settings.num_threads or max(int(options.get("num_cpus") or 1), 1)
    defaults = {
        "batch_size": pipeline.max_batch_size,
        "compute": ActorPoolStrategy(size=actors),
        "num_cpus": threads,
    }
    arguments = pipeline, _column_names(pipeline, outputs), threads
    return dataset.map_batches(
        Stage, fn_constructor_args=arguments, batch_format="numpy", **defaults | options
    )


def _column_names(pipeline: Pipeline, outputs: Sequence[str]) -> list[str]:
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if not len(names) == len(set(names)) == pipeline.num_outputs:
        raise ArgumentError(
            f"each of the {pipeline.num_outputs} outputs needs a name of its own, but got {names}"
        )
    check_order(names, pipeline._stoker.output_names(), "outputs")
    return names


def _inputs_of(pipeline: Pipeline) -> list[str]:
    engine = pipeline._stoker.engine
    sourced = {name for x, name in engine.names.items() if x.input_queue and x.input_queue.source}
    sources = [node.name for node in engine.nodes() if node.operator == "external_source"]
    if inputs := [name for name in sources if name not in sourced]:
        return inputs
    raise ArgumentError("the pipeline needs an external source with a column's name and no source")


def _samples(column: Array) -> Array | list[Any]:
    if column.dtype != object:
        return column
    return [np.frombuffer(x, np.uint8) if isinstance(x, bytes) else x for x in column]


def _column(samples: list[Any]) -> Array:
    """A copy, so that the pipeline has its buffers back however long Ray holds the column."""
    if samples and isinstance(samples[0], str | list):
        return np.fromiter(samples, object, len(samples))
    if len({sample.shape for sample in samples}) == 1:
        return np.stack(samples)
    return np.fromiter((sample.copy() for sample in samples), object, len(samples))

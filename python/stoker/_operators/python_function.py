"""fn.python_function: the user's code as a node, called on one of the engine's threads."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from stoker._base.records import pickled_as
from stoker._graph.callback import Callback
from stoker._graph.scope import scopes
from stoker._operators.calling import call
from stoker._tensors.arrays import Array, as_array
from stoker._tensors.enums import DTYPES
from stoker.errors import CallbackError

RawSample: TypeAlias = tuple[bytearray, int, tuple[int, ...]]


@pickled_as("function", "function output_count batched")
class FunctionCallback(Callback):
    """What the engine calls: it takes and gives a list of samples for each input and output."""

    def __init__(self, function: Callable[..., Any], output_count: int, batched: bool) -> None:
        super().__init__()
        self.function = function
        self.output_count = output_count
        self.batched = batched

    def __call__(self, iteration: int, size: int, raw: list[list[RawSample]]) -> list[list[Array]]:
        inputs = [
            [np.frombuffer(data, DTYPES[dtype]).reshape(shape) for data, dtype, shape in column]
            for column in raw
        ]
        run = self._run_batch if self.batched else self._run_samples
        return run(iteration, size, inputs)

    def _run_batch(self, iteration: int, size: int, inputs: list[list[Array]]) -> list[list[Array]]:
        outputs = []
        for batch in self._call(iteration, inputs):
            if not isinstance(batch, Iterable) or getattr(batch, "shape", None) == ():
                raise CallbackError(f"the function must give a list of samples, not {batch!r:.60}")
            outputs.append(samples := [as_array(sample) for sample in batch])
            if len(samples) != size:
                raise CallbackError(f"the function gave {len(samples)} samples, but {size} are due")
        return outputs

    def _run_samples(
        self, iteration: int, size: int, inputs: list[list[Array]]
    ) -> list[list[Array]]:
        # Copies, because a function may give the same array again with other contents.
        rows = [
            [as_array(x).copy() for x in self._call(iteration, [column[i] for column in inputs])]
            for i in range(size)
        ]
        return [list(column) for column in zip(*rows, strict=True)]

    def _call(self, iteration: int, inputs: Sequence[object]) -> Sequence[Any]:
        try:
            result = self.function(*inputs)
        except BaseException as error:
            message = f"the function raised {type(error).__name__} in iteration {iteration}."
            raise self.wrap(CallbackError(message), error) from None
        several = isinstance(result, tuple) or (isinstance(result, list) and self.output_count > 1)
        results = result if several else () if result is None else (result,)
        if len(results) != self.output_count:
            raise CallbackError(
                f"the function gave {len(results)} results, but num_outputs={self.output_count}"
            )
        return results


def python_function(
    *inputs: Any,
    function: Callable[..., Any],
    num_outputs: int = 1,
    batch_processing: bool = False,
    output_layouts: str | Sequence[str] | None = None,
    **common: Any,
) -> Any:
    """Calls a Python function on NumPy arrays, in order, and even if nothing reads its results.

    Parameters
    ----------
    function
        Takes an array for each input, which it may keep or change. Gives an array, or a tuple of
        them. An exception that it raises comes out of the `run()` of that iteration;
        StopIteration does so as a CallbackError, as it would pass for the end of the epoch.
    num_outputs
        How many arrays it gives. With 0, it gives None.
    batch_processing
        It takes and gives lists with an array for each sample, instead of single arrays.
    output_layouts
        A layout for all results, or a list with one for each of the first.
    """
    if not callable(function):
        raise TypeError(f"python_function: 'function' must be callable, not {function!r:.60}")
    if num_outputs == 0 and scopes.current is None:
        raise CallbackError("python_function: with no outputs, it must be called inside a pipeline")
    arguments = {
        "function": FunctionCallback(function, num_outputs, batch_processing),
        "num_outputs": num_outputs,
        "output_layouts": (
            [output_layouts] * num_outputs if isinstance(output_layouts, str) else output_layouts
        ),
    }
    return call("python_function", inputs, {**arguments, **common})

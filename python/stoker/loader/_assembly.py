"""From a step's outputs to a batch: arrays, lists, text and padding."""

import importlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from stoker._tensors.arrays import Array
from stoker._tensors.base import wrap_batch
from stoker._tensors.enums import to_numpy_type
from stoker._tensors.text import is_text, to_strings
from stoker.errors import ArgumentError, DataError
from stoker.loader._batches import Key, Step, with_attributes
from stoker.loader._converters import CONVERTERS
from stoker.pipeline import Pipeline
from stoker.pipeline._outputs import position_of

Selection: TypeAlias = bool | Key | Iterable[Key] | None  # True is all the outputs that it suits.
Padding: TypeAlias = Selection | Mapping[Any, float]


def _selected(selection: Padding, keys: Sequence[Key], argument: str) -> dict[int, Any]:
    """The outputs' positions, each with its value in a mapping, or 0."""
    if selection is None or isinstance(selection, bool):
        return dict.fromkeys(range(len(keys)) if selection else (), 0)
    if isinstance(selection, str) or not isinstance(selection, Iterable):
        selection = [selection]
    values = selection if isinstance(selection, Mapping) else dict.fromkeys(selection, 0)
    return {position_of(key, keys, argument): value for key, value in values.items()}


def _checked_fill(fill: Any, samples: Any, key: Key) -> Any:
    """Only a float type may round it."""
    dtype = np.dtype(to_numpy_type(samples.dtype))
    with np.errstate(all="ignore"):
        stored = np.array(fill).astype(dtype).item()
    if np.isfinite(stored) != np.isfinite(fill) or (dtype.kind != "f" and stored != fill):
        raise ArgumentError(f"pad: output {key!r} is {dtype}, which cannot hold {fill!r}")
    return stored


class Assembler:
    def __init__(self, pipe: Pipeline, output: str, ragged: Selection, pad: Padding) -> None:
        if output not in CONVERTERS:
            words = ", ".join(map(repr, CONVERTERS))
            raise ArgumentError(f"output must be one of {words}, not {output!r}")
        importlib.import_module(output)
        self._converter = CONVERTERS[output]
        self._names = pipe._stoker.output_names()
        self._keys = pipe._stoker.output_keys()
        self._ragged = _selected(ragged, self._keys, "ragged")
        self._fills = _selected(pad, self._keys, "pad")
        self._pads_all = pad is True
        self._was_dense: dict[Key, bool] = {}
        self.warns = True
        self.bucket_keys: Sequence[Any] = ()
        for position, fill in self._fills.items():
            if position in self._ragged:
                raise ArgumentError(f"output {self._keys[position]!r} is in both ragged and pad")
            if np.ndim(fill) or np.array(fill).dtype.kind not in "biuf":
                raise ArgumentError(f"pad: a fill value must be a number, not {fill!r}")

    def batch(self, step: Step) -> Any:
        values, shapes = [], {}
        for position, samples in enumerate(map(wrap_batch, step.outputs)):
            if self._is_padded(position, samples):
                value, shapes[self._keys[position]] = self._padded(position, samples)
            else:
                value = self._converted(samples, as_list=position in self._ragged)
            values.append(value)
        return with_attributes(self._collected(values), step.attributes(shapes, self.bucket_keys))

    def sample(self, outputs: Iterable[Any]) -> Any:
        """Of a batch of one. An output that it did not reach is None."""
        return self._collected([self._converted(x)[0] if len(x) else None for x in outputs])

    def warn_of_changes(self, step: Step) -> None:
        """Once, when an output is an array in one batch and a list in another."""
        if not self.warns:
            return
        changed = []
        for position, (key, output) in enumerate(zip(self._keys, step.outputs, strict=True)):
            count, _, layout, shape = output.describe()
            is_settled = position in self._ragged or position in self._fills
            if count and not is_settled and not is_text(layout):
                is_dense = shape is not None
                changed += [key] * (self._was_dense.setdefault(key, is_dense) != is_dense)
        if changed:
            self.warns = False
            warnings.warn(
                f"an output changes between an array and a list, as its samples agree or differ in "
                f"shape: {', '.join(map(repr, changed))}. Pass Loader(ragged={changed}) to "
                f"get a list always, or Loader(pad={changed}) to get an array",
                stacklevel=4,
            )

    def _collected(self, values: list[Any]) -> Any:
        return dict(zip(self._names, values, strict=True)) if self._names else tuple(values)

    def _converted(self, samples: Any, as_list: bool = False) -> Any:
        if is_text(samples.layout()):
            return to_strings(samples)
        if as_list or not samples.is_dense_tensor():
            return self._converter.listed(samples)
        return self._converter.whole(samples.as_tensor())

    def _is_padded(self, position: int, samples: Any) -> bool:
        if self._pads_all:
            return bool(samples.ndim()) and not is_text(samples.layout())
        return position in self._fills

    def _padded(self, position: int, samples: Any) -> tuple[Any, Array]:
        key = self._keys[position]
        if len(samples) and not samples.ndim():
            raise DataError(f"pad: output {key!r} has one number for each sample, so no length")
        fill = _checked_fill(self._fills[position], samples, key)
        shapes = np.array(samples.shape(), np.int64).reshape(len(samples), samples.ndim() or 1)
        if samples.is_dense_tensor():
            return self._converter.whole(samples.as_tensor()), shapes
        return self._converter.padded(samples, fill), shapes

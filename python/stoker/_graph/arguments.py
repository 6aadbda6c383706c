"""An operator's keyword arguments, in the forms that the binding reads."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from stoker._base.paths import encode_path
from stoker._graph.callback import Callback
from stoker._graph.labels import route_labels
from stoker._graph.operation import Output
from stoker._graph.schema import ENUMS, Kind, Param, schema_of
from stoker._tensors.arrays import as_array
from stoker._tensors.enums import Member, to_dali_type
from stoker.errors import ArgumentError

_TEXT = (str, bytes, os.PathLike)


def _convert(value: Any, param: Param | None) -> Any:
    kind = param.kind if param else Kind.TENSOR
    if isinstance(value, Output) or (kind == Kind.POINTER and isinstance(value, Callback)):
        return value
    if isinstance(value, Member) and not isinstance(value, ENUMS.get(kind, Member)):
        raise TypeError(f"expected a {ENUMS[kind].__name__}, but got {value}")
    if kind == Kind.TYPE and not isinstance(value, int):
        value = to_dali_type(value)
    if isinstance(value, _TEXT):
        return [encode_path(value)]
    if isinstance(value, Iterable) and not hasattr(value, "shape"):
        value = list(value)
        if any(isinstance(item, Output) for item in value):
            raise TypeError("got a list of nodes; join them into one with fn.stack")
    if isinstance(value, list | np.ndarray) and isinstance(_first(value), _TEXT):
        return [encode_path(item) for item in value]
    return np.array(as_array(value), order="C")


def _first(values: Any) -> object:
    return values[0] if getattr(values, "ndim", 1) and len(values) else None


def convert_arguments(operator: str, arguments: Mapping[str, object]) -> dict[str, Any]:
    schema = schema_of(operator)
    if schema.find("label_texts"):
        arguments = route_labels(operator, arguments)
    converted = {}
    for name, value in arguments.items():
        param = schema.find(name)
        if value is None:
            continue
        try:
            # The library reads no value of a hint, nor of a name that it refuses.
            converted[name] = _convert(value, param) if param and not param.hint else []
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"{operator}: '{name}': {error}") from None
    return converted

"""The `labels` of the readers of files, which in C are integers or else texts."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from stoker._graph.operation import Output
from stoker.errors import ArgumentError


def _is_whole(label: object) -> bool:
    return isinstance(label, int) or (isinstance(label, float) and label.is_integer())


def _spell(operator: str, index: int, label: Any, kind: object) -> str | bytes:
    if isinstance(label, str | bytes):
        return label
    if label is None or math.isnan(label):
        raise ArgumentError(f"{operator}: labels[{index}] is missing: it is {label}")
    return str(int(label) if kind != "float" and label == label // 1 else float(label))


def _flatten(labels: Any) -> list[Any]:
    if isinstance(labels, int | float | str | bytes | Output):
        return [labels]
    if hasattr(labels, "shape"):
        return list(np.asarray(labels).ravel().tolist())
    return [x for y in labels for x in _flatten(y)] if isinstance(labels, Iterable) else [labels]


def route_labels(operator: str, arguments: Mapping[str, object]) -> Mapping[str, object]:
    """Moves labels that are not all integers to `label_texts`, so that none is cut to one."""
    labels = arguments.get("labels")
    if labels is None or isinstance(labels, Output) or arguments.get("label_texts") is not None:
        return arguments
    values = _flatten(labels)
    kind = arguments.get("label_kind")
    if kind != "float" and all(map(_is_whole, values)):
        return {**arguments, "labels": np.array(values)}
    if not all(x is None or isinstance(x, numbers.Real | str | bytes) for x in values):
        return {**arguments, "labels": values}  # Judged as any other argument is.
    texts = [_spell(operator, index, label, kind) for index, label in enumerate(values)]
    return {**arguments, "labels": None, "label_texts": texts}

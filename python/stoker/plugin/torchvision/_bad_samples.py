"""Samples that fail to load in Python: naming them, waiting for storage, and replacing them."""

import dataclasses
import random
import warnings
from collections.abc import Callable
from typing import Any

from stoker._operators.indexed import is_resource_error
from stoker.errors import BadSampleWarning, DataError, Error, ReadError
from stoker.loader import LoadError
from stoker.plugin.torchvision._datasets import folder_part
from stoker.plugin.torchvision._errors import combined
from stoker.plugin.torchvision._outage import Roots

_MAX_SUBSTITUTES = 100


@dataclasses.dataclass
class Findings:
    """Of one batch."""

    errors: list[LoadError] = dataclasses.field(default_factory=list)
    loaded: list[int] = dataclasses.field(default_factory=list)


def item(dataset: Any, index: Any, roots: dict[int, Roots]) -> Any:
    """`dataset[index]`. A file of a torchvision folder fails as it does in a graph."""
    try:
        return dataset[index]
    except OSError as stock:
        if is_resource_error(stock) or not (part := folder_part(dataset, index)):
            raise
        if stock.errno and roots.setdefault(id(part.dataset), Roots([part])).wait():
            return item(dataset, index, roots)
        source = str(part.dataset.samples[part.rows[0]][0])
        error = combined(ReadError if stock.errno else DataError, f"'{source}': {stock}", stock)
        error.cause, error.source, error.index = str(stock), source, int(index)
        error.bad_sample = True
        raise error from stock


def item_or_substitute(load: Callable[[Any], Any], index: Any, length: int, found: Findings) -> Any:
    substitutes = random.Random(int(index))
    for _ in range(_MAX_SUBSTITUTES):
        try:
            sample = load(index)
        except Exception as error:
            if is_resource_error(error) or (isinstance(error, Error) and error.retryable):
                raise
            source = getattr(error, "source", None) if isinstance(error, Error) else None
            message = str(error) if source else f"{type(error).__name__}: {error}"
            found.errors.append(LoadError(source or f"index {index}", int(index), message))
            index = substitutes.randrange(length)
        else:
            found.loaded.append(int(index))
            return sample
    return load(index)


def note_findings(
    errors: dict[int, LoadError], found: Findings, max_errors: int | None, dataset: Any
) -> None:
    """`errors` has the samples that have been replaced and have not loaded since."""
    for index in found.loaded:
        errors.pop(index, None)
    for error in found.errors:
        if error.index in errors:
            continue
        most = max(len(dataset) // 100, 10) if max_errors is None else max_errors
        if len(errors) >= most:
            raise DataError(
                f"more than max_errors={most} samples have failed to load: {error.message}"
            )
        errors[error.index] = error
        text = f"sample {error.index} is replaced by another: {error.message}"
        warnings.warn(text, BadSampleWarning, stacklevel=4)

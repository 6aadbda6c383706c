"""Finding outputs by name."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from stoker.errors import ArgumentError, UnknownNameError


def _no_output(key: object, keys: Sequence[str | int]) -> str:
    return f"there is no output {key!r}; the outputs are {', '.join(map(repr, keys))}"


def position_of(key: object, keys: Sequence[str | int], argument: str) -> int:
    """Of a name, or of a position that may count from the end."""
    if isinstance(key, str) and key in keys:
        return keys.index(key)
    if isinstance(key, int | np.integer) and -len(keys) <= key < len(keys):
        return operator.index(key) % len(keys)
    raise ArgumentError(f"{argument}: {_no_output(key, keys)}")


def check_order(given: Sequence[str], names: Sequence[str] | None, argument: str) -> None:
    """Refuses names that go by position, if they would swap the pipeline's own."""
    if names and any(x != own and x in names for x, own in zip(given, names, strict=True)):
        raise ArgumentError(
            f"{argument} goes by position, and the pipeline's outputs are {list(names)}, "
            f"not {list(given)}"
        )


class NamedOutputs(tuple[Any, ...]):
    """What `run()` gives if the outputs have names: a tuple that also takes those as indices."""

    _names: Sequence[str]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self._names:
            raise UnknownNameError(_no_output(key, self._names))
        return super().__getitem__(self._names.index(key) if isinstance(key, str) else key)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)  # A pickle holds no private class.


def with_names(outputs: tuple[Any, ...], names: Sequence[str] | None) -> tuple[Any, ...]:
    if not names:
        return outputs
    named = NamedOutputs(outputs)
    named._names = names
    return named

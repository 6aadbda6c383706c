"""stoker.mix: a switch whose branches are sources of samples."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from stoker._conditionals.branches import trace_switch
from stoker._conditionals.convert import convert
from stoker._operators.nodes import add_node
from stoker.errors import ArgumentError

# Tenths, thirds, sevenths and the like are whole numbers of these parts.
_PARTS = 720720 * 10**8


def _whole_numbers(weights: Iterable[float], count: int) -> list[int]:
    given = [float(x) for x in weights]
    if len(given) != count:
        raise ArgumentError(f"mix: there are {count} sources and {len(given)} weights")
    total = math.fsum(abs(x) for x in given)
    if min(given) < 0 or not 0 < total < math.inf:
        raise ArgumentError(
            f"mix: weights must be finite, not negative and not all zero, but are {given}"
        )
    if total <= _PARTS and all(x.is_integer() for x in given):
        return [int(x) for x in given]
    return [max(round(x / total * _PARTS), int(x > 0)) for x in given]


def _giving_tuples(source: Callable[[], Any]) -> Callable[[], Any]:
    """A reader gives a list of nodes, and a function that works on them returns a tuple."""

    def branch() -> Any:
        result = convert(source)()
        return tuple(result) if type(result) is list else result

    return branch


def mix(
    sources: Iterable[Callable[[], Any]],
    weights: Iterable[float] | None = None,
    epoch_size: int | None = None,
) -> Any:
    """Takes each sample from one of several sources, which may differ in length.

    Over any run of samples, a source has its share to within less than two samples. It gives all
    of its own before it repeats one, across epochs too. A loader's `batch.sources` tells each
    sample's source, and `batch.indices` its index in that.

    Parameters
    ----------
    sources
        Functions that call a reader, and return nodes, or like tuples, lists or dicts of them.
        They may also decode or augment in ways of their own.
    weights
        In proportion to the sources' shares. By default, their lengths.
    epoch_size
        The samples in a loader's epoch, on all ranks together. By default, as many as the sources
        have, but for those whose weight is 0.
    """
    functions = list(sources)
    if not functions or not all(map(callable, functions)):
        raise ArgumentError(
            "mix: sources must be a list of functions that each call a reader, such as "
            f"[lambda: fn.readers.file(...), ...], not {functions!r:.80}"
        )
    arguments = {
        "n": len(functions),
        "weights": None if weights is None else _whole_numbers(weights, len(functions)),
        "epoch_size": epoch_size,
    }
    return trace_switch(add_node("mix", (), arguments)[0], [_giving_tuples(f) for f in functions])

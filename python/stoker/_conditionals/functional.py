"""Conditionals as calls, which need no rewriting of the function that makes them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from stoker._conditionals.branches import trace_cond, trace_switch
from stoker._conditionals.convert import convert
from stoker.data_node import DataNode
from stoker.errors import ArgumentError, OutOfRangeError


def _converted(branch: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: convert(branch)()


def cond(predicate: object, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """For each sample, what `then()` gives if `predicate` is not 0, and else `otherwise()`.

    Both are called once, to define their nodes, which run only for the samples that take them.
    They give nodes, numbers or arrays, or like tuples, lists or dicts of them. If `predicate` is a
    plain value, only one is called.
    """
    return trace_cond(predicate, _converted(then), _converted(otherwise))


def switch(index: Any, branches: Sequence[Callable[[], Any]]) -> Any:
    """For each sample, what `branches[index]()` gives. Otherwise as `cond`."""
    if not branches:
        raise ArgumentError("switch needs at least one branch")
    if isinstance(index, DataNode):
        return trace_switch(index, [_converted(branch) for branch in branches])
    if not 0 <= operator.index(index) < len(branches):
        raise OutOfRangeError(
            f"switch: the index must be from 0 to {len(branches) - 1}, not {index}"
        )
    return convert(branches[index])()

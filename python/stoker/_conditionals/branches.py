"""Branches in the graph. A choice splits its index into a token for each branch, and every node
that is defined in a branch runs only for the samples that its token has."""

from __future__ import annotations

import contextlib
import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from stoker import _graph
from stoker._conditionals.convert import convert
from stoker._constant import constant_node
from stoker.data_node import DataNode
from stoker.errors import ArgumentError, BranchError, OutOfRangeError


class Choice:
    """Each sample takes the branch that `index` names; with `as_bool`, 0 or else 1."""

    def __init__(self, index: DataNode, count: int, as_bool: bool = False) -> None:
        self.index = index = index.cpu()
        self.outer = _graph.scopes.branch
        self._as_bool = as_bool
        self._tokens = _graph.add_node("split", (index, index), {"n": count, "as_bool": as_bool})

    def enter(self, number: int) -> None:
        _graph.scopes.branch = _graph.Branch(self._tokens[number], self.outer)

    def leave(self) -> None:
        _graph.scopes.branch = self.outer

    @contextlib.contextmanager
    def branch(self, number: int) -> Iterator[None]:
        self.enter(number)
        try:
            yield
        finally:
            self.leave()

    def check_index_anyway(self) -> None:
        self._tokens[0].source.preserve()

    def merge(self, values: Sequence[Any], what: str) -> Any:
        return merge(self.index, values, what, self._as_bool)


def _is_shared(values: Sequence[Any]) -> bool:
    """Whether all are one value, that does not belong to a branch."""
    first = values[0]
    if isinstance(first, DataNode):
        return all(x is first for x in values) and _graph.is_in_reach(first)
    if isinstance(first, str | bytes | int | float):
        return all(type(x) is type(first) and x == first for x in values)
    return all(x is first for x in values)


def _outline(value: object) -> object:
    if isinstance(value, dict):
        return "dict", frozenset(value)
    return (isinstance(value, list), len(value)) if isinstance(value, list | tuple) else None


def _sketch(value: object) -> str:
    if isinstance(value, dict):
        return f"a dict with the keys {list(value)}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    return "a node" if isinstance(value, DataNode) else f"{value!r:.40}"


def _refusal(values: Sequence[Any], what: str) -> BranchError:
    forms = " and ".join(dict.fromkeys(map(_sketch, values)))
    return BranchError(
        f"{what} cannot differ by sample: the branches at {_graph.users_line()} give {forms}"
    )


def _refilled(model: Any, keys: Sequence[Any], items: list[Any]) -> Any:
    if all(model[key] is item for key, item in zip(keys, items, strict=True)):
        return model
    if isinstance(model, tuple):
        return getattr(type(model), "_make", type(model))(items)
    filled = copy.copy(model)
    for key, item in zip(keys, items, strict=True):
        filled[key] = item
    return filled


def merge(index: DataNode, values: Sequence[Any], what: str, as_bool: bool = False) -> Any:
    """Merges a value from each branch. Tuples, lists and dicts are merged leaf by leaf."""
    first = values[0]
    if len(set(map(_outline, values))) > 1:
        raise _refusal(values, what)
    if _outline(first):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        items = [merge(index, [x[k] for x in values], f"{what}[{k!r}]", as_bool) for k in keys]
        return _refilled(first, keys, items)
    if _is_shared(values):
        return first
    try:
        parts = [x if isinstance(x, DataNode) else constant_node(x) for x in values]
    except (TypeError, ValueError):
        raise _refusal(values, what) from None
    return _graph.add_node("merge", parts, {"index": index, "as_bool": as_bool})[0]


def _trace(
    choice: Choice, branches: Sequence[Callable[[], Any]], order: Sequence[int]
) -> list[Any]:
    """What each branch gives. They are called in `order`."""
    results = [None] * len(branches)
    for number in order:
        with choice.branch(number):
            results[number] = convert(branches[number])()
    return results


def cond(predicate: object, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """For each sample, what `then()` gives if `predicate` is not 0, and else `otherwise()`.

    Both are called once, to define their nodes, which run only for the samples that take them.
    They give nodes, numbers or arrays, or like tuples, lists or dicts of them. If `predicate` is a
    plain value, only one is called.
    """
    if not isinstance(predicate, DataNode):
        return convert(then if predicate else otherwise)()
    choice = Choice(predicate, 2, as_bool=True)
    return choice.merge(_trace(choice, (otherwise, then), (1, 0)), "the result")


def _switch_by_sample(index: DataNode, branches: Sequence[Callable[[], Any]]) -> Any:
    choice = Choice(index, len(branches))
    results = _trace(choice, branches, range(len(branches)))
    merged = choice.merge(results, "the result")
    if merged is results[0]:  # All gave the same, so no node reads the index.
        choice.check_index_anyway()
    return merged


def switch(index: Any, branches: Sequence[Callable[[], Any]]) -> Any:
    """For each sample, what `branches[index]()` gives. Otherwise as `cond`."""
    if not branches:
        raise ArgumentError("switch needs at least one branch")
    if isinstance(index, DataNode):
        return _switch_by_sample(index, branches)
    if not 0 <= operator.index(index) < len(branches):
        raise OutOfRangeError(
            f"switch: the index must be from 0 to {len(branches) - 1}, not {index}"
        )
    return convert(branches[index])()

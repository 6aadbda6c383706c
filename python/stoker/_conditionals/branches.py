"""Branches in the graph. A choice splits its index into a token for each branch, and every node
that is defined in a branch runs only for the samples that its token has."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from stoker._graph.operation import Branch
from stoker._graph.scope import is_in_scope, scopes, users_line
from stoker._operators.nodes import add_node, constant_node
from stoker._tensors.text import TEXT_LAYOUT
from stoker.data_node import DataNode
from stoker.errors import BranchError


class Choice:
    """Each sample takes the branch that `index` names; with `as_bool`, 0 or else 1."""

    def __init__(self, index: DataNode, count: int, as_bool: bool = False) -> None:
        self.index = index = index.cpu()
        self.outer = scopes.branch
        self._as_bool = as_bool
        self._tokens = add_node("split", (index, index), {"n": count, "as_bool": as_bool})

    def enter(self, number: int) -> None:
        scopes.branch = Branch(self._tokens[number], self.outer)

    def leave(self) -> None:
        scopes.branch = self.outer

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
        return all(x is first for x in values) and is_in_scope(first)
    if isinstance(first, str | bytes | int | float):
        return all(type(x) is type(first) and x == first for x in values)
    return all(x is first for x in values)


def _structure(value: object) -> object:
    if isinstance(value, dict):
        return "dict", frozenset(value)
    return (isinstance(value, list), len(value)) if isinstance(value, list | tuple) else None


def _describe(value: object) -> str:
    if isinstance(value, dict):
        return f"a dict with the keys {list(value)}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    return "a node" if isinstance(value, DataNode) else f"{value!r:.40}"


def _merge_error(values: Sequence[Any], what: str) -> BranchError:
    forms = " and ".join(dict.fromkeys(map(_describe, values)))
    return BranchError(
        f"{what} cannot differ by sample: the branches at {users_line()} give {forms}"
    )


def _with_items(model: Any, keys: Sequence[Any], items: list[Any]) -> Any:
    if all(model[key] is item for key, item in zip(keys, items, strict=True)):
        return model
    if isinstance(model, tuple):
        return getattr(type(model), "_make", type(model))(items)
    filled = copy.copy(model)
    for key, item in zip(keys, items, strict=True):
        filled[key] = item
    return filled


def _as_node(value: Any, values: Sequence[Any]) -> DataNode:
    """A str is text beside a node. Among other strings it is more likely meant for an argument."""
    if isinstance(value, str) and any(isinstance(x, DataNode) for x in values):
        return constant_node(np.frombuffer(value.encode(), np.uint8), layout=TEXT_LAYOUT)
    return value if isinstance(value, DataNode) else constant_node(value)


def merge(index: DataNode, values: Sequence[Any], what: str, as_bool: bool = False) -> Any:
    """Merges a value from each branch. Tuples, lists and dicts are merged leaf by leaf."""
    first = values[0]
    if len(set(map(_structure, values))) > 1:
        raise _merge_error(values, what)
    if _structure(first):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        items = [merge(index, [x[k] for x in values], f"{what}[{k!r}]", as_bool) for k in keys]
        return _with_items(first, keys, items)
    if _is_shared(values):
        return first
    try:
        parts = [_as_node(x, values) for x in values]
    except (TypeError, ValueError):
        raise _merge_error(values, what) from None
    return add_node("merge", parts, {"index": index, "as_bool": as_bool})[0]


def _trace(
    choice: Choice, branches: Sequence[Callable[[], Any]], order: Sequence[int]
) -> list[Any]:
    """What each branch gives. They are called in `order`."""
    results = [None] * len(branches)
    for number in order:
        with choice.branch(number):
            results[number] = branches[number]()
    return results


def trace_cond(predicate: object, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not isinstance(predicate, DataNode):
        return then() if predicate else otherwise()
    choice = Choice(predicate, 2, as_bool=True)
    return choice.merge(_trace(choice, (otherwise, then), (1, 0)), "the result")


def trace_switch(index: DataNode, branches: Sequence[Callable[[], Any]]) -> Any:
    choice = Choice(index, len(branches))
    results = _trace(choice, branches, range(len(branches)))
    merged = choice.merge(results, "the result")
    if merged is results[0]:  # All gave the same, so no node reads the index.
        choice.check_index_anyway()
    return merged

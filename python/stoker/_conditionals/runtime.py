"""What rewritten code calls. With plain values, all of it does what Python would.

An `if` on a node runs both of its sides in turn, in the function's own frame, and then merges the
variables that they set. A `return` in a side only ends that side. The returns are numbered from 1,
and each sample's *exit* tells which of them it took, or is 0 if it goes on.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, NoReturn, TypeAlias

import numpy as np

from stoker._conditionals.branches import Choice, merge, trace_cond
from stoker._graph.scope import scopes, users_line
from stoker.data_node import DataNode
from stoker.errors import BranchError

__all__ = ["Frame", "Returned", "compare", "load", "logical", "not_", "trace_cond"]

Exit: TypeAlias = "int | DataNode"
Variable: TypeAlias = tuple[str, Callable[[], Any]]  # its text, and what reads it


class Unusable:
    """Stands for a variable that could not be merged, which matters only if it is used again."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise BranchError(self._reason)

    __array__ = __bool__ = __call__ = __getitem__ = __iter__ = _refuse


def load(value: Any) -> Any:
    return value._refuse() if type(value) is Unusable else value


class Returned(BaseException):
    """All samples that got here have returned."""

    def __init__(self, exit: Exit) -> None:
        self.exit = exit


class _Block:
    """A function's body, or one side of an `if` on a node."""

    def __init__(self) -> None:
        self._outer = scopes.branch
        self._continuations: list[Choice] = []

    def continue_after(self, exit: DataNode) -> None:
        """The rest of the block is for the samples that have not returned."""
        self._continuations.append(Choice(exit, 2, as_bool=True))
        self._continuations[-1].enter(0)

    def close(self, last: Exit) -> Exit:
        for choice in reversed(self._continuations):
            choice.leave()
            last = choice.merge([last, choice.index], "the exit")
        return last

    def abandon(self) -> None:
        scopes.branch = self._outer


class Frame:
    """One call of a rewritten function."""

    result: Any

    def __init__(self) -> None:
        self.blocks = [_Block()]
        self._returns: list[Any] = []
        self._held: Returned | None = None

    def __enter__(self) -> Frame:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if not isinstance(error, Returned):
            self.blocks[0].abandon()
            return False
        exit = self.blocks[0].close(error.exit)
        if isinstance(exit, DataNode):
            self.result = merge(
                exit, [self._returns[0], *self._returns], "the value that is returned"
            )
        else:
            self.result = self._returns[exit - 1]
        return True

    def return_(self, value: Any = None) -> Any:
        if len(self.blocks) == 1 and not self._returns:
            return value
        self._returns.append(value)
        raise Returned(len(self._returns))

    def must_copy(self, value: object) -> bool:
        """Whether `+=` would change in place what the other side of an `if` is to see too."""
        mutable = isinstance(load(value), list | dict | set | np.ndarray)
        return mutable and len(self.blocks) > 1

    def hold(self, returned: Returned) -> None:
        self._held = returned

    def release(self) -> None:
        held, self._held = self._held, None
        if held:
            raise held

    def branch_on(self, test: object, *variables: Variable) -> _PlainIf | _TracedIf:
        return _TracedIf(self, test, variables) if isinstance(test, DataNode) else _PlainIf(test)


class _PlainIf:
    """Is entered once for each side, and tells whether to run it."""

    def __init__(self, test: object) -> None:
        self._sides = iter((True, False) if test else (False, True))

    def __enter__(self) -> bool:
        return next(self._sides)

    def __exit__(self, *_: object) -> None:
        pass

    def reached_end(self) -> None:
        pass

    def must_set(self, variable: int) -> bool:
        return False


class _TracedIf:
    """After each side, `values` has what the variables must be set to: first what they were before
    the `if`, and then the merged values."""

    def __init__(self, frame: Frame, test: DataNode, variables: Sequence[Variable]) -> None:
        self._frame = frame
        self._variables = variables
        self._origin = users_line()
        self._choice = Choice(test, 2, as_bool=True)
        self._exits: dict[int, Exit] = {}  # by side: 1 for true
        self._ends: dict[int, list[Any]] = {}  # likewise, unless all its samples returned
        self._side = 1
        self._unset = [
            Unusable(f"{text} is set in only one branch of the `if` at {self._origin}")
            for text, _ in variables
        ]
        self.values = self._read_all()

    def _read(self, variable: int) -> Any:
        try:
            return self._variables[variable][1]()
        except (NameError, AttributeError, LookupError, TypeError, BranchError):
            return self._unset[variable]

    def _read_all(self) -> list[Any]:
        return [self._read(variable) for variable in range(len(self._variables))]

    def must_set(self, variable: int) -> bool:
        return self._read(variable) is not self.values[variable]

    def __enter__(self) -> bool:
        self._choice.enter(self._side)
        self._frame.blocks.append(_Block())
        return True

    def reached_end(self) -> None:
        self._ends[self._side] = self._read_all()

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        block = self._frame.blocks.pop()
        try:
            if error and not isinstance(error, Returned):
                return False
            if not error and self._side not in self._ends:
                raise TypeError(
                    f"`break` and `continue` cannot depend on a node, as at {self._origin}"
                )
            self._exits[self._side] = block.close(error.exit if isinstance(error, Returned) else 0)
        finally:
            self._choice.leave()
        self._side -= 1
        if self._side < 0:
            self._join()
        return True

    def _join(self) -> None:
        exit = self._choice.merge([self._exits[0], self._exits[1]], "the exit")
        if not self._ends:
            raise Returned(exit)
        if isinstance(exit, DataNode):
            self._frame.blocks[-1].continue_after(exit)
        either = next(iter(self._ends.values()))
        sides = zip(self._ends.get(0, either), self._ends.get(1, either), strict=True)
        self.values = [
            self._merge(text, x) for (text, _), x in zip(self._variables, sides, strict=True)
        ]

    def _merge(self, text: str, values: Sequence[Any]) -> Any:
        for value in values:
            if type(value) is Unusable:
                return value
        try:
            return self._choice.merge(values, text)
        except BranchError as error:
            return Unusable(str(error))


def _truth(value: object) -> Any:
    return trace_cond(value, lambda: True, lambda: False)


def not_(value: object) -> Any:
    return trace_cond(value, lambda: False, lambda: True)


def logical(is_and: bool, as_test: bool, left: Any, right: Callable[[], Any]) -> Any:
    """`left and right()`, or `left or right()`. As a test, the two may differ in type."""
    if not isinstance(left, DataNode):
        return right() if bool(left) == is_and else left
    go_on = (lambda: _truth(right())) if as_test else right
    stop = (lambda: not is_and) if as_test else (lambda: left)
    return trace_cond(left, go_on, stop) if is_and else trace_cond(left, stop, go_on)


def compare(left: Any, *links: tuple[Callable[[Any, Any], Any], Callable[[], Any]]) -> Any:
    """`a < b < c`: each link is a comparison, and what gives its right side."""
    (comparison, operand), *rest = links
    right = operand()
    result = comparison(left, right)
    return logical(True, False, result, lambda: compare(right, *rest)) if rest else result

"""Where a new operation belongs: in which pipeline, in which branch, and at which line."""

import inspect
import os
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

from stoker._graph.operation import Branch, Operation, Output
from stoker.errors import BranchError

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Scope(NamedTuple):
    pipeline: Any
    operations: list[Operation]


class _Scopes(threading.local):
    """The pipelines that this thread is defining, innermost last."""

    def __init__(self) -> None:
        self.stack: list[Scope | None] = []
        self.branch: Branch | None = None

    @property
    def current(self) -> Scope | None:
        return self.stack[-1] if self.stack else None


scopes = _Scopes()


def users_line() -> str:
    """The file and line of the innermost frame that is not Stoker's own."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "an unknown line"


def is_in_scope(output: Output) -> bool:
    """Whether it has all the samples of the branch that is being defined."""
    branch = scopes.branch
    while branch and branch is not output.source.branch:
        branch = branch.outer
    return branch is output.source.branch


def check_in_scope(values: Iterable[object]) -> None:
    for x in values:
        if isinstance(x, Output) and not is_in_scope(x):
            raise BranchError(
                f"the result of {x.source.name} at {x.source.origin} exists only for the "
                "samples of its branch; to use it elsewhere, assign it to a variable in each branch"
            )

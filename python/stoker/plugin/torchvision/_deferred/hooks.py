"""Putting twins in the place of libraries' functions, while a loader is inside its data set.

Transforms are not touched. They draw their parameters and check them with their own code, wherever
they sit, and then call the functions that work on pixels. Those are the ones that have twins.
"""

import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from stoker._base.lock import ForkSafeLock
from stoker.plugin.torchvision._picture import NotNative
from stoker.plugin.torchvision._recording import thread

Function = TypeVar("Function", bound=Callable[..., Any])

# What a twin raises for arguments that it does not take. The original then has its say on them.
DECLINED = (NotNative, AttributeError, IndexError, OverflowError, TypeError, ValueError)
_INHERITED = object()


class Patch(NamedTuple):
    owner: Any  # a dict or a class
    key: Any
    original: Any
    replacement: Any

    @staticmethod
    def of(owner: Any, key: Any, replacement: Any) -> "Patch":
        members = vars(owner) if isinstance(owner, type) else owner
        return Patch(owner, key, members.get(key, _INHERITED), replacement)


def _swap(owner: Any, key: Any, old: Any, new: Any) -> None:
    """Leaves alone what the program has since put there itself."""
    if not isinstance(owner, type):
        if owner.get(key) is old:
            owner[key] = new
    elif vars(owner).get(key, _INHERITED) is old:
        delattr(owner, key) if new is _INHERITED else setattr(owner, key, new)


class Hooks:
    """Patches that are in place for as long as any thread needs them."""

    def __init__(self) -> None:
        self._finders: list[Callable[[], Iterator[Patch]]] = []
        self._patches: list[Patch] = []
        self._module_count = 0  # when they were found
        self._users = 0
        self._lock = ForkSafeLock()

    def finder(self, find: Function) -> Function:
        """Adds a function that gives patches. It is asked again when more modules are loaded."""
        self._finders.append(find)
        return find

    def forget(self) -> None:
        """Has the finders asked again."""
        self._module_count = 0

    def __enter__(self) -> None:
        with self._lock.current():
            if self._users == 0:
                if self._module_count != len(sys.modules):
                    self._patches = [x for find in self._finders for x in find()]
                    self._module_count = len(sys.modules)
                for owner, key, original, replacement in self._patches:
                    _swap(owner, key, original, replacement)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock.current():
            self._users -= 1
            for owner, key, original, replacement in () if self._users else self._patches:
                _swap(owner, key, replacement, original)


hooks = Hooks()


def is_deferring() -> bool:
    return thread.tally is not None


@contextlib.contextmanager
def deferring(tally: Counter[str]) -> Iterator[None]:
    outer, thread.tally = thread.tally, tally
    try:
        with hooks:
            yield
    finally:
        thread.tally = outer


def hooked(original: Callable[..., Any], twin: Callable[..., Any]) -> Callable[..., Any]:
    """Other threads, and code that keeps a reference to the hook, get the original."""

    @functools.wraps(original)
    def hook(*arguments: Any, **named: Any) -> Any:
        if thread.tally is not None:
            try:
                return twin(*arguments, **named)
            except DECLINED:
                pass
        return original(*arguments, **named)

    return hook

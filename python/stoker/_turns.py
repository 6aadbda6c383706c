"""Threads that share an object take turns with it."""

import os
import threading
from contextlib import AbstractContextManager


class Turns:
    def __init__(self) -> None:
        # By process, since a forked child would wait for a thread that it does not have.
        self._locks: dict[int, AbstractContextManager[bool]] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def take(self) -> AbstractContextManager[bool]:
        """For `with`. It is the lock itself, which Ctrl-C cannot leave held, and is re-entrant, for
        signal handlers and callbacks."""
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())

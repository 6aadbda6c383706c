"""A lock that a forked child can still take."""

import os
import threading
from contextlib import AbstractContextManager

from stoker._base.records import pickled_as


@pickled_as("lock", "")
class ForkSafeLock:
    """Re-entrant, for signal handlers and callbacks."""

    def __init__(self) -> None:
        # One per process, since a forked child would wait for a thread that it does not have.
        self._locks: dict[int, AbstractContextManager[bool]] = {}

    def held(self) -> AbstractContextManager[bool]:
        """For `with`. It gives the C lock itself, since Ctrl-C can leave a wrapper of it held."""
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())

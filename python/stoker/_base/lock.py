"""A lock that a forked child can still take, and under which a batch is handed over.

Python runs a signal handler when a function is entered, when a loop goes round, and after a call
of a C function. If that came between counting a batch and returning it, the handler would save a
state that skips the batch, or throw it away by raising. So whatever hands a batch over does all its
work first, and from the count to the `return` only assigns and deletes. That rules out `with`,
which ends in a call:

    lock = self._lock.current()
    lock.held = True
    try:
        batch = ...          # may be interrupted, and done again
        del core.peeked      # the count
        return batch
    finally:
        del lock.held
"""

import _thread
import os
from typing import Any

from stoker._base.records import pickled_as


class _Lock(_thread.RLock):  # type: ignore[misc]
    # Assigning True calls acquire(blocking=True).
    held: Any = property(fset=_thread.RLock.acquire, fdel=_thread.RLock.release)  # type: ignore[arg-type]


@pickled_as("lock", "")
class ForkSafeLock:
    """Re-entrant, for signal handlers and callbacks."""

    def __init__(self) -> None:
        # One per process, since a forked child would wait for a thread that it does not have.
        self._locks: dict[int, _Lock] = {}

    def current(self) -> _Lock:
        """For `with` too. It is the C lock itself, since Ctrl-C can leave a wrapper of it held."""
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, _Lock())

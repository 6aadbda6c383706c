"""Warning of a source that does not answer, as the library does of its own threads."""

import os
import time
import warnings

POLL_INTERVAL_S = 0.2


class StallWatch:
    """For one wait, in which `check` is called every `POLL_INTERVAL_S`."""

    def __init__(self, awaited: str) -> None:
        self._awaited = awaited
        self._since = time.monotonic()
        self._due_s = 0

    def check(self) -> None:
        self._due_s = self._due_s or int(os.environ.get("STOKER_STALL_SECONDS") or 60)
        if time.monotonic() - self._since >= self._due_s:
            text = f"has made no progress for {self._due_s} s: it is waiting for {self._awaited}"
            self._due_s *= 2
            warnings.warn(f"the pipeline {text}", stacklevel=2)

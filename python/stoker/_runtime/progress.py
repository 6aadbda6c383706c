"""Shows the progress of a slow step of a build, if stderr is a terminal."""

import contextlib
import sys
import time

_DELAY_SECONDS = 1.0
_BAR_WIDTH = 20


class ProgressLine:
    """One line of a terminal's stderr, which is wiped when its task is done."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_shown = False

    def __call__(self, task: str, done: float) -> None:
        elapsed = time.monotonic() - self._started
        if done >= 1:
            self.close()
        elif elapsed >= _DELAY_SECONDS:
            bar = "#" * int(done * _BAR_WIDTH)
            self._show(f"{task} [{bar:{_BAR_WIDTH}}] {done:4.0%} {elapsed:.0f} s")

    def close(self) -> None:
        if self._is_shown:
            self._show("")

    def _show(self, text: str) -> None:
        self._is_shown = bool(text)
        # A stderr that is missing, closed or broken is no reason to fail.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            if sys.stderr.isatty():
                sys.stderr.write(f"\r{text}\x1b[K")
                sys.stderr.flush()

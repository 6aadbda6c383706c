"""The base of the Python objects that the engine's threads call."""

import threading

from stoker.errors import Error

_thread = threading.local()


def on_engine_thread() -> bool:
    return hasattr(_thread, "is_engine_thread")


class Callback:
    """The engine carries only a message to the caller, so the exception is kept here until claimed.

    It is never claimed if its sample is replaced, or its iteration is abandoned or fails elsewhere
    first. It is then dropped, with its frames, once no pending iteration can report it.
    """

    capsule: object = None  # What the C library is to point at, if not at this object.

    def __init__(self) -> None:
        self._raised: list[tuple[int, str, BaseException]] = []  # oldest first
        self._fetches = 0

    def enter(self) -> None:
        """Comes before anything that could start the collector, which may drop the pipeline."""
        _thread.is_engine_thread = True

    def hold(self, mark: str, error: BaseException) -> None:
        """`mark` is a part of the message that stands for `error`."""
        self._raised.append((self._fetches, mark, error))

    def claim(self, error: Error) -> BaseException | None:
        """What was raised, if that is what `error` reports."""
        for at, (_, mark, _) in enumerate(list(self._raised)):
            if mark in str(error):
                return self._raised.pop(at)[2]
        return None

    def age(self, lifetime: int) -> None:
        """Call once per fetch. An iteration comes out within `lifetime` of them."""
        self._fetches += 1
        while self._raised and self._raised[0][0] < self._fetches - lifetime:
            del self._raised[0]

"""The base of the Python objects that the engine's threads call."""

import threading
import weakref

from stoker.errors import Error

_thread = threading.local()


def on_engine_thread() -> bool:
    return hasattr(_thread, "is_engine_thread")


class Callback:
    capsule: object = None  # What the C library is to point at, if not at this object.

    def __init__(self) -> None:
        self.raised: weakref.WeakKeyDictionary[Raised, BaseException] = weakref.WeakKeyDictionary()

    def enter(self) -> None:
        """Comes before anything that could start the collector, which may drop the pipeline."""
        _thread.is_engine_thread = True

    def wrap(self, error: Error, exception: BaseException) -> Error:
        """Makes `error` carry the user's exception through the engine."""
        error._raised = handle = Raised(self)
        self.raised[handle] = exception
        return error


class Raised:
    """An error's payload in C. The exception itself stays with its callback for as long as this
    lives: its frames may hold the pipeline, and the collector cannot see a cycle that C is in."""

    def __init__(self, callback: Callback) -> None:
        self._callback = weakref.ref(callback)

    def take(self) -> BaseException | None:
        callback = self._callback()
        return callback.raised.pop(self, None) if callback else None


def unwrap(error: Error) -> BaseException:
    """The exception that a callback raised, if `error` stands for one."""
    handle = vars(error).pop("_raised", None)
    exception: BaseException | None = handle.take() if handle else None
    if exception is None:
        return error
    if isinstance(exception, StopIteration):  # It would pass for the end of the epoch.
        error.__cause__ = exception
        return error
    exception.add_note(str(error))
    return exception

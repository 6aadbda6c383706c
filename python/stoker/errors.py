"""The engine's exceptions. Each is a RuntimeError, and some are also what DALI raises."""

__all__ = [
    "ArgumentError",
    "BadSampleWarning",
    "BranchError",
    "CallbackError",
    "DataError",
    "DeviceError",
    "Error",
    "LimitError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "ReadError",
    "StateError",
    "UnknownNameError",
]


class Error(RuntimeError):
    """Anything that the engine refuses or fails at.

    The attributes are the parts of the message, and are None where they do not apply.
    """

    cause: str | None = None  # What went wrong, without the node and the file.
    operator: str | None = None
    node: str | None = None
    origin: str | None = None  # The line of your code that defined the node.
    source: str | None = None  # The sample's file.
    sample: int | None = None  # Its position in the batch.
    index: int | None = None  # In the data set, under a Loader.
    bad_sample: bool = False  # It could not be read or decoded, and another sample might be.
    retryable: bool = False  # The same read may work later.
    _raised: object = None  # Stands for the exception of a callback; see _graph/callback.py.


class ArgumentError(Error, ValueError):
    """A value, or a combination of values, that makes no sense."""


class UnknownNameError(Error, KeyError):
    """No operator, argument or node has that name."""

    def __str__(self) -> str:
        return Error.__str__(self)  # KeyError would put the message in quotes.


class DataError(Error, ValueError):
    """A sample that is damaged, or has the wrong type or shape."""


class OutOfRangeError(Error, IndexError):
    """An index out of range, or an input that was not fed."""


class ReadError(Error):
    """The system could not give a file, or another resource."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class LimitError(Error):
    """An input is past an adjustable limit, which the message names."""


class StateError(Error):
    """The call is not valid at this point."""


class CallbackError(Error):
    """The user's own code gave a result that cannot be used."""


class DeviceError(Error):
    """There is no GPU, or its driver failed."""


class BranchError(Error):
    """A value cannot be had on every path through a conditional."""


class BadSampleWarning(UserWarning):
    """A sample failed to load, and another has taken its place."""


_RETRYABLE, _BAD_SAMPLE = 1, 2  # as in <stoker/types.h>

# In the order of stk_status.
_BY_STATUS = (
    Error,
    ArgumentError,
    UnknownNameError,
    DataError,
    OutOfRangeError,
    ReadError,
    OutOfMemoryError,
    LimitError,
    StateError,
    CallbackError,
    Error,
    DeviceError,
)


def _make_error(
    status: int,
    message: str,
    cause: str,
    operator: str | None,
    node: str | None,
    origin: str | None,
    source: str | None,
    sample: int,
    index: int,
    flags: int,
    raised: object,
) -> Error:
    """For the binding, from a stk_error."""
    error = _BY_STATUS[status](message)
    error.cause, error.operator, error.node, error.origin = cause, operator, node, origin
    error.source = source
    error.sample = sample if sample >= 0 else None
    error.index = index if index >= 0 else None
    error.bad_sample, error.retryable = bool(flags & _BAD_SAMPLE), bool(flags & _RETRYABLE)
    if raised is not None:
        error._raised = raised
    return error

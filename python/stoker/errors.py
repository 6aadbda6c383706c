"""The engine's exceptions. Each is a RuntimeError, and some are also what DALI raises."""

__all__ = [
    "ArgumentError",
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
    """Anything that the engine refuses or fails at."""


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


# For the binding, in the order of stk_status.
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

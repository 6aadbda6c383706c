"""Errors that are Stoker's, and also of the class that code written for PyTorch catches."""

import builtins
import functools
from typing import Any

import PIL.Image

from stoker import errors
from stoker.errors import Error


class Failure:
    """Stands for a batch, since a generator that raised could not go on to the next. It lets go of
    its error, whose frames would otherwise keep the epoch and its threads in a cycle."""

    def __init__(self, error: Exception) -> None:
        self._errors = [error]

    def take(self) -> Exception:
        return self._errors.pop()


def _stock_class(name: str) -> Any:
    return getattr(builtins, name, None) or getattr(PIL.Image, name, None)


@functools.cache
def __getattr__(name: str) -> type:
    """`DataError_OSError` is both. Pickles find it by that name."""
    ours, _, stock = name.partition("_")
    if ours not in errors.__all__ or not isinstance(_stock_class(stock), type):
        raise AttributeError(name)
    bases = getattr(errors, ours), _stock_class(stock)
    members = {"__module__": __name__, "__str__": BaseException.__str__}
    return type(name, bases[:1] if issubclass(*bases) else bases[::-1], members)


def combined(kind: type[Error], message: str, stock: BaseException) -> Error:
    """An error of `kind`, and of the nearest class of `stock` that Python or Pillow defines."""
    known = next(x for x in type(stock).__mro__ if _stock_class(x.__name__) is x)
    parent = UnicodeError if issubclass(known, UnicodeError) else known  # Its kinds need more.
    error: Error = __getattr__(f"{kind.__name__}_{parent.__name__}")(message)
    for name in ("errno", "strerror", "filename") if isinstance(stock, OSError) else ():
        if getattr(stock, name) is not None:
            setattr(error, name, getattr(stock, name))
    error.__cause__ = stock
    return error


def like_stock(error: Error) -> Error:
    """The same, or for a file that the engine could not read, also what opening it raises."""
    if error.operator != "readers.file" or not error.source:
        return error
    try:
        PIL.Image.open(error.source).close()
        stock = OSError()
    except OSError as found:
        stock = found.with_traceback(None)
    both = combined(type(error), str(error), stock)
    vars(both).update(vars(error))
    return both

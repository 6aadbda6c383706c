"""What the user gave as `source`, and how it is to be called."""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

from stoker._base.records import pickled_as
from stoker._tensors.streams import Stream
from stoker.errors import ArgumentError


def refuse(reason: str) -> ArgumentError:
    return ArgumentError(f"external_source: {reason}")


@pickled_as(
    "source",
    "origin cycle num_outputs batch batch_info no_copy parallel run_ahead depth stream "
    "iterated indexed",
    construct=False,  # The constructor inspects the origin, which may be only half unpickled.
)
@dataclass(eq=False, kw_only=True)
class Source:
    """Only a description: each pipeline that uses it makes a `Producer` of its own."""

    origin: Any
    cycle: Any
    num_outputs: int | None
    batch: bool
    batch_info: bool
    no_copy: bool
    parallel: bool
    run_ahead: bool
    depth: int | None
    stream: Stream | None

    def __post_init__(self) -> None:
        self.iterated = _is_iterable(self.origin) or _is_generator_function(self.origin)
        if not self.iterated and not callable(self.origin):
            raise TypeError(
                "external_source: 'source' must be an iterable, a generator function or a "
                f"callable, not {self.origin!r:.60}"
            )
        # It is told what to give, so it is taken to have no state that the order of calls affects.
        self.indexed = not self.iterated and _takes_index(self.origin)
        self._check_cycle()
        self._check_placement()

    def iterate(self) -> Iterator[object]:
        items: Iterable[object] = self.origin if _is_iterable(self.origin) else self.origin()
        return iter(items)

    def _check_cycle(self) -> None:
        if self.cycle in (None, False, True):
            self.cycle = "quiet" if self.cycle else "no"
        if self.cycle not in ("no", "quiet", "raise"):
            raise refuse(f"'cycle' must be a bool, 'no', 'quiet' or 'raise', not {self.cycle!r}")
        if self.cycle != "no" and not self.iterated:
            raise refuse("'cycle' needs an iterable or a generator function, not a callable")
        if self.cycle != "no" and isinstance(self.origin, GeneratorType):
            raise TypeError("external_source: a generator cannot cycle; pass its function instead")

    def _check_placement(self) -> None:
        if self.parallel and self.run_ahead:
            raise refuse("choose one of 'parallel' and 'run_ahead'")
        if self.parallel and not (self.iterated or self.indexed):
            raise refuse("with parallel=True, a callable must take the index of what it gives")
        if self.depth is None:
            return
        if not (self.parallel or self.run_ahead):
            raise refuse("'prefetch_queue_depth' needs parallel=True or run_ahead=True")
        if not hasattr(self.depth, "__index__") or not 0 < self.depth <= 256:
            raise refuse(f"'prefetch_queue_depth' must be 1 to 256, not {self.depth!r}")


@pickled_as("input queue", "source position borrow stream")
@dataclass(frozen=True)
class InputQueue:
    """How an external source's node gets its batches."""

    source: Source | None  # With none, the program feeds it.
    position: int  # among the source's nodes
    borrow: bool
    stream: Stream | None  # on which memory on a GPU is ready


@dataclass(frozen=True)
class WorkerSettings:
    """A pipeline's py_num_workers, py_start_method and py_callback_pickler."""

    count: int
    start_method: str
    pickler: Any


def _is_iterable(origin: object) -> bool:
    """As iter() decides, but without starting anything."""
    return isinstance(origin, Iterable) or hasattr(type(origin), "__getitem__")


def _is_generator_function(origin: object) -> bool:
    return callable(origin) and any(
        map(inspect.isgeneratorfunction, (origin, type(origin).__call__))
    )


def _takes_index(function: Any) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions do not tell.
        return False
    for arguments in ((0,), ()):
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return bool(arguments)
    raise TypeError(f"external_source: 'source' must take one argument or none, not {signature}")

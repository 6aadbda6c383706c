"""Where older DALI programs import `pipeline_def` from, for its conditionals."""

import functools
from collections.abc import Callable
from typing import Any

from stoker.errors import ArgumentError
from stoker.pipeline._decorator import factory
from stoker.pipeline._pipeline import Pipeline

__all__ = ["pipeline_def"]


def _without_debug(*, debug: bool = False, **settings: Any) -> Pipeline:
    if debug:
        raise ArgumentError("there is no debug mode; to look at a node, make it an output")
    return Pipeline(**settings)


def pipeline_def(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """As `stoker.pipeline_def`. There is no debug mode."""
    decorate = functools.partial(factory, options=options, make=_without_debug)
    return decorate(fn) if fn else decorate

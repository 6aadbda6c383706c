"""pipeline_def."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, overload

from stoker._conditionals.convert import convert, converting, keep_source
from stoker.pipeline._pipeline import Pipeline

Factory: TypeAlias = Callable[..., Pipeline]


def _parameter_names(function: Callable[..., Any]) -> set[str]:
    parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        if parameter.kind == parameter.VAR_KEYWORD:
            raise TypeError(
                f"a pipeline's function cannot take **{parameter.name}: it would be unclear which "
                "keywords are for the function and which for the pipeline"
            )
    return {parameter.name for parameter in parameters}


def factory(
    function: Callable[..., Any], options: dict[str, Any], make: Factory = Pipeline
) -> Factory:
    keep_source(function)

    @functools.wraps(function)
    def create(*positional: Any, **keywords: Any) -> Pipeline:
        own = _parameter_names(function)
        settings = options | {k: v for k, v in keywords.items() if k not in own}
        with (
            converting(settings.pop("enable_conditionals", False)),
            make(**settings) as pipeline,
        ):
            outputs = convert(function)(
                *positional, **{k: v for k, v in keywords.items() if k in own}
            )
            pipeline._stoker.definition.set_returned(outputs)
        return pipeline

    return create


@overload
def pipeline_def(fn: Callable[..., Any], **options: Any) -> Factory: ...
@overload
def pipeline_def(fn: None = None, **options: Any) -> Callable[[Callable[..., Any]], Factory]: ...
def pipeline_def(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Turns a function that defines a graph and returns its outputs into one that makes pipelines.

    It may return one node, a tuple of them, or a dict, whose keys then name the outputs.
    `options` are for `Pipeline`. So are the keywords of each call that the function does not
    declare, and they take precedence. With `enable_conditionals=True`, `if`, `and`, `or` and `not`
    on a node apply to each sample, in the function and in all that it calls.
    """
    return factory(fn, options) if fn else functools.partial(factory, options=options)

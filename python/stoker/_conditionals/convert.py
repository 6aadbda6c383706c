"""Converts a function into one in which `if`, `and`, `or` and `not` work on nodes."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeAlias, TypeVar

from stoker._conditionals import rewrite, runtime, snapshots, source
from stoker.data_node import DataNode

Function = TypeVar("Function", bound=Callable[..., Any])
_Key: TypeAlias = tuple[CodeType, str]

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_TAKE_A_FUNCTION = (map, functools.reduce, itertools.starmap)


class _State(threading.local):
    converting = False


_state = _State()
_converted_codes: dict[_Key, CodeType | None] = {}  # None if the source could not be found
_enclosing: dict[_Key, source.Definition] = {}  # for each function in a converted one


def _key(code: CodeType) -> _Key:
    return code, code.co_filename  # Equal code may come from two files.


def _note_missing_sources(error: TypeError) -> None:
    """If a node was used as a bool, says which of the callers could not be converted."""
    *callers, innermost = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    if innermost is not DataNode.__bool__.__code__:
        return
    for code in callers:
        if _converted_codes.get(_key(code), code) is None:
            error.add_note(
                f"{code.co_qualname} at {code.co_filename}:{code.co_firstlineno} runs without "
                "conditionals: its source is missing, or has changed since it was imported"
            )


@contextlib.contextmanager
def converting(enabled: bool) -> Iterator[None]:
    before, _state.converting = _state.converting, enabled
    try:
        yield
    except TypeError as error:
        _note_missing_sources(error)
        raise
    finally:
        _state.converting = before


def do_not_convert(func: Function) -> Function:
    """Keeps `enable_conditionals=True` from rewriting a function, and what it calls."""
    vars(getattr(func, "__func__", func))["_stoker_keep"] = True
    return func


def keep_source(callee: Callable[..., Any]) -> None:
    """Takes a snapshot of its file, which may not have come through an import."""
    function: Any = inspect.unwrap(callee)
    if hasattr(function, "__code__"):
        snapshots.take(function.__code__.co_filename, function.__globals__)


def _enclosing_class(code: CodeType) -> str:
    parts = code.co_qualname.split(".")
    classes = [a for a, b in itertools.pairwise(parts) if a.isidentifier() and b != "<locals>"]
    return classes[-1] if classes else "_"  # A name of only underscores mangles nothing.


def _definition_of(function: FunctionType) -> source.Definition | None:
    code = function.__code__
    if enclosing := _enclosing.get(_key(code)):  # We compiled it, so no file has its bytecode.
        return source.locate(code, enclosing)
    return source.find_definition(code, function.__globals__)


def _compile_converted(function: FunctionType) -> CodeType | None:
    code = function.__code__
    definition = _definition_of(function)
    if definition is None:
        return None
    tree = rewrite.rewrite(definition, code.co_freevars, _enclosing_class(code))
    with warnings.catch_warnings(action="ignore"):
        module = compile(
            tree, code.co_filename, "exec", source.future_flags(code), dont_inherit=True
        )
    converted = next(x for x in source.nested_codes(module) if x.co_name == rewrite.NAME)
    for inner in source.nested_codes(converted):
        _enclosing[_key(inner)] = definition
    return converted.replace(co_name=code.co_name, co_qualname=code.co_qualname)


def _is_convertible(function: FunctionType) -> bool:
    return not (
        snapshots.is_library(str(function.__globals__.get("__name__")))
        or getattr(function, "_stoker_keep", False)
        or function.__code__.co_flags & _RESUMABLE
        or rewrite.RUNTIME in function.__code__.co_freevars
    )


def _convert_function(function: FunctionType) -> FunctionType:
    code = function.__code__
    if (key := _key(code)) not in _converted_codes:
        _converted_codes[key] = _compile_converted(function)
    if not (new_code := _converted_codes[key]):
        return function
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells |= {rewrite.RUNTIME: CellType(runtime), rewrite.CONVERT: CellType(convert)}
    closure = tuple(cells[name] for name in new_code.co_freevars)
    converted = FunctionType(new_code, function.__globals__, None, function.__defaults__, closure)
    converted.__kwdefaults__ = function.__kwdefaults__
    return converted


def convert(callee: Any) -> Any:
    """What to call instead of `callee`. Unless a pipeline with conditionals is being defined, and
    the source of `callee` can be found, that is `callee` itself."""
    if not _state.converting:
        return callee
    if isinstance(callee, FunctionType):
        return _convert_function(callee) if _is_convertible(callee) else callee
    if isinstance(callee, MethodType):
        return MethodType(convert(callee.__func__), callee.__self__)
    if type(callee) is functools.partial:
        return functools.partial(convert(callee.func), *callee.args, **callee.keywords)
    if any(callee is taker for taker in _TAKE_A_FUNCTION):
        return lambda function, *rest: callee(convert(function), *rest)
    method = inspect.getattr_static(type(callee), "__call__", None)
    return MethodType(convert(method), callee) if isinstance(method, FunctionType) else callee

"""Converts a function into one in which `if`, `and`, `or` and `not` work on nodes."""

from __future__ import annotations
import __future__

import contextlib
import functools
import inspect
import itertools
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeVar

from stoker._conditionals import rewrite, runtime, source

Function = TypeVar("Function", bound=Callable[..., Any])

# These never branch on nodes, and converting them would only take time.
_LIBRARIES = sys.stdlib_module_names | {"stoker", "numpy", "scipy", "torch", "jax", "PIL", "cv2"}
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_TAKE_A_FUNCTION = (map, functools.reduce, itertools.starmap)


class _State(threading.local):
    converting = False


_state = _State()
_converted_codes: dict[tuple[CodeType, str], CodeType | None] = {}


@contextlib.contextmanager
def converting(enabled: bool) -> Iterator[None]:
    before, _state.converting = _state.converting, enabled
    try:
        yield
    finally:
        _state.converting = before


def do_not_convert(func: Function) -> Function:
    """Keeps `enable_conditionals=True` from rewriting a function, and what it calls."""
    vars(getattr(func, "__func__", func))["_stoker_keep"] = True
    return func


def _enclosing_class(code: CodeType) -> str:
    parts = code.co_qualname.split(".")
    classes = [a for a, b in itertools.pairwise(parts) if a.isidentifier() and b != "<locals>"]
    return classes[-1] if classes else "_"  # A name of only underscores mangles nothing.


def _compile_converted(function: FunctionType) -> CodeType | None:
    code = function.__code__
    definition = source.find_definition(code, function.__globals__)
    if definition is None:
        return None
    tree = rewrite.rewrite(definition, code.co_freevars, _enclosing_class(code))
    flags = code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        module = compile(tree, code.co_filename, "exec", flags, dont_inherit=True)
    converted = next(x for x in source.nested_codes(module) if x.co_name == rewrite.NAME)
    return converted.replace(co_name=code.co_name, co_qualname=code.co_qualname)


def _is_convertible(function: FunctionType) -> bool:
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    return not (
        package in _LIBRARIES
        or getattr(function, "_stoker_keep", False)
        or function.__code__.co_flags & _RESUMABLE
        or rewrite.RUNTIME in function.__code__.co_freevars
    )


def _convert_function(function: FunctionType) -> FunctionType:
    code = function.__code__
    key = (code, code.co_filename)  # Equal code may come from two files.
    if key not in _converted_codes:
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

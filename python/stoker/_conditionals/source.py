"""The syntax tree of a running function.

No text is trusted: one counts as the function's source only if it compiles to the same bytecode.
"""

import __future__

import ast
import functools
import itertools
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, TypeAlias

from stoker._conditionals import snapshots

Definition: TypeAlias = ast.FunctionDef | ast.Lambda


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_codes(constant)


def future_flags(code: CodeType) -> int:
    return code.co_flags & __future__.annotations.compiler_flag


def _encloses(body: ast.expr, code: CodeType) -> bool:
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if d]
    return all(start <= first and last <= end for first, last in spans)


def _defines(node: Definition, code: CodeType) -> bool:
    if isinstance(node, ast.Lambda):
        is_on_line = (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno)
        return is_on_line and _encloses(node.body, code)
    first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
    return (node.name, first_line) == (code.co_name, code.co_firstlineno)


def locate(code: CodeType, tree: ast.AST) -> Definition | None:
    """The definition of `code`, in the tree that it was compiled from."""
    # The walk is breadth first, so of nested lambdas the innermost comes last.
    nodes = reversed(list(ast.walk(tree)))
    return next((x for x in nodes if isinstance(x, Definition) and _defines(x, code)), None)


def _without_positions(code: CodeType) -> CodeType:
    constants = (_without_positions(x) if isinstance(x, CodeType) else x for x in code.co_consts)
    return code.replace(co_firstlineno=1, co_linetable=b"", co_consts=tuple(constants))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> ast.Module:
    return ast.parse(text)


@functools.lru_cache(maxsize=32)
def _compile(text: str, flags: int, pytest: tuple[Any, Any] | None, whole: bool) -> list[CodeType]:
    """All the functions in `text`. `pytest` is its module that rewrites asserts, and its config.

    A notebook compiles each statement on its own, which gives other bytecode for some calls.
    """
    tree = ast.parse(text)
    if pytest:
        pytest[0].rewrite_asserts(tree, text.encode(), None, pytest[1])
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    units = [tree] if whole else [ast.Module([statement], []) for statement in tree.body]
    modules = (compile(unit, "", "exec", flags, dont_inherit=True) for unit in units)
    return [code for module in modules for code in nested_codes(module)]


def _compilations(text: str, flags: int, module_globals: dict[str, Any]) -> Iterator[CodeType]:
    """The functions in `text`, in each way in which the running one may have been compiled."""
    rewriters: list[tuple[Any, Any] | None] = [None]
    if rewriter := module_globals.get("@pytest_ar"):
        rewriters.append((rewriter, getattr(module_globals.get("__loader__"), "config", None)))
    for whole, pytest in itertools.product((True, False), rewriters):
        yield from _compile(text, flags, pytest, whole)


def _find_in(text: str, code: CodeType, module_globals: dict[str, Any]) -> Definition | None:
    """The function may have moved. If it has not, that is where it is taken from."""
    wanted, moved = _without_positions(code), None
    for candidate in _compilations(text, future_flags(code), module_globals):
        if candidate == code:
            return locate(candidate, _parse(text))
        if candidate.co_name == code.co_name and _without_positions(candidate) == wanted:
            moved = candidate
    return moved and locate(moved, _parse(text))


def find_definition(code: CodeType, module_globals: dict[str, Any]) -> Definition | None:
    for text in snapshots.take(code.co_filename, module_globals):
        try:
            with warnings.catch_warnings(action="ignore"):  # They were given when it was imported.
                definition = _find_in(text, code, module_globals)
        except (SyntaxError, ValueError):
            continue
        if definition:
            return definition
    return None

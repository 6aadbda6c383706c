"""Rewrites a function's conditionals and calls to go through runtime.py.

Each piece keeps the line and columns that it came from, so tracebacks show the user's code. Nested
functions and classes are left as they are: they are rewritten if and when they are called.
"""

import ast
import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stoker._conditionals.source import Definition

RUNTIME = "_stoker_runtime"
CONVERT = "_stoker_convert"
NAME = "_stoker_function"
_FRAME = "_stoker_frame"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_NAMED = (ast.FunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar)
_KEYS = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.Tuple, ast.JoinedStr, ast.FormattedValue)

_FUNCTION = f"""
with {RUNTIME}.Frame() as {_FRAME}:
    BODY
    return {_FRAME}.return_()
return {_FRAME}.result
"""
_SIDE = """
with {name} as _stoker_go:
    if _stoker_go:
        BODY
        {name}.reached_end()
"""
_HIDDEN_RETURN = f"""
try:
    BODY
except {RUNTIME}.Returned as _stoker_returned:
    {_FRAME}.hold(_stoker_returned)
"""
_SET = "if {name}.must_set({index}): {target} = {name}.values[{index}]\n"


class _Fill(ast.NodeTransformer):
    def __init__(self, holes: dict[str, Any]) -> None:
        self._holes = holes

    def visit_Expr(self, node: ast.Expr) -> Any:
        is_body = isinstance(node.value, ast.Name) and node.value.id == "BODY"
        return self._holes["BODY"] if is_body else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        return self._holes.get(node.id, node) if node.id.startswith("HOLE_") else node


def _statements(template: str, at: ast.AST, **holes: Any) -> list[ast.stmt]:
    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    _Fill(holes).visit(tree)
    return tree.body


def _expression(template: str, at: ast.AST, *parts: ast.expr) -> ast.expr:
    """`template` has a {} for each of the parts."""
    holes = {f"HOLE_{i}": part for i, part in enumerate(parts)}
    (statement,) = _statements(template.format(*holes), at, **holes)
    assert isinstance(statement, ast.Expr)
    return statement.value


def _own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These and all in them, but for nested scopes and the targets of comprehensions."""
    for node in roots:
        yield node
        if isinstance(node, ast.comprehension):
            yield from _own_nodes([node.iter, *node.ifs])
        elif not isinstance(node, _SCOPES):
            yield from _own_nodes(ast.iter_child_nodes(node))


def _is_fixed_place(node: ast.AST, changed: set[str]) -> bool:
    """Whether it is such as `self.images` or `parts[0]`, and the same place in both branches."""
    return all(
        isinstance(part, (ast.Attribute, ast.Subscript, ast.Name, *_KEYS))
        and getattr(part, "id", "") not in changed
        for part in ast.walk(node)
        if isinstance(part, ast.expr)
    )


def _targets(statements: Sequence[ast.stmt]) -> list[str]:
    """The text of what the statements assign to."""
    stored = [
        x
        for x in _own_nodes(statements)
        if isinstance(getattr(x, "ctx", None), ast.Store | ast.Del)
    ]
    names = [x.id for x in stored if isinstance(x, ast.Name)]
    names += [x.name for x in _own_nodes(statements) if isinstance(x, _NAMED) and x.name]
    places = [x for x in stored if isinstance(x, ast.Attribute | ast.Subscript)]
    fixed = [ast.unparse(x) for x in places if _is_fixed_place(x, set(names))]
    return list(dict.fromkeys(names + fixed))


def _binds_names(*expressions: ast.expr) -> bool:
    """A `:=` would bind in the wrong scope inside a lambda."""
    return any(isinstance(node, ast.NamedExpr) for node in _own_nodes(expressions))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef) -> None:
        ifs = [node for node in _own_nodes(function.body) if isinstance(node, ast.If)]
        self._merged = set(_targets(ifs))
        self._first_parameter = next(iter(function.args.posonlyargs + function.args.args), None)
        self._if_count = 0

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, (*_SCOPES, ast.pattern)) else super().visit(node)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(statements, [])
        self.generic_visit(holder)
        return holder.body

    def _test(self, node: ast.expr) -> Any:
        return self.visit_BoolOp(node, True) if isinstance(node, ast.BoolOp) else self.visit(node)

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self._if_count += 1
        name, at = f"_stoker_if{self._if_count}", node.test
        targets = _targets(node.body + node.orelse)
        readers = "".join(f", ({text!r}, lambda: {text})" for text in targets)
        start = f"{name} = {_FRAME}.branch_on(HOLE_test{readers})"
        side = _SIDE.format(name=name)
        side += "".join(_SET.format(name=name, index=i, target=x) for i, x in enumerate(targets))
        return [
            *_statements(start, at, HOLE_test=self._test(node.test)),
            *_statements(side, at, BODY=self.block(node.body)),
            *_statements(side, at, BODY=self.block(node.orelse)),
        ]

    def visit_Return(self, node: ast.Return) -> ast.Return:
        value = self.visit(node.value) if node.value else _expression("None", node)
        node.value = _expression(f"{_FRAME}.return_({{}})", node, value)
        return node

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        """A `return` travels as an exception, which the user's code must not see."""
        self.generic_visit(node)
        node.body = _statements(_HIDDEN_RETURN, node, BODY=node.body)
        return [node, *_statements(f"{_FRAME}.release()", node)]

    def visit_Try(self, node: ast.Try) -> ast.Try:
        self.generic_visit(node)
        (guard,) = _statements(f"try: pass\nexcept {RUNTIME}.Returned: raise", node)
        assert isinstance(guard, ast.Try)
        node.handlers[:0] = guard.handlers
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._merged and isinstance(node.ctx, ast.Load):
            return _expression(f"{RUNTIME}.load({{}})", node, node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        text = ast.unparse(node.target)
        self.generic_visit(node)
        if text not in self._merged:
            return [node]
        own = f"if {_FRAME}.must_copy({text}): {text} = {text}.copy()"
        return [*_statements(own, node.target), node]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if ast.unparse(node) == "super()" and self._first_parameter:
            # It may end up in a lambda, where it could not find its object.
            return _expression(f"super(__class__, {self._first_parameter.arg})", node)
        self.generic_visit(node)
        node.func = _expression(f"{CONVERT}({{}})", node.func, node.func)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if not isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return _expression(f"{RUNTIME}.not_({{}})", node, self._test(node.operand))

    def visit_BoolOp(self, node: ast.BoolOp, as_test: bool = False) -> ast.AST:
        if _binds_names(*node.values[1:]):
            return self.generic_visit(node)
        template = (
            f"{RUNTIME}.logical({isinstance(node.op, ast.And)}, {as_test}, {{}}, lambda: {{}})"
        )
        operands: list[ast.expr] = [*map(self._test if as_test else self.visit, node.values)]
        result = operands.pop()
        for operand in reversed(operands):
            result = _expression(template, node, operand, result)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if _binds_names(node.body, node.orelse):
            return self.generic_visit(node)
        parts = self._test(node.test), self.visit(node.body), self.visit(node.orelse)
        template = f"{RUNTIME}.trace_cond({{}}, lambda: {{}}, lambda: {{}})"
        return _expression(template, node, *parts)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1 or _binds_names(*node.comparators):
            return node
        tests = [ast.unparse(ast.Compare(ast.Name("a"), [op], [ast.Name("b")])) for op in node.ops]
        links = "".join(f", (lambda a, b: {test}, lambda: {{}})" for test in tests)
        return _expression(f"{RUNTIME}.compare({{}}{links})", node, node.left, *node.comparators)


def rewrite(definition: Definition, free_names: Sequence[str], class_name: str) -> ast.Module:
    """A module that is only to be compiled. In it, the function NAME has the same free variables,
    plus RUNTIME and CONVERT. It is in a class of the same name, so `self.__x` is mangled alike."""
    definition = copy.deepcopy(definition)
    head = ast.Pass(
        lineno=definition.lineno, end_lineno=definition.lineno, col_offset=0, end_col_offset=0
    )
    (function,) = _statements(f"def {NAME}(): pass", head)
    assert isinstance(function, ast.FunctionDef)
    function.args = definition.args
    if isinstance(definition, ast.Lambda):
        function.body = _statements(
            "return HOLE_value", definition.body, HOLE_value=definition.body
        )
    else:
        function.body = definition.body
    function.body = _statements(_FUNCTION, head, BODY=_Rewriter(function).block(function.body))
    shell = f"class {class_name}:\n def shell({', '.join({*free_names, RUNTIME, CONVERT})}): BODY"
    return ast.Module(_statements(shell, head, BODY=[function]), [])

"""What the C descriptors say of each operator, and the docstrings and signatures made from it."""

import enum
import functools
import inspect
import textwrap
from typing import Any, NamedTuple

from stoker import _core
from stoker._tensors.enums import DALIDataType, DALIImageType, DALIInterpType, Member


class Kind(enum.IntEnum):
    """stk_param_kind."""

    BOOL = 1
    INT = enum.auto()
    FLOAT = enum.auto()
    STRING = enum.auto()
    CHOICE = enum.auto()
    TYPE = enum.auto()
    INTERP = enum.auto()
    COLOR = enum.auto()
    INTS = enum.auto()
    FLOATS = enum.auto()
    STRINGS = enum.auto()
    TENSOR = enum.auto()
    POINTER = enum.auto()


ENUMS: dict[int, type[Member]] = {
    Kind.TYPE: DALIDataType,
    Kind.INTERP: DALIInterpType,
    Kind.COLOR: DALIImageType,
}
_TYPE_NAMES: dict[int, str] = {
    Kind.BOOL: "bool",
    Kind.INT: "int",
    Kind.FLOAT: "float",
    Kind.STRING: "str",
    Kind.INTS: "int or list of int",
    Kind.FLOATS: "float or list of float",
    Kind.STRINGS: "str or list of str",
    Kind.TENSOR: "array",
    Kind.POINTER: "callable",
    **{kind: members.__name__ for kind, members in ENUMS.items()},
}


class Param(NamedTuple):
    name: str
    kind: int
    old_name: str | None
    doc: str | None
    required: bool
    optional: bool
    per_sample: bool
    hint: bool
    number: float
    text: str | None
    numbers: list[float]
    choices: list[str]

    @property
    def default(self) -> Any:
        if self.required:
            return inspect.Parameter.empty
        if self.optional or self.kind in (Kind.STRINGS, Kind.TENSOR, Kind.POINTER):
            return None
        if self.kind in (Kind.STRING, Kind.CHOICE):
            return self.text or next(iter(self.choices), "")
        if self.kind in (Kind.INTS, Kind.FLOATS):
            return [self._typed(number) for number in self.numbers]
        return self._typed(self.number)

    def _typed(self, number: float) -> Any:
        if self.kind in (Kind.FLOAT, Kind.FLOATS):
            return float(f"{number:.7g}")
        return bool(number) if self.kind == Kind.BOOL else ENUMS.get(self.kind, int)(int(number))

    @property
    def accepts(self) -> str:
        values = " | ".join(map(repr, self.choices)) or _TYPE_NAMES[self.kind]
        return f"{values}, or a node" if self.per_sample else values

    def document(self) -> str:
        facts = [self.accepts]
        if not self.required:
            facts.append("optional" if self.default is None else f"default {self.default!r}")
        text = textwrap.fill(self.doc or "", 88, initial_indent="    ", subsequent_indent="    ")
        return f"{self.name} : {', '.join(facts)}\n{text}"


class Schema(NamedTuple):
    name: str
    doc: str
    min_inputs: int
    max_inputs: int
    params: dict[str, Param]

    def find(self, name: str) -> Param | None:
        renamed = (param for param in self.params.values() if param.old_name == name)
        return self.params.get(name) or next(renamed, None)

    @property
    def input_count(self) -> str:
        least, most = self.min_inputs, self.max_inputs
        return str(least) if least == most else f"{least} to {most}"

    def docstring(self) -> str:
        lines = [textwrap.fill(self.doc, 88), "", f"Positional inputs: {self.input_count}.", ""]
        lines += ["Parameters", "----------"]
        lines += [param.document() for param in self.params.values() if not param.hint]
        hints = ", ".join(param.name for param in self.params.values() if param.hint)
        lines += ["", textwrap.fill(f"Accepted for DALI's sake, with no effect: {hints}.", 88)]
        return "\n".join(lines)

    def signature(self) -> inspect.Signature:
        name = "_inputs" if "inputs" in self.params else "inputs"
        inputs = [inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)]
        arguments = [
            inspect.Parameter(param.name, inspect.Parameter.KEYWORD_ONLY, default=param.default)
            for param in self.params.values()
        ]
        return inspect.Signature(inputs + arguments if self.max_inputs else arguments)


@functools.cache
def schema_of(operator: str) -> Schema:
    name, doc, min_inputs, max_inputs, params = _core.describe(operator)
    return Schema(name, doc, min_inputs, max_inputs, {row[0]: Param(*row) for row in params})

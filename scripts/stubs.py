"""Writes type stubs for `fn` and `ops`, from the operators of a library that was just built."""

import argparse
import ast
import importlib
import importlib.util
import inspect
import keyword
import sys
import textwrap
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

IMPORTS = """\
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, SupportsFloat, SupportsInt

from numpy.typing import ArrayLike

from stoker.data_node import DataNode
from stoker.tfrecord import Feature
from stoker.types import DALIImageType, DALIInterpType, ScalarConstant
"""

# By kind of parameter. Element types may be NumPy's or PyTorch's, which have no common class.
TYPES = {
    "BOOL": "bool | SupportsInt",
    "INT": "SupportsInt",
    "FLOAT": "SupportsFloat",
    "STRING": "str | PathLike[str]",
    "INTERP": "DALIInterpType",
    "COLOR": "DALIImageType",
    "INTS": "SupportsInt | Iterable[SupportsInt]",
    "FLOATS": "SupportsFloat | Iterable[SupportsFloat]",
    "STRINGS": "str | PathLike[str] | Iterable[str | PathLike[str]]",
    "TENSOR": "ArrayLike | ScalarConstant",
}

# What the Python-defined functions pass to their operators themselves.
INTERNAL = {
    "constant": {"value"},
    "readers.arrow": {"source"},
    "readers.parquet": {"decoder"},
    "readers.tfrecord": {"dtypes", "ranks", "shapes", "default_sizes", "defaults"},
}


class Signature(NamedTuple):
    """Parameters are the text of their declarations, by name."""

    positional: dict[str, str]
    takes_inputs: bool
    keywords: dict[str, str]
    result: str

    def declarations(self) -> list[str]:
        inputs = "*_inputs: Any" if self.takes_inputs else "*"
        return [*self.positional.values(), inputs, *self.keywords.values()]


def declare(param: Any) -> str:
    kind = importlib.import_module("stoker._graph.schema").Kind(param.kind).name
    accepted = f"Literal{param.choices}" if param.choices else TYPES.get(kind, "Any")
    if param.name == "device":  # Programs work it out, and a checker takes that for any str.
        accepted = "str"
    if param.hint or accepted == "Any":
        return "Any" if param.required else "Any = ..."
    accepted += " | DataNode" * param.per_sample
    return accepted if param.required else f"{accepted} | None = ..."


def described(operator: str) -> Signature:
    schema = importlib.import_module("stoker._graph.schema").schema_of(operator)
    keywords = {}
    for param in schema.params.values():
        if param.old_name:  # Either name will do, so neither is required.
            param = param._replace(required=False)
        for name in filter(None, [param.name, param.old_name]):
            if not keyword.iskeyword(name):
                keywords[name] = f"{name}: {declare(param)}"
    return Signature({}, schema.max_inputs > 0, keywords, "Any")


def written(function: Callable[..., Any], operator: str) -> Signature:
    """A function's own parameters, and in place of its `**` those that it passes on."""
    (definition,) = ast.parse(inspect.getsource(function)).body
    assert isinstance(definition, ast.FunctionDef)
    assert definition.returns
    parameters = inspect.signature(function).parameters

    def own(arguments: list[ast.arg]) -> dict[str, str]:
        required = {name for name, x in parameters.items() if x.default is x.empty}
        return {x.arg: ast.unparse(x) + " = ..." * (x.arg not in required) for x in arguments}

    hidden = {*parameters, *INTERNAL.get(operator, ())}
    passed_on = {name: x for name, x in described(operator).keywords.items() if name not in hidden}
    return Signature(
        own(definition.args.args),
        definition.args.vararg is not None,
        own(definition.args.kwonlyargs) | passed_on,
        ast.unparse(definition.returns),
    )


def signature_of(operator: str) -> Signature:
    function = importlib.import_module("stoker._operators.functions").HAND_WRITTEN.get(operator)
    return written(function, operator) if function else described(operator)


def define(name: str, declarations: list[str], result: str, body: str = "...") -> str:
    lines = "".join(f"    {declaration},\n" for declaration in declarations)
    return f"def {name}(\n{lines}) -> {result}:\n{textwrap.indent(body, '    ')}\n"


def docstring(member: object) -> str:
    text = (inspect.getdoc(member) or "").replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return f'"""{text}\n"""'


def function_stub(name: str, function: object, signature: Signature) -> str:
    return define(name, signature.declarations(), signature.result, docstring(function))


def class_stub(name: str, cls: object, signature: Signature) -> str:
    """Any argument may go to the constructor or to the call, so neither requires one."""
    optional = {
        key: text.removesuffix(" = ...") + " = ..."
        for key, text in (signature.positional | signature.keywords).items()
    }
    first = [*signature.positional] or [key for key in optional if key == "function"]
    named = [text for key, text in optional.items() if key not in first]
    constructor = define(
        "__init__", ["self", *map(optional.__getitem__, first), "*", *named], "None"
    )
    call = define("__call__", ["self", "*_inputs: Any", *optional.values()], signature.result)
    body = "\n".join([docstring(cls), "", "device: str", "", constructor, call])
    return f"class {name}:\n{textwrap.indent(body, '    ')}"


def stubs_under(
    module: ModuleType, operators: dict[str, str], stub: Callable[[str, object, Signature], str]
) -> Iterator[tuple[Path, str]]:
    """The text for a module and for each inside it. `operators` has their names by full path."""
    imports, definitions = [IMPORTS], []
    for name in sorted(name for name in dir(module) if not name.startswith("_")):
        member, path = getattr(module, name), f"{module.__name__}.{name}"
        if isinstance(member, ModuleType):
            imports.append(f"from {module.__name__} import {name} as {name}")
            yield from stubs_under(member, operators, stub)
        elif path in operators:
            definitions.append(stub(name, member, signature_of(operators[path])))
        else:
            imports.append(f"from {member.__module__} import {name} as {name}")
    if module.__name__.count(".") == 1:
        definitions.append("def __getattr__(name: str) -> Any: ...  # Plug-ins add operators.\n")
    text = "\n".join([docstring(module), "", *imports, "", *definitions])
    yield Path(*module.__name__.split(".")[1:], "__init__.pyi"), text


class ExtensionFinder(NamedTuple):
    file: Path

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        found = name == "stoker._core"
        return importlib.util.spec_from_file_location(name, self.file) if found else None


def import_stoker(extension: Path) -> None:
    """The package of this source tree, around an extension that is not installed yet."""
    sys.meta_path.insert(0, ExtensionFinder(extension))
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
    importlib.import_module("stoker")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extension", type=Path, help="the file of stoker._core")
    parser.add_argument("folder", type=Path, help="gets fn/ and ops/")
    options = parser.parse_args()

    import_stoker(options.extension)
    namespaces = importlib.import_module("stoker._operators.namespace")._namespaces
    operators = {path: name for x in namespaces for path, name in x._operators.items()}
    for package, stub in [("fn", function_stub), ("ops", class_stub)]:
        for path, text in stubs_under(sys.modules[f"stoker.{package}"], operators, stub):
            (options.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (options.folder / path).write_text(text)


if __name__ == "__main__":
    main()

"""Writes the generated pages: write_docs.py FOLDER. The one about DALI needs DALI_PYTHON."""

import enum
import inspect
import itertools
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from stoker import _core, math
from stoker._graph.schema import Param, schema_of
from stoker._operators.functions import HAND_WRITTEN

NOTICE = "<!-- Written by `make docs`, from scripts/write_docs.py. Do not edit. -->"
COMMON = ("device", "name", "seed", "preserve", "only_for", "bytes_per_sample_hint")


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def link(operator: str, page: str = "") -> str:
    return f"[`{operator}`]({page}#{operator.replace('.', '')})"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [head, *rows]]
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(head) + "|", *rest])


def page(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", NOTICE, *filter(None, parts)]) + "\n"


def public_operators() -> dict[str, list[str]]:
    """Those in `fn`, with their other names, by namespace."""
    found = {
        name: others
        for name, others, hidden in _core.operators()
        if not hidden or name in HAND_WRITTEN
    }
    return {name: found[name] for name in sorted(found, key=lambda x: x.rpartition(".")[::2])}


def default_text(param: Param) -> str:
    if param.required:
        return "required"
    if param.default is None:
        return ""
    return code(
        [param.default.name if isinstance(param.default, enum.Enum) else repr(param.default)]
    )


def argument_table(params: Iterable[Param]) -> str:
    rows = [(code([x.name]), x.accepts, default_text(x), x.doc or "") for x in params if not x.hint]
    return table(("argument", "takes", "default", "meaning"), rows) if rows else ""


def hints(params: Iterable[Param]) -> str:
    names = code(param.name for param in params if param.hint)
    return names and f"Accepted for DALI's sake, with no effect: {names}."


def described_in_c(operator: str) -> list[str]:
    schema = schema_of(operator)
    own = [param for param in schema.params.values() if param.name not in COMMON]
    return [f"{schema.doc} Inputs: {schema.input_count}.", argument_table(own), hints(own)]


def described_in_python(operator: str) -> list[str]:
    """Turns the "Parameters" of a docstring into a table."""
    summary, _, rest = (inspect.getdoc(HAND_WRITTEN[operator]) or "").partition(
        "Parameters\n----------\n"
    )
    entries, _, closing = rest.partition("\n\n")
    rows = [
        (code(names.split(" : ")[0].split(", ")), " ".join(text.split()))
        for names, text in re.findall(r"^(\S.*)((?:\n .*)+)", entries, re.MULTILINE)
    ]
    return [summary.strip(), table(("argument", "meaning"), rows) if rows else "", closing]


def section(operator: str, other_names: list[str]) -> list[str]:
    describe = described_in_python if operator in HAND_WRITTEN else described_in_c
    also = f"Also named {code(other_names)}." if other_names else ""
    return [f"### {operator}", *describe(operator), also]


def without_gpu_kernel(operators: Iterable[str]) -> list[str]:
    report = subprocess.check_output([sys.executable, "-m", "stoker", "ops", "--json"])
    on_gpu = {entry["name"] for entry in json.loads(report)["operators"] if entry["gpu"]}
    on_gpu |= {"constant", "external_source"}  # These only bring data, and need no kernel.
    return [name for name in operators if name not in on_gpu]


def operator_reference() -> str:
    operators = public_operators()
    namespaces = itertools.groupby(operators, lambda name: name.rpartition(".")[0])
    contents = [
        (code([f"fn.{x}".strip(".")]), ", ".join(map(link, names))) for x, names in namespaces
    ]
    common = [schema_of("cast").params[name] for name in COMMON]
    functions = [
        name
        for name, value in sorted(vars(math).items())
        if getattr(value, "__module__", None) == math.__name__ and not name.startswith("_")
    ]
    return page(
        "Operators",
        "Each is a function in `stoker.fn`, a class in `stoker.ops`, and a name for "
        '[the C API](c_api.md). Inputs are positional and arguments are named. One that takes "a '
        'node" may differ by sample. `help(fn.resize)` gives the same text.',
        table(("namespace", "operators"), contents),
        "## Arithmetic",
        "Nodes take Python's arithmetic, comparison and bitwise operators, and subscripts. "
        f"`stoker.math` has {code(functions)}.",
        "## Without a GPU kernel",
        ", ".join(map(link, without_gpu_kernel(operators))) + ".",
        "## Arguments of every operator",
        argument_table(common),
        hints(common),
        "## Reference",
        *(part for name, others in operators.items() for part in section(name, others)),
    )


def arguments_of(operator: str) -> set[str]:
    params = schema_of(operator).params.values()
    names = {name for param in params for name in (param.name, param.old_name) if name}
    if operator in HAND_WRITTEN:
        names |= set(inspect.signature(HAND_WRITTEN[operator]).parameters)
    return names


def comparison(operator: str, theirs: list[str], other_names: list[str]) -> Sequence[str]:
    params = schema_of(operator).params.values()
    idle = [x.name for x in params if x.hint and x.name in theirs and x.name not in COMMON]
    lacking = sorted(set(theirs) - arguments_of(operator))
    return link(operator, "operators.md"), code(other_names), code(lacking), code(sorted(idle))


def dali_table(dali_python: str) -> str:
    command = [dali_python, str(Path(__file__).with_name("list_dali_operators.py"))]
    dali = json.loads(subprocess.check_output(command))
    theirs: dict[str, list[str]] = dali["operators"]
    ours = public_operators()
    shared = {name: [x for x in [name, *others] if x in theirs] for name, others in ours.items()}
    rows = [
        comparison(name, theirs[names[0]], [x for x in names if x != name])
        for name, names in shared.items()
        if names
    ]
    missing = sorted(set(theirs).difference(*shared.values()))
    return page(
        "DALI's operators",
        f"DALI {dali['version']} has {len(theirs)} names in `fn`, older spellings included. Stoker "
        f"has {len(theirs) - len(missing)} of them. "
        "[Coming from DALI](dali.md) says how they differ.",
        "## Only in DALI",
        code(missing) + ".",
        "## Only in Stoker",
        ", ".join(link(name, "operators.md") for name, names in shared.items() if not names) + ".",
        "## In both",
        table(
            ("operator", "also as", "arguments that Stoker lacks", "arguments with no effect"), rows
        ),
    )


def main(folder: Path) -> None:
    (folder / "operators.md").write_text(operator_reference())
    if dali_python := os.environ.get("DALI_PYTHON"):
        (folder / "dali_operators.md").write_text(dali_table(dali_python))
    else:
        print("dali_operators.md is left as it is: DALI_PYTHON is not set", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Checks that each layer, in C and in Python, uses only itself and the layers before it."""

import ast
import graphlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "base",
    "os",
    "tensor",
    "kernels",
    "device",
    "storage",
    "formats",
    "codecs",
    "media",
    "order",
    "graph",
    "workspace",
    "ops",
    "plan",
    "exec",
    "loader",
    "preview",
    "api",
]
# Operators see the engine as plug-ins do, and the engine knows no operator but through the list.
CLOSED = {"ops": {"device", "graph", "workspace"}} | {
    layer: {"ops"} for layer in LAYERS[LAYERS.index("ops") + 1 :]
}
PUBLIC_ONLY = ["include", "modules", "cli", "python/binding", "examples"]
# A tool is not linked to the library. These are the only private headers that it may use.
TOOL_HEADERS = ["base/arith.h", "device/sim/ptx_tool.h"]
# Calls that have one home, and where that is.
HOMES = {
    "getenv secure_getenv": "base/env.c",
    "mmap munmap madvise getrandom getrlimit getrusage pthread_create": "os/",
    "sched_getaffinity sched_setaffinity clock_gettime": "os/",
    "opendir fdopendir pread": "storage/local.c storage/cache/",
}

# What is directly under python/stoker. Modules that share a layer may import each other.
PYTHON_LAYERS = [
    "errors sysconfig __main__",
    "_core",
    "_base pickling",
    "_tensors",
    "tensors backend backend_impl buckets jpeg_index simulator tfrecord",
    "_sources",
    "_graph",
    "_tables",
    "data_node math",
    "_operators",
    "fn ops plugin_manager types",
    "_conditionals",
    "_runtime",
    "pipeline",
    "loader",
    "audio auto_aug",
    "plugin",
    "_old_pickles",
    "__init__",
]


def faults_in(folder: Path, allowed: set[str]) -> Iterator[str]:
    for path in sorted([*folder.rglob("*.[ch]"), *folder.rglob("*.cu")]):
        for name in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE):
            if name not in allowed:
                yield f"{path.relative_to(ROOT)} may not include from {name}/"


def stray_calls(sources: Path) -> Iterator[str]:
    for path in sorted(sources.rglob("*.[ch]")):
        name = str(path.relative_to(sources))
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
        for calls, home in HOMES.items():
            found = re.search(rf"\b({'|'.join(calls.split())})\(", code)
            if found and not name.startswith(tuple(home.split())):
                yield f"src/{name} may not call {found[1]}(), which belongs in: {home}"


def c_faults() -> Iterator[str]:
    yield from stray_calls(ROOT / "src")
    for folder in sorted((ROOT / "src").iterdir()):
        if folder.name not in LAYERS:
            yield f"src/{folder.name} is not a known layer"
            continue
        before = set(LAYERS[: LAYERS.index(folder.name) + 1])
        yield from faults_in(folder, before - CLOSED.get(folder.name, set()))
    for path in sorted((ROOT / "tools").rglob("*.[ch]")):
        for name in set(re.findall(r'^#include "(.*/.*)"', path.read_text(), re.MULTILINE)):
            if name not in TOOL_HEADERS:
                yield f"{path.relative_to(ROOT)} may not include {name}"
    for name in PUBLIC_ONLY:
        own = {path.name for path in (ROOT / name).iterdir() if path.is_dir()}
        yield from faults_in(ROOT / name, own - set(LAYERS))


def python_modules(package: Path) -> dict[str, Path]:
    modules = {}
    for path in sorted([*package.rglob("*.py"), package / "_core.pyi"]):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        modules[name.removesuffix(".__init__")] = path
    return modules


def imported_names(module: str, path: Path) -> Iterator[str]:
    """Also those inside functions and under TYPE_CHECKING, which depend just as much."""
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def python_imports(package: Path) -> dict[str, set[str]]:
    """For each of the package's modules, those of them that it imports."""
    modules = python_modules(package)

    def module_of(name: str) -> str:
        return name if name in modules or not name else module_of(name.rpartition(".")[0])

    return {
        module: set(map(module_of, imported_names(module, path))) - {""}
        for module, path in modules.items()
    }


def python_layer(module: str) -> int | None:
    top = [*module.split("."), "__init__"][1]
    return next((at for at, names in enumerate(PYTHON_LAYERS) if top in names.split()), None)


def python_faults(package: Path) -> Iterator[str]:
    imports = python_imports(package)
    for module, imported in imports.items():
        if (layer := python_layer(module)) is None:
            yield f"{module} is not in a known layer"
            continue
        later = (name for name in sorted(imported) if (python_layer(name) or 0) > layer)
        yield from (f"{module} may not import {name}" for name in later)
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        yield "a cycle of imports: " + " -> ".join(reversed(error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join([*c_faults(), *python_faults(ROOT / "python" / "stoker")]) or 0)

"""Prints DALI's version, and its operators and their arguments, as JSON. Runs under DALI_PYTHON."""

import importlib
import inspect
import json
from collections.abc import Iterator
from types import ModuleType

# Programs reach these through `x + y` and `x[i]`.
BEHIND_SYNTAX = ("arithmetic_generic_op", "subscript_dim_check", "tensor_subscript")


def operators(module: ModuleType, prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for name, value in vars(module).items():
        if name.startswith("_") or name == "hidden":
            continue
        if isinstance(value, ModuleType):
            if value.__name__.startswith(f"{module.__name__}."):
                yield from operators(value, f"{prefix}{name}.")
        elif callable(value):
            params = inspect.signature(value).parameters.values()
            yield prefix + name, [x.name for x in params if x.kind == x.KEYWORD_ONLY]


if __name__ == "__main__":
    dali = importlib.import_module("nvidia.dali")
    public = {
        name: arguments for name, arguments in operators(dali.fn) if name not in BEHIND_SYNTAX
    }
    print(json.dumps({"version": dali.__version__, "operators": public}))

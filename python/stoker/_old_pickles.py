"""Keeps the pickles of Stoker 0.1.0 loadable, which name private modules and classes.

Importing this gives each such name its present meaning. Functions are listed too, because
cloudpickle stores augmentations and `pipeline_def`'s results by value, with the globals they use.
"""

import sys
from types import ModuleType
from typing import Any

from stoker import types
from stoker._base.lock import ForkSafeLock
from stoker._conditionals import functional
from stoker._graph.expressions import add_arithmetic
from stoker._graph.operation import Branch, Operation
from stoker._operators import (
    calling,
    classes,
    external_source,
    functions,
    indexed,
    python_function,
    tfrecord_reader,
)
from stoker._sources.source import InputQueue
from stoker._tensors import cpu, enums, gpu, streams
from stoker.data_node import DataNode
from stoker.pipeline._pickling import ModuleName, ProfileText


class _Operation(Operation):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = Operation  # type: ignore[assignment]
        vars(self).update(state)
        self.input_queue = vars(self).pop("inlet")


class _Adapter(python_function.FunctionCallback):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = python_function.FunctionCallback  # type: ignore[assignment]
        arguments = state["_function"], state["_output_count"], state["_batched"]
        python_function.FunctionCallback.__init__(self, *arguments)


class _Zipped(indexed.ZippedColumns):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = indexed.ZippedColumns  # type: ignore[assignment]
        self.columns = state["_columns"]


# Modules that have moved, and still have the names that a pickle can ask for.
_MOVED = {
    "_calling": calling,
    "_classes": classes,
    "_constant": types,
    "_cpu_tensors": cpu,
    "_enums": enums,
    "_functions": functions,
    "_gpu_tensors": gpu,
    "_sources.external_source": external_source,
    "_streams": streams,
    "_tfrecord_reader": tfrecord_reader,
}

# Names that have changed, by their old modules.
_RENAMED: dict[str, dict[str, object]] = {
    "_conditionals.branches": {"cond": functional.cond, "switch": functional.switch},
    "_expressions": {"evaluate": lambda *arguments: DataNode(add_arithmetic(*arguments))},
    "_graph": {"Branch": Branch, "Inlet": InputQueue, "Operation": _Operation},
    "_indexed": {
        "_Arrays": indexed.ArrayDataSet,
        "_Items": indexed.ItemDataSet,
        "_Zipped": _Zipped,
        "indexed": indexed.indexed,
    },
    "_python_function": {"Adapter": _Adapter, "python_function": python_function.python_function},
    "_turns": {"Turns": ForkSafeLock},
    "pipeline._pickling": {
        "_ModuleName": ModuleName,
        "_ProfileText": ProfileText,
        "_accept_version": int,
    },
}


def _install() -> None:
    for name, module in _MOVED.items():
        sys.modules[f"stoker.{name}"] = module
    for name, members in _RENAMED.items():
        vars(sys.modules.setdefault(f"stoker.{name}", ModuleType(f"stoker.{name}"))).update(members)


_install()

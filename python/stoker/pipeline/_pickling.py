"""What a pickle or a copy keeps of a pipeline: its graph and settings, not its progress.

Pickles are stored, so the classes in one keep their modules, names and fields. A new field needs a
default in its class.
"""

from __future__ import annotations

import copy
import importlib
import pickle
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from stoker import _core, _graph
from stoker._formats import check_version
from stoker._streams import LEGACY_STREAM
from stoker.pipeline._building import profile_json
from stoker.pipeline._definition import Definition
from stoker.pipeline._driver import Driver
from stoker.pipeline._settings import Settings

if TYPE_CHECKING:
    from stoker.pipeline import Pipeline

_VERSION = 1


def _accept_version(version: int) -> int:
    check_version("cannot unpickle the pipeline", version, _VERSION)
    return version


class _Version:
    """Is checked as it is unpickled, before a newer pickle can ask for a class that is not here."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _accept_version, (_VERSION,)


class _ModuleName(str):
    """Stands for a module, which pickle refuses."""


class _ProfileText(NamedTuple):
    """Stands for a profile, or the path of one, which no other machine may have."""

    text: str

    def to_json(self) -> str:
        return self.text


def _replace_modules(pickler: Any, kind: type, replace: Any) -> Any:
    """`py_callback_pickler` may be a module, or a tuple that begins with one."""
    if isinstance(pickler, tuple):
        return tuple(_replace_modules(item, kind, replace) for item in pickler)
    return replace(pickler) if isinstance(pickler, kind) else pickler


def _check_portable(operation: _graph.Operation) -> None:
    stream = operation.inlet and operation.inlet.stream
    if stream and stream.handle != LEGACY_STREAM:
        raise pickle.PicklingError(
            f"{operation.name} at {operation.origin} has a cuda_stream, which no other process has"
        )


def _portable(original: Settings) -> Settings:
    settings = copy.copy(original)
    settings.py_callback_pickler = _replace_modules(
        settings.py_callback_pickler, ModuleType, lambda module: _ModuleName(module.__name__)
    )
    if settings.profile is not None:
        settings.profile = _ProfileText(profile_json(settings.profile))
    return settings


def state_of(pipeline: Pipeline) -> dict[str, Any]:
    driver = pipeline._stoker
    definition = driver.definition
    needed = _graph.needed_by(definition.operations, definition.outputs or [])
    for operation in needed:
        _check_portable(operation)
    return {
        "version": _Version(),
        # Each comes after its inputs, so that pickle does not recurse down a long graph.
        "operations": needed,
        "outputs": definition.outputs,
        "loaded": definition.loaded and definition.loaded.save(driver.settings.options()),
        "settings": _portable(driver.settings),
        "checks_style": driver.checks_style,
        "attributes": {name: x for name, x in vars(pipeline).items() if x is not driver},
    }


def restore(pipeline: Pipeline, state: dict[str, Any]) -> None:
    settings, operations = state["settings"], state["operations"]
    settings.py_callback_pickler = _replace_modules(
        settings.py_callback_pickler, _ModuleName, importlib.import_module
    )
    loaded = _core.load(state["loaded"])[0] if state["loaded"] else None
    vars(pipeline).update(state["attributes"])
    pipeline._stoker = Driver(pipeline, settings, Definition(operations, state["outputs"], loaded))
    pipeline._stoker.checks_style = state["checks_style"]
    if operations:
        _graph.number_after(operations[-1])

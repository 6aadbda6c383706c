"""What a pickle or a copy keeps of a pipeline: its graph and settings, not its progress."""

import importlib
import pickle
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from stoker import _core
from stoker._base.records import VersionCheck, pickled_as
from stoker._graph.operation import Operation, needed_by, number_after
from stoker._tensors.streams import LEGACY_STREAM
from stoker.pipeline._building import profile_json
from stoker.pipeline._definition import Definition
from stoker.pipeline._driver import Driver, Owner
from stoker.pipeline._settings import Settings

# Left out unless they were given, so that a version that lacks them can read the pickle.
_OPTIONAL_SETTINGS = frozenset(
    [
        "retry_seconds",
        "read_ahead_bytes",
        "stall_seconds",
        "max_pixels",
        "max_sample_bytes",
        "max_jpeg_scans",
        "jpeg_index",
        "jpeg_index_group",
        "jpeg_index_bytes",
        "cache",
        "cache_bytes",
        "keep_damaged_shards",
        "max_video_frames",
        "max_clip_frames",
        "max_audio_samples",
        "max_sample_rate",
    ]
)


@pickled_as("module", "name")
class ModuleName(NamedTuple):
    """Stands for a module, which pickle refuses."""

    name: str


@pickled_as("profile", "text")
class ProfileText(NamedTuple):
    """Stands for a profile, or the path of one, which no other machine may have."""

    text: str

    def to_json(self) -> str:
        return self.text


def _replace(pickler: Any, kind: type, replacement: Callable[[Any], object]) -> Any:
    """`py_callback_pickler` may be a module, or a tuple that begins with one."""
    if isinstance(pickler, kind):
        return replacement(pickler)
    if isinstance(pickler, tuple):
        return tuple(_replace(item, kind, replacement) for item in pickler)
    return pickler


def _check_portable(operation: Operation) -> None:
    stream = operation.input_queue and operation.input_queue.stream
    if stream and stream.handle != LEGACY_STREAM:
        raise pickle.PicklingError(
            f"{operation.name} at {operation.origin} has a cuda_stream, which no other process has"
        )


def _keywords_of(settings: Settings) -> dict[str, Any]:
    pickler = _replace(settings.py_callback_pickler, ModuleType, lambda x: ModuleName(x.__name__))
    profile = None if settings.profile is None else ProfileText(profile_json(settings.profile))
    kept = {
        name: x
        for name, x in vars(settings).items()
        if x is not None or name not in _OPTIONAL_SETTINGS
    }
    return kept | {"py_callback_pickler": pickler, "profile": profile}


def _settings_from(keywords: dict[str, Any]) -> Settings:
    settings = Settings(**keywords)
    settings.py_callback_pickler = _replace(
        settings.py_callback_pickler, ModuleName, lambda x: importlib.import_module(x.name)
    )
    return settings


def state_of(pipeline: Owner, driver: Driver) -> dict[str, Any]:
    definition = driver.definition
    needed = needed_by(definition.operations, definition.outputs or [])
    for operation in needed:
        _check_portable(operation)
    return {
        "version": VersionCheck(),
        # Each comes after its inputs, so that pickle does not recurse down a long graph.
        "operations": needed,
        "outputs": definition.outputs,
        "loaded": definition.loaded and definition.loaded.save(driver.settings.options()),
        "settings": _keywords_of(driver.settings),
        "checks_style": driver.checks_style,
        "attributes": {name: x for name, x in vars(pipeline).items() if x is not driver},
    } | ({"output_names": definition.names} if definition.names else {})


def restore(pipeline: Owner, state: dict[str, Any]) -> Driver:
    """Gives the pipeline its attributes, and makes a driver for it."""
    operations, saved = state["operations"], state["settings"]
    settings = _settings_from(vars(saved) if state["version"] == 1 else saved)
    loaded = _core.load(state["loaded"])[0] if state["loaded"] else None
    vars(pipeline).update(state["attributes"])
    definition = Definition(operations, state["outputs"], loaded, names=state.get("output_names"))
    driver = Driver(pipeline, settings, definition)
    driver.checks_style = state["checks_style"]
    if operations:
        number_after(operations[-1])
    return driver

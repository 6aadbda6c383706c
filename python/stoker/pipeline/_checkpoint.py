"""Checkpoints: the library's JSON, with what only Python knows under the key "front"."""

import json
import warnings
from collections.abc import Mapping
from typing import Any

from stoker._base.formats import bad_field, read_count
from stoker._runtime.engine import Engine
from stoker.errors import ArgumentError, StateError
from stoker.pipeline._settings import Settings

FAILURE = "cannot restore the checkpoint"


def counter(saved: Mapping[str, Any], key: str) -> int:
    return read_count(FAILURE, saved, key, default=0)


def _section(saved: Mapping[str, Any], key: str) -> dict[str, Any] | None:
    value = saved.get(key)
    if value is not None and not isinstance(value, dict):
        raise bad_field(FAILURE, saved, key)
    return value


class Checkpoints:
    """One pipeline's."""

    def __init__(self, settings: Settings) -> None:
        saved = settings.checkpoint
        if not isinstance(saved, bytes | bytearray | memoryview | str | None):
            raise ArgumentError(f"checkpoint must be what checkpoint() gave, not {saved!r:.60}")
        self._enabled = settings.enable_checkpointing
        self._saved = saved
        self.iterator: dict[str, Any] | None = None  # The restored counters of one.

    def restore(self, engine: Engine) -> None:
        """Called before the engine first runs."""
        if self._saved is not None:
            text = self._saved.encode() if isinstance(self._saved, str) else bytes(self._saved)
            engine.core.restore(text)
            front = _section(json.loads(text), "front") or {}
            engine.feeder.resume(counter(front, "iteration"), counter(front, "epoch"))
            self.iterator = _section(front, "iterator")
        if self._enabled or self._saved is not None:
            for name in engine.feeder.unresumable():
                warnings.warn(
                    f"the external source '{name}' cannot resume from a checkpoint: only a "
                    "callable that takes the index of what it gives can",
                    stacklevel=4,
                )

    def state(self, engine: Engine) -> dict[str, Any]:
        if not self._enabled:
            raise StateError("a checkpoint needs a pipeline with enable_checkpointing=True")
        iteration, epoch = engine.feeder.position()
        state: dict[str, Any] = json.loads(engine.core.checkpoint())
        return state | {"front": {"iteration": iteration, "epoch": epoch}}


def write_checkpoint(state: dict[str, Any], iterator: dict[str, Any] | None = None) -> bytes:
    if iterator is not None:
        state = state | {"front": state["front"] | {"iterator": iterator}}
    return json.dumps(state, separators=(",", ":")).encode()

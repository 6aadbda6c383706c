"""Where a pipeline's time went."""

import os
from typing import Self

from stoker import _core
from stoker._base.paths import local_path

_REPORT, _JSON, _TRACE = range(3)  # stk_profile_form


class Profile:
    """Records from `Pipeline.profile()` to the end of its `with` block, or to `stop()`.

    After that, `print` shows the time of each node and what limited the pipeline.
    """

    def __init__(self, core: _core.Profile) -> None:
        self._core = core

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._core.stop()

    def __str__(self) -> str:
        return self._core.text(_REPORT).decode(errors="backslashreplace")

    def to_json(self) -> str:
        """The times and the verdict, as JSON text."""
        return self._core.text(_JSON).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes what `to_json` gives."""
        local_path(path).write_bytes(self._core.text(_JSON))

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the timeline, for Perfetto."""
        local_path(path).write_bytes(self._core.text(_TRACE))

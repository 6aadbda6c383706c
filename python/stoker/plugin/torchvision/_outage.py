"""Waiting out an outage that begins before a pipeline is built, or while Pillow opens the files.

The engine knows an outage by a folder that was there at the build, so it cannot see these.
"""

import errno
import os
import time
import warnings
from collections.abc import Sequence

from torchvision.datasets import DatasetFolder

from stoker.errors import ReadError
from stoker.plugin.torchvision._datasets import Part
from stoker.plugin.torchvision._errors import combined

_DEFAULT_RETRY_SECONDS = 60
_PAUSE_SECONDS = 0.05


def _retry_seconds() -> int:
    """The pipeline's. Its build reports a bad value."""
    text = os.environ.get("STOKER_RETRY_SECONDS", "").strip() or str(_DEFAULT_RETRY_SECONDS)
    return int(text) if text.isdecimal() else 0


def _has_listed_its_root(dataset: DatasetFolder) -> bool:
    """torchvision's constructor sets `extensions`, and its methods fail without the folder."""
    methods = ("find_classes", "make_dataset")
    lists = any(getattr(type(dataset), x) is getattr(DatasetFolder, x) for x in methods)
    return lists and hasattr(dataset, "extensions")


def _root_of(part: Part, directory: str) -> str | None:
    """The folder that is known to have held the part's files."""
    root = getattr(part.dataset, "root", None)
    if part.shape or not isinstance(root, str | os.PathLike):
        return None
    first = str(part.dataset.samples[part.rows[0]][0])
    folder, file = (os.path.normpath(os.path.join(directory, x)) for x in (root, first))
    holds_files = file.startswith(os.path.join(folder, ""))
    return (
        os.path.join(directory, root)
        if holds_files and _has_listed_its_root(part.dataset)
        else None
    )


def _is_away(root: str) -> bool:
    try:
        with os.scandir(root) as entries:
            return next(entries, None) is None  # A mount point stays behind, empty.
    except OSError as error:
        return not isinstance(error, PermissionError)


class Roots:
    """The folders that a data set has listed."""

    def __init__(self, parts: Sequence[Part] = (), directory: str = "") -> None:
        self._roots = sorted({root for x in parts if (root := _root_of(x, directory))})
        self._has_given_up = False  # Then it does not wait again until they have been back.

    def _away(self) -> str | None:
        return next(filter(_is_away, self._roots), None)

    def wait(self) -> bool:
        """Whether one was away. Raises when the time is up, or good files would count as bad."""
        seconds = 0 if self._has_given_up else _retry_seconds()
        deadline = time.monotonic() + seconds
        root = first_away = self._away()
        if root and seconds:
            text = f"the data set's folder '{root}' is away: waiting for up to {seconds} s"
            warnings.warn(text, RuntimeWarning, stacklevel=2)
        while root and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
            root = self._away()
        self._has_given_up = root is not None
        if root:
            text = f"the data set's folder '{root}' is missing or empty"
            error = combined(ReadError, text, FileNotFoundError(errno.ENOENT, "missing", root))
            error.retryable = True
            raise error
        return first_away is not None

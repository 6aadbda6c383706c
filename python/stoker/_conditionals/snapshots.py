"""Copies of the program's source files, taken when they are imported.

Conditionals are rewritten from source when a pipeline is defined, which may be hours later and
after an edit. Installed packages are left out: they are large, and seldom change under a job.
"""

import contextlib
import linecache
import os
import sys
import tokenize
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

# These never branch on nodes.
_LIBRARIES = sys.stdlib_module_names | {"stoker", "numpy", "scipy", "torch", "jax", "PIL", "cv2"}
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}

_snapshots: dict[str, list[str]] = {}  # by file; a module that is reloaded has several


def is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _is_installed(path: str) -> bool:
    return not _INSTALL_FOLDERS.isdisjoint(path.split(os.sep))


def _read(path: str) -> str:
    with contextlib.suppress(OSError, SyntaxError, ValueError), tokenize.open(path) as file:
        return file.read()
    return ""


def _keep(path: str, text: str) -> None:
    if text and text not in _snapshots.setdefault(path, []):
        _snapshots[path].append(text)


def take(path: str, module_globals: dict[str, Any]) -> list[str]:
    """Takes a snapshot now, and gives all that there are of the file, oldest first."""
    _keep(path, "".join(linecache.getlines(path, module_globals)))  # It has notebooks' cells.
    _keep(path, _read(path))
    return _snapshots.get(path, [])


def _take_of_module(path: object) -> None:
    if isinstance(path, str) and path.endswith(".py") and not _is_installed(path):
        _keep(path, _read(path))


class _ImportWatcher:
    """A finder that finds nothing, so that every import goes on as it would have."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if is_library(name) or any(_is_installed(str(folder)) for folder in path or ()):
            return
        with contextlib.suppress(Exception):  # The real finders report what is wrong.
            _take_of_module(getattr(PathFinder.find_spec(name, path), "origin", None))


def watch_imports() -> None:
    """Takes snapshots of the modules that are loaded, and from now on of each that is imported."""
    for name, module in sys.modules.copy().items():
        if type(module) is ModuleType and not is_library(name):  # A subclass may load lazily.
            _take_of_module(vars(module).get("__file__"))
    sys.meta_path.insert(0, _ImportWatcher())

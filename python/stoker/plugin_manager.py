"""Loading plug-ins: shared libraries that add operators and stream passes."""

import os

from stoker import _core
from stoker._operators.namespace import add_new_operators

__all__ = ["load_library"]


def load_library(library_path: str | os.PathLike[str]) -> None:
    """Registers all that a plug-in has, or raises and registers nothing.

    Its operators appear in `fn` and `ops`. Loading the same file again does nothing.
    """
    _core.load_plugin(os.fsencode(library_path))
    add_new_operators()

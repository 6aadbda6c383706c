"""Deferred images: the program's own Python runs, and the work on pixels is recorded for later.

Each module here adds its twins to the hooks.
"""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

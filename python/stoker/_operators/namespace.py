"""Fills a package with one object per operator, each made when it is first asked for."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType

from stoker import _core
from stoker._operators.functions import HAND_WRITTEN

_namespaces: list["Namespace"] = []


def add_new_operators() -> None:
    for namespace in _namespaces:
        namespace.add_new_operators()


class Namespace:
    """`spell` gives the attribute for the last part of an operator's name, and `make` its value
    from the operator's name and that attribute."""

    def __init__(
        self, package: str, spell: Callable[[str], str], make: Callable[[str, str], object]
    ) -> None:
        self._package = package
        self._spell = spell
        self._make = make
        self._operators: dict[str, str] = {}  # by their paths in the package
        self._adopt(sys.modules[package])
        self.add_new_operators()
        _namespaces.append(self)

    def add_new_operators(self) -> None:
        found = {}
        for name, old_names, hidden in _core.operators():
            for alias in [] if hidden and name not in HAND_WRITTEN else [name, *old_names]:
                *folders, last = alias.split(".")
                found[".".join([self._module(folders).__name__, self._spell(last)])] = name
        self._operators = found | self._operators  # A new dict: other threads may be reading.

    def _module(self, folders: list[str]) -> ModuleType:
        name = ".".join([self._package, *folders])
        if name not in sys.modules:
            sys.modules[name] = ModuleType(name, f"The operators under {'.'.join(folders)}.")
            setattr(self._module(folders[:-1]), folders[-1], sys.modules[name])
            self._adopt(sys.modules[name])
        return sys.modules[name]

    def _adopt(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(self._get, module)
        vars(module)["__dir__"] = lambda: [*vars(module), *self._names_in(module)]

    def _names_in(self, module: ModuleType) -> list[str]:
        parts = (path.rpartition(".") for path in self._operators)
        return [
            name for home, _, name in parts if home == module.__name__ and name not in vars(module)
        ]

    def _get(self, module: ModuleType, name: str) -> object:
        path = f"{module.__name__}.{name}"
        if name == "__all__":
            return [entry for entry in dir(module) if not entry.startswith("_")]
        if path not in self._operators:
            if not name.startswith("_"):
                _core.load_plugin_path()  # A refusal there may be why it is missing.
            raise AttributeError(f"there is no operator {path}{self._suggestion(path)}")
        made = self._make(self._operators[path], name)
        made.__module__ = module.__name__
        return vars(module).setdefault(name, made)

    def _suggestion(self, path: str) -> str:
        start = len(self._package) + 1
        known = [entry[start:] for entry in self._operators]
        known += sorted({entry.rpartition(".")[0] for entry in known} - {""})
        moved = [entry for entry in known if entry.endswith("." + path.rpartition(".")[2])]
        typed = path[start:].encode("unicode_escape")  # getattr() takes any string
        meant = moved[0] if moved else _core.closest_name(typed, known)
        return f"; did you mean {self._package}.{meant}?" if meant else ""

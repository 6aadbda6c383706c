"""The package's public modules, with their names and signatures.

They are imported by an interpreter of their own, in which each framework is a stand-in. So the
result is the same whether or not any is installed.
"""

import ast
import enum
import functools
import importlib
import inspect
import json
import os
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

import stoker

PACKAGE = Path(stoker.__file__).parent
FRAMEWORKS = {"jax", "ray", "torch", "torchvision"}

# Names that DALI's programs use, although they look private.
ALSO_PUBLIC = {
    "stoker": ["__version__"],
    "stoker.auto_aug.core": ["_Augmentation"],
    "stoker.plugin.base_iterator": ["_DaliBaseIterator"],
}
# Programs get these from us, so how they are constructed is not public.
ONLY_GIVEN = {"DataNode", "Feature", "Info", "Node", "Plan", "PlanNode", "Preview", "Profile"}
ONLY_GIVEN |= {"Graph", "LoadError", "Replay", "Report", "SignedBin", "Streams"}
# Every class has these, or Python adds them in some of its versions.
UNLISTED = {"__init__", "__new__", "__repr__", "__str__", "__getstate__", "__setstate__"}
UNLISTED |= {"__post_init__", "__annotate_func__", "__annotate__"}


class Anything(type):
    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Anything(name, (), {"__module__": f"{cls.__module__}.{cls.__name__}"})


class StandIns:
    """Finds and loads each framework's modules, in which every name is a class."""

    def find_spec(self, name, path, target=None):
        is_wanted = name.partition(".")[0] in FRAMEWORKS
        return ModuleSpec(name, self, is_package=True) if is_wanted else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        folder, _, name = module.__name__.rpartition(".")
        module.__getattr__ = Anything(name, (), {"__module__": folder}).__getattr__


def module_names():
    paths = (x.relative_to(PACKAGE.parent).with_suffix("") for x in PACKAGE.rglob("*.py"))
    names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return sorted(name for name in names if "._" not in name)


def spell(value):
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    return "..." if type(value) is object else repr(value)


def parameters(function, skipped=0):
    """A fact for each: `2 name=default`, where 2 is its position, if it has one."""
    facts = []
    for at, x in enumerate(list(inspect.signature(function).parameters.values())[skipped:]):
        if x.kind in (x.VAR_POSITIONAL, x.VAR_KEYWORD):
            facts.append("*" if x.kind is x.VAR_POSITIONAL else "**")
        else:
            place = "" if x.kind is x.KEYWORD_ONLY else f"{at} "
            default = " required" if x.default is x.empty else f"={spell(x.default)}"
            facts.append(f"{place}{x.name}{default}")
    return facts


def _is_ours(value):
    return getattr(value, "__module__", "").partition(".")[0] == "stoker"


@functools.cache
def _classes_in(module):
    tree = ast.parse(inspect.getsource(module))
    return {x.name: x for x in tree.body if isinstance(x, ast.ClassDef)}


def _definition(cls):
    """Its `__module__` may be a public one that only imports it."""
    name = cls.__name__
    holders = [x for x in sys.modules.copy().values() if vars(x).get(name) is cls]
    return next(_classes_in(x)[name] for x in holders if name in _classes_in(x))


def _attributes(cls):
    """Those that its instances get: declared in its body, or set in a method."""
    definition = _definition(cls)
    yield from (x.target.id for x in definition.body if isinstance(x, ast.AnnAssign))
    for x in ast.walk(definition):
        is_set = isinstance(x, ast.Attribute) and isinstance(x.ctx, ast.Store)
        if is_set and ast.unparse(x.value) == "self":
            yield x.attr


def _member(value):
    if isinstance(value, staticmethod):
        return ["static method", *parameters(value.__func__)]
    if isinstance(value, classmethod):
        return ["class method", *parameters(value.__func__, skipped=1)]
    if inspect.isfunction(value):
        return ["method", *parameters(value, skipped=1)]
    return ["attribute"] if hasattr(value, "__get__") else ["attribute", spell(value)]


def _is_protocol(name, value):
    """Such as __len__ or __array_interface__, if we wrote it."""
    code = getattr(getattr(value, "fget", value), "__code__", None)
    is_written = code and code.co_filename.startswith(str(PACKAGE))
    return is_written and name.endswith("__") and name not in UNLISTED


def _members(cls):
    found = {}
    for owner in filter(_is_ours, reversed(cls.__mro__)):
        for name, value in vars(owner).items():
            if _is_protocol(name, value):
                found[name] = []
            elif not name.startswith("_"):
                found[name] = _member(value)
        found |= {name: ["attribute"] for name in _attributes(owner) if not name.startswith("_")}
    return dict(sorted(found.items()))


def _describe_class(cls, public):
    if issubclass(cls, enum.Enum):
        kind = {"(is a)": ["int"]} if issubclass(cls, int) else {}
        return kind | {name: [str(x.value)] for name, x in cls.__members__.items()}
    bases = [x.__name__ for x in cls.__mro__[1:-1] if x in public or not _is_ours(x)]
    keys = {"(is a)": bases} if bases else {}
    is_written = any(_is_ours(x) and "__init__" in vars(x) for x in cls.__mro__)
    if is_written and cls.__name__ not in ONLY_GIVEN:
        keys["(constructor)"] = parameters(cls)
    return keys | _members(cls)


def _title(cls):
    """Without its module, from which it may move. Only the frameworks' classes share names."""
    folder, _, module = cls.__module__.rpartition(".")
    has_namesake = folder == "stoker.plugin" and module in ("jax", "ray")
    return f"class {module}.{cls.__name__}" if has_namesake else f"class {cls.__name__}"


def _describe(value):
    if isinstance(value, ModuleType):
        return ["module"]
    if isinstance(value, type):
        return [_title(value)]
    if inspect.isfunction(value):
        return ["function", *parameters(value)]
    if isinstance(value, enum.Enum | int | str):
        return [spell(value)]
    return [type(value).__name__] if _is_ours(type(value)) else []


def _contents(module):
    names = [*module.__all__, *ALSO_PUBLIC.get(module.__name__, [])]
    if module.__name__ in ("stoker.fn", "stoker.ops"):  # The operators have their own snapshot.
        names = {"Compose"} & set(names)
    return {name: getattr(module, name) for name in sorted(names)}


def _survey():
    sys.meta_path.insert(0, StandIns())
    contents = {name: _contents(importlib.import_module(name)) for name in module_names()}
    contents["stoker"]["__version__"] = None
    classes = [x for values in contents.values() for x in values.values() if isinstance(x, type)]
    classes = set(classes)
    assert len(set(map(_title, classes))) == len(classes)
    return {
        f"module {module}": {name: _describe(x) for name, x in values.items()}
        for module, values in contents.items()
    } | {_title(cls): _describe_class(cls, classes) for cls in classes}


def modules():
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))


if __name__ == "__main__":
    json.dump(_survey(), sys.stdout)

"""The pickled form of the private objects that pipelines, nodes and iterators hold.

Each is pickled as a record: a call of `restore` with a version, a kind and a dict of fields. So a
pickle names no private module or class, and pickle's memo still keeps shared objects shared. Kinds
and fields are a stored format: to change one, raise the version and go on reading the old.
"""

import copyreg
from collections.abc import Callable
from typing import Any, TypeVar

from stoker._base.formats import check_version

Class = TypeVar("Class", bound=type)

VERSION = 2

_makers: dict[str, Callable[..., object]] = {}  # by kind


def restore(version: int, kind: str, fields: dict[str, Any]) -> Any:
    """What Stoker's pickles call as they are loaded. Programs have no need to."""
    check_version("cannot unpickle it", version, VERSION)
    return _makers[kind](**fields)


def pickled_as(kind: str, fields: str, *, construct: bool = True) -> Callable[[Class], Class]:
    """Has a class pickled as a record of these attributes. On loading, its constructor gets them
    by name, or without `construct` they are set on a bare instance."""

    def reduce(value: object) -> tuple[Any, ...]:
        return restore, (VERSION, kind, {name: getattr(value, name) for name in fields.split()})

    def register(cls: Class) -> Class:
        def make_bare(**attributes: object) -> object:
            instance: object = object.__new__(cls)
            vars(instance).update(attributes)
            return instance

        _makers[kind] = cls if construct else make_bare
        copyreg.pickle(cls, reduce)
        return cls

    return register


@pickled_as("version", "")
class VersionCheck:
    """Goes first in a pickle, so that a newer one is refused before it names what is not here."""

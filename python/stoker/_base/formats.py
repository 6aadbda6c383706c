"""Checks for the stored formats that only Python reads."""

from collections.abc import Mapping
from typing import Any, TypeVar

from stoker import _core
from stoker.errors import DataError

T = TypeVar("T")


def check_version(failure: str, version: object, newest: int) -> None:
    """`failure` begins the message, here and below."""
    if type(version) is not int or version < 1:
        raise DataError(f"{failure}: its version is {version!r:.60}")
    if version > newest:
        raise DataError(
            f"{failure}: it is of version {version}, and Stoker {_core.version} reads up to "
            f"version {newest}: a newer Stoker is needed"
        )


def bad_field(failure: str, saved: Mapping[str, Any], key: str) -> DataError:
    return DataError(f"{failure}: its '{key}' is {saved.get(key)!r:.60}")


def read_count(failure: str, saved: Mapping[str, Any], key: str, default: int | None = None) -> int:
    value = saved.get(key, default)
    if type(value) is not int or value < 0:
        raise bad_field(failure, saved, key)
    return value


def read_list(failure: str, saved: Mapping[str, Any], key: str, kind: type[T]) -> list[T]:
    values = saved.get(key)
    if not isinstance(values, list) or any(type(value) is not kind for value in values):
        raise bad_field(failure, saved, key)
    return list(values)

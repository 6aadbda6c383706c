"""Answers the engine's requests for the schemes that only fsspec has. See binding/fsspec.c."""

import hashlib
import itertools
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# As in <stoker/storage.h> and <stoker/types.h>.
_STAT, _READ, _LIST = range(3)
_FILE, _FOLDER, _BROKEN_LINK, _OTHER = range(4)
_ERROR_IO, _ERROR_STATE = 5, 8
_RETRYABLE, _NOT_FOUND = 1, 4

# The version of a file below this size is a hash of its content, so that one call gives both.
_SMALL_BYTES = 1 << 20

# What drivers' infos have, best first. Only one is used, since a listing may have fewer.
_VERSION_FIELDS = (
    *("generation", "etag", "blob_id", "sha", "md5hash", "content-md5", "crc"),
    *("mtime", "last_modified", "last-modified", "lastmodified", "modify", "updated", "created"),
)

# Their errors are of the network, and need not be OSErrors.
_HTTP_CLIENTS = frozenset(["aiohttp", "http", "httpcore", "httpx", "urllib3"])


class Reply(NamedTuple):
    """`data` is bytes of a file, a kind, name and null for each entry, or a failure's cause."""

    data: bytes = b""
    kind: int = _FILE
    size: int = 0
    version: int = 0
    status: int = 0
    flags: int = 0


class _RefusalError(Exception):
    def __init__(self, cause: str, status: int = _ERROR_IO, flags: int = 0) -> None:
        super().__init__(cause)
        self.status, self.flags = status, flags


def answer(request: int, name: bytes, offset: int, count: int) -> Reply:
    try:
        address = os.fsdecode(name)
        if request == _LIST and "::" in address:
            raise _RefusalError("a chained address cannot be listed; name its files")
        system, path = _locate(address)
        if request == _READ:
            return _read(system, path, offset, count)
        return _stat(system, path) if request == _STAT else _list(system, path)
    except _RefusalError as error:
        cause, status, flags = str(error), error.status, error.flags
    except Exception as error:
        (cause, flags), status = _diagnose(error), _ERROR_IO
    cause = _without_secrets(cause, os.fsdecode(name))
    return Reply(cause.encode(errors="backslashreplace"), status=status, flags=flags)


def _without_secrets(cause: str, address: str) -> str:
    """A driver may quote the address without its scheme, and then the engine does not know it."""
    for secret in re.findall(r"(?<=://)[^/:]*:[^/]*@|\?.+", address):
        cause = cause.replace(secret, "")
    return cause


def _locate(address: str) -> tuple[Any, str]:
    """fsspec keeps the file systems that it makes, for each process and, if need be, thread."""
    scheme = address.partition("://")[0]
    try:
        import fsspec
    except ImportError as error:
        cause = f"{scheme}:// needs fsspec and a driver for it: pip install fsspec ({error})"
        raise _RefusalError(cause, _ERROR_STATE) from None
    try:
        system, path = fsspec.core.url_to_fs(address)
    except ImportError as error:
        cause = f"fsspec lacks the driver for {scheme}://: {error}"
        raise _RefusalError(cause, _ERROR_STATE) from None
    except ValueError:
        if scheme in fsspec.registry or scheme in fsspec.available_protocols():
            raise
        cause = f"there is no such file, and neither Stoker nor fsspec knows {scheme}://"
        raise _RefusalError(cause, flags=_NOT_FOUND) from None
    return system, path


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8]) or 1


def _kind_of(info: Mapping[str, Any]) -> int:
    return {"file": _FILE, "directory": _FOLDER}.get(info["type"], _OTHER)


def _describe(info: Mapping[str, Any]) -> Reply:
    if _kind_of(info) != _FILE:
        return Reply(kind=_kind_of(info))
    if info.get("size") is None:
        raise _RefusalError("its driver does not know its size")
    fields = {key.lower(): value for key, value in info.items() if value is not None}
    mark = next((str(fields[key]) for key in _VERSION_FIELDS if key in fields), "")
    return Reply(size=int(info["size"]), version=_hash(os.fsencode(mark)) if mark else 0)


def _look_up(system: Any, path: str) -> Reply:
    system.invalidate_cache(path)
    return _describe(system.info(path))


def _is_small(found: Reply) -> bool:
    return found.kind == _FILE and found.size < _SMALL_BYTES


def _part_of(content: bytes, offset: int, count: int) -> Reply:
    return Reply(content[offset : offset + count], size=len(content), version=_hash(content))


def _stat(system: Any, path: str) -> Reply:
    may_be_stale = len(system.dircache) > 0  # An earlier listing answers, which costs nothing.
    found = _describe(system.info(path))
    if may_be_stale and not _is_small(found):
        found = _look_up(system, path)
    return _part_of(system.cat_file(path), 0, 0) if _is_small(found) else found


def _read(system: Any, path: str, offset: int, count: int) -> Reply:
    """It looks after it reads, so bytes of a new version never pass for the old."""
    try:
        data = system.cat_file(path, start=offset, end=offset + count + 1)
    except Exception as error:
        if _diagnose(error)[1]:
            raise
        data = b""  # Servers refuse a range that starts at the end, as all do in an empty file.
        if (found := _look_up(system, path)).size > offset:
            raise
    else:
        if offset == 0 and len(data) <= min(count, _SMALL_BYTES - 1):
            return _part_of(data, offset, count)
        found = _look_up(system, path)
    if _is_small(found):
        return _part_of(system.cat_file(path), offset, count)
    if len(data) == found.size:  # The server has ignored the range.
        data = data[offset : offset + count + 1]
    if len(data) != max(min(count + 1, found.size - offset), 0):
        raise _RefusalError(f"its driver gave {len(data)} bytes of a range", flags=_RETRYABLE)
    return found._replace(data=bytes(data[:count]))


def _list(system: Any, folder: str) -> Reply:
    system.invalidate_cache(folder)
    entries = []
    for info in system.ls(folder, detail=True):
        path = info["name"].rstrip("/")
        if path != folder.rstrip("/"):
            kind = _follow(system, path) if _kind_of(info) == _OTHER else _kind_of(info)
            entries.append(b"%c%s\0" % (kind, os.fsencode(posixpath.basename(path))))
        elif _kind_of(info) == _FILE and info.get("size"):  # An empty one marks the folder.
            raise _RefusalError("it is not a folder", flags=_NOT_FOUND)
    return Reply(b"".join(entries))


def _follow(system: Any, link: str) -> int:
    try:
        return _kind_of(system.info(link))
    except FileNotFoundError:
        return _BROKEN_LINK


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _http_status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    for owner, name in itertools.product((error, response), ("status", "status_code", "code")):
        if isinstance(status := getattr(owner, name, None), int):
            return status if 400 <= status < 600 else None
    return None


def _flags_of(error: BaseException) -> int | None:
    if status := _http_status(error):
        is_passing = status in (408, 429) or status >= 500
        return _RETRYABLE if is_passing else _NOT_FOUND if status in (404, 410) else 0
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return _NOT_FOUND
    if isinstance(error, PermissionError | IsADirectoryError | ValueError):
        return 0
    package = type(error).__module__.partition(".")[0]
    return _RETRYABLE if isinstance(error, OSError) or package in _HTTP_CLIENTS else None


def _diagnose(error: Exception) -> tuple[str, int]:
    """Some drivers raise FileNotFoundError from any failure, so its deepest cause counts."""
    causes = list(_causes(error))[::-1] if isinstance(error, FileNotFoundError) else [error]
    cause = next((x for x in causes if _flags_of(x) is not None), error)
    flags = _flags_of(cause) or 0
    if isinstance(cause, PermissionError) or _http_status(cause) in (401, 403):
        return f"permission denied ({type(cause).__name__}: {cause})", flags
    summary = "there is no such file" if flags == _NOT_FOUND else "fsspec failed"
    return f"{summary} ({type(cause).__name__}: {cause})", flags

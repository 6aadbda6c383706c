"""Keeps addresses such as "s3://bucket/key" apart from pathlib, which merges their two slashes."""

import os
import re
from pathlib import Path, PurePath

from stoker.errors import ArgumentError

_ADDRESS = re.compile(r"([a-z0-9+.-]+)://")
_MERGED = re.compile(r"(s3|https?|gs|gcs|hf|az|abfss?):/")


def encode_path(path: str | bytes | os.PathLike[str]) -> bytes:
    """For an operator's argument, which may be an address."""
    merged = isinstance(path, PurePath) and _MERGED.match(str(path))
    if merged and not os.path.isdir(merged[0]):
        raise ValueError(f"pathlib has merged the slashes of {merged[0]}/; give an address as str")
    return os.fsencode(path)


def local_path(path: str | os.PathLike[str]) -> Path:
    """For a file that Python itself reads or writes."""
    if address := _ADDRESS.match(os.fspath(path)):
        raise ArgumentError(f"expected a local path, but got an address: {address[0]}...")
    return Path(path)

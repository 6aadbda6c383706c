"""The state of the index that lets the decoders seek in JPEG files."""

from typing import NamedTuple

from stoker import _core

__all__ = ["Info", "info"]

_PLACES = ("off", "shared", "private", "folder")


class Info(NamedTuple):
    """Counts for all the processes that share the index."""

    place: str  # "off", "shared", "private" or "folder".
    entries: int  # One for each file.
    bytes: int  # In use, the table included.
    budget: int  # The bytes past which this process adds nothing.


def info() -> Info:
    """Opens the index as a pipeline built now with no options for it would, and describes it."""
    return _info_from(_core.jpeg_index_info())


def _info_from(row: tuple[int, int, int, int]) -> Info:
    place, *counts = row
    return Info(_PLACES[place], *counts)

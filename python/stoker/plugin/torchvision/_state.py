"""The stored form of a DataLoader's position. `identity` is what must be the same to resume."""

import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any

from stoker._base.formats import bad_field, check_version, read_count, read_list
from stoker.errors import DataError
from stoker.plugin.torchvision._order import Position, is_generator_state

_FORMAT = "stoker-torchvision-loader"
_VERSION = 1
_FAILURE = "cannot resume from this state"
_SHARDING = ("world_size", "sampler_length")


def write_state(position: Position, identity: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": _FORMAT, "version": _VERSION, **identity, **dataclasses.asdict(position)}


def _expect(saved: Mapping[str, Any], key: str, own: object) -> None:
    if saved.get(key) != own:
        raise DataError(f"{_FAILURE}: its {key} is {saved.get(key)!r}, not {own!r}")


def _compared(saved: Mapping[str, Any], identity: Mapping[str, Any]) -> dict[str, Any]:
    """The sharding matters only in mid-epoch, and Stoker 0.1.0 did not store it."""
    return {
        key: own
        for key, own in identity.items()
        if key not in _SHARDING or (key in saved and saved.get("batches"))
    }


def read_state(saved: Mapping[str, Any], identity: Mapping[str, Any], strict: bool) -> Position:
    _expect(saved, "format", _FORMAT)
    check_version(_FAILURE, saved.get("version"), _VERSION)
    identity = _compared(saved, identity)
    for key, own in identity.items() if strict else ():
        _expect(saved, key, own)
    generators = read_list(_FAILURE, saved, "generators", str)
    if not all(map(is_generator_state, generators)):
        raise bad_field(_FAILURE, saved, "generators")
    position = Position(
        epoch=read_count(_FAILURE, saved, "epoch"),
        batches=read_count(_FAILURE, saved, "batches"),
        seed=None if saved.get("seed") is None else read_count(_FAILURE, saved, "seed"),
        generators=generators,
    )
    return _adapted(position, saved, identity)


def _adapted(position: Position, saved: Mapping[str, Any], own: Mapping[str, Any]) -> Position:
    changes = [
        f"its {x} is {saved.get(x)!r}, not {own[x]!r}" for x in own if saved.get(x) != own[x]
    ]
    if not changes:
        return position
    has_same_order = all(saved.get(x) == own[x] for x in own if x != "batch_size")
    if has_same_order and saved.get("batch_size") and own["batch_size"]:
        samples = position.batches * read_count(_FAILURE, saved, "batch_size")
        position.batches = samples // own["batch_size"]  # This repeats samples, and skips none.
        kept = "goes on from its position"
    else:
        position, kept = Position(position.epoch), "starts its epoch again"
    text = f"the state does not match, and the loader {kept}: {'; '.join(changes)}"
    warnings.warn(text, stacklevel=4)
    return position

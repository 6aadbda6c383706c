"""The stored form of a DataLoader's position. `identity` is what must be the same to resume."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from stoker._base.formats import bad_field, check_version, read_count, read_list
from stoker.errors import DataError
from stoker.plugin.torchvision._generators import is_generator_state, is_process_state
from stoker.plugin.torchvision._order import Position

_FORMAT = "stoker-torchvision-loader"
_VERSION = 1
_FAILURE = "cannot resume from this state"
_SHARDING = ("world_size", "sampler_length")


def write_state(position: Position, identity: Mapping[str, Any], own: list[str]) -> dict[str, Any]:
    """`own` has the present states of the loader's own generators."""
    fields = {key: list(x) if isinstance(x, list) else x for key, x in vars(position).items()}
    del fields["latest_workers"]
    return {"format": _FORMAT, "version": _VERSION, **identity, **fields, "own_generators": own}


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


def _states(saved: Mapping[str, Any], key: str, is_valid: Callable[[str], bool]) -> list[str]:
    states = read_list(_FAILURE, saved, key, str)
    if not all(map(is_valid, states)):
        raise bad_field(_FAILURE, saved, key)
    return states


def _optional_count(saved: Mapping[str, Any], key: str) -> int | None:
    return None if saved.get(key) is None else read_count(_FAILURE, saved, key)


def _optional_state(saved: Mapping[str, Any], key: str, is_valid: Callable[[str], bool]) -> Any:
    state = saved.get(key)
    if state is not None and not (isinstance(state, str) and is_valid(state)):
        raise bad_field(_FAILURE, saved, key)
    return state


def read_state(
    saved: Mapping[str, Any], identity: Mapping[str, Any], strict: bool
) -> tuple[Position, list[str]]:
    _expect(saved, "format", _FORMAT)
    check_version(_FAILURE, saved.get("version"), _VERSION)
    identity = _compared(saved, identity)
    for key, own in identity.items() if strict else ():
        _expect(saved, key, own)
    saved = {"workers": [], "own_generators": [], **saved}  # Stoker 0.1.0 had neither.
    position = Position(
        epoch=read_count(_FAILURE, saved, "epoch"),
        batches=read_count(_FAILURE, saved, "batches"),
        seed=_optional_count(saved, "seed"),
        generators=_states(saved, "generators", is_generator_state),
        asked=_optional_count(saved, "asked"),
        seeder=_optional_state(saved, "seeder", is_generator_state),
        process=_optional_state(saved, "process", is_process_state) or "",
        earlier_seed=_optional_count(saved, "earlier_seed"),
        workers=_states(saved, "workers", is_process_state),
    )
    return _adapted(position, saved, identity), _states(saved, "own_generators", is_generator_state)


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
        position.asked, kept = None, "goes on from its position"
    else:
        position, kept = Position(position.epoch), "starts its epoch again"
    text = f"the state does not match, and the loader {kept}: {'; '.join(changes)}"
    warnings.warn(text, stacklevel=4)
    return position

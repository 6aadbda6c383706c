"""The states of random generators, as text that JSON can hold."""

import base64
import contextlib
import math
import random
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

# Python's Mersenne Twister and its spare normal number, then NumPy's.
_TWISTERS = struct.Struct("<625Id2496siid")


def state_of(generator: torch.Generator) -> str:
    return base64.b64encode(generator.get_state().numpy().tobytes()).decode()


def states_of(generators: Sequence[torch.Generator]) -> list[str]:
    return [state_of(x) for x in generators]


def restored(generator: torch.Generator, state: str) -> torch.Generator:
    generator.set_state(torch.frombuffer(bytearray(base64.b64decode(state)), dtype=torch.uint8))
    return generator


def restore(generators: Sequence[torch.Generator], states: Sequence[str]) -> None:
    for generator, state in zip(generators, states, strict=False):
        restored(generator, state)


def is_generator_state(state: str) -> bool:
    try:
        restored(torch.Generator(), state)
    except (ValueError, RuntimeError):
        return False
    return True


def process_state() -> str:
    """Of the three global generators that PyTorch seeds in a worker, or "" if NumPy's is not the
    usual kind."""
    of_numpy: Any = np.random.get_state(legacy=False)
    if of_numpy["bit_generator"] != "MT19937":
        return ""
    _, words, spare = random.getstate()
    twister, gauss = of_numpy["state"], (of_numpy["has_gauss"], of_numpy["gauss"])
    spare = math.nan if spare is None else spare
    packed = _TWISTERS.pack(*words, spare, twister["key"].tobytes(), twister["pos"], *gauss)
    return f"{state_of(torch.default_generator)} {base64.b64encode(packed).decode()}"


def restore_process(state: str) -> None:
    of_torch, twisters = state.split()
    *words, spare, keys, place, has_spare, numpy_spare = _TWISTERS.unpack(
        base64.b64decode(twisters)
    )
    restored(torch.default_generator, of_torch)
    random.setstate((3, tuple(words), None if math.isnan(spare) else spare))
    np.random.set_state(("MT19937", np.frombuffer(keys, np.uint32), place, has_spare, numpy_spare))


@contextlib.contextmanager
def borrowed_generators() -> Iterator[None]:
    """Puts the three global generators back afterwards."""
    of_torch, of_python, of_numpy = (
        torch.get_rng_state(),
        random.getstate(),
        np.random.get_state(False),
    )
    try:
        yield
    finally:
        torch.set_rng_state(of_torch)
        random.setstate(of_python)
        np.random.set_state(of_numpy)


def seed_process(seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed % 2**32)


def is_process_state(state: str) -> bool:
    """Also true of "", which stands for an unknown one."""
    of_torch, _, twisters = state.partition(" ")
    is_whole = len(twisters) == 4 * math.ceil(_TWISTERS.size / 3)
    return not state or (is_whole and is_generator_state(of_torch))

"""What the simulated GPU of STOKER_DEVICE=sim has seen."""

from typing import NamedTuple

from stoker import _core

__all__ = ["Report", "report"]


class Report(NamedTuple):
    """Counts for the whole process."""

    hazards: int  # Unordered or invalid uses of memory.
    launches: int
    transfers: int  # Between host and device.
    objects: int  # Contexts, streams, events, modules and buffers that are alive.
    device_bytes: int


def report() -> Report:
    """Waits for the simulated streams to run dry, and counts."""
    return Report(*_core.simulator_report())

"""What an external source is told of the data that it is asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SampleInfo:
    """Which sample an external source is asked for."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@dataclass(frozen=True)
class BatchInfo:
    """Which batch an external source is asked for."""

    iteration: int
    epoch_idx: int

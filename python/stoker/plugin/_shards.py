"""Where an iterator's readers stand among their shards. src/order does the arithmetic."""

from collections.abc import Mapping, Sequence
from typing import Any

from stoker import _core
from stoker._base.formats import bad_field, read_list
from stoker._base.records import pickled_as
from stoker.errors import ArgumentError
from stoker.pipeline import Pipeline
from stoker.pipeline._checkpoint import FAILURE, counter


def common(what: str, values: Sequence[Any]) -> Any:
    if len(set(values)) > 1:
        raise ArgumentError(f"all pipelines must have the same {what}, not {list(values)}")
    return values[0]


@pickled_as("shards", "total count padded sticky first epoch rotations ahead", construct=False)
class Shards:
    """How the pipelines' readers divide their data set, and where they stand in it."""

    def __init__(self, pipelines: Sequence[Pipeline], reader_name: str) -> None:
        readers = [pipeline.reader_meta(reader_name) for pipeline in pipelines]
        keys = "epoch_size", "number_of_shards", "pad_last_batch", "stick_to_shard"
        self.total, self.count, self.padded, self.sticky = (
            common(f"{key} in '{reader_name}'", [x[key] for x in readers]) for key in keys
        )
        self.first = [reader["shard_id"] for reader in readers]
        self.epoch = 0
        self.rotations = 0  # Under FILL, how often the readers have moved to their next shard.
        self.ahead = [0] * self.count  # Under FILL, what was read before its epoch began.

    @property
    def _reader(self) -> tuple[int, int, bool]:
        return self.total, self.count, self.sticky

    def current_sizes(self) -> list[int]:
        """For each pipeline."""
        moves = 0 if self.sticky else self.epoch
        return [_core.shard_size(self._reader, first + moves) for first in self.first]

    def carry_over(self, counted: int) -> int:
        """Credits an epoch's overshoot to the next, and gives the most that a shard then lacks."""
        read = counted - min(self.ahead)
        most, self.rotations, self.ahead = _core.carry_over(
            self._reader, read, self.rotations, tuple(self.ahead)
        )
        return most

    def state(self) -> dict[str, Any]:
        return {"epoch": self.epoch, "turn": self.rotations, "ahead": self.ahead}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self.epoch, self.rotations = counter(saved, "epoch"), counter(saved, "turn")
        self.ahead = read_list(FAILURE, saved, "ahead", int)
        if len(self.ahead) != self.count:
            raise bad_field(FAILURE, saved, "ahead")

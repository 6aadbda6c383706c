"""The result of running one sample again."""

import json
import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Replay:
    """One sample's way through a pipeline. Nodes go by their names."""

    outputs: Any  # A tuple, or a dict if the pipeline returns one.
    source: str
    branches: dict[str, int]  # For an `if`, 1 is true.
    draws: dict[str, list[float]]  # A window is y, x, height, width. Large draws are left out.
    origins: dict[str, str]

    def __str__(self) -> str:
        findings = {name: f"drew {values}" for name, values in self.draws.items()}
        findings |= {name: f"took branch {branch}" for name, branch in self.branches.items()}
        lines = [f"  {x} at {at} {findings[x]}" for x, at in self.origins.items() if x in findings]
        return "\n".join([self.source, *lines])


def _unhex(value: dict[str, Any]) -> Any:
    return os.fsdecode(bytes.fromhex(value["hex"])) if "hex" in value else value


def replay_of(outputs: Any, report: bytes) -> Replay:
    events = json.loads(report, object_hook=_unhex)

    def found(key: str) -> dict[str, Any]:
        return {event["name"]: event[key] for event in events if key in event}

    source = next(iter(found("source").values()), "")
    return Replay(outputs, source, found("branch"), found("draws"), found("origin"))

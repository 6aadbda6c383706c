"""Checks that each layer includes only from itself and from the layers before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "base",
    "os",
    "tensor",
    "kernels",
    "device",
    "storage",
    "formats",
    "codecs",
    "order",
    "graph",
    "workspace",
    "ops",
    "plan",
    "exec",
    "loader",
    "preview",
    "api",
]
# Operators see the engine as plug-ins do, and the engine knows no operator but through the list.
CLOSED = {"ops": {"device", "graph", "workspace"}} | {
    layer: {"ops"} for layer in LAYERS[LAYERS.index("ops") + 1 :]
}
PUBLIC_ONLY = ["include", "cli", "python/binding", "examples"]


def faults_in(folder: Path, allowed: set[str]) -> Iterator[str]:
    for path in sorted([*folder.rglob("*.[ch]"), *folder.rglob("*.cu")]):
        for name in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE):
            if name not in allowed:
                yield f"{path.relative_to(ROOT)} may not include from {name}/"


def faults() -> Iterator[str]:
    for folder in sorted((ROOT / "src").iterdir()):
        if folder.name not in LAYERS:
            yield f"src/{folder.name} is not a known layer"
            continue
        before = set(LAYERS[: LAYERS.index(folder.name) + 1])
        yield from faults_in(folder, before - CLOSED.get(folder.name, set()))
    for name in PUBLIC_ONLY:
        own = {path.name for path in (ROOT / name).iterdir() if path.is_dir()}
        yield from faults_in(ROOT / name, own - set(LAYERS))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)

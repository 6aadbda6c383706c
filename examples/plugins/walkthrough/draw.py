"""Draws the pictures of docs/stream_passes.md: python draw.py FOLDER > picture.svg

FOLDER is what profile_views.py left, with STOKER_DUMP_GRAPH set to it too. The plan goes on top,
a lane for each stream, and under it what the trace has of one batch.
"""

import json
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

COLORS = {"flip": "#d5e8f7", "blur": "#ffd59a", "edges": "#bfe5bf", "pick": "#e3d3f0"}
BATCH = 5
WIDTH, LEFT, LANE, BOX, STEP, TALL = 680, 80, 44, 80, 160, 24


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, name: str) -> str:
    place = f'x="{x:.0f}" y="{y - TALL // 2}" width="{max(width, 2):.0f}" height="{TALL}"'
    label = text(x + width / 2, y, name) if width > 8 * len(name) else ""
    return f'<rect {place} fill="{COLORS[name]}" stroke="#555"/>{label}'


def draw_plan(folder: Path, lanes: dict[int, int]) -> Iterator[str]:
    (dump,) = folder.glob("pipeline-0/*-place_events.json")
    nodes = {x["id"]: x for x in json.loads(dump.read_text())["nodes"] if x["name"] in COLORS}
    place = {id: (LEFT + STEP * i, lanes[x["stream"]]) for i, (id, x) in enumerate(nodes.items())}
    for id, node in nodes.items():
        x, y = place[id]
        for source in sorted({port["node"] for port in node["inputs"]} & nodes.keys()):
            start, level = place[source][0] + BOX, place[source][1]
            arch = 2 * TALL * (level == y and x - start > STEP)
            dashes = 'stroke-dasharray="4"' * (source in node["waits_for"])
            path = f"M{start} {level} Q{(start + x) // 2} {max(level, y) - arch} {x} {y}"
            yield f'<path d="{path}" fill="none" stroke="#555" {dashes}/>'
            if dashes:
                yield text((start + x) / 2, max(level, y) + 6, "Send → Recv")
        yield box(x, y, BOX, node["name"])


def draw(folder: Path) -> Iterator[str]:
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    tracks = {x["tid"]: x["args"]["name"].split() for x in events if x["name"] == "thread_name"}
    spans = [
        (int(tracks[x["tid"]][1]), x["ts"], x["dur"], x["name"])
        for x in events
        if x["name"] in COLORS and tracks[x["tid"]][0] == "stream"
        if x["args"]["iteration"] == BATCH
    ]
    lanes = {id: LANE * (i + 1) + 6 for i, id in enumerate(sorted({x[0] for x in spans}))}
    half = max(lanes.values()) + TALL
    start, end = min(x[1] for x in spans), max(x[1] + x[2] for x in spans)
    scale = (WIDTH - LEFT - 40) / max(end - start, 1)  # A simulated batch may take no time.
    simulated = any("(simulated)" in words for words in tracks.values())

    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{2 * half}"'
    yield 'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
    yield text(8, 14, "The plan", "start")
    yield text(8, half + 14, "One batch" + ", simulated: no times" * simulated, "start")
    for id, y in lanes.items():
        yield from (text(8, y + down, f"stream {id}", "start") for down in (0, half))
    yield from draw_plan(folder, lanes)
    for id, at, length, name in spans:
        yield box(LEFT + (at - start) * scale, half + lanes[id], length * scale, name)
    yield "</svg>"


if __name__ == "__main__":
    print(*draw(Path(sys.argv[1])), sep="\n")

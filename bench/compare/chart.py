"""Draws what `side_by_side.py --save` wrote as an SVG bar chart."""

import argparse
import json
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
DEFAULT_OUTPUT = Path(__file__).resolve().parents[2] / "docs/images/performance.svg"
WIDTH, MARGIN, BARS_AT, LONGEST_BAR, LINE = 760, 20, 280, 400, 22

# The chart has a ground of its own, so it is legible even where the page's theme is not the
# browser's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.ground { fill: #fff; stroke: #d1d9e0 }
.heading { font-size: 15px; font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.stoker { fill: #e8590c } .stoker-no-index { fill: #f59f66 } .peer { fill: #818b98 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #aab2bc } .ground { fill: #0d1117; stroke: #3d444d }
}
"""


def text(x: float, y: float, words: str, style: str = "label", anchor: str = "start") -> str:
    return (
        f'<text x="{x:.0f}" y="{y}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'
    )


def label(report: dict[str, Any], name: str) -> str:
    loader = report["loaders"][name]
    return (
        str(loader["title"]) if name.startswith("stoker") else "{title} {version}".format(**loader)
    )


def bar(y: int, row: dict[str, Any], name: str, fastest: float) -> Iterator[str]:
    length = LONGEST_BAR * row["rate"] / fastest
    style = row["loader"] if row["loader"].startswith("stoker") else "peer"
    yield text(BARS_AT - 10, y, name, anchor="end")
    yield f'<rect x="{BARS_AT}" y="{y - 12}" width="{length:.1f}" height="15" class="{style}"/>'
    yield text(BARS_AT + length + 6, y, f"{row['rate']:,.0f}")


def setting(report: dict[str, Any]) -> str:
    hardware = report["hardware"]
    where = "a GPU and " * hardware["gpu"] + f"{hardware['cores']} cores of {hardware['processor']}"
    return f"Medians, on {where}, with {report['files']:,} files."


def draw(report: dict[str, Any]) -> str:
    """All workloads have one scale. A numbered note says where work is not equal to Stoker's."""
    rows = sorted(report["results"], key=lambda row: -row["rate"])
    notes = list(dict.fromkeys(row["unequal"] for row in report["results"] if row["unequal"]))
    shapes, y = [], MARGIN + 12
    for workload in dict.fromkeys(row["workload"] for row in report["results"]):
        shapes.append(text(MARGIN, y, f"{workload}, images per second", "heading"))
        for row in (row for row in rows if row["workload"] == workload):
            y += LINE
            mark = f" [{notes.index(row['unequal']) + 1}]" if row["unequal"] else ""
            shapes += bar(y, row, label(report, row["loader"]) + mark, rows[0]["rate"])
        y += LINE + 12
    for note in [setting(report), *(f"[{i}] It {note}." for i, note in enumerate(notes, 1))]:
        shapes.append(text(MARGIN, y, note, "note"))
        y += 17
    size = f'width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
        "<title>Images per second, by loader</title>",
        f"<desc>{escape(report['command'])}</desc>",
        f"<style>{STYLE}</style>",
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{y - 1}" rx="6" class="ground"/>',
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--output", type=Path, default=DEFAULT_OUTPUT)
    options = parser.parse_args()
    try:
        report = json.loads(options.results.read_text())
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read {options.results}: {error}")
    if not isinstance(report, dict) or report.get("version") != FORMAT_VERSION:
        sys.exit(f"{options.results} is not version {FORMAT_VERSION} of side_by_side.py's results")
    options.output.write_text(draw(report))


if __name__ == "__main__":
    main()

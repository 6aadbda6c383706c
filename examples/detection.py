"""What the SSD example and its benchmark share. DALI's interpreter imports this too."""

import itertools
import math
from pathlib import Path

# For each feature map of SSD300: its cells along a side, their step in pixels, and its anchors'
# aspect ratios. SIDES has each map's anchor size in pixels, and that of one more.
MAPS = [
    (38, 8, [2]),
    (19, 16, [2, 3]),
    (10, 32, [2, 3]),
    (5, 64, [2, 3]),
    (3, 100, [2]),
    (1, 300, [2]),
]
SIDES = [21, 45, 99, 153, 207, 261, 315]
SIZE = 300


def ssd_anchors() -> list[float]:
    """Left, top, right and bottom of each of the 8,732 anchors, as fractions of the image."""
    anchors: list[float] = []
    for (cells, step, ratios), (side, larger) in zip(MAPS, itertools.pairwise(SIDES), strict=True):
        between = math.sqrt(side * larger)
        shapes = [(side, side), (between, between)]
        for stretch in map(math.sqrt, ratios):
            shapes += [(side * stretch, side / stretch), (side / stretch, side * stretch)]
        for shape, row, column in itertools.product(shapes, range(cells), range(cells)):
            x, y = ((cell + 0.5) * step / SIZE for cell in (column, row))
            half_x, half_y = (min(extent / SIZE, 1) / 2 for extent in shape)
            anchors += [x - half_x, y - half_y, x + half_x, y + half_y]
    return anchors


def find_coco(root: Path) -> dict[str, str]:
    """The arguments of `readers.coco` for the first split under `root`, as COCO lays them out."""
    for annotations in sorted([*root.glob("instances_*.json"), *root.glob("*/instances_*.json")]):
        images = root / annotations.stem.removeprefix("instances_")
        if images.is_dir():
            return {"file_root": str(images), "annotations_file": str(annotations)}
    raise SystemExit(f"{root} has no instances_SPLIT.json with a folder SPLIT of images")

"""Pictures for the examples and benchmarks: made-up photographs, and contact sheets."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from tqdm import tqdm

SIZES = [(500, 375), (500, 375), (500, 333), (375, 500), (500, 500), (640, 480)]
CLASSES = ["circles", "squares", "triangles"]


def sky_and_ground(rng: np.random.Generator) -> Image.Image:
    width, height = SIZES[rng.integers(len(SIZES))]
    sky, ground = rng.uniform([60, 120, 190], [140, 190, 255]), rng.uniform(40, [150, 170, 80])
    rows = np.linspace([sky, sky * 0.4 + 150], [sky * 0.4 + 150, ground], height // 2 + 1)
    column = np.concatenate([rows[:, 0], rows[:, 1]])[:height, None].astype(np.uint8)
    return Image.fromarray(column.repeat(width, axis=1))


def add_shape(rng: np.random.Generator, image: Image.Image, kind: str) -> list[int]:
    """Gives the left, top, width and height of what is in the picture."""
    x, y, radius = rng.integers([0, image.height // 4, 18], [*image.size, 70]).tolist()
    colour = tuple(rng.integers(0, 256, 3).tolist())
    sides = {"circles": 64, "squares": 4, "triangles": 3}[kind]
    mask = Image.new("1", image.size)
    ImageDraw.Draw(image).regular_polygon((x, y, radius), sides, fill=colour, outline="black")
    ImageDraw.Draw(mask).regular_polygon((x, y, radius), sides, fill=1)
    left, top, right, bottom = mask.getbbox() or (x, y, x, y)
    return [left, top, right - left, bottom - top]


def with_grain(rng: np.random.Generator, image: Image.Image) -> Image.Image:
    width, height = image.size
    grain = rng.normal(0, 9, (height, width, 1)) + rng.normal(0, 2, (height, width, 3))
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def landscape(rng: np.random.Generator, kind: str) -> Image.Image:
    """Shapes on the ground under a sky, so that up, down, left and right can be told."""
    image = sky_and_ground(rng)
    for _ in range(14):
        add_shape(rng, image, kind)
    ImageDraw.Draw(image).text(
        (image.width // 2, image.height // 2),
        kind,
        "white",
        anchor="mm",
        font_size=64,
        stroke_width=2,
        stroke_fill="black",
    )
    return with_grain(rng, image)


def generated_folder(root: Path, count: int = 192) -> Path:
    """A folder per class, of JPEGs like ImageNet's: about 110 kB, and mostly not subsampled."""
    if not root.exists():
        partial = root.with_name(root.name + ".partial")
        rng = np.random.default_rng(0)
        for index in tqdm(range(count), "Making pictures", disable=None):
            kind = CLASSES[index % len(CLASSES)]
            (partial / kind).mkdir(parents=True, exist_ok=True)
            subsampling = "4:2:0" if index % 5 == 0 else "4:4:4"
            path = partial / kind / f"{index:04}.jpg"
            landscape(rng, kind).save(path, quality=94, subsampling=subsampling)
        partial.rename(root)
    return root


def generated_coco(root: Path, count: int = 48) -> Path:
    """Pictures of a few shapes each, and their boxes in COCO's format."""
    annotations = root / "instances_shapes.json"
    if annotations.exists():
        return root
    (root / "shapes").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)]
    coco: dict[str, list[Any]] = {"images": [], "annotations": [], "categories": categories}
    for index in tqdm(range(count), "Making pictures", disable=None):
        image, name = sky_and_ground(rng), f"{index:04}.jpg"
        size = {"width": image.width, "height": image.height}
        coco["images"].append({"id": index, "file_name": name, **size})
        for kind in rng.integers(len(CLASSES), size=rng.integers(1, 9)).tolist():
            box = add_shape(rng, image, CLASSES[kind])
            ids = {"id": len(coco["annotations"]), "image_id": index, "category_id": kind + 1}
            coco["annotations"].append({**ids, "bbox": box, "iscrowd": 0})
        with_grain(rng, image).save(root / "shapes" / name, quality=94, subsampling="4:4:4")
    annotations.write_text(json.dumps(coco))
    return root


def contact_sheet(images: Sequence[NDArray[np.uint8]], gap: int = 4) -> Image.Image:
    """HWC images of one size, in a grid."""
    height, width = images[0].shape[0] + gap, images[0].shape[1] + gap
    columns = math.ceil(math.sqrt(len(images)))
    rows = math.ceil(len(images) / columns)
    sheet = Image.new("RGB", (columns * width + gap, rows * height + gap), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, columns)
        sheet.paste(Image.fromarray(image), (column * width + gap, row * height + gap))
    return sheet

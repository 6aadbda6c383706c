"""Runs SSD's training pipeline on COCO, reports its speed, and draws the boxes of one batch."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from detection import SIZE, find_coco, ssd_anchors
from gallery import contact_sheet, generated_coco
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import stoker
from stoker import fn, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def(batch_size=16, seed=1)
def train(root: Path) -> Any:
    jpegs, boxes, labels = fn.readers.coco(
        **find_coco(root), ratio=True, ltrb=True, skip_empty=True, random_shuffle=True
    )
    anchor, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        scaling=[0.3, 1],
        aspect_ratio=[0.5, 2],
        num_attempts=50,
    )
    images = fn.resize(fn.decoders.image_slice(jpegs, anchor, shape), size=[SIZE, SIZE])
    images = fn.color_twist(
        images,
        brightness=fn.random.uniform(range=[0.875, 1.125]),
        contrast=fn.random.uniform(range=[0.5, 1.5]),
        saturation=fn.random.uniform(range=[0.5, 1.5]),
        hue=fn.random.uniform(range=[-18, 18]),
    )
    flip = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mirror=flip, mean=MEAN, std=STD)
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=flip)
    return images, *fn.box_encoder(boxes, labels, anchors=ssd_anchors())


def draw_targets(image: NDArray[Any], boxes: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """Draws what the model would be taught: each box that has an anchor, with its label."""
    picture = Image.fromarray((image.transpose(1, 2, 0) * STD + MEAN).round().astype(np.uint8))
    draw = ImageDraw.Draw(picture)
    targets = np.column_stack([boxes * SIZE, labels])[labels > 0]
    for x, y, width, height, label in np.unique(targets, axis=0).tolist():
        left, top, colour = x - width / 2, y - height / 2, f"hsv({label * 47 % 360},100%,100%)"
        draw.rectangle((left, top, left + width, top + height), outline=colour, width=2)
        draw.text((left + 4, top + 2), f"{label:.0f}", "white", stroke_width=1, stroke_fill="black")
    return np.asarray(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="has instances_SPLIT.json and SPLIT/")
    parser.add_argument("--batches", type=int, default=64)
    parser.add_argument("--sheet", type=Path, default=Path("build/ssd.png"))
    options = parser.parse_args()

    pipe = train(options.data or generated_coco(Path("build/coco")))
    first = [batch.as_array() for batch in pipe.run()]
    start = time.perf_counter()
    count = sum(len(pipe.run()[0]) for _ in range(options.batches))
    print(f"{count / (time.perf_counter() - start):,.0f} images/s on {pipe.num_threads} threads")

    options.sheet.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(list(map(draw_targets, *first))).save(options.sheet)
    print(f"The first batch is in {options.sheet}")


if __name__ == "__main__":
    try:
        main()
    except stoker.Error as error:
        sys.exit(str(error))

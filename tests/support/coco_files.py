"""Generated annotations in COCO's format. Each image file holds its own name."""

import json

import numpy as np
from data_sets import write_files


def run_lengths(mask):
    """Off, on, off, ... down the columns."""
    pixels = np.concatenate([[False], mask.ravel("F")])
    changes = np.flatnonzero(pixels[1:] != pixels[:-1])
    return np.diff([0, *changes, mask.size]).tolist()


def packed(runs):
    text = ""
    for index, run in enumerate(runs):
        number = run - runs[index - 2] if index >= 3 else run
        while not -16 <= number < 16:
            text += chr(ord("0") + 32 + number % 32)
            number //= 32
        text += chr(ord("0") + number % 32)
    return text


def rle(mask, pack=False):
    runs = run_lengths(mask)
    return {"size": list(mask.shape), "counts": packed(runs) if pack else runs}


def random_object(rng, image, kind):
    size = np.array([image["width"], image["height"]])
    corner = rng.uniform(0, size / 2)
    box = np.round([*corner, *rng.uniform(1, size / 2 - 1)], 2).tolist()
    if kind < 2:
        segmentation = rle(rng.random(size[::-1]) < 0.2, pack=kind == 1)
    else:  # These cross themselves, and stick out of the image.
        outlines = [rng.uniform(-4, size + 4, (rng.integers(3, 9), 2)) for _ in range(kind // 2)]
        segmentation = [outline.round(2).ravel().tolist() for outline in outlines]
    return {
        "image_id": image["id"],
        "category_id": (24, 3)[kind] if kind < 2 else int(rng.choice([11, 20])),
        "bbox": box,
        "iscrowd": int(kind == 0),
        "segmentation": segmentation,
    }


def random_annotations(count=12, seed=0):
    """The images are not in the order of their ids, and the first two have no objects. An RLE is
    the only mask of its class in its image, since DALI loses it otherwise."""
    rng = np.random.default_rng(seed)
    images = [
        {"id": 7 * int(n), "file_name": f"{n}.jpg", "width": 30 + int(n), "height": 50 - int(n)}
        for n in rng.permutation(count)
    ]
    owners = [2 + n // 6 if n % 6 < 2 else rng.integers(2, count) for n in range(3 * count)]
    return {
        "images": images,
        "annotations": [
            {"id": n, **random_object(rng, images[owner], n % 6)} for n, owner in enumerate(owners)
        ],
        "categories": [{"id": n, "name": f"kind {n}"} for n in (24, 11, 3, 20)],
    }


def write_coco(folder, annotations, content=None):
    """Gives the reader's arguments. `content` is another spelling of the annotations."""
    write_files(folder, [image["file_name"] for image in annotations["images"]])
    content = json.dumps(annotations) if content is None else content
    path = folder / "annotations.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"file_root": str(folder), "annotations_file": str(path)}

"""Training patches for 3-D segmentation, from npy files. Saves a picture of a slice of each."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from gallery import contact_sheet
from numpy.typing import NDArray

import stoker
from stoker import fn, pipeline_def

COLOURS = np.array([[0, 0, 0], [255, 60, 40], [40, 160, 255], [60, 220, 60]])


def generated_scans(root: Path, count: int = 16) -> Path:
    """Noisy volumes, each with a bright ball of class 1 and a dark one of class 2."""
    rng = np.random.default_rng(0)
    root.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        shape = rng.integers(64, 96, 3)
        mask = np.zeros(shape, np.uint8)
        for label in (1, 2):
            centre, radius = rng.integers(12, shape - 12), rng.integers(8, 16)
            distance = np.linalg.norm(np.indices(mask.shape).T - centre, axis=-1).T
            mask[distance < radius] = label
        image = np.array([0, 2, -2])[mask] + rng.normal(0, 0.3, shape)
        np.save(root / f"case_{index:03}_x.npy", image.astype(np.float32)[None])
        np.save(root / f"case_{index:03}_y.npy", mask[None])
    return root


@pipeline_def(batch_size=16, seed=1)
def patches(root: Path, side: int, foreground_prob: float = 0.7) -> Any:
    shape = [1, side, side, side]
    mask = fn.readers.numpy(file_root=root, file_filter="*_y.npy")
    start, end = fn.segmentation.random_object_bbox(
        mask, format="start_end", foreground_prob=foreground_prob, k_largest=2
    )
    anchor = fn.roi_random_crop(mask, roi_start=start, roi_end=end, crop_shape=shape)

    # The mask decides where the patch is, so no more than that is read of the image.
    where, extents, axes = anchor[1:], shape[1:], [1, 2, 3]
    image = fn.readers.numpy(
        file_root=root, file_filter="*_x.npy", roi_start=where, roi_shape=extents, roi_axes=axes
    )
    mask = fn.slice(mask, start=where, shape=extents, axes=axes)

    flips = {way: fn.random.coin_flip() for way in ("horizontal", "vertical", "depthwise")}
    image, mask = (fn.flip(fn.reshape(x, layout="CDHW"), **flips) for x in (image, mask))
    return fn.noise.gaussian(image * fn.random.uniform(range=[0.7, 1.3]), stddev=0.1), mask


def overlay(image: NDArray[Any], mask: NDArray[Any]) -> NDArray[np.uint8]:
    """The slice with the most foreground, with that tinted."""
    depth = np.count_nonzero(mask[0], axis=(1, 2)).argmax()
    grey, labels = np.clip(128 + 40 * image[0, depth, ..., None], 0, 255), mask[0, depth]
    tint = COLOURS[labels.astype(int) % len(COLOURS)]
    return np.asarray(np.where(labels[..., None] > 0, (grey + tint) / 2, grey), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, help="has images NAME_x.npy and masks NAME_y.npy, as CDHW"
    )
    parser.add_argument("--side", type=int, default=48, help="of a patch")
    parser.add_argument("--sheet", type=Path, default=Path("build/volumes.png"))
    options = parser.parse_args()

    root = options.data or generated_scans(Path("build/scans"))
    # The loader keeps the two readers in step.
    loader = stoker.Loader(patches(root, options.side), shuffle=True, seed=1)
    images, masks = next(iter(loader))
    options.sheet.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(list(map(overlay, images, masks))).save(options.sheet)
    print(options.sheet)


if __name__ == "__main__":
    try:
        main()
    except stoker.Error as error:
        sys.exit(str(error))

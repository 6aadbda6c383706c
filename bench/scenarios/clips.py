"""CPU time for each frame, when an operator gets clips and when it gets the same frames as images.

The two take turns on one worker, and the least times count.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

import stoker
from bench.compare.work import MEAN, STD
from stoker import fn, types
from stoker.auto_aug import auto_augment, rand_augment, trivial_augment

Operator = Callable[[Any], Any]
CLIPS = 2
MATRIX = [0.9, 0.2, 3.0, -0.2, 0.9, 30.0]
normalized = partial(fn.crop_mirror_normalize, crop=(192, 192), mirror=1, mean=MEAN, std=STD)

# A pair is for images and for clips, where their arguments differ.
OPERATORS: dict[str, Operator | tuple[Operator, Operator]] = {
    "resize": partial(fn.resize, size=(160, 160)),
    "resize to floats": partial(fn.resize, size=(160, 160), dtype=types.FLOAT),
    "resize, then crop": lambda x: fn.crop(fn.resize(x, size=(256, 256)), crop=(112, 112)),
    "resize as Pillow": partial(fn.resize, size=(160, 160), compat="pillow"),
    "resize as torch": partial(fn.resize, size=(160, 160), compat="torch"),
    "random_resized_crop": partial(fn.random_resized_crop, size=(160, 160), random_area=(0.5, 0.5)),
    "resize_crop_mirror": partial(
        fn.resize_crop_mirror, resize_shorter=160, crop=(128, 128), mirror=1
    ),
    "crop": partial(fn.crop, crop=(192, 192)),
    "random_crop": partial(fn.random_crop, size=(192, 192), padding=[8]),
    "pad_image": partial(fn.pad_image, padding=[8], mode="reflect"),
    "slice": partial(fn.slice, start=(8, 8), shape=(192, 192)),
    "crop_mirror_normalize FCHW": (normalized, partial(normalized, output_layout="FCHW")),
    "crop_mirror_normalize CFHW": (normalized, partial(normalized, output_layout="CFHW")),
    "crop_mirror_normalize FHWC": partial(normalized, output_layout=""),
    "flip": fn.flip,
    "transpose FCHW": (
        partial(fn.transpose, perm=(2, 0, 1)),
        partial(fn.transpose, perm=(0, 3, 1, 2)),
    ),
    "transpose CFHW": (
        partial(fn.transpose, perm=(2, 0, 1)),
        partial(fn.transpose, perm=(3, 0, 1, 2)),
    ),
    "rotate": partial(fn.rotate, angle=20, keep_size=True, fill_value=0),
    "rotate as Pillow": partial(fn.rotate, angle=20, compat="pillow"),
    "warp_affine": partial(fn.warp_affine, matrix=MATRIX),
    "color_twist": partial(fn.color_twist, hue=20, contrast=1.2),
    "brightness_contrast": partial(fn.brightness_contrast, brightness=1.1, contrast=1.2),
    "hsv": partial(fn.hsv, hue=20, saturation=0.8),
    "color_space_conversion": partial(
        fn.color_space_conversion, image_type=types.RGB, output_type=types.YCbCr
    ),
    "enhance": partial(fn.enhance, brightness=1.1, contrast=0.8, saturation=1.2, hue=0.1),
    "equalize": fn.equalize,
    "auto_contrast": fn.auto_contrast,
    "posterize": partial(fn.posterize, bits=3),
    "solarize": fn.solarize,
    "sharpness": partial(fn.sharpness, factor=1.5),
    "gaussian_blur": partial(fn.gaussian_blur, sigma=1.5),
    "laplacian": fn.laplacian,
    "filter": lambda x: fn.filter(x, np.full((3, 3), 1 / 9, np.float32)),
    "jpeg_compression_distortion": fn.jpeg_compression_distortion,
    "erase": partial(fn.erase, anchor=(20, 20), shape=(60, 60), axis_names="HW"),
    "random_erase": partial(fn.random_erase, probability=1, scale=(0.1, 0.1)),
    "grid_mask": partial(fn.grid_mask, tile=32),
    "paste": partial(fn.paste, ratio=1.2, fill_value=0),
    "normalize each frame": partial(fn.normalize, axis_names="HW"),
    "normalize the clip": (
        partial(fn.normalize, axis_names="HW"),
        partial(fn.normalize, axis_names="FHW"),
    ),
    "noise.gaussian": fn.noise.gaussian,
    "noise.shot": fn.noise.shot,
    "noise.salt_and_pepper": fn.noise.salt_and_pepper,
    "rand_augment": partial(rand_augment.rand_augment, n=2, m=9),
    "auto_augment": auto_augment.auto_augment,
    "trivial_augment": trivial_augment.trivial_augment_wide,
}


def pipeline(operator: Operator, samples: np.ndarray, layout: str) -> stoker.Pipeline:
    def graph() -> Any:
        return operator(fn.reshape(fn.readers.indexed(samples), layout=layout))

    return stoker.pipeline_def(graph)(batch_size=len(samples), num_threads=1, seed=1)


def seconds_per_batch(pipe: stoker.Pipeline, seconds: float) -> float:
    pipe.run()
    start, batches = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        pipe.run()
        batches += 1
    return spent / batches


def compare(name: str, clips: np.ndarray, options: argparse.Namespace) -> None:
    entry = OPERATORS[name]
    on_images, on_clips = entry if isinstance(entry, tuple) else (entry, entry)
    images = clips.reshape(-1, *clips.shape[2:])
    ways = [(on_images, images, "HWC"), (on_clips, clips, "FHWC")]
    # A clip draws one augmentation for all its frames, so its mean takes longer to settle.
    seconds = options.seconds * (10 if name.endswith("_augment") else 1)
    times = [
        [seconds_per_batch(pipeline(*way), seconds) for way in ways]
        for _ in tqdm(range(options.rounds), name, leave=False, disable=None)
    ]
    image, clip = np.min(times, axis=0) / len(images) * 1e6
    print(f"{name:30}{image:8.1f}{clip:8.1f}{clip / image:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="how their names start; by default, all")
    parser.add_argument("--frames", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    names = [name for name in OPERATORS if name.startswith(tuple(options.operators or [""]))]
    if not names:
        parser.error(f"there is no operator {options.operators[0]}")
    shape = (CLIPS, options.frames, 224, 224, 3)
    clips = np.random.default_rng(0).integers(0, 256, shape, np.uint8)

    print(f"{'microseconds for each frame':30}{'image':>8}{'clip':>8}{'ratio':>8}")
    for name in names:
        try:
            compare(name, clips, options)
        except stoker.Error as error:
            print(f"{name:30}refused: {str(error).splitlines()[0]}")


if __name__ == "__main__":
    main()

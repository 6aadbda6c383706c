"""Runs the ImageNet training pipeline, reports its speed, and saves a picture of one batch."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

from gallery import generated_folder
from tqdm import tqdm

import stoker
from stoker import fn, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def(batch_size=64, seed=1)
def train(root: Path) -> Any:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True, name="reader")
    images = fn.resize(fn.decoders.image_random_crop(jpegs), size=[224, 224])
    images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)
    return images, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="has a folder of images for each class")
    parser.add_argument("--batches", type=int, default=64)
    parser.add_argument("--sheet", type=Path, default=Path("build/demo.png"))
    options = parser.parse_args()

    pipe = train(options.data or generated_folder(Path("build/pictures")))
    sheet = pipe.preview()
    start, count = time.perf_counter(), options.batches * pipe.batch_size
    with tqdm(total=count, unit=" images", disable=None) as progress:
        for _ in range(options.batches):
            progress.update(len(pipe.run()[0]))
    rate = count / (time.perf_counter() - start)
    files = pipe.epoch_size("reader")
    print(f"{rate:,.0f} images/s on {pipe.num_threads} threads, from {files} files")

    options.sheet.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(options.sheet)
    print(f"The first batch is in {options.sheet}")


if __name__ == "__main__":
    try:
        main()
    except stoker.Error as error:
        sys.exit(str(error))

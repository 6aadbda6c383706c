"""How far each loader's val images are from Stoker's, which shows whether the work is equal."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import stoker
from bench.compare.contenders import Contender
from bench.compare.runners import augment
from bench.compare.work import MEAN, SIDE, STD, list_files
from stoker import fn

SAMPLES = 16


def our_images(folder: Path, stretched: bool) -> Any:
    def graph() -> Any:
        files, _ = fn.readers.file(file_root=str(folder))
        if not stretched:
            return augment(fn, "val", files, None, False)
        images = fn.resize(fn.decoders.image(files), size=(SIDE, SIDE))
        return fn.crop_mirror_normalize(images, mean=MEAN, std=STD)

    pipe = stoker.pipeline_def(graph)(batch_size=SAMPLES, num_threads=1, device_id=None)
    return np.array(pipe.run()[0].as_tensor())


def aligned_distance(a: Any, b: Any) -> float:
    """Libraries round the crop's corner differently, so a shift of one pixel is forgiven."""
    shifts = [b[:, y : y + SIDE - 2, x : x + SIDE - 2] for y in range(3) for x in range(3)]
    return min(float(np.abs(a[:, 1:-1, 1:-1] - c).mean((1, 2)) @ STD) for c in shifts) / 3


def distance(theirs: Any, ours: Any) -> float:
    """The mean, in levels of 255. Loaders shuffle, so each image is paired with the nearest."""
    if theirs.shape[-1] == 3:
        theirs = theirs.transpose(0, 3, 1, 2)
    if (theirs.shape, theirs.dtype) != (ours.shape, ours.dtype):
        raise ValueError(f"wanted {ours.dtype} {ours.shape}, got {theirs.dtype} {theirs.shape}")
    nearest = [ours[np.abs(ours - image).mean((1, 2, 3)).argmin()] for image in theirs]
    return float(np.mean(list(map(aligned_distance, theirs, nearest))))


def differences(loaders: list[Contender], data: Path) -> dict[str, float]:
    """On a sample of the files. A loader that stretches them is compared with stretched ones."""
    files, found = list_files(data), {}
    with tempfile.TemporaryDirectory() as scratch:
        sample, dump = Path(scratch, "sample"), Path(scratch, "batch.npy")
        (sample / "class").mkdir(parents=True)
        for i in range(SAMPLES):
            path = Path(files[i * len(files) // SAMPLES][0])
            shutil.copyfile(path, sample / "class" / f"{i}{path.suffix}")
        for loader in loaders:
            loader.run("val", sample, 0, f"--batch-size={SAMPLES}", f"--dump={dump}")
            found[loader.name] = distance(np.load(dump), our_images(sample, loader.stretches_val))
    return found

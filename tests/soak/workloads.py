"""What the soak reads, and what Pillow and NumPy say that it should give.

Each pipeline gives an image, and which of a few variants it drew for it.
"""

import io
import tarfile
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from stoker import fn, types

SIDE, WINDOWS = 224, 3
PROBED = slice(8, -8, 13)  # At the edges, DALI's resize is not Pillow's.
SIZES = [(500, 375), (500, 375), (500, 333), (375, 500), (500, 500), (640, 480)]
SHARDS = 8


@dataclass
class Workload:
    graph: Callable
    batch_size: int
    expected: np.ndarray  # by index and variant: the probed pixels
    probed: slice  # of the rows, and of the columns
    tolerance: int
    bad: set[int]


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def choose_bad(rng, count, one_in):
    return sorted(rng.choice(count, max(count // one_in, 4), replace=False).tolist())


def spoiled(data, way):
    return [data[: len(data) * 6 // 10], b"", b"<html>Not Found</html>", data[:20]][way % 4]


def small_samples(folder, count):
    """Lossless images of 8x8 in tar shards, which are flipped at random."""
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (count, 8, 8, 3), np.uint8)
    kinds = ["PPM", "BMP", "PPM", "PNG"]
    files = [encoded(Image.fromarray(x), kinds[i % 4]) for i, x in enumerate(pixels)]
    bad = choose_bad(rng, count, 1000)
    for way, index in enumerate(bad):
        files[index] = spoiled(files[index], way)
    paths = [folder / f"{shard}.tar" for shard in range(SHARDS)]
    for path, indices in zip(paths, np.array_split(range(count), SHARDS), strict=True):
        with tarfile.open(path, "w") as archive:
            for index in indices:
                member = tarfile.TarInfo(f"{index}.image")
                member.size = len(files[index])
                archive.addfile(member, io.BytesIO(files[index]))

    def graph():
        images = fn.decoders.image(fn.readers.webdataset(paths=paths, ext="image"))
        flips = fn.random.coin_flip()
        return fn.flip(images, horizontal=flips), flips

    return Workload(graph, 256, np.stack([pixels, pixels[:, :, ::-1]], 1), slice(None), 0, set(bad))


def write_photos(folder, count, rng):
    """Like ImageNet's: about 110 kB, mostly not subsampled, and a few progressive or grey."""
    grain = rng.normal(0, 9, (640, 640, 1)).astype(np.int16)
    paths = [folder / f"{index}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        width, height = SIZES[rng.integers(len(SIZES))]
        colours = Image.fromarray(rng.integers(30, 226, (12, 16, 3), np.uint8))
        smooth = np.asarray(colours.resize((width, height), Image.Resampling.BILINEAR))
        image = Image.fromarray((smooth + grain[:height, :width]).clip(0, 255).astype(np.uint8))
        image.convert("L" if index % 50 == 7 else "RGB").save(
            path, quality=94, subsampling=0 if index % 5 else 2, progressive=index % 50 == 3
        )
    return paths


def mix_in_bad_files(folder, paths, rng):
    """Gives their indices. The first is missing."""
    bad = choose_bad(rng, len(paths), 200)
    whole = encoded(Image.fromarray(rng.integers(0, 256, (375, 500, 3), np.uint8)), "JPEG")
    for way, index in enumerate(bad):
        paths[index] = folder / f"bad {index}.jpg"
        if way > 0:
            paths[index].write_bytes(spoiled(whole, way - 1))
    return bad


def windows_and_probes(path, rng):
    """Random windows, as x, y, width and height, and some pixels of each once it is resized."""
    with Image.open(path) as file:
        image = file.convert("RGB")
    shapes = np.ceil(rng.uniform(0.25, 1, (WINDOWS, 2)) * image.size).astype(int)
    corners = rng.integers(0, image.size - shapes + 1)
    crops = (image.crop((*at, *(at + shape))) for at, shape in zip(corners, shapes, strict=True))
    resized = (np.asarray(crop.resize((SIDE, SIDE), Image.Resampling.BILINEAR)) for crop in crops)
    return np.hstack([corners, shapes]), [x[PROBED, PROBED] for x in resized]


def photos(folder, count, data=None):
    """Crops of photos, which are made up, or are chosen among the JPEGs under `data`."""
    rng = np.random.default_rng(0)
    if data:
        found = sorted(
            x for x in data.resolve().rglob("*") if x.suffix.lower() in (".jpg", ".jpeg")
        )
        if len(found) < 8:
            raise SystemExit(f"{data} has {len(found)} JPEG files, and the soak needs 8 or more")
        paths = [found[i] for i in rng.permutation(len(found))[:count]]
    else:
        paths = write_photos(folder, count, rng)
    bad = set(mix_in_bad_files(folder, paths, rng))
    side = len(range(SIDE)[PROBED])
    windows = np.ones((len(paths), WINDOWS, 4), np.int32)
    expected = np.zeros((len(paths), WINDOWS, side, side, 3), np.uint8)
    for index in sorted(set(range(len(paths))) - bad):
        try:
            windows[index], expected[index] = windows_and_probes(paths[index], rng)
        except OSError:
            bad.add(index)

    def graph():
        files, _ = fn.readers.file(files=paths)
        variant = fn.random.uniform(values=range(WINDOWS), dtype=types.INT32)
        window = fn.readers.indexed(windows)[variant]
        crops = fn.decoders.image_slice(files, start=window[:2], shape=window[2:], axis_names="WH")
        return fn.resize(crops, size=(SIDE, SIDE)), variant

    return Workload(graph, 32, expected, PROBED, 2, bad)

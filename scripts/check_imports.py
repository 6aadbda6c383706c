"""Stoker, Pillow, OpenCV and PyTorch each bring codecs. In any order of import, each must work."""

import importlib
import io
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

MODULES = ["stoker", "PIL.Image", "cv2", "torchvision"]
FORMATS: dict[str, dict[str, Any]] = {
    "JPEG": {"progressive": True},  # which Stoker leaves to libjpeg
    "PNG": {},
    "WEBP": {"lossless": True},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def decoded_by_stoker(stoker: Any, file: Any) -> Any:
    def graph() -> Any:
        return stoker.fn.decoders.image(stoker.fn.external_source(lambda: [file]))

    return stoker.pipeline_def(graph, batch_size=1)().run()[0].at(0)


def decode_with_all(order: list[str]) -> None:
    loaded = {name: importlib.import_module(name) for name in order}
    stoker, pillow, opencv, vision = (loaded[name] for name in MODULES)
    np, torch = map(importlib.import_module, ("numpy", "torch"))
    pixels = np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)
    for kind, options in FORMATS.items():
        pillow.fromarray(pixels).save(saved := io.BytesIO(), kind, **options)
        file, expected = np.frombuffer(saved.getvalue(), np.uint8), np.array(pillow.open(saved))
        images = {
            "Stoker": decoded_by_stoker(stoker, file),
            "OpenCV": opencv.imdecode(file, opencv.IMREAD_COLOR)[..., ::-1],
        }
        if kind != "TIFF":
            images["torchvision"] = vision.io.decode_image(torch.tensor(file)).permute(1, 2, 0)
        for decoder, image in images.items():
            np.testing.assert_array_equal(np.asarray(image), expected, f"{kind} by {decoder}")


def check(order: tuple[str, ...]) -> None:
    subprocess.run([sys.executable, __file__, *order], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        decode_with_all(sys.argv[1:])
    else:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(check, itertools.permutations(MODULES)))

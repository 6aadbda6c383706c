"""Stoker, PyAV, OpenCV and torchcodec each load an FFmpeg. In any order, each must decode a video.

This needs a build from source, since the wheel has no media module. By default Stoker comes first,
between and last; --all tries every order.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

FRAMES, HEIGHT, WIDTH = 12, 48, 64
TOLERANCE = 3  # levels, on average: they convert colours in different ways


def by_stoker(path: str) -> Any:
    stoker = import_module("stoker")

    def graph() -> Any:
        return stoker.fn.readers.video(filenames=path, sequence_length=FRAMES)

    return stoker.pipeline_def(graph, batch_size=1)().run()[0].at(0)


def by_pyav(path: str) -> Any:
    with import_module("av").open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def by_opencv(path: str) -> Any:
    capture = import_module("cv2").VideoCapture(path)
    return [capture.read()[1][..., ::-1] for _ in range(FRAMES)]


def by_torchcodec(path: str) -> Any:
    return import_module("torchcodec.decoders").VideoDecoder(path, dimension_order="NHWC")[:]


DECODERS = {"stoker": by_stoker, "av": by_pyav, "cv2": by_opencv, "torchcodec": by_torchcodec}
ORDERS = [
    ("stoker", "av", "cv2", "torchcodec"),
    ("cv2", "av", "stoker", "torchcodec"),
    ("torchcodec", "av", "cv2", "stoker"),
]


def grey_frames() -> Any:
    """Each is brighter than the last, so a wrong frame shows."""
    ramp = np.arange(FRAMES)[:, None, None, None] * 12 + np.arange(WIDTH)[:, None]
    return np.broadcast_to(ramp, (FRAMES, HEIGHT, WIDTH, 3))


def write_video(path: Path) -> None:
    source = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -i -"
    command = f"ffmpeg -v error {source} -c:v libx264 -crf 10 -pix_fmt yuv420p".split()
    subprocess.run([*command, path], input=grey_frames().astype(np.uint8).tobytes(), check=True)


def decode_in_order(path: str, order: list[str]) -> None:
    """Each decodes before the next is imported, since Stoker loads FFmpeg at its first video.
    The second pass shows that the later ones have not broken the earlier."""
    for name in order * 2:
        difference = np.abs(np.asarray(DECODERS[name](path)) - grey_frames()).mean()
        if difference >= TOLERANCE:
            sys.exit(f"the frames of {name} are off by {difference:.1f} levels")


def passes(path: Path, order: tuple[str, ...]) -> bool:
    command = [sys.executable, __file__, "--decode", str(path), *order]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if done.returncode or done.stderr:
        print(f"{', '.join(order)}: status {done.returncode}\n{done.stderr}", file=sys.stderr)
    return not (done.returncode or done.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="try every order")
    parser.add_argument("--decode", nargs="+", help="a video and an order, for this process")
    options = parser.parse_args()
    if options.decode:
        decode_in_order(options.decode[0], options.decode[1:])
        return 0
    orders = itertools.permutations(DECODERS) if options.all else ORDERS
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        write_video(path := Path(folder, "ramp.mp4"))
        results = list(pool.map(lambda order: passes(path, order), orders))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

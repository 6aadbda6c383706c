"""Made-up videos whose class is the way in which shapes move. No single frame gives it away."""

import itertools
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

DIRECTIONS = {"down": (1, 0), "left": (0, -1), "right": (0, 1), "up": (-1, 0)}
FRAMES, HEIGHT, WIDTH = 40, 72, 96


def moving_shapes(rng: np.random.Generator, direction: str) -> Any:
    """What leaves at one edge comes back at the other."""
    image = Image.new("RGB", (WIDTH, HEIGHT))
    for _ in range(12):
        x, y, radius, sides = rng.integers([0, 0, 6, 3], [WIDTH, HEIGHT, 14, 7]).tolist()
        colour = tuple(rng.integers(96, 256, 3).tolist())
        ImageDraw.Draw(image).regular_polygon((x, y, radius), sides, int(rng.integers(90)), colour)
    shifts = np.outer(range(FRAMES), DIRECTIONS[direction])
    return np.stack([np.roll(np.asarray(image), shift, axis=(0, 1)) for shift in shifts])


def write_videos(folder: Path, videos: list[Any]) -> list[Path]:
    """One run of ffmpeg encodes them all and cuts them apart, since it is slow to start."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {FRAMES} -i -"
    encoder = f"-c:v libx264 -preset ultrafast -pix_fmt yuv420p -g {FRAMES}"
    cutter = "-f segment -segment_time 1 -reset_timestamps 1 %04d.mp4"
    command = f"ffmpeg -v error -y {source} {encoder} {cutter}".split()
    subprocess.run(command, input=np.stack(videos).tobytes(), cwd=folder, check=True)
    return sorted(folder.glob("*.mp4"))


def generated_videos(root: Path, train: int = 16, val: int = 8) -> Path:
    """train/ and val/, with so many videos in the folder of each class."""
    if not root.exists():
        partial, rng = root.with_name(root.name + ".partial"), np.random.default_rng(0)
        partial.mkdir(parents=True, exist_ok=True)
        places = list(itertools.product(["train"] * train + ["val"] * val, DIRECTIONS))
        paths = write_videos(partial, [moving_shapes(rng, direction) for _, direction in places])
        for path, (split, direction) in zip(paths, places, strict=True):
            (partial / split / direction).mkdir(parents=True, exist_ok=True)
            path.rename(partial / split / direction / path.name)
        partial.rename(root)
    return root

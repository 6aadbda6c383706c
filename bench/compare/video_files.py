"""Made-up videos for the benchmarks. They need the ffmpeg program."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from bench.compare.work import generated_data, list_files

FOLDER = Path(__file__).resolve().parents[2] / "build/videos"
SECONDS = 10

# Width, height, and the strength of grain that brings the bit rate to between 0.5 and 1 Mbit/s.
KINETICS, WEB = (340, 256, 9), (640, 480, 6)


def ffmpeg(*arguments: object, stdin: bytes = b"") -> None:
    if not shutil.which("ffmpeg"):
        sys.exit("Making these files needs the ffmpeg program")
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], input=stdin, check=True)


def film(picture: str, path: Path, width: int, height: int, grain: int) -> None:
    """A camera pans over the picture, by fractions of a pixel. libx264 keeps its defaults."""
    with Image.open(picture) as image:  # Reduced, so that its own grain becomes texture.
        image.reduce(2).save(still := io.BytesIO(), "PNG")
    pan = "(iw-ow)/2*(1+sin(t*0.7)):(ih-oh)/2*(1+cos(t*0.5))"
    filters = [
        f"scale={3 * width}:{3 * height},format=yuv420p,loop=-1:1",
        f"crop={2 * width}:{2 * height}:{pan}:exact=1,scale={width}:{height},setsar=1",
        f"noise=c0s={grain}:c0f=t",
    ]
    encoding = "-vf", ",".join(filters), "-t", SECONDS, "-c:v", "libx264"
    ffmpeg("-framerate", 30, "-i", "-", *encoding, path, stdin=still.getvalue())


def generated_videos(count: int = 12) -> Path:
    """A folder with one class. Three of four videos have Kinetics' usual size."""
    if not FOLDER.exists():
        partial = FOLDER.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        (partial / "pans").mkdir(parents=True)
        pictures = list_files(generated_data())
        for i in tqdm(range(count), "Making videos", disable=None):
            picture, _ = pictures[i * len(pictures) // count]
            film(picture, partial / f"pans/{i:02}.mp4", *(WEB if i % 4 == 3 else KINETICS))
        partial.rename(FOLDER)
    return FOLDER

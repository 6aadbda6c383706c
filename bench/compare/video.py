"""Stoker against the video loaders that are installed, on the same files and cores.

The work: clips of 16 frames, 4 apart, from every 8th frame, shuffled; a random crop resized to
224x224, mirrored and normalised; batches of 4.

install_peers.sh installs the peers for --peers. DALI_PYTHON names another interpreter that has
DALI, which must be conda-forge's build to decode H.264 on the CPU. Each figure is the median of
some rounds, in which the loaders take turns. "differs" is the mean distance of one clip's decoded
pixels from Stoker's, in levels of 255.
"""

import argparse
import functools
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bench.compare.contenders import Contender, installed
from bench.compare.side_by_side import processor
from bench.compare.video_files import generated_videos
from bench.compare.video_runners import list_videos
from bench.compare.work import CORES

TOLERANCE = 3  # levels

contender = functools.partial(Contender, program="bench.compare.video_runners")
CONTENDERS = [
    contender("stoker", "Stoker", "stoker", "stoker"),
    contender("torchcodec", "torchcodec", "torchcodec", "torchcodec", home="torchcodec"),
    contender("decord", "decord", "decord", "decord", home="decord"),
    contender("dali", "DALI", "dali", "nvidia.dali", home="dali-video", variable="DALI_PYTHON"),
]


def decoded_clip(loader: Contender, data: Path) -> Any:
    """The last of a batch, since the first needs no seek."""
    with tempfile.NamedTemporaryFile(suffix=".npy") as dump:
        loader.run("decode", data, 0, f"--dump={dump.name}")
        return np.load(dump.name)[-1].astype(np.int16)


def differences(loaders: list[Contender], data: Path) -> list[float]:
    """From the first loader. Exits if one gives other frames, since its rate would mean nothing."""
    clips = [decoded_clip(loader, data) for loader in loaders]
    found = []
    for loader, clip in zip(loaders, clips, strict=True):
        if clip.shape != clips[0].shape:
            sys.exit(f"{loader.name} gives a clip of {clip.shape}, and Stoker of {clips[0].shape}")
        found.append(float(np.abs(clip - clips[0]).mean()))
        if found[-1] >= TOLERANCE:
            sys.exit(f"{loader.name}'s frames differ from Stoker's by {found[-1]:.1f} levels")
    return found


def compare(loaders: list[Contender], data: Path, seconds: float, rounds: int) -> None:
    """The first loader is Stoker."""
    differs = differences(loaders, data)
    rates: dict[str, list[float]] = {loader.name: [] for loader in loaders}
    for loader in tqdm(loaders * rounds, leave=False, disable=None):
        rates[loader.name].append(loader.run("train", data, seconds)["rate"])
    print(f"{'loader':12}{'version':18}{'clips/s':>9}{'range':>14}{'lead':>8}{'differs':>9}")
    for loader, difference in zip(loaders, differs, strict=True):
        own = rates[loader.name]
        rate, spread = statistics.median(own), f"{min(own):.1f}-{max(own):.1f}"
        lead = "" if loader is loaders[0] else f"{statistics.median(rates['stoker']) / rate:.2f}x"
        figures = f"{rate:9.1f}{spread:>14}{lead:>8}{difference:9.2f}"
        print(f"{loader.name:12}{loader.version:18}{figures}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="has videos at any depth; by default, made up")
    parser.add_argument("--peers", type=Path, help="the folder given to install_peers.sh")
    parser.add_argument(
        "--against",
        action="append",
        choices=[peer.name for peer in CONTENDERS[1:]],
        help="only this peer, which must be there; may be repeated",
    )
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.data and not list_videos(options.data):
        parser.error(f"there are no videos in {options.data}")
    if options.peers and not options.peers.is_dir():
        parser.error(f"there is no folder {options.peers} for --peers")
    return options


def main() -> None:
    options = parse_options()
    loaders = installed(options.peers, options.against, CONTENDERS)
    data = options.data or generated_videos()
    print(f"{len(list_videos(data))} videos, on {CORES} cores of {processor()}", flush=True)
    compare(loaders, data, options.seconds, options.rounds)


if __name__ == "__main__":
    main()

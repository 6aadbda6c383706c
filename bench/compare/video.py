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
from pathlib import Path

from bench.compare.contenders import Contender, installed
from bench.compare.rounds import compare, parse_options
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="has videos at any depth; by default, made up")
    options = parse_options(parser, CONTENDERS)
    if options.data and not list_videos(options.data):
        parser.error(f"there are no videos in {options.data}")
    loaders = installed(options.peers, options.against, CONTENDERS)
    data = options.data or generated_videos()
    print(f"{len(list_videos(data))} videos, on {CORES} cores of {processor()}", flush=True)
    compare(loaders, data, options, "clips/s", TOLERANCE)


if __name__ == "__main__":
    main()

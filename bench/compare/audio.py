"""Stoker against the speech loaders that are installed, on the same files and cores.

The work: shuffled FLAC or WAV files at 16 kHz become 80 log-mel features for every 10 ms, from
windows of 25 ms and an FFT of 512; batches of 32.

install_peers.sh installs the peers for --peers, and DALI_PYTHON names another interpreter that has
DALI. Each figure is the median of some rounds, in which the loaders take turns. "differs" is the
mean distance of one recording's features from Stoker's, in decibels.
"""

import argparse
import functools
import shutil
import tempfile
from pathlib import Path

from bench.compare.audio_runners import RATE, list_recordings
from bench.compare.contenders import Contender, installed
from bench.compare.rounds import compare, parse_options
from bench.compare.side_by_side import processor
from bench.compare.video_files import ffmpeg
from bench.compare.work import CORES

FORMATS = ("flac", "wav")
TOLERANCE = 0.01  # decibels

contender = functools.partial(Contender, program="bench.compare.audio_runners")
CONTENDERS = [
    contender("stoker", "Stoker", "stoker", "stoker"),
    contender("dali", "DALI", "dali", "nvidia.dali", home="dali", variable="DALI_PYTHON"),
    contender("torchaudio", "torchaudio", "torchaudio", "torchaudio", home="torchaudio"),
]


def make_up(folder: Path, form: str, count: int = 16) -> None:
    """2 to 8 seconds of noise in syllables. As FLAC it takes 10 bits a sample, as speech does."""
    syllables = "lowpass=2000,volume=0.05+abs(sin(9*t)):eval=frame"
    for i in range(count):
        noise = f"anoisesrc=r={RATE}:d={2 + 6 * i / count}:c=pink:a=0.4:n=160:seed={i},{syllables}"
        ffmpeg("-f", "lavfi", "-i", noise, "-sample_fmt", "s16", folder / f"{i}.{form}")


def convert(sources: list[str], folder: Path, form: str) -> None:
    """Files that have the format already are left as their encoder made them."""
    for i, source in enumerate(sources):
        if source.lower().endswith(form):
            shutil.copy(source, folder / f"{i}.{form}")
        else:
            ffmpeg("-i", source, folder / f"{i}.{form}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="append", choices=FORMATS, help="by default, both")
    parser.add_argument("--data", type=Path, help="has some FLAC or WAV files; by default, made up")
    options = parse_options(parser, CONTENDERS)
    if options.data and not list_recordings(options.data):
        parser.error(f"there are no FLAC or WAV files in {options.data}")
    loaders = installed(options.peers, options.against, CONTENDERS)
    for form in options.format or FORMATS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if options.data:
                convert(list_recordings(options.data), folder, form)
            else:
                make_up(folder, form)
            count = len(list_recordings(folder))
            print(f"{count} {form} files, on {CORES} cores of {processor()}", flush=True)
            compare(loaders, folder, options, "files/s", TOLERANCE)


if __name__ == "__main__":
    main()

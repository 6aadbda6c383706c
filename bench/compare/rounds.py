"""What the comparisons on video and on audio share: their options, rounds and table."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bench.compare.contenders import Contender


def parse_options(
    parser: argparse.ArgumentParser, contenders: list[Contender]
) -> argparse.Namespace:
    parser.add_argument("--peers", type=Path, help="the folder given to install_peers.sh")
    parser.add_argument(
        "--against",
        action="append",
        choices=[peer.name for peer in contenders[1:]],
        help="only this peer, which must be there; may be repeated",
    )
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.peers and not options.peers.is_dir():
        parser.error(f"there is no folder {options.peers} for --peers")
    return options


def last_sample(loader: Contender, data: Path) -> Any:
    """The last of a batch, since the first may need no seek."""
    with tempfile.NamedTemporaryFile(suffix=".npy") as dump:
        loader.run("check", data, 0, f"--dump={dump.name}")
        return np.load(dump.name)[-1].astype(np.float32)


def differences(loaders: list[Contender], data: Path, tolerance: float) -> list[float]:
    """From the first loader. Exits if one gives other data, since its rate would mean nothing."""
    samples = [last_sample(loader, data) for loader in loaders]
    found = []
    for loader, sample in zip(loaders, samples, strict=True):
        if sample.shape != samples[0].shape:
            sys.exit(f"{loader.name} gives {sample.shape}, and Stoker {samples[0].shape}")
        found.append(float(np.abs(sample - samples[0]).mean()))
        if found[-1] >= tolerance:
            sys.exit(f"{loader.name}'s sample differs from Stoker's by {found[-1]:.2f}")
    return found


def compare(
    loaders: list[Contender], data: Path, options: argparse.Namespace, unit: str, tolerance: float
) -> None:
    """The first loader is Stoker."""
    differs = differences(loaders, data, tolerance)
    rates: dict[str, list[float]] = {loader.name: [] for loader in loaders}
    for loader in tqdm(loaders * options.rounds, leave=False, disable=None):
        rates[loader.name].append(loader.run("train", data, options.seconds)["rate"])
    print(f"{'loader':12}{'version':18}{unit:>9}{'range':>16}{'lead':>8}{'differs':>9}")
    for loader, difference in zip(loaders, differs, strict=True):
        own = rates[loader.name]
        rate, spread = statistics.median(own), f"{min(own):.1f}-{max(own):.1f}"
        lead = "" if loader is loaders[0] else f"{statistics.median(rates['stoker']) / rate:.2f}x"
        figures = f"{rate:9.1f}{spread:>16}{lead:>8}{difference:9.2f}"
        print(f"{loader.name:12}{loader.version:18}{figures}")

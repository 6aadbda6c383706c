"""One changed line: PyTorch's DataLoader and Stoker's, on the same data set and transforms.

Run it with a Python that has torchvision. Both loaders get the same arguments. Each figure is the
median of some rounds, in which they take turns; a round is one whole epoch, start-up included.
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchvision import datasets, transforms

from bench.compare.side_by_side import data_for
from stoker.plugin.torchvision import DataLoader

LOADERS: dict[str, Any] = {"torch": torch.utils.data.DataLoader, "stoker": DataLoader}
TRAIN = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
RECIPES = {
    "train": TRAIN,
    "val": [transforms.Resize(256), transforms.CenterCrop(224)],
    "randaugment": [
        *TRAIN,
        transforms.RandAugment(interpolation=transforms.InterpolationMode.BILINEAR),
    ],
    "cifar": [transforms.RandomCrop(32, padding=4), transforms.RandomHorizontalFlip()],
}
TO_FLOATS = [
    transforms.ToTensor(),
    transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
]


def noise_as_cifar(transform: Any) -> Any:
    """What the pixels are does not matter to the speed, so nothing is downloaded."""
    dataset = datasets.CIFAR10.__new__(datasets.CIFAR10)
    datasets.VisionDataset.__init__(dataset, "", transform=transform)
    dataset.data = np.random.default_rng(0).integers(0, 256, (50_000, 32, 32, 3), np.uint8)
    dataset.targets = list(range(10)) * 5_000
    return dataset


def dataset_for(recipe: str, options: argparse.Namespace) -> Any:
    transform = transforms.Compose(RECIPES[recipe] + TO_FLOATS)
    if recipe == "cifar":
        return noise_as_cifar(transform)
    dataset = datasets.ImageFolder(data_for(recipe, options), transform)
    rows = np.linspace(0, len(dataset), options.images, endpoint=False).astype(int)
    return torch.utils.data.Subset(dataset, rows.tolist())


def epoch(loader: Any) -> tuple[float, float]:
    """Images a second, and microseconds of CPU time an image, the workers' included."""
    started, used = time.perf_counter(), sum(os.times()[:4])
    count = sum(len(images) for images, _ in loader)
    return count / (time.perf_counter() - started), (sum(os.times()[:4]) - used) / count * 1e6


def compare(recipe: str, options: argparse.Namespace) -> None:
    dataset = dataset_for(recipe, options)
    arguments = {"shuffle": recipe != "val", "num_workers": options.workers}
    loaders = {name: LOADERS[name](dataset, options.batch_size, **arguments) for name in LOADERS}
    if options.only:
        loaders = {options.only: loaders[options.only]}
    rounds = [[epoch(loader) for loader in loaders.values()] for _ in range(options.rounds)]
    rates, costs = np.median(rounds, axis=0).T
    for name, rate, cost in zip(loaders, rates, costs, strict=True):
        lead = f"{rate / rates[0]:.2f}x" if rate != rates[0] else ""
        print(f"{recipe:16}{name:12}{rate:10,.0f}{cost:14,.1f}{lead:>8}", flush=True)


def add_loader_options(parser: argparse.ArgumentParser, images: int) -> None:
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--images", type=int, default=images, help="in an epoch of photographs")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=LOADERS, help="run one loader, as for a profile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES), help=", ".join(RECIPES))
    add_loader_options(parser, images=4096)
    options = parser.parse_args()
    if unknown := set(options.recipes) - set(RECIPES):
        parser.error(f"there is no recipe {unknown.pop()}")

    print(f"{'recipe':16}{'loader':12}{'images/s':>10}{'CPU us/image':>14}{'lead':>8}")
    for recipe in options.recipes:
        compare(recipe, options)


if __name__ == "__main__":
    main()

"""Trains a small network on a folder that has a folder of images for each class."""

import argparse
from pathlib import Path
from typing import Any

import torch
from gallery import generated_folder
from torch import nn
from tqdm import tqdm

import stoker
from stoker import fn

PICTURES = Path(__file__).resolve().parents[1] / "build/pictures"


@stoker.pipeline_def
def training_pipeline(folder: Path) -> Any:
    files, labels = fn.readers.file(file_root=folder, random_shuffle=True)
    images = fn.decoders.image_random_crop(files, random_area=(0.5, 1))
    images = fn.resize(images, size=(64, 64))
    images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=128, std=64)
    return images, fn.cast(labels[0], dtype=stoker.types.INT64)


def network(folder: Path) -> Any:
    classes = sum(path.is_dir() for path in folder.iterdir())
    layers = []
    for before, after in [(3, 16), (16, 32), (32, 64)]:
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.GroupNorm(4, after), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 8 * 8, classes))


def train_step(model: Any, optimizer: Any, batch: stoker.loader.Batch) -> float:
    """Gives the mean loss. Repeats, which keep the ranks in step, have no weight."""
    images, labels = batch
    weights = torch.tensor(batch.valid)
    losses = nn.functional.cross_entropy(model(images), labels, reduction="none")
    loss = (losses * weights).sum() / weights.sum().clamp(min=1)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="by default, made-up pictures")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=16)
    options = parser.parse_args()
    folder = options.folder or generated_folder(PICTURES)

    torch.manual_seed(0)
    model = network(folder)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4)
    loader = stoker.Loader(
        training_pipeline(folder, batch_size=options.batch_size), seed=1, output="torch"
    )
    for epoch in range(options.epochs):
        progress = tqdm(loader, f"epoch {epoch}", leave=False, disable=None)
        losses = [train_step(model, optimizer, batch) for batch in progress]
        print(f"epoch {epoch}: loss {sum(losses) / len(losses):.3f}")


if __name__ == "__main__":
    main()

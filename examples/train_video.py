"""Trains a small clip classifier. train/ and val/ each have a folder of videos for each class."""

import argparse
from pathlib import Path
from typing import Any

import torch
from moving_shapes import generated_videos
from torch import nn
from train_classifier import train_step

import stoker
from stoker import fn

VIDEOS = Path(__file__).resolve().parents[1] / "build/moving_shapes"
SIDE = 32

# 8 frames, 2 apart. A video that is too short for them repeats its last frame.
CLIP: dict[str, Any] = {"sequence_length": 8, "stride": 2, "pad_mode": "edge"}
# Conv3d wants the channels before the frames.
NORMALIZE: dict[str, Any] = {"mean": 128, "std": 64, "output_layout": "CFHW"}


@stoker.pipeline_def
def training_pipeline(folder: Path) -> Any:
    """Each epoch takes a new clip from each video. All frames of a clip get the same crop."""
    clips, labels = fn.readers.video_clips(file_root=folder, sampling="random", **CLIP)
    clips = fn.random_resized_crop(clips, size=(SIDE, SIDE), random_area=(0.5, 1))
    # If left and right do not matter to your classes, add mirror=fn.random.coin_flip().
    clips = fn.crop_mirror_normalize(clips, **NORMALIZE)
    return clips, fn.cast(labels[0], dtype=stoker.types.INT64)


@stoker.pipeline_def
def validation_pipeline(folder: Path) -> Any:
    clips, labels = fn.readers.video_clips(file_root=folder, sampling="center", **CLIP)
    clips = fn.resize(clips, resize_shorter=SIDE)
    return fn.crop_mirror_normalize(clips, crop=(SIDE, SIDE), **NORMALIZE), labels[0]


def network(classes: int) -> Any:
    layers = []
    for before, after in [(3, 16), (16, 32)]:
        layers += [nn.Conv3d(before, after, 3, 2, 1), nn.BatchNorm3d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(32, classes))


def accuracy(model: Any, loader: stoker.Loader) -> float:
    model.eval()
    hits = []
    with torch.no_grad():
        for batch in loader:
            clips, labels = batch
            hits += (model(clips).argmax(1) == labels)[batch.valid].tolist()
    return float(sum(hits) / len(hits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="by default, made-up videos")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=8)
    options = parser.parse_args()
    data = options.data or generated_videos(VIDEOS)

    training = training_pipeline(data / "train", batch_size=options.batch_size)
    validation = validation_pipeline(data / "val", batch_size=options.batch_size)
    train_loader = stoker.Loader(training, shuffle=True, seed=1, output="torch")
    val_loader = stoker.Loader(validation, output="torch")

    torch.manual_seed(0)
    model = network(classes=sum(path.is_dir() for path in (data / "train").iterdir()))
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    for epoch in range(options.epochs):
        model.train()
        losses = [train_step(model, optimizer, batch) for batch in train_loader]
        loss = sum(losses) / len(losses)
        print(f"epoch {epoch}: loss {loss:.3f}, accuracy {accuracy(model, val_loader):.0%}")


if __name__ == "__main__":
    main()

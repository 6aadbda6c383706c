"""Trains a tiny CLIP on made-up pairs, from a mix of Parquet and tar, in aspect-ratio buckets."""

import argparse
import io
import json
import tarfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from PIL import Image, ImageDraw
from torch import nn

import stoker
from stoker import fn

PAIRS = Path(__file__).resolve().parents[1] / "build/pairs"
COLOURS = ["red", "green", "blue", "yellow", "purple", "pink", "white", "black"]
SIDES = {"triangle": 3, "square": 4, "circle": 64}
SHAPES = stoker.buckets.aspect_shapes(size=48, step=8)
VOCABULARY = 1024


def made_up_pair(rng: np.random.Generator) -> dict[str, Any]:
    width, height = rng.integers(80, 160, 2).tolist()
    colour, ground = rng.choice(COLOURS, 2, replace=False).tolist()
    kind = str(rng.choice(list(SIDES)))
    image, jpeg = Image.new("RGB", (width, height), ground), io.BytesIO()
    circle = (width // 2, height // 2, min(width, height) // 3)
    ImageDraw.Draw(image).regular_polygon(circle, SIDES[kind], int(rng.integers(90)), colour)
    image.save(jpeg, "JPEG")
    caption = f"a {colour} {kind} on {ground}"
    return {"image": {"bytes": jpeg.getvalue()}, "caption": caption, "w": width, "h": height}


def write_pairs(folder: Path) -> None:
    """A table as Hugging Face stores it, and a shard as img2dataset does."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    with tarfile.open(folder / "web.tar", "w") as shard:
        for number in range(150):
            pair = made_up_pair(rng)
            size = json.dumps({"width": pair["w"], "height": pair["h"]})
            parts = pair["image"]["bytes"], pair["caption"].encode(), size.encode()
            for extension, data in zip(("jpg", "txt", "json"), parts, strict=True):
                member = tarfile.TarInfo(f"{number:04}.{extension}")
                member.size = len(data)
                shard.addfile(member, io.BytesIO(data))
    table = pa.Table.from_pylist([made_up_pair(rng) for _ in range(600)])
    pq.write_table(table, folder / "hub.parquet", row_group_size=100)


@stoker.pipeline_def
def pairs(folder: Path) -> Any:
    def hub() -> Any:
        return fn.readers.parquet(paths=folder / "hub.parquet", columns=["image.bytes", "caption"])

    def web() -> Any:
        return fn.readers.webdataset(paths=folder / "web.tar", ext=["jpg", "txt"])

    jpegs, captions = stoker.mix([hub, web], weights=[3, 1])
    shape = fn.bucket(values=SHAPES, default_key=len(SHAPES) // 2)
    images = fn.resize(fn.decoders.image(jpegs), size=shape, mode="not_smaller")
    images = fn.crop_mirror_normalize(images, crop=shape, mean=128, std=64)
    return {"image": images, "text": fn.decoders.text(captions)}


@stoker.pipeline_def(batch_size=256)
def sizes_in(shard: Path) -> Any:
    record = fn.readers.webdataset(paths=shard, ext=["json"])
    return fn.decoders.json(record, path="height"), fn.decoders.json(record, path="width")


def bucket_keys(folder: Path) -> list[Any]:
    """For each source. They come from its metadata, so no picture is opened."""
    table = pq.read_table(folder / "hub.parquet", columns=["h", "w"])
    web = np.hstack(list(stoker.Loader(sizes_in(folder / "web.tar"), world_size=1)))
    return [
        stoker.buckets.by_aspect_ratio(heights=heights, widths=widths, shapes=SHAPES)
        for heights, widths in (table.columns, web)
    ]


def tokenise(batch: Any) -> dict[str, Any]:
    """A token is a hash of a word and its position. All captions here have five words."""
    tokens = [
        [zlib.crc32(f"{at} {word}".encode()) % VOCABULARY for at, word in enumerate(text.split())]
        for text in batch["text"]
    ]
    return {"image": batch["image"], "tokens": torch.tensor(tokens)}


def encoders() -> Any:
    layers = []
    for before, after in [(3, 16), (16, 32), (32, 64)]:
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.GroupNorm(4, after), nn.ReLU()]
    image = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(3), nn.Flatten(), nn.Linear(64 * 9, 32))
    return nn.ModuleDict({"image": image, "tokens": nn.EmbeddingBag(VOCABULARY, 32)})


def contrastive_loss(model: Any, batch: Any) -> Any:
    """Each picture is to pick its own caption from the batch's, and each caption its picture."""
    images, texts = (nn.functional.normalize(model[x](batch[x])) for x in ("image", "tokens"))
    scores, own = 10 * images @ texts.T, torch.arange(len(images))
    return sum(nn.functional.cross_entropy(x, own) for x in (scores, scores.T)) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=PAIRS, help="where the pairs are written")
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    write_pairs(options.folder)
    pipe = pairs(options.folder, batch_size=32)
    pipe.preview().save(options.folder / "preview.png")
    print(f"A batch with its captions is in {options.folder / 'preview.png'}")

    torch.manual_seed(0)
    model = encoders()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-3)
    keys = bucket_keys(options.folder)
    loader = stoker.Loader(pipe, shuffle=True, buckets=keys, map=tokenise, output="torch")
    for epoch in range(options.epochs):
        losses = []
        for batch in loader:
            loss = contrastive_loss(model, batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses += [loss.item()] * len(batch.indices)
        print(f"epoch {epoch}: loss {np.mean(losses):.3f}")


if __name__ == "__main__":
    main()

"""The training pipeline with captions: from files, from Parquet and from a Hugging Face data set.

Run it with a Python that has `datasets` and torchvision. The last row is that data set under
PyTorch's DataLoader. All take short turns in one process, and each figure is the median of its
turns. The large Parquet set is links to one file, so it stays in the page cache.
"""

import argparse
import functools
import itertools
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from torchvision import transforms

import stoker
from bench.compare.runners import augment, rate_over
from bench.compare.work import CORES, MEAN, SIDE, STD, generated_data, list_files
from stoker import fn

BATCH = 64
GROUP_ROWS = 100  # as on the Hub
LARGE_BYTES = 2 << 30  # four times the reader's cache
COLUMNS = ["image.bytes", "caption"]
TRANSFORM = transforms.Compose(
    [
        transforms.RandomResizedCrop(SIDE),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize(np.divide(MEAN, 255), np.divide(STD, 255)),
    ]
)


def pack(paths: list[str], folder: Path) -> None:
    """Writes a file for each caption, the data set, and its Parquet files."""
    captions = [f"picture {i}, which is one of {Path(x).parent.name}" for i, x in enumerate(paths)]
    for number, caption in enumerate(captions):
        (folder / f"{number}.txt").write_text(caption)
    images = [{"bytes": Path(path).read_bytes(), "path": None} for path in paths]
    dataset = datasets.Dataset.from_dict({"image": images, "caption": captions})
    dataset = dataset.cast_column("image", datasets.Image())
    dataset.save_to_disk(folder / "saved")
    dataset.to_parquet(one := folder / "one.parquet", batch_size=GROUP_ROWS)
    (folder / "large").mkdir()
    for number in range(LARGE_BYTES // one.stat().st_size + 1):
        (folder / f"large/{number}.parquet").symlink_to(one)


def read(source: str, paths: list[str], folder: Path) -> Any:
    if source == "files":
        texts = [folder / f"{number}.txt" for number in range(len(paths))]
        return fn.readers.file(files=paths)[0], fn.decoders.text(fn.readers.file(files=texts)[0])
    if source == "Hugging Face":
        return fn.readers.arrow(datasets.load_from_disk(folder / "saved"), COLUMNS)
    return fn.readers.parquet(folder / ("one.parquet" if source == "Parquet" else "large"), COLUMNS)


def stoker_loader(source: str, paths: list[str], folder: Path) -> Iterable[Any]:
    def graph() -> Any:
        files, captions = read(source, paths, folder)
        return {"image": augment(fn, "train", files, None, gpu=False), "caption": captions}

    pipe = stoker.pipeline_def(graph)(batch_size=BATCH, num_threads=CORES)
    return stoker.Loader(pipe, shuffle=True)


def transform_rows(rows: dict[str, Any]) -> dict[str, Any]:
    return rows | {"image": [TRANSFORM(image.convert("RGB")) for image in rows["image"]]}


def torch_loader(folder: Path) -> Iterable[Any]:
    dataset = datasets.load_from_disk(folder / "saved").with_transform(transform_rows)
    options = {"shuffle": True, "num_workers": CORES, "persistent_workers": True}
    loader: Iterable[Any] = torch.utils.data.DataLoader(dataset, BATCH, **options)
    return loader


class Contestant:
    def __init__(self, name: str, loader: Iterable[Any]) -> None:
        self.name = name
        self.epochs = itertools.chain.from_iterable(itertools.repeat(loader))
        self.rates: list[float] = []
        self.costs: list[float] = []
        self.images = 0
        next(self.epochs)

    def batches(self) -> Iterator[int]:
        for batch in self.epochs:
            self.images += len(batch["caption"])
            yield len(batch["caption"])

    def take_turn(self, seconds: float) -> None:
        rate_over(self.batches(), seconds / 2)  # Its queue is full, and the last one's is filling.
        self.images, start = 0, time.process_time()
        self.rates.append(rate_over(self.batches(), seconds))
        self.costs.append((time.process_time() - start) / self.images * 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--images", type=int, default=3000, help="how many of them, at most")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    files = list_files(options.data or generated_data())
    paths = [path for path, _ in files[:: -(-len(files) // options.images)]]

    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as name:
        pack(paths, folder := Path(name))
        peer = Contestant("datasets, PyTorch", torch_loader(folder))  # It forks, so it is first.
        loader_of = functools.partial(stoker_loader, paths=paths, folder=folder)
        sources = ("files", "Parquet", "Parquet, 2 GiB", "Hugging Face")
        field = [*(Contestant(x, loader_of(x)) for x in sources), peer]
        for contestant in field * options.rounds:
            contestant.take_turn(options.seconds)
    print(f"{'source':20}{'images/s':>10}{'of files':>10}{'CPU µs/image':>14}")
    for contestant in field:
        rate = statistics.median(contestant.rates)
        share = rate / statistics.median(field[0].rates)
        cost = "" if contestant is peer else f"{statistics.median(contestant.costs):.1f}"
        print(f"{contestant.name:20}{rate:10,.0f}{share:10.0%}{cost:>14}")


if __name__ == "__main__":
    main()

"""The training pipeline with captions: from files, from Parquet and from a Hugging Face data set.

Run it with a Python that has `datasets` and torchvision. The last row is that data set under
PyTorch's DataLoader. All take short turns in one process, and each figure is the median of its
turns. The large Parquet set is links to one file, so it stays in the page cache.
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from torchvision import transforms

import stoker
from bench.compare.runners import augment
from bench.compare.work import CORES, MEAN, SIDE, STD, generated_data, list_files
from bench.scenarios.turns import Contestant, compare_with_files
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


def batch_sizes(loader: Iterable[Any]) -> Iterator[int]:
    while True:
        yield from (len(batch["caption"]) for batch in loader)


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
        # It forks, so it starts before the others' threads do.
        peer = Contestant("datasets, PyTorch", batch_sizes(torch_loader(folder)), in_process=False)
        sources = ("files", "Parquet", "Parquet, 2 GiB", "Hugging Face")
        field = [Contestant(x, batch_sizes(stoker_loader(x, paths, folder))) for x in sources]
        compare_with_files([*field, peer], options.seconds, options.rounds)


if __name__ == "__main__":
    main()

"""The data code of real training programs, unchanged, under PyTorch's DataLoader and Stoker's.

Run it with a Python that has torchvision; a case whose library is missing is left out. Each figure
is the median of some rounds, in which the loaders take turns, each in a process of its own. A round
is one whole epoch, start-up included. Before it, both loaders pass over the files twice, since
Stoker indexes JPEGs as it first reads them.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from PIL import Image
from torchvision import transforms

from bench.compare.work import generated_data, list_files
from bench.scenarios.drop_in import add_loader_options
from stoker.plugin.torchvision import DataLoader, NotNativeWarning, accelerate

StockLoader = torch.utils.data.DataLoader
Files = list[tuple[str, int]]

WARM_UP_PASSES = 2
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LIGHTLY_DID_VERSION_CHECK": "True",
    "NO_ALBUMENTATIONS_UPDATE": "1",
}
TRAIN = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


class Photos:
    def __init__(self, files: Files, load: Callable[[str], Any]) -> None:
        self.files, self.load = files, load

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.files[index]
        return self.load(path), label


def with_pillow(files: Files, transform: Callable[[Image.Image], Any]) -> Photos:
    return Photos(files, lambda path: transform(Image.open(path).convert("RGB")))


def loader_of(dataset: Any, options: argparse.Namespace, kind: Any = None, **named: Any) -> Any:
    kind = kind or (DataLoader if options.only == "stoker" else StockLoader)
    return kind(dataset, options.batch_size, shuffle=True, num_workers=options.workers, **named)


def accelerated_if_ours(dataset: Any, options: argparse.Namespace) -> Any:
    return accelerate(dataset) if options.only == "stoker" else dataset


def own(files: Files, options: argparse.Namespace) -> Any:
    return loader_of(with_pillow(files, TRAIN), options)


def own_accelerated(files: Files, options: argparse.Namespace) -> Any:
    return loader_of(accelerated_if_ours(with_pillow(files, TRAIN), options), options, StockLoader)


def timm_loader(files: Files, options: argparse.Namespace) -> Any:
    """Without the prefetcher's normalizing, which a training program leaves to the GPU."""
    from timm.data import create_dataset, create_loader

    dataset = create_dataset("", str(options.data))
    dataset.reader.samples = files
    return create_loader(
        accelerated_if_ours(dataset, options),
        (3, 224, 224),
        options.batch_size,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        num_workers=options.workers,
        persistent_workers=False,
        device=torch.device("cpu"),
    ).loader


def open_clip_csv(files: Files, options: argparse.Namespace) -> Any:
    from open_clip import SimpleTokenizer, image_transform
    from open_clip_train.data import CsvDataset

    with tempfile.NamedTemporaryFile("w", newline="") as table:
        rows = [(path, f"a photo of class {label}") for path, label in files]
        csv.writer(table, delimiter="\t").writerows([("path", "title"), *rows])
        table.flush()
        transform = image_transform(224, is_train=True)
        dataset = CsvDataset(table.name, transform, "path", "title", tokenizer=SimpleTokenizer())
    return loader_of(dataset, options)


def with_lightly(name: str) -> Callable[[Files, argparse.Namespace], Any]:
    def build(files: Files, options: argparse.Namespace) -> Any:
        import lightly.data
        import lightly.transforms

        transform = getattr(lightly.transforms, name)()
        dataset = lightly.data.LightlyDataset(str(options.data), transform)
        dataset.dataset.samples = dataset.dataset.imgs = files
        return loader_of(dataset, options)

    return build


def classification_script(files: Files, options: argparse.Namespace) -> Any:
    """The Trainer builds PyTorch's loader, so it is the table that is accelerated."""
    import datasets

    def add_pixels(rows: dict[str, Any]) -> dict[str, Any]:
        rows["pixel_values"] = [TRAIN(image.convert("RGB")) for image in rows["image"]]
        return rows

    def collate(rows: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "pixel_values": torch.stack([row["pixel_values"] for row in rows]),
            "labels": torch.tensor([row["label"] for row in rows]),
        }

    table = datasets.Dataset.from_list([{"image": path, "label": label} for path, label in files])
    table = table.cast_column("image", datasets.Image()).with_transform(add_pixels)
    return loader_of(accelerated_if_ours(table, options), options, StockLoader, collate_fn=collate)


def image_processor(files: Files, options: argparse.Namespace) -> Any:
    from transformers import CLIPImageProcessor

    processor = CLIPImageProcessor()
    dataset = with_pillow(files, lambda x: processor(x, return_tensors="pt")["pixel_values"][0])
    return loader_of(dataset, options)


def opencv(files: Files, options: argparse.Namespace) -> Any:
    """Nothing here can be deferred, so it shows what Stoker's loader costs."""
    import albumentations
    import cv2

    cv2.setNumThreads(0)
    warnings.simplefilter("ignore", NotNativeWarning)
    steps = [albumentations.RandomResizedCrop((224, 224)), albumentations.HorizontalFlip()]
    transform = albumentations.Compose([*steps, albumentations.Normalize()])

    def load(path: str) -> Any:
        pixels = cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB)
        return torch.from_numpy(transform(image=pixels)["image"]).permute(2, 0, 1)

    return loader_of(Photos(files, load), options)


# What builds each case's loader, and the modules that it needs.
CASES: dict[str, tuple[Callable[[Files, argparse.Namespace], Any], list[str]]] = {
    "own": (own, []),
    "accelerated": (own_accelerated, []),
    "timm": (timm_loader, ["timm"]),
    "open_clip": (open_clip_csv, ["open_clip", "pandas", "webdataset"]),
    "simclr": (with_lightly("SimCLRTransform"), ["lightly"]),
    "dino": (with_lightly("DINOTransform"), ["lightly"]),
    "hf_script": (classification_script, ["datasets"]),
    "hf_processor": (image_processor, ["transformers"]),
    "albumentations": (opencv, ["albumentations", "cv2"]),
}


def measure(case: str, options: argparse.Namespace) -> float:
    """Samples a second. The files are spread over the folder, and repeated if it has too few."""
    found, build = list_files(options.data), CASES[case][0]
    count = max(1, options.images // options.batch_size) * options.batch_size
    files = [found[i * len(found) // count] for i in range(count)]
    distinct = sorted(set(files))
    padding = files[: -len(distinct) % options.batch_size]  # timm drops a short batch.
    warm_up = build(distinct + padding, options)
    for _ in range(WARM_UP_PASSES):
        sum(1 for _ in warm_up)
    loader = build(files, options)
    started = time.perf_counter()
    batches = sum(1 for _ in loader)
    return batches * int(options.batch_size) / (time.perf_counter() - started)


def in_own_process(case: str, loader: str, options: argparse.Namespace) -> float:
    command = [sys.executable, "-m", "bench.scenarios.training_code", case, f"--only={loader}"]
    command += [f"--data={options.data}", f"--images={options.images}"]
    command += [f"--batch-size={options.batch_size}", f"--workers={options.workers}"]
    return float(subprocess.check_output(command, text=True).split()[-1])


def compare(case: str, options: argparse.Namespace) -> None:
    if missing := [x for x in CASES[case][1] if not find_spec(x)]:
        print(f"{case:16}needs {', '.join(missing)}", flush=True)
        return
    rounds = [
        [in_own_process(case, loader, options) for loader in ("torch", "stoker")]
        for _ in range(options.rounds)
    ]
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"{case:16}{theirs:10,.0f}{ours:10,.0f}{ours / theirs:7.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    add_loader_options(parser, images=2048)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    options.data = options.data or generated_data()
    os.environ.update(OFFLINE)

    if options.only:  # One round, in this process.
        for case in options.cases:
            print(f"{case:16}{measure(case, options):10.2f}", flush=True)
        return
    print(f"{'samples/s':16}{'torch':>10}{'stoker':>10}{'lead':>8}")
    for case in options.cases:
        compare(case, options)


if __name__ == "__main__":
    main()

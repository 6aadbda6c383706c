"""Times one loader on one workload, and prints JSON."""

import argparse
import functools
import importlib
import json
import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.compare.peers import LOADERS, torchvision_gpu_loader
from bench.compare.work import CORES, MEAN, STD

STARTED = time.perf_counter()
JITTER = {
    "brightness": (0.875, 1.125),
    "contrast": (0.5, 1.5),
    "saturation": (0.5, 1.5),
    "hue": (-18, 18),
}

# For each: the module and function in auto_aug, its arguments, and torchvision's class.
POLICIES: dict[str, tuple[str, str, dict[str, int], str]] = {
    "randaugment": ("rand_augment", "rand_augment", {"n": 2, "m": 9}, "RandAugment"),
    "autoaugment": ("auto_augment", "auto_augment_image_net", {}, "AutoAugment"),
    "trivialaugment": ("trivial_augment", "trivial_augment_wide", {}, "TrivialAugmentWide"),
}


def find_policy(package: str, workload: str) -> Any:
    module, function, arguments, _ = POLICIES[workload]
    policy = getattr(importlib.import_module(f"{package}.auto_aug.{module}"), function)
    return functools.partial(policy, shape=[224, 224], **arguments)


def photo_graph(fn: Any, workload: str, folder: str, policy: Any, gpu: bool) -> Any:
    files, labels = fn.readers.file(file_root=folder, random_shuffle=True)
    return augment(fn, workload, files, policy, gpu), labels


def augment(fn: Any, workload: str, files: Any, policy: Any, gpu: bool, layout: str = "CHW") -> Any:
    normal = {"mean": MEAN, "std": STD, "output_layout": layout}
    device = "mixed" if gpu else "cpu"
    if workload == "val":
        images = fn.resize(fn.decoders.image(files, device=device), resize_shorter=256)
        return fn.crop_mirror_normalize(images, crop=(224, 224), **normal)
    images = fn.resize(fn.decoders.image_random_crop(files, device=device), size=(224, 224))
    if policy:
        images = policy(images)
    flip = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, mirror=flip, **normal)


def tiny_graph(fn: Any, gpu: bool) -> Any:
    import numpy as np

    batches = list(np.random.default_rng(0).integers(0, 256, (20, 512, 32, 32, 3), np.uint8))
    images = fn.external_source(source=batches, cycle=True, no_copy=True, layout="HWC")
    images = images.gpu() if gpu else images
    where = {f"crop_pos_{axis}": fn.random.uniform(range=(0, 1)) for axis in "xy"}
    flip = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, crop=(28, 28), mirror=flip, mean=MEAN, std=STD, **where)


def ssd_graph(fn: Any, folder: str, gpu: bool) -> Any:
    """That of examples/ssd.py."""
    sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
    from detection import SIZE, find_coco, ssd_anchors

    files, boxes, labels = fn.readers.coco(
        **find_coco(Path(folder)), ratio=True, ltrb=True, skip_empty=True, random_shuffle=True
    )
    window = {"scaling": [0.3, 1], "aspect_ratio": [0.5, 2], "num_attempts": 50}
    anchor, shape, boxes, labels = fn.random_bbox_crop(
        boxes, labels, thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9], **window
    )
    images = fn.decoders.image_slice(files, anchor, shape, device="mixed" if gpu else "cpu")
    colours = {name: fn.random.uniform(range=bounds) for name, bounds in JITTER.items()}
    images = fn.color_twist(fn.resize(images, size=(SIZE, SIZE)), **colours)
    flip = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mirror=flip, mean=MEAN, std=STD)
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=flip)
    targets = fn.box_encoder(boxes, labels, anchors=ssd_anchors())
    return images, *(target.gpu() if gpu else target for target in targets)


def graph_loader(package: str, workload: str, folder: str, size: int, gpu: bool) -> Iterator[Any]:
    """Stoker and DALI run the same source."""
    library = importlib.import_module(package)
    tiny = workload == "small"
    policy = find_policy(package, workload) if workload in POLICIES else None

    def graph() -> Any:
        if tiny:
            return tiny_graph(library.fn, gpu)
        if workload == "ssd":
            return ssd_graph(library.fn, folder, gpu)
        return photo_graph(library.fn, workload, folder, policy, gpu)

    define = library.pipeline_def(graph, enable_conditionals=policy is not None)
    device_id = 0 if gpu else None
    pipe = define(batch_size=512 if tiny else size, num_threads=CORES, device_id=device_id, seed=1)
    while True:
        yield pipe.run()[0].as_tensor()


def torch_loader(workload: str, folder: str, size: int, gpu: bool) -> Iterator[Any]:
    torch, vision = map(importlib.import_module, ("torch", "torchvision"))
    v2 = importlib.import_module("torchvision.transforms.v2")
    torch.set_num_threads(1)
    if workload == "val":
        steps = [v2.Resize(256), v2.CenterCrop(224)]
    else:
        steps = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]
    if workload in POLICIES:
        policy = getattr(v2, POLICIES[workload][-1])
        steps.append(policy(interpolation=v2.InterpolationMode.BILINEAR))
    steps += [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    dataset = vision.datasets.ImageFolder(
        folder, v2.Compose(steps), loader=lambda path: vision.io.decode_image(path, "RGB")
    )
    endless = torch.utils.data.RandomSampler(dataset, replacement=True, num_samples=10**7)
    options = {"sampler": endless, "num_workers": CORES, "pin_memory": gpu}
    for images, _ in torch.utils.data.DataLoader(dataset, size, **options):
        yield images.cuda() if gpu else images


def open_loader(name: str, workload: str, folder: str, size: int, gpu: bool) -> Iterator[Any]:
    if name in LOADERS:
        return LOADERS[name](workload, folder, size)
    if name == "torchvision-gpu":
        return torchvision_gpu_loader(workload, folder, size, "cuda" if gpu else "cpu")
    if name == "torchvision":
        return torch_loader(workload, folder, size, gpu)
    return graph_loader({"dali": "nvidia.dali"}.get(name, name), workload, folder, size, gpu)


def length(batch: Any) -> int:
    return int((batch.shape() if callable(batch.shape) else batch.shape)[0])


def time_batches(batches: Iterator[int], seconds: float) -> dict[str, float]:
    next(batches)
    first = time.perf_counter() - STARTED
    rate_over(batches, seconds / 4)
    rate = rate_over(batches, seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"rate": rate, "first": first, "peak": peak}


def rate_over(batches: Iterator[int], seconds: float) -> float:
    """Workers deliver in rounds, so whole rounds are counted."""
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        count += sum(next(batches) for _ in range(CORES))
    return count / elapsed


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    for name in ("loader", "workload", "folder"):
        parser.add_argument(name)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--dump", help="save the first batch in this .npy file, and time nothing")
    return parser


def report(
    batches: Iterator[Any], count: Callable[[Any], int], options: argparse.Namespace
) -> None:
    if options.dump:
        np = importlib.import_module("numpy")
        np.save(options.dump, np.asarray(next(batches)))
        print("{}")
    else:
        print(json.dumps(time_batches(map(count, batches), options.seconds)))


def run_on_files(
    description: str | None,
    find_files: Callable[[Path], list[str]],
    make_loader: Callable[[str, list[str], bool], Iterator[Any]],
    count: Callable[[Any], int],
) -> None:
    """For video and audio. The workload is "train", or "check" for one file with nothing random."""
    options = make_parser(description).parse_args()
    files, train = find_files(Path(options.folder)), options.workload == "train"
    report(make_loader(options.loader, files if train else files[:1], train), count, options)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--batch-size", type=int, default=64, help="for photographs")
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()

    task = options.workload, options.folder, options.batch_size, options.gpu
    report(open_loader(options.loader, *task), length, options)


if __name__ == "__main__":
    main()

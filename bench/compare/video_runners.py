"""Times one loader on clips of videos, and prints JSON."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from bench.compare.runners import run_on_files
from bench.compare.work import CORES, MEAN, SIDE, STD

FRAMES, STRIDE, STEP, BATCH_SIZE = 16, 4, 8, 4
AREA = (0.25, 1.0)
EXTENSIONS = {".avi", ".mkv", ".mov", ".mp4", ".webm"}


def list_videos(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.rglob("*") if path.suffix.lower() in EXTENSIONS)


def augment(fn: Any, clips: Any) -> Any:
    clips = fn.random_resized_crop(clips, size=(SIDE, SIDE), random_area=AREA)
    flip = fn.random.coin_flip()
    return fn.crop_mirror_normalize(clips, mirror=flip, mean=MEAN, std=STD, output_layout="FCHW")


def graph_loader(package: str, videos: list[str], train: bool) -> Iterator[Any]:
    """Stoker and DALI run the same source."""
    library = import_module(package)

    def graph() -> Any:
        clips = library.fn.experimental.readers.video(
            filenames=videos, sequence_length=FRAMES, stride=STRIDE, step=STEP, random_shuffle=train
        )
        return augment(library.fn, clips) if train else clips

    define = library.pipeline_def(graph)
    pipe = define(batch_size=BATCH_SIZE, num_threads=CORES, device_id=None, seed=1)
    while True:
        yield pipe.run()[0].as_tensor()


class Torchcodec:
    """Seeks in the approximate mode, which its guide advises for speed: it skips a scan."""

    def __init__(self) -> None:
        self.decoder = import_module("torchcodec.decoders").VideoDecoder

    def count(self, path: str) -> int:
        return len(self.decoder(path))

    def read(self, path: str, frames: range) -> Any:
        decoder = self.decoder(path, seek_mode="approximate", num_ffmpeg_threads=1)
        return decoder.get_frames_in_range(frames.start, frames[-1] + 1, frames.step).data


class Decord:
    def __init__(self) -> None:
        self.decord = import_module("decord")
        self.decord.bridge.set_bridge("torch")

    def count(self, path: str) -> int:
        return len(self.decord.VideoReader(path, num_threads=1))

    def read(self, path: str, frames: range) -> Any:
        reader = self.decord.VideoReader(path, num_threads=1)
        return reader.get_batch(list(frames)).permute(0, 3, 1, 2)


class Clips:
    """A data set of the clips that the graph's reader gives, in its order."""

    def __init__(self, decoder: Any, videos: list[str], transform: Callable[[Any], Any]) -> None:
        self.decoder, self.transform, span = decoder, transform, FRAMES * STRIDE
        self.clips = [
            (path, range(start, start + span, STRIDE))
            for path in videos
            for start in range(0, decoder.count(path) - span + 1, STEP)
        ]

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> Any:
        return self.transform(self.decoder.read(*self.clips[index]))


def torch_loader(name: str, videos: list[str], train: bool) -> Iterator[Any]:
    torch, v2 = import_module("torch"), import_module("torchvision.transforms.v2")
    torch.set_num_threads(1)
    steps = [v2.RandomResizedCrop(SIDE, AREA), v2.RandomHorizontalFlip()]
    steps += [v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD, inplace=True)]
    transform = v2.Compose(steps) if train else lambda clip: clip.permute(0, 2, 3, 1)
    clips = Clips(DECODERS[name](), videos, transform)
    endless = torch.utils.data.RandomSampler(clips, num_samples=10**7) if train else None
    yield from torch.utils.data.DataLoader(clips, BATCH_SIZE, sampler=endless, num_workers=CORES)


DECODERS = {"torchcodec": Torchcodec, "decord": Decord}


def open_loader(name: str, videos: list[str], train: bool) -> Iterator[Any]:
    if name in DECODERS:
        return torch_loader(name, videos, train)
    return graph_loader({"dali": "nvidia.dali"}.get(name, name), videos, train)


def checked_length(batch: Any) -> int:
    """Fails for a loader that does other work than it was asked for."""
    shape = tuple(batch.shape() if callable(batch.shape) else batch.shape)
    if shape != (BATCH_SIZE, FRAMES, 3, SIDE, SIDE):
        raise ValueError(f"got a batch of shape {shape}")
    return BATCH_SIZE


if __name__ == "__main__":
    run_on_files(__doc__, list_videos, open_loader, checked_length)

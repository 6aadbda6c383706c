"""Times one loader on log-mel features of recordings, and prints JSON."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from bench.compare.runners import run_on_files
from bench.compare.work import CORES

RATE, FFT, WINDOW, STEP, MELS, REACH, BATCH_SIZE = 16000, 512, 400, 160, 80, 80, 32


def list_recordings(folder: Path) -> list[str]:
    return sorted(str(x) for x in folder.rglob("*") if x.suffix.lower() in (".flac", ".wav"))


def graph_loader(package: str, files: list[str], train: bool) -> Iterator[Any]:
    """Stoker and DALI run the same source."""
    library = import_module(package)
    fn = library.fn

    def graph() -> Any:
        data, _ = fn.readers.file(files=files, random_shuffle=train, initial_fill=64)
        audio, _ = fn.decoders.audio(data, downmix=True)
        power = fn.spectrogram(audio, nfft=FFT, window_length=WINDOW, window_step=STEP)
        mels = fn.mel_filter_bank(power, sample_rate=RATE, nfilter=MELS)
        return fn.to_decibels(mels, cutoff_db=-REACH)

    define = library.pipeline_def(graph)
    pipe = define(batch_size=BATCH_SIZE, num_threads=CORES, device_id=None, seed=1)
    while True:
        batch = pipe.run()[0]
        yield batch if train else batch.as_tensor()


class Recordings:
    """soundfile and torchaudio's transforms, with the graph's window and reference."""

    def __init__(self, files: list[str]) -> None:
        self.files, self.torch, self.read = (
            files,
            import_module("torch"),
            import_module("soundfile").read,
        )
        transforms, torch = import_module("torchaudio.transforms"), self.torch
        hann = torch.sin(torch.pi * (torch.arange(WINDOW) + 0.5) / WINDOW) ** 2
        filters = {"n_mels": MELS, "norm": "slaney", "mel_scale": "slaney"}
        self.mels = transforms.MelSpectrogram(
            RATE, FFT, WINDOW, STEP, window_fn=lambda _: hann, **filters
        )
        self.decibels = transforms.AmplitudeToDB(top_db=REACH)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:
        audio, _ = self.read(self.files[index], dtype="float32")
        levels = self.decibels(self.mels(self.torch.from_numpy(audio)))
        return (levels - levels.max()).T


def torch_loader(files: list[str], train: bool) -> Iterator[Any]:
    """It pads, since one tensor leaves a worker faster than a list of them."""
    torch = import_module("torch")
    torch.set_num_threads(1)
    recordings = Recordings(files)
    endless = torch.utils.data.RandomSampler(recordings, num_samples=10**7) if train else None

    def pad(samples: list[Any]) -> Any:
        return torch.nn.utils.rnn.pad_sequence(samples, batch_first=True).mT

    options = {"sampler": endless, "num_workers": CORES, "collate_fn": pad}
    yield from torch.utils.data.DataLoader(recordings, BATCH_SIZE, **options)


def open_loader(name: str, files: list[str], train: bool) -> Iterator[Any]:
    if name == "torchaudio":
        return torch_loader(files, train)
    return graph_loader({"dali": "nvidia.dali"}.get(name, name), files, train)


if __name__ == "__main__":
    run_on_files(__doc__, list_recordings, open_loader, len)

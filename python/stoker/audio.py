"""Other libraries' audio features, random windows, and durations for buckets.

`audio` is a node of float32 samples. For features it has one channel, as
`fn.decoders.audio(downmix=True)` gives it.
"""

import numbers
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from stoker import fn, math, types
from stoker._tensors.arrays import Array
from stoker.data_node import DataNode
from stoker.errors import ArgumentError
from stoker.loader import Loader
from stoker.pipeline import pipeline_def

__all__ = [
    "amplitude_to_db",
    "durations",
    "manifest_durations",
    "mel_spectrogram",
    "random_window",
    "whisper_features",
]


def _check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ArgumentError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def _hann_window(length: int, size: int) -> Array:
    """PyTorch's periodic one, in the middle of `size` samples."""
    if not 0 < length <= size:
        raise ArgumentError(f"win_length must be from 1 to n_fft, which is {size}, not {length}")
    before = (size - length) // 2
    window = np.hanning(length + 1)[:-1] if length > 1 else np.ones(1)
    return np.pad(window, (before, size - length - before))


def _window_of(audio: DataNode, start: Any, length: Any) -> DataNode:
    window: DataNode = fn.slice(
        audio, start=start, shape=length, axes=[0], out_of_bounds_policy="pad"
    )
    return window


def _floored_log(features: DataNode, multiplier: float) -> DataNode:
    """No lower than that of 1e-10."""
    levels: DataNode = fn.to_decibels(
        features, multiplier=multiplier, reference=1.0, cutoff_db=-10 * multiplier
    )
    return levels


def _limit_range(levels: DataNode, extent: float) -> DataNode:
    return math.max(levels, fn.reductions.max(levels) - extent)


def mel_spectrogram(
    audio: DataNode,
    sample_rate: int = 16000,
    n_fft: int = 400,
    win_length: int | None = None,
    hop_length: int | None = None,
    f_min: float = 0.0,
    f_max: float | None = None,
    pad: int = 0,
    n_mels: int = 128,
    *,
    power: float = 2.0,
    normalized: bool = False,
    center: bool = True,
    pad_mode: str = "reflect",
    norm: str | None = None,
    mel_scale: str = "htk",
) -> DataNode:
    """What torchaudio's `MelSpectrogram` gives for these arguments, of shape (n_mels, frames)."""
    _check_choice("power", power, 1, 2)
    _check_choice("pad_mode", pad_mode, "reflect", "constant")
    _check_choice("norm", norm, None, "slaney")
    win_length = n_fft if win_length is None else win_length
    step = win_length // 2 if hop_length is None else hop_length
    window = _hann_window(win_length, n_fft)
    if pad:
        audio = _window_of(audio, [-pad], audio.shape()[0] + 2 * pad)
    spectrum = fn.spectrogram(
        audio,
        window_length=n_fft,
        window_fn=(window / np.linalg.norm(window) if normalized else window).tolist(),
        window_step=step,
        power=int(power),
        center_windows=center,
        reflect_padding=pad_mode == "reflect",
    )
    mels: DataNode = fn.mel_filter_bank(
        spectrum,
        sample_rate=sample_rate // 2 * 2,
        nfilter=n_mels,
        freq_low=f_min,
        freq_high=f_max or 0.0,
        normalize=norm == "slaney",
        mel_formula=mel_scale,
    )
    if center and n_fft % 2:  # PyTorch's padding is then a sample too short for the last frame.
        return mels[:, : (audio.shape()[0] + step - 1) // step]
    return mels


def amplitude_to_db(
    features: DataNode, stype: str = "power", top_db: float | None = None
) -> DataNode:
    """What torchaudio's `AmplitudeToDB` gives for these arguments."""
    _check_choice("stype", stype, "power", "magnitude")
    levels = _floored_log(features, 10.0 if stype == "power" else 20.0)
    return levels if top_db is None else _limit_range(levels, top_db)


def whisper_features(audio: DataNode, *, n_mels: int = 80, seconds: int = 30) -> DataNode:
    """The input of OpenAI's Whisper, from audio at 16 kHz, with the shape (n_mels, 100 * seconds).

    The audio is cut or padded to that time. Whisper large-v3 takes 128 mels.
    """
    whole = _window_of(audio, [0], [16000 * seconds])
    mels = mel_spectrogram(whole, hop_length=160, n_mels=n_mels, norm="slaney", mel_scale="slaney")
    return (_limit_range(_floored_log(mels, 1.0)[:, :-1], 8) + 4) / 4


def random_window(audio: DataNode, length: int | DataNode, *, seed: int = -1) -> DataNode:
    """`length` samples from a random place. Audio that is shorter is followed by silence.

    Straight after the decoder, only those samples are decoded.
    """
    if isinstance(length, DataNode):
        length = fn.cast(length, dtype=types.INT64)
    elif not isinstance(length, numbers.Integral):
        raise ArgumentError(f"length must be a whole number of samples, not {length!r}")
    places = math.max(audio.shape()[0] - length, 0) + 1
    where = fn.random.uniform(range=[0, 1 << 30], dtype=types.INT64, seed=seed)
    return _window_of(audio, math.min(where * places // (1 << 30), places - 1), length)


def _gather_seconds(graph: Callable[[], DataNode], options: dict[str, Any]) -> Array:
    """Of all samples, on every rank."""
    pipe = pipeline_def(graph, **{"batch_size": 256, **options})()
    loader = Loader(pipe, world_size=1, on_error="replace", max_errors=sys.maxsize)
    return np.concatenate([np.where(batch.valid, batch[0], 0) for batch in loader])


def durations(files: Iterable[str | os.PathLike[str]], **options: Any) -> Array:
    """Each file's seconds, for `stoker.buckets.by_length()`. The options are a pipeline's.

    It reads the headers, and decodes only files that state no length. One that cannot be opened
    gets a warning, and 0.
    """
    paths = [os.fspath(file) for file in files]

    def seconds() -> Any:
        audio, rate = fn.decoders.audio(fn.readers.file(files=paths)[0])
        return audio.shape(dtype=types.FLOAT64)[0] / rate

    return _gather_seconds(seconds, options) if paths else np.zeros(0)


def manifest_durations(manifest_filepaths: Any, **arguments: Any) -> Array:
    """The same for the samples of `fn.readers.nemo_asr`, given that reader's arguments."""

    def seconds() -> Any:
        return fn.readers.nemo_asr(
            manifest_filepaths=manifest_filepaths, only_durations=True, **arguments
        )

    return _gather_seconds(seconds, {})

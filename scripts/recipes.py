"""Defines the recipes of the `stoker` program. Run it to write cli/recipes/ again."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stoker import fn, pipeline_def, types
from stoker.auto_aug.auto_augment import auto_augment
from stoker.auto_aug.rand_augment import rand_augment
from stoker.auto_aug.trivial_augment import trivial_augment_wide

FOLDER = Path(__file__).resolve().parent.parent / "cli" / "recipes"
SHAPE = (224, 224)
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
RATE = 16000
AUDIO_FILES = [
    *("*.wav", "*.flac", "*.ogg", "*.oga", "*.opus", "*.mp3"),
    *("*.m4a", "*.aac", "*.aif", "*.aiff", "*.sph"),
]


@pipeline_def(batch_size=64, seed=0)
def train(root: str, gpu: bool, policy: Callable[..., Any] | None = None) -> Any:
    files, labels = fn.readers.file(file_root=root, random_shuffle=True, name="reader")
    images = fn.decoders.image_random_crop(files, device="mixed" if gpu else "cpu")
    images = fn.resize(images, size=SHAPE)
    if policy:
        images = policy(images)
    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(images, mirror=mirror, mean=MEAN, std=STD, dtype=types.FLOAT)
    return images, labels


@pipeline_def(batch_size=64, seed=0)
def val(root: str, gpu: bool) -> Any:
    files, labels = fn.readers.file(file_root=root, name="reader")
    images = fn.decoders.image(files, device="mixed" if gpu else "cpu")
    images = fn.resize(images, resize_shorter=256)
    images = fn.crop_mirror_normalize(images, crop=SHAPE, mean=MEAN, std=STD, dtype=types.FLOAT)
    return images, labels


@pipeline_def(batch_size=8, seed=0)
def video(root: str, gpu: bool) -> Any:
    clips, labels = fn.readers.video_clips(
        file_root=root,
        random_shuffle=True,
        sequence_length=16,
        stride=4,
        pad_mode="edge",
        device="gpu" if gpu else "cpu",
        name="reader",
    )
    clips = fn.random_resized_crop(clips, size=SHAPE)
    mirror = fn.random.coin_flip()
    clips = fn.crop_mirror_normalize(
        clips, mirror=mirror, mean=MEAN, std=STD, dtype=types.FLOAT, output_layout="FCHW"
    )
    return clips, labels


@pipeline_def(batch_size=64, seed=0)
def speech(root: str, gpu: bool) -> Any:
    files, labels = fn.readers.file(
        file_root=root, file_filters=AUDIO_FILES, random_shuffle=True, name="reader"
    )
    audio, _ = fn.decoders.audio(files, downmix=True, sample_rate=RATE, antialias=True)
    audio = fn.speed_perturb(audio)
    power = fn.spectrogram(
        audio.gpu() if gpu else audio, nfft=512, window_length=400, window_step=160
    )
    mels = fn.to_decibels(fn.mel_filter_bank(power, nfilter=80, sample_rate=RATE), cutoff_db=-80)
    # SpecAugment's mild policy. The usual filling, 0, would be the loudest of these decibels.
    mels = fn.spec_augment(
        mels, max_freq_width=15, max_time_width=70, max_time_fraction=0.2, fill_with_mean=True
    )
    return mels, labels


def augmented(policy: Callable[..., Any], **settings: Any) -> Callable[..., Any]:
    return functools.partial(train, policy=functools.partial(policy, **settings))


RECIPES: dict[str, Callable[..., Any]] = {
    "train": train,
    "val": val,
    "randaugment": augmented(rand_augment, n=2, m=9, shape=SHAPE),
    "autoaugment": augmented(auto_augment, shape=SHAPE),
    "trivialaugment": augmented(trivial_augment_wide),
    "video": video,
    "speech": speech,
}


def compact(serialized: bytes) -> str:
    """A line for each node, without what depends on the machine or on the lines of this file."""
    document = json.loads(serialized)
    document["options"] = {key: document["options"][key] for key in ("batch_size", "seed")}
    for node in document["nodes"]:
        del node["id"]
        node.pop("origin", None)
    return json.dumps(document, separators=(",", ":")).replace('{"op":', '\n{"op":') + "\n"


def files() -> dict[str, str]:
    return {
        f"{name}{'.gpu' * gpu}.json": compact(recipe("DATA", gpu).serialize())
        for name, recipe in RECIPES.items()
        for gpu in (False, True)
    }


if __name__ == "__main__":
    for name, text in files().items():
        (FOLDER / name).write_text(text)

"""Audio files from the ffmpeg program, and what that program decodes from them."""

import wave

import numpy as np
from running import apply, collect
from videos import ffmpeg, video

from stoker import fn

RATE, LENGTH = 44100, 88200


def noise(seconds=2, rate=RATE):
    return f"-f lavfi -i anoisesrc=d={seconds}:r={rate}:seed=1"


def recording(name, options="", source=None):
    """A file that tests share, and must not change. `source` is an input's options, or a path."""
    return video(name, options, source or noise())


def piped(form):
    """The bytes of a file whose writer could not go back to its header."""
    return ffmpeg(f"{noise()} -c:a {'flac' if form == 'flac' else 'pcm_s16le'} -f {form} -")


def by_ffmpeg(path, channels=1, dtype="f32le"):
    data = ffmpeg(f"-i {{}} -f {dtype} -", path)
    return np.frombuffer(
        data, {"f": "<f", "s": "<i"}[dtype[0]] + str(int(dtype[1:3]) // 8)
    ).reshape(-1, channels)


def write_wav(path, samples, rate=16000):
    """`samples` are int16, of shape (time) or (time, channels)."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return path


def read_audio(path, **arguments):
    """The nodes of a file's samples and rate."""
    return fn.decoders.audio(fn.readers.file(files=[str(path)])[0], **arguments)


def decode(path, output=0, **arguments):
    return collect(lambda: read_audio(path, **arguments)[output], batch_size=1)[0]


def decode_bytes(data, **arguments):
    samples = lambda x: fn.decoders.audio(x, **arguments)[0]
    return apply(samples, [np.frombuffer(data, np.uint8)])[0]

"""Videos from the ffmpeg program, and what that program decodes from them."""

import functools
import shlex
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from running import make

import stoker
from stoker import fn, types

FOLDER = tempfile.TemporaryDirectory(prefix="stoker-videos-")
HEIGHT, WIDTH = 64, 96

# For the tests that also run on the wheel.
needs_video = pytest.mark.skipif(
    not (shutil.which("ffmpeg") and Path(stoker.__file__).with_name("libstoker_media.so").exists()),
    reason="it needs the media module and the ffmpeg program",
)


def pattern(seconds=4, size=f"{WIDTH}x{HEIGHT}", rate=25):
    """An input in which no two frames are the same."""
    return f"-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds}"


def ffmpeg(arguments, *paths):
    """Each `{}` is one of the paths."""
    words, rest = shlex.split(arguments), iter(paths)
    command = [str(next(rest)) if word == "{}" else word for word in words]
    done = subprocess.run(["ffmpeg", "-nostdin", "-y", *command], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@functools.cache
def video(name, options="", source=None):
    """A file that tests share, and must not change. `source` is an input's options, or a path."""
    path = Path(tempfile.mkdtemp(dir=FOLDER.name), name)
    if isinstance(source, Path):
        source = f"-i {shlex.quote(str(source))}"
    usual = "-c:v libx264" if path.suffix == ".ts" and "-c " not in options else ""
    ffmpeg(f"{source or pattern()} {usual} {options} {{}}", path)
    return path


def base():
    """100 frames of H.264, with B-frames and a key frame each second."""
    return video("base.mp4", "-g 25 -bf 3")


def short():
    return video("short.mp4", "-frames:v 29")


def with_matrix(path, a, b, c, d):
    """A copy of upright.mp4 that is turned as a phone does it, in the track's header."""
    data = bytearray(video("upright.mp4", "", pattern(0.2)).read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = struct.pack(">5i", *(x << 16 for x in (a, b, 0, c, d)))
    path.write_bytes(data)
    return path


def raw_frames(path, pixel_format):
    output = f"-an -fps_mode passthrough -f rawvideo -pix_fmt {pixel_format} -"
    return ffmpeg(f"-i {{}} {output}", path)


@functools.cache
def rgb_frames(path, height=HEIGHT, width=WIDTH):
    return np.frombuffer(raw_frames(path, "rgb24"), np.uint8).reshape(-1, height, width, 3)


@functools.cache
def yuv_frames(path, pixel_format="yuv420p", height=HEIGHT, width=WIDTH):
    """The stored values of a plain decode, with chroma repeated to the full size."""
    down, across = {"420": (2, 2), "422": (1, 2), "444": (1, 1)}[pixel_format.lstrip("yuvj")[:3]]
    rows, columns = -(-height // down), -(-width // across)
    data = np.frombuffer(raw_frames(path, pixel_format), "<u2" if "le" in pixel_format else "u1")
    frames = data.reshape(-1, height * width + 2 * rows * columns)
    luma = frames[:, : height * width].reshape(-1, 1, height, width)
    chroma = frames[:, height * width :].reshape(-1, 2, rows, columns)
    chroma = chroma.repeat(down, 2).repeat(across, 3)[..., :height, :width]
    return np.concatenate([luma, chroma], 1).transpose(0, 2, 3, 1)


def encoded(*paths):
    return fn.readers.file(files=list(paths))[0]


def outputs_of(graph, **options):
    """The first sample of each output."""
    pipe = make(graph, **{"batch_size": 1, "num_threads": 1, "prefetch_queue_depth": 1, **options})
    return [np.array(batch.as_cpu()[0]) for batch in pipe.run()]


def decode(path, **arguments):
    """The clip, or a list of all outputs if there are several."""
    outputs = outputs_of(lambda: fn.decoders.video(encoded(path), **arguments))
    return outputs if len(outputs) > 1 else outputs[0]


def decode_yuv(path, **arguments):
    return decode(path, image_type=types.YCbCr, **arguments)


def numbers_in(clip, path, **form):
    """Which frame of a plain decode each of a YCbCr clip is, bit for bit; -1 for none."""
    known = {frame.tobytes(): at for at, frame in enumerate(yuv_frames(path, **form))}
    return [known.get(frame.tobytes(), -1) for frame in clip]

import struct
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from harness import Files, case, feed, noise

from stoker import fn, types

JPEGS = Files("classes")
LOW, HIGH = [1, 2, 3, 4], [5, 6, 7, 8]
experimental_case = partial(case, needs_nvimgcodec=True)


def feed_files(files):
    return feed([np.frombuffer(file, np.uint8) for file in files])


def turned(root, orientations):
    file = (Path(root) / "a" / "0.jpg").read_bytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHI", 8, 1, 0x112, 3, 1)
    segments = [exif + struct.pack(">HHI", number, 0, 0) for number in orientations]
    return feed_files(
        file[:2] + struct.pack(">HH", 0xFFE1, len(segment) + 2) + segment + file[2:]
        for segment in segments
    )


def png(pixels):
    height, width, channels = pixels.shape
    color_type = {1: 0, 3: 2, 4: 6}[channels]
    rows = pixels.astype(pixels.dtype.newbyteorder(">"))
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, color_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def pngs(depth):
    return feed_files(map(png, noise([(9, 14, 1), (20, 7, 3), (5, 5, 4), (1, 30, 3)], depth)))


@case({"root": JPEGS}, compare="exact")
def orientation_is_ignored(root):
    files = turned(root, [2, 3, 6, 7])
    return fn.decoders.image(files), fn.peek_image_shape(files)


@experimental_case(
    {"root": JPEGS, "orientations": LOW},
    {"root": JPEGS, "orientations": HIGH},
    {"root": JPEGS, "orientations": HIGH, "adjust_orientation": False},
    compare="exact",
)
def orientation(root, orientations, **arguments):
    files = turned(root, orientations)
    shapes = fn.experimental.peek_image_shape(files, **arguments)
    return shapes, fn.experimental.decoders.image(files, **arguments)


@experimental_case({"root": JPEGS}, compare="exact")
def upright_windows(root):
    """DALI 1.53 fails to decode this crop of an image that lies on its side."""
    files, decoders = turned(root, LOW), fn.experimental.decoders
    return (
        decoders.image_crop(files, crop=[41, 50], crop_pos_x=0.1, crop_pos_y=0.8),
        decoders.image_slice(files, start=[5, 9], shape=[40, 31]),
    )


@experimental_case(
    *[
        {"depth": depth, "dtype": dtype, "color": color}
        for depth in (np.uint8, np.uint16)
        for dtype in ("UINT16", "INT16", "FLOAT")
        for color in ("RGB", "BGR", "ANY_DATA")
    ],
)
def dtypes(depth, dtype, color):
    arguments = {"dtype": getattr(types, dtype), "output_type": getattr(types, color)}
    return fn.experimental.decoders.image(pngs(depth), **arguments)


@experimental_case(*[{"color": name} for name in ("RGB", "GRAY", "ANY_DATA")], compare="exact")
def peek_channels(color):
    return fn.experimental.peek_image_shape(pngs(np.uint8), image_type=getattr(types, color))

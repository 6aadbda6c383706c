"""Colours, depths, sizes and orientations, against the ffmpeg program."""

import numpy as np
import pytest
from running import assert_same, collect
from videos import (
    base,
    decode,
    decode_yuv,
    encoded,
    pattern,
    raw_frames,
    rgb_frames,
    video,
    with_matrix,
    yuv_frames,
)

from stoker import fn, types
from stoker.errors import ArgumentError

FEW = pattern(0.2)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def tagged(color_range, matrix, tag=None):
    scale = f"-vf scale=out_range={color_range}:out_color_matrix={matrix}"
    return f"{scale} -color_range {color_range} -colorspace {tag or matrix}"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("untagged.mp4", ""),
        ("full_709.mp4", tagged("pc", "bt709")),
        ("limited_709.mkv", tagged("tv", "bt709")),
        ("full_601.ts", tagged("pc", "bt601", "smpte170m")),
        ("limited_2020.mp4", tagged("tv", "bt2020", "bt2020nc")),
        ("in_the_container.mkv", tagged("pc", "bt709") + " -c:v mpeg4 -q:v 2"),
        ("full_709.webm", tagged("pc", "bt709") + " -c:v libvpx-vp9"),
        ("deep_422.mp4", "-pix_fmt yuv422p10le"),
        ("422.mp4", "-pix_fmt yuv422p"),
        ("444.mp4", "-pix_fmt yuv444p"),
        ("rgb.mp4", "-c:v libx264rgb"),
        ("grey.mp4", "-c:v libx265 -pix_fmt gray"),
        ("jpeg.avi", "-c:v mjpeg -q:v 2"),
    ],
)
def test_colours_follow_the_tags(name, options):
    path = video(name, options, FEW)
    assert distance(decode(path), rgb_frames(path)) < 1.5


def test_tags_do_not_carry_over_to_the_next_file():
    paths = [video("full_709.mp4", tagged("pc", "bt709"), FEW), video("untagged.mp4", "", FEW)]
    clips = collect(lambda: fn.decoders.video(encoded(*paths)), num_threads=1)
    for clip, path in zip(clips, paths * 2, strict=True):
        assert_same(clip, decode(path))


def test_ten_bits_survive_in_a_wider_type():
    path = video("deep.mp4", "-pix_fmt yuv420p10le", FEW)
    stored = yuv_frames(path, "yuv420p10le")
    assert_same(decode_yuv(path, dtype=types.UINT16), stored << 6)
    assert distance(decode_yuv(path, dtype=types.FLOAT) * 1023, stored) < 1e-3
    deep = np.frombuffer(raw_frames(path, "rgb48le"), "<u2").reshape(stored.shape)
    assert distance(decode(path, dtype=types.UINT16), deep) < 1.5 * 257
    assert distance(decode(path), rgb_frames(path)) < 1.5


@pytest.mark.parametrize(("height", "width"), [(67, 101), (67, 100), (66, 101)])
def test_an_odd_size_is_right_up_to_the_last_column(height, width):
    path = video("odd.webm", f"-vf scale={width}:{height} -c:v libvpx-vp9", FEW)
    assert_same(decode_yuv(path), yuv_frames(path, height=height, width=width))
    ours, theirs = decode(path), rgb_frames(path, height, width)
    assert distance(ours, theirs) < 3
    if height % 2:  # Otherwise some versions of the program leave it black.
        assert distance(ours[:, :, -1], theirs[:, :, -1]) < 3
    assert distance(ours[:, -1], theirs[:, -1]) < 3


def test_other_colour_spaces_and_types():
    rgb = decode(base(), end_frame=3)
    assert_same(decode(base(), end_frame=3, image_type=types.BGR), rgb[..., ::-1])
    grey = np.frombuffer(raw_frames(base(), "gray"), np.uint8).reshape(-1, 64, 96, 1)[:3]
    assert distance(decode(base(), end_frame=3, image_type=types.GRAY), grey) < 0.1
    assert np.abs(decode(base(), end_frame=3, dtype=types.FLOAT) * 255 - rgb).max() < 0.6
    assert np.abs(decode(base(), end_frame=3, dtype=types.UINT16) / 257 - rgb).max() < 0.6
    with pytest.raises(ArgumentError, match="uint8, uint16 or float32, but got int32"):
        decode(base(), dtype=types.INT32)


@pytest.mark.parametrize(
    ("dtype", "white"), [(types.UINT8, 255), (types.UINT16, 65535), (types.FLOAT, 1)]
)
def test_fill_value_is_on_the_scale_of_bytes(dtype, white):
    clip = decode(base(), frames=[500], fill_value=[255, 51, 0], dtype=dtype)
    np.testing.assert_allclose(clip, np.broadcast_to([white, white / 5, 0], (1, 64, 96, 3)), 1e-6)


@pytest.mark.parametrize(
    "matrix",
    [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0)],
)
def test_a_turned_video_comes_upright_if_asked(matrix, tmp_path):
    path = with_matrix(tmp_path / "turned.mp4", *matrix)
    size = {"height": 96, "width": 64} if matrix[0] == 0 else {}
    assert_same(decode_yuv(path, adjust_orientation=True), yuv_frames(path, **size))
    assert_same(decode_yuv(path), yuv_frames(video("upright.mp4", "", FEW)))

"""A bad video is an error that names the file and the cause, and FFmpeg prints nothing."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image
from running import assert_same
from videos import base, decode, decode_yuv, outputs_of, pattern, video, yuv_frames

from stoker import fn
from stoker.errors import DataError


@pytest.fixture(autouse=True)
def prints_nothing(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def check_refused(path, message, **choice):
    def read():
        return fn.readers.video_clips(filenames=[path], **(choice or {"sampling": "start"}))

    for attempt in (lambda: decode(path, **choice), lambda: outputs_of(read)):
        with pytest.raises(DataError, match=f"{path.name}.*{message}"):
            attempt()


def copy_of(name, options=""):
    return video(name, f"-c copy {options}", base())


@pytest.mark.parametrize(
    "whole",
    [
        base,
        lambda: copy_of("fast.mp4", "-movflags faststart"),
        lambda: copy_of("parts.mp4", "-movflags frag_keyframe+empty_moov"),
        lambda: copy_of("base.mkv"),
        lambda: copy_of("base.ts"),
        lambda: copy_of("base.flv"),
        lambda: video("b.avi", "-c:v mpeg4 -bf 2"),
    ],
)
def test_a_cut_download(whole, tmp_path):
    data, path = whole().read_bytes(), tmp_path / whole().name
    path.write_bytes(data[: len(data) * 2 // 3 | 1])
    check_refused(path, "cut short", frames=[0])


def test_a_download_that_is_cut_within_its_sound(tmp_path):
    whole = video("sound.flv", "-c:v libx264 -c:a aac", f"{pattern(1)} -f lavfi -i sine=d=1")
    last = [packet for packet in packets_of(whole) if packet["codec_type"] == "audio"][20]
    (tmp_path / "cut.flv").write_bytes(whole.read_bytes()[: int(last["pos"]) + 40])
    check_refused(tmp_path / "cut.flv", "cut short")


def test_files_that_are_no_videos(tmp_path):
    check_refused(video("sound.mp4", "", "-f lavfi -i anoisesrc=d=1"), "holds only sound")
    check_refused(video("sound.ts", "", "-f lavfi -i anoisesrc=d=1"), "holds only sound")
    check_refused(video("old.mkv", "-c:v mpeg2video", pattern(0.2)), "codec is mpeg2video")
    Image.new("RGB", (8, 8)).save(tmp_path / "picture.mp4", "PNG")
    check_refused(tmp_path / "picture.mp4", "not a video.*png")
    (tmp_path / "page.mp4").write_text("<html>Not found</html>")
    check_refused(tmp_path / "page.mp4", "not a video in MP4")
    (tmp_path / "empty.mp4").touch()
    check_refused(tmp_path / "empty.mp4", "is empty")


def test_a_cover_picture_is_no_video():
    inputs = f"-f lavfi -i anoisesrc=d=1 {pattern(0.04)}"
    path = video("song.mp4", "-map 0 -map 1 -c:v mjpeg -disposition:v attached_pic", inputs)
    check_refused(path, "holds only sound")


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
)
def test_a_playlist_opens_nothing(text, tmp_path, server):
    server.objects["part.ts"] = copy_of("base.ts").read_bytes()
    for target in (server.http("part.ts"), copy_of("base.ts")):
        (tmp_path / "list.mp4").write_text(text.format(target))
        check_refused(tmp_path / "list.mp4", "is a playlist")
    assert not server.log


def test_a_size_that_changes(tmp_path):
    parts = [video("part.ts", "-g 20", pattern(2)), video("small.ts", "", pattern(1, "48x32"))]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    check_refused(path, "size changes: frame 50 has 48 x 32")
    assert_same(decode_yuv(path, end_frame=50), yuv_frames(parts[0]))


def packets_of(path):
    command = ["ffprobe", "-v", "error", "-show_packets", "-of", "json", path]
    return json.loads(subprocess.check_output(command))["packets"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("h264.mp4", "-x264-params scenecut=0"),
        ("hevc.mp4", "-c:v libx265 -x265-params open-gop=0:scenecut=0"),
        ("vp9.mp4", "-c:v libvpx-vp9 -deadline realtime"),
        ("av1.mp4", "-c:v libaom-av1 -cpu-used 8 -lag-in-frames 0"),
        ("mpeg4.mp4", "-c:v mpeg4"),
    ],
)
def test_damage_spoils_only_the_frames_that_need_it(name, options, tmp_path):
    whole = video(name, f"{options} -g 10 -keyint_min 10 -bf 0", pattern(1.2))
    data, packet = bytearray(whole.read_bytes()), packets_of(whole)[13]
    start, size = int(packet["pos"]), int(packet["size"])
    data[start : start + size] = b"\xff" * size
    (path := tmp_path / name).write_bytes(data)
    check_refused(path, "damaged at frame 13", frames=[17])
    good = [3, 12, 20, 29]
    assert_same(decode_yuv(path, frames=good), yuv_frames(whole)[good])


def test_a_frame_that_ffmpeg_would_patch_up(tmp_path):
    whole = video("h264.mp4", "-x264-params scenecut=0 -g 10 -keyint_min 10 -bf 0", pattern(1.2))
    data, packet = bytearray(whole.read_bytes()), packets_of(whole)[10]
    end = int(packet["pos"]) + int(packet["size"])
    data[end - 600 : end] = bytes(600)
    (path := tmp_path / "patched.mp4").write_bytes(data)
    check_refused(path, "damaged at frame 10", frames=[15])


def test_lost_parts_do_not_shift_later_frames(tmp_path):
    data = copy_of("base.mkv", "-cluster_time_limit 500").read_bytes()
    cluster = data.index(b"\x1f\x43\xb6\x75", len(data) // 2)
    (tmp_path / "holed.mkv").write_bytes(data[:cluster] + bytes(200) + data[cluster + 200 :])
    check_refused(tmp_path / "holed.mkv", r"damaged at frame \d+", frames=[90])

    data, lost = copy_of("base.ts").read_bytes(), packets_of(copy_of("base.ts"))[35:40]
    (tmp_path / "holed.ts").write_bytes(data[: int(lost[0]["pos"])] + data[int(lost[-1]["pos"]) :])
    check_refused(tmp_path / "holed.ts", r"damaged at frame \d+")


@pytest.mark.parametrize("name", ["base.mp4", "base.mkv", "base.ts", "base.flv"])
def test_random_damage_gives_frames_or_an_error(name, tmp_path):
    rng, whole = np.random.default_rng(len(name)), np.fromfile(copy_of(name), np.uint8)
    refusals = 0
    for _ in range(25):
        data, at = whole.copy(), rng.integers(len(whole) - 64)
        data[at : at + 64] = rng.integers(0, 256, 64)
        data.tofile(tmp_path / name)
        try:
            assert decode(tmp_path / name).shape[1:] == (64, 96, 3)
        except DataError:
            refusals += 1
    assert refusals > 12

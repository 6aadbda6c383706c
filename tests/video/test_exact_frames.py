"""Any frame, however it is reached, is that frame of the ffmpeg program's plain decode."""

import functools

import numpy as np
import pytest
from running import assert_same, make
from videos import base, decode_yuv, encoded, ffmpeg, pattern, video, yuv_frames

from stoker import fn, types

X265 = "-c:v libx265 -preset ultrafast -x265-params pools=none"
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8"
AV1 = "-c:v libaom-av1 -cpu-used 8"
OPEN_GOP = "-bf 3 -x264-params open-gop=1:keyint=24:scenecut=0:b-adapt=0"
GAPS = "-vf \"select='lt(mod(n,10),7)'\" -fps_mode vfr"


@functools.cache
def with_hidden_frames(codec):
    """libvpx makes frames that are never shown only in a second pass."""
    log = video("first.webm", "-frames:v 1 -c:v libvpx").with_name(codec)
    options = f"-c:v {codec} -cpu-used 5 -auto-alt-ref 1 -lag-in-frames 16 -passlogfile {log}"
    ffmpeg(f"{pattern()} {options} -pass 1 -f null -")
    return video("hidden.webm", f"{options} -pass 2")


@functools.cache
def joined():
    part = video("part.ts", "-g 20", pattern(2))
    path = part.with_name("joined.ts")
    path.write_bytes(
        part.read_bytes() + video("other.ts", "-g 20 -vf hflip", pattern(2)).read_bytes()
    )
    return path


@functools.cache
def recorded_from_the_middle():
    whole = video("base.ts", "-c copy", base())
    path = whole.with_name("middle.ts")
    path.write_bytes(whole.read_bytes()[188 * 30 :])
    return path


def open_gop_cut(name, start):
    return video(name, "-c copy", f"-ss {start} -t 1.2 -i {video('open.mp4', OPEN_GOP)}")


@functools.cache
def twice(part):
    """Its hidden frames overlap the end of the first copy, so the muxer changes their times."""
    part.with_name("parts.txt").write_text(f"file {part.name}\n" * 2)
    return video("twice.mp4", "-c copy", f"-f concat -i {part.with_name('parts.txt')}")


KINDS = {
    "h264": base,
    "open gop": lambda: video("open.mp4", OPEN_GOP),
    "open gop in ts": lambda: video("open.ts", OPEN_GOP),
    "gradual refresh": lambda: video("refresh.mp4", "-x264-params intra-refresh=1:keyint=20"),
    "interlaced": lambda: video("fields.mkv", "-g 30 -flags +ildct"),
    "h264 in avi": lambda: video("h264.avi", "-g 30 -bf 2"),
    "fragments": lambda: video("parts.mp4", "-c copy -movflags frag_keyframe+empty_moov", base()),
    "flv": lambda: video("base.flv", "-c copy", base()),
    "matroska from a pipe": lambda: video("live.mkv", "-c copy -live 1", base()),
    "cut without encoding": lambda: video("cut.mp4", "-c copy", f"-ss 0.3 -i {base()}"),
    "cut at an open gop": lambda: open_gop_cut("cut.mp4", 2),
    "cut at an open gop in matroska": lambda: open_gop_cut("cut.mkv", 3),
    "joined cuts": lambda: twice(KINDS["cut without encoding"]()),
    "cut within a refresh": lambda: video(
        "cut.mp4", "-c copy", f"-ss 1 -i {KINDS['gradual refresh']()}"
    ),
    "late start": lambda: video("late.ts", "-c copy -output_ts_offset 10", base()),
    "times that wrap": lambda: video("wrap.ts", "-c copy -output_ts_offset 95440", base()),
    "joined": joined,
    "recorded from the middle": recorded_from_the_middle,
    "times in decoding order": lambda: video(
        "raw.mp4", "-c copy", video("raw.h264", "-g 25 -bf 3")
    ),
    "variable rate": lambda: video("vfr.mp4", GAPS),
    "hevc": lambda: video("hevc.mp4", f"{X265} -g 3"),
    "hevc with layers": lambda: video("layers.ts", f"{X265}:keyint=20:temporal-layers=1"),
    "hevc with closed leading frames": lambda: video(
        "radl.mkv", f"{X265}:keyint=16:min-keyint=16:scenecut=0:open-gop=0:radl=2"
    ),
    "vp8": lambda: video("vp8.webm", "-c:v libvpx -g 25"),
    "vp8 with hidden frames": lambda: with_hidden_frames("libvpx"),
    "vp9": lambda: video("vp9.mp4", f"{VP9} -g 17"),
    "vp9 with hidden frames": lambda: with_hidden_frames("libvpx-vp9"),
    "av1": lambda: video("av1.mp4", f"{AV1} -g 16", pattern(1.6)),
    "av1 in ivf": lambda: video("av1.ivf", "-c copy", KINDS["av1"]()),
    "mpeg4 without times": lambda: video("b.avi", "-c:v mpeg4 -bf 2"),
    "mpeg4 with packed frames": lambda: video("packed.avi", "-c:v libxvid -bf 2 -g 20"),
    "mpeg4": lambda: video("mpeg4.mov", "-c:v mpeg4 -bf 2"),
}


def check_requests(path, requests, expected=None):
    """One thread takes the requests in turn, so its decoder has all their history."""
    expected = yuv_frames(path) if expected is None else expected
    lists = iter([np.array(frames)] for frames in requests)

    def graph():
        frames = fn.external_source(source=lists)
        return fn.decoders.video(encoded(path), frames=frames, image_type=types.YCbCr)

    pipe = make(graph, batch_size=1, num_threads=1)
    for frames in requests:
        assert np.array_equal(pipe.run()[0][0], expected[list(frames)]), list(frames)


def requests_for(count, seed):
    rng = np.random.default_rng(seed)
    backwards = [[frame] for frame in reversed(range(count))]
    scattered = [rng.integers(0, count, rng.integers(1, 9)) for _ in range(15)]
    forwards = [
        range(start, min(start + length, count), stride)
        for length, stride, gap in [(1, 1, 1), (5, 1, 5), (7, 3, 11), (9, 2, 4), (40, 1, 13)]
        for start in range(0, count, gap)
    ]
    return backwards + scattered + forwards


@pytest.mark.parametrize("kind", KINDS)
def test_any_frames_in_any_order(kind, capfd):
    path = KINDS[kind]()
    assert_same(decode_yuv(path), yuv_frames(path))
    check_requests(path, requests_for(len(yuv_frames(path)), seed=1))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("seed", range(16))
def test_random_encodings(seed):
    rng = np.random.default_rng(seed)
    gop, b_frames, is_open = rng.integers(1, 40), rng.integers(0, 6), rng.integers(2)
    x264 = f"open-gop={is_open}:b-pyramid={rng.integers(3)}:ref={rng.integers(1, 6)}:b-adapt=0"
    options, containers = [
        (f"-bf {b_frames} -x264-params {x264}", "mp4 mkv ts flv avi"),
        (f"{X265}:bframes={b_frames}:open-gop={is_open}:rc-lookahead=8", "mp4 mkv ts"),
        (f"-c:v mpeg4 -bf {b_frames}", "mp4 mkv avi ts"),
        ([VP9, "-c:v libvpx"][is_open], "webm ivf"),
    ][seed % 4]
    name = f"random.{rng.choice(containers.split())}"
    path = video(name, f"{options} -g {gop}", pattern(rng.integers(20, 60) / 25))
    check_requests(path, requests_for(len(yuv_frames(path)), seed))


@pytest.mark.parametrize("container", ["avi", "mov", "mkv"])
def test_motion_jpeg(container):
    path = video(f"jpeg.{container}", "-c:v mjpeg -pix_fmt yuvj422p", pattern(1))
    check_requests(path, requests_for(25, seed=2), yuv_frames(path, "yuvj422p"))


def test_one_decoder_goes_from_file_to_file():
    kinds = ["h264", "flv", "open gop", "hevc", "late start", "mpeg4", "vp8", "h264"]
    paths = [KINDS[kind]() for kind in kinds] + [video("flipped.mp4", "-g 25 -bf 3 -vf hflip")]
    starts = iter([np.array(26 + 2 * n)] for n in range(30))

    def graph():
        start = fn.external_source(source=starts)
        choice = {"start_frame": start, "sequence_length": 2}
        return fn.decoders.video(encoded(*paths), image_type=types.YCbCr, **choice)

    pipe = make(graph, batch_size=1, num_threads=1)
    for n, path in enumerate(paths * 2):
        assert_same(np.array(pipe.run()[0][0]), yuv_frames(path)[26 + 2 * n :][:2])


@pytest.mark.parametrize(
    ("kind", "frames"),
    [
        ("variable rate", [n for n in range(100) if n % 10 < 7]),
        ("cut without encoding", range(92)),
        ("late start", range(100)),
        ("times that wrap", range(100)),
        ("joined", range(100)),
        ("vp8", range(100)),
        ("mpeg4 without times", range(100)),
        ("h264 in avi", range(100)),
    ],
)
def test_frames_have_their_own_times(kind, frames):
    _, times = decode_yuv(KINDS[kind](), enable_timestamps=True)
    np.testing.assert_allclose(times, np.array(frames) / 25, atol=1e-9)


def test_the_default_track_is_taken():
    marks = "-map 0 -map 1 -disposition:v:0 0 -disposition:v:1 default"
    path = video("two.mkv", marks, f"{pattern(0.2, '32x32')} {pattern(0.2)}")
    assert_same(decode_yuv(path), yuv_frames(path))

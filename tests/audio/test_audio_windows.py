"""A slice of decoded audio moves into the decoder, and changes no bit."""

import struct
from pathlib import Path

import numpy as np
import pytest
from recordings import by_ffmpeg, decode, noise, read_audio, recording, write_wav
from running import assert_same, collect, feed, make, samples, work_of
from videos import ffmpeg

import stoker
from stoker import fn, types

FILES = [
    ("a.wav", ""),
    ("a.wav", "-c:a adpcm_ima_wav"),
    ("a.flac", ""),
    ("a.ogg", "-c:a libvorbis"),
    ("a.opus", "-b:a 16k -compression_level 0"),
    ("a.mp3", ""),
    ("a.mp3", "-q:a 9 -write_xing 0"),
    ("a.mp3", "-ar 22050 -b:a 8k"),
    ("a.m4a", "-aac_coder fast"),
    ("a.webm", "-c:a libopus -compression_level 0"),
]


def varied(name, options=""):
    """Unlike noise, it makes encoders switch their modes and save bits for later."""
    swells = "volume=max(sin(3*t)\\,0):eval=frame,lowpass=3000,pan=stereo|c0=c0|c1=0.5*c0"
    return recording(name, options, recording("varied.wav", f"-af '{swells}'", noise(10)))


def assert_windows_match(path, count, **arguments):
    whole = decode(path, **arguments)
    rng = np.random.default_rng(0)
    starts = [0, len(whole) - 1, *rng.integers(len(whole), size=count)]
    ends = [start + rng.integers(1, 9000) for start in starts]

    def graph():
        start, end = (feed([np.array(x) for x in places]) for places in (starts, ends))
        return read_audio(path, **arguments)[0][start:end]

    got = collect(graph, batch_size=len(starts), prefetch_queue_depth=1)
    for start, end, window in zip(starts, ends, got, strict=True):
        assert_same(window, whole[start:end])


@pytest.mark.parametrize(("name", "options"), FILES)
def test_a_window_equals_that_slice_of_the_whole(name, options):
    decodes_from_start = name in ("a.opus", "a.m4a", "a.webm")
    assert_windows_match(varied(name, options), 3 if decodes_from_start else 100)


def test_a_wrong_seek_table_is_not_followed(tmp_path):
    data = varied("a.flac").read_bytes()
    table = b"\3\0\0\x12" + struct.pack(">QQH", 1, len(data) // 2, 4608)
    (tmp_path / "a.flac").write_bytes(data[:42] + table + data[42:])
    assert_windows_match(tmp_path / "a.flac", 5)


@pytest.mark.parametrize("before", ["-ss 3 -i {ogg}", "-i {webm}"])
def test_so_does_one_of_vorbis_whose_pages_state_other_places(before):
    sources = {end: varied(f"a.{end}", "-c:a libvorbis") for end in ("ogg", "webm")}
    assert_windows_match(recording("a.ogg", "-c copy", before.format(**sources)), 100)


def test_so_does_one_of_flac_that_was_part_of_a_longer_stream(tmp_path):
    ffmpeg("-i {} -f segment -segment_time 4 {}", varied("a.wav"), tmp_path / "%d.flac")
    ffmpeg("-ss 2 -t 3 -i {} -c copy {}", varied("a.flac"), tmp_path / "cut.flac")
    for path in (tmp_path / name for name in ("1.flac", "2.flac", "cut.flac")):
        assert_same(decode(path), by_ffmpeg(path, 2))
        assert_windows_match(path, 20)


def test_vorbis_that_was_cut_starts_where_it_was_asked_to():
    whole = varied("a.ogg", "-c:a libvorbis")
    cut = decode(recording("a.ogg", "-c copy", f"-ss 3 -i {whole}"))
    assert_same(cut, decode(whole)[3 * 44100 :])


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"downmix": True, "dtype": types.INT16},
        {"sample_rate": 16000},
        {"sample_rate": 16000, "downmix": True, "antialias": True},
    ],
)
def test_so_does_one_that_is_mixed_or_resampled(name, arguments):
    assert_windows_match(varied(name), 20, **arguments)


def random_window(audio, rate):
    length = fn.cast(rate * 2, dtype=types.INT64)
    room = audio.shape()[0] - length
    start = fn.cast(fn.random.uniform(range=[0, 1]) * room, dtype=types.INT64)
    return audio[start : start + length]


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.fixture(scope="module")
def long_wav(tmp_path_factory):
    values = np.random.default_rng(0).integers(-9999, 9999, 16000 * 300, np.int16)
    return write_wav(tmp_path_factory.mktemp("audio") / "long.wav", values)


def from_its_path(path):
    paths = feed([np.frombuffer(bytes(path), np.uint8)] * 2)
    return fn.decoders.audio(fn.io.file.read(paths))


@pytest.mark.parametrize("read", [read_audio, from_its_path])
@pytest.mark.parametrize("form", ["wav", "flac"])
def test_a_random_window_reads_little_of_a_long_file(monkeypatch, long_wav, read, form):
    path = long_wav if form == "wav" else recording("a.flac", "-compression_level 0", long_wav)
    graph = lambda: random_window(*read(path))
    decode(recording("a.wav"))  # which loads the library
    before = bytes_read()
    got = collect(graph, batch_size=2, prefetch_queue_depth=1)
    assert bytes_read() - before < path.stat().st_size / 8
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    for window, expected in zip(got, collect(graph, batch_size=2), strict=True):
        assert len(window) == 32000
        assert_same(window, expected)


@pytest.mark.parametrize(
    "cut",
    [
        lambda x, rate: fn.slice(x, start=[4_000_000], shape=[500], axes=[0]),
        lambda x, rate: fn.slice(x, rel_start=[0.5], shape=[500], axes=[0]),
        lambda x, rate: x[-500:, 0],
        lambda x, rate: fn.audio_resample(x, in_rate=rate, out_rate=8000)[9000:9500],
        lambda x, rate: fn.speed_perturb(x)[9000:9500],
    ],
)
def test_every_kind_of_slice_reaches_the_file(long_wav, cut):
    before = bytes_read()
    (got,) = collect(lambda: cut(*read_audio(long_wav)), batch_size=1)
    assert len(got) == 500
    assert bytes_read() - before < long_wav.stat().st_size / 2


def test_a_large_wav_that_holds_mp3_is_read_whole_after_all(tmp_path):
    data = recording("a.wav", "-c:a libmp3lame").read_bytes()
    junk = b"JUNK" + (2**20).to_bytes(4, "little") + bytes(2**20)
    (tmp_path / "a.wav").write_bytes(data[:4] + b"\xff" * 4 + data[8:12] + junk + data[12:])
    assert_windows_match(tmp_path / "a.wav", 2)


def test_bytes_that_are_used_twice_are_read(long_wav):
    def graph():
        data = fn.readers.file(files=[str(long_wav)])[0]
        return data, fn.decoders.audio(data)[0][:5]

    data, window = make(graph, batch_size=1).run()
    assert samples(data)[0].tobytes() == long_wav.read_bytes()
    assert_same(samples(window)[0], decode(long_wav)[:5])


@pytest.mark.parametrize(
    ("use", "work"),
    [
        (lambda x, rate: (x, rate, x.shape()), ["decoders.audio"]),
        (lambda x, rate: x[:5], ["decoders.audio"]),
        (lambda x, rate: (x[:5], rate), ["audio_header", "decoders.audio"]),
        (lambda x, rate: (x.shape(), rate), ["audio_header"]),
    ],
)
def test_the_header_is_read_apart_only_where_that_helps(use, work):
    done = work_of(lambda: use(*read_audio(recording("a.wav"))))
    assert sorted(name for name in done if "audio" in name) == work


def test_a_window_past_the_end_is_an_error_or_padded():
    cut = lambda **policy: fn.slice(
        read_audio(recording("a.flac"))[0], start=[88000], shape=[400], axes=[0], **policy
    )
    with pytest.raises(stoker.Error, match=r"a\.flac"):
        collect(lambda: cut())
    got = collect(lambda: cut(out_of_bounds_policy="pad"))[0]
    assert_same(got, np.pad(decode(recording("a.flac"))[88000:], [(0, 200), (0, 0)]))

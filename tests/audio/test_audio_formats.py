"""Whole files, against the ffmpeg program."""

import struct

import numpy as np
import pytest
from recordings import (
    LENGTH,
    RATE,
    by_ffmpeg,
    decode,
    decode_bytes,
    noise,
    piped,
    recording,
    write_wav,
)
from running import assert_same
from videos import ffmpeg, pattern

from stoker import types

STEREO = "-af pan=stereo|c0=c0|c1=-0.3*c0"
SIX = "-af pan=5.1|" + "|".join(f"c{i}=0.{i + 1}*c0" for i in range(6))


def source():
    return by_ffmpeg(recording("a.wav"))


def id3_tag(size):
    return b"ID3\4\0\0" + bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0)) + bytes(size)


@pytest.mark.parametrize(
    ("name", "options", "channels"),
    [
        ("a.wav", "", 1),
        ("a.wav", "-c:a pcm_u8", 1),
        ("a.wav", "-c:a pcm_s32le", 1),
        ("a.wav", f"{STEREO} -c:a pcm_f32le", 2),
        ("a.wav", "-c:a pcm_mulaw", 1),
        ("a.wav", "-rf64 always", 1),
        ("a.aiff", STEREO, 2),
        ("a.au", "", 1),
        ("a.caf", "", 1),
        ("a.w64", "", 1),
        ("a.flac", "-sample_fmt s16", 1),
        ("a.flac", f"{SIX} -sample_fmt s32", 6),
        ("a.oga", "-c:a flac", 1),
        ("a.m4a", f"{STEREO} -c:a alac", 2),
    ],
)
def test_lossless_formats_are_exact(name, options, channels):
    path = recording(name, options)
    assert_same(decode(path), by_ffmpeg(path, channels))
    assert_same(decode(path, output=1), np.float32(RATE))


@pytest.mark.parametrize(
    ("name", "options", "channels", "rate"),
    [
        ("a.mp3", "", 1, RATE),
        ("a.mp3", f"{STEREO} -q:a 4", 2, RATE),
        ("a.mp3", "-ar 8000 -b:a 8k", 1, 8000),
        ("a.ogg", f"{STEREO} -c:a libvorbis", 2, RATE),
        ("a.opus", "-b:a 128k", 1, 48000),
        ("a.webm", "-c:a libopus -b:a 128k", 1, 48000),
        ("a.m4a", STEREO, 2, RATE),
        ("a.m4a", SIX, 6, RATE),
        ("a.mp4", "-c:a libmp3lame", 1, RATE),
    ],
)
def test_lossy_formats_have_their_source_s_length(name, options, channels, rate):
    path = recording(name, options)
    got = decode(path)
    assert (got.shape, decode(path, output=1)) == ((2 * rate, channels), rate)
    np.testing.assert_allclose(got, by_ffmpeg(path, channels)[: len(got)], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", "-q:a 4 -write_xing 0"),
        ("a.aac", ""),
        ("a.wav", "-c:a libmp3lame"),
        ("a.mka", "-c:a libvorbis"),
    ],
)
def test_streams_that_state_no_length_are_decoded_to_their_end(name, options):
    path = recording(name, options)
    got = decode(path)
    assert len(got) >= LENGTH
    np.testing.assert_allclose(got, by_ffmpeg(path), atol=1e-6)


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.ogg"])
def test_the_encoder_s_delay_is_taken_off(name):
    got, original = decode(recording(name), downmix=True), source()[:, 0]
    likeness = np.fft.irfft(np.fft.rfft(got) * np.fft.rfft(original).conj())
    assert (len(got), likeness.argmax()) == (LENGTH, 0)


@pytest.mark.parametrize("options", ["-c copy", "-c copy -output_ts_offset 5"])
def test_remuxed_opus_lines_up_with_its_source(options):
    path = recording("a.opus", options, recording("a.webm", "-c:a libopus -b:a 128k"))
    np.testing.assert_allclose(decode(path)[:90000], by_ffmpeg(path)[:90000], atol=1e-4)


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_a_gap_in_the_time_stamps_is_no_damage(name):
    path = recording(name, "-af aselect='not(between(t\\,0.5\\,0.8))'")
    assert abs(len(decode(path)) - len(by_ffmpeg(path))) < 1000


def test_opus_has_the_rate_of_its_source_if_the_codec_has_that():
    path = recording("a.opus", "-ar 16000")
    assert (decode(path).shape, decode(path, output=1)) == ((32000, 1), 16000)


def test_a_video_gives_its_sound_track():
    path = recording("a.mp4", "-shortest", f"{pattern(2)} {noise()}")
    np.testing.assert_allclose(decode(path)[:80000], by_ffmpeg(path)[:80000], atol=1e-6)


def test_six_channels_of_24_bits_with_a_chunk_after_them():
    path = recording("a.wav", f"{SIX} -c:a pcm_s24le")
    data = bytearray(path.read_bytes() + b"LIST" + struct.pack("<I", 36) + b"INFO" + b"\x7f" * 32)
    data[4:8] = struct.pack("<I", len(data) - 8)
    integers = by_ffmpeg(path, 6, "s32le")
    assert_same(decode_bytes(data), np.float32((integers >> 8) / 2**23))
    assert_same(decode_bytes(data, dtype=types.INT32), integers)
    loudness = np.abs(integers).mean(axis=0)
    np.testing.assert_allclose(loudness / loudness[0], range(1, 7), rtol=1e-3)


@pytest.mark.parametrize("form", ["wav", "wav -rf64 always", "flac", "aiff", "w64"])
def test_a_file_from_a_pipe_is_whole(form):
    np.testing.assert_allclose(decode_bytes(piped(form)), source(), atol=2**-15)


@pytest.mark.parametrize(
    "sizes",
    [
        (0, 0),
        (36, 0),
        (2036, 0),
        (2044, 2044),
        (0x7FFFF024, 0x7FFFF000),
        (2**31 + 36, 2**31),
        (2036, 2**32 - 1),
    ],
)
def test_a_wav_whose_sizes_were_never_filled_in_is_whole(tmp_path, sizes):
    samples = np.arange(-500, 500, dtype=np.int16)
    data = bytearray(write_wav(tmp_path / "a.wav", samples).read_bytes())
    data[4:8], data[40:44] = (struct.pack("<I", size) for size in sizes)
    assert_same(decode_bytes(data, dtype=types.INT16, downmix=True), samples)


def test_so_is_an_mp3_in_a_wav_from_a_pipe():
    assert len(decode_bytes(ffmpeg(f"{noise(0.2)} -c:a libmp3lame -f wav -"))) >= RATE // 5


def test_sphere():
    samples = np.arange(-500, 500, dtype="<i2")
    fields = "channel_count -i 1\nsample_count -i 1000\nsample_rate -i 16000\nsample_n_bytes -i 2"
    header = f"NIST_1A\n   1024\n{fields}\nsample_byte_format -s2 01\nend_head\n".ljust(1024)
    got = decode_bytes(header.encode() + samples.tobytes(), dtype=types.INT16, downmix=True)
    assert_same(got, samples)


@pytest.mark.parametrize("name", ["a.mp3", "a.aac", "a.flac", "a.wav", "a.ogg"])
def test_tags_around_a_file_are_not_sound(name):
    path = recording(name)
    tagged = id3_tag(70000) + id3_tag(5) + path.read_bytes() + b"TAG" + b"\xff" * 125
    assert_same(decode_bytes(tagged), decode(path))


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_a_title_is_not_taken_for_a_report_of_damage(name):
    assert len(decode(recording(name, "-t 0.1 -metadata 'title=black hole'"))) > 0


def test_an_mp3_may_start_in_mid_frame_or_be_two_joined():
    data = recording("a.mp3", "-write_xing 0 -id3v2_version 0").read_bytes()
    whole = decode_bytes(data)
    assert_same(decode_bytes(bytes(9000) + data + bytes(500)), whole)
    assert_same(decode_bytes(data[100:])[-50000:], whole[-50000:])
    assert len(decode_bytes(data + id3_tag(300) + data)) == 2 * len(whole)


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
@pytest.mark.parametrize("arguments", [{}, {"sample_rate": 16000}])
def test_no_samples_give_an_empty_result(name, arguments):
    assert decode(recording(name, f"{STEREO} -t 0"), **arguments).shape == (0, 2)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.ogg", "a.opus", "a.m4a"])
def test_silence_is_silent(name):
    got = decode(recording(name, "", "-f lavfi -i anullsrc=d=0.2"), downmix=True, sample_rate=8000)
    assert len(got) == 1600
    assert np.abs(got).max() < 1e-6


def test_downmixing_is_the_mean():
    path = recording("a.flac", f"{SIX} -sample_fmt s32")
    np.testing.assert_allclose(decode(path, downmix=True), decode(path).mean(axis=1), atol=1e-7)


def test_floats_fill_an_integer_s_range_and_saturate(tmp_path):
    (tmp_path / "raw").write_bytes(np.float32([-2, -1, 0, 0.25, 1, 2]).tobytes())
    ffmpeg("-f f32le -i {} -c:a pcm_f32le {}", tmp_path / "raw", tmp_path / "a.wav")
    got = decode(tmp_path / "a.wav", dtype=types.INT16, downmix=True)
    assert got.tolist() == [-32768, -32767, 0, 8192, 32767, 32767]

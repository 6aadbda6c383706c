import re
import shutil
import struct

import numpy as np
import pytest
from recordings import decode, decode_bytes, piped, read_audio, recording, write_wav
from running import assert_same, collect, make
from videos import ffmpeg, short

import stoker
from stoker import errors, fn, types

CHECKED = ["a.flac", "a.ogg", "a.opus"]  # They have checksums.
FORMATS = [*CHECKED, "a.wav", "a.aiff", "a.mp3", "a.aac", "a.m4a", "a.webm"]


def refusal(path, data, error=errors.DataError, **options):
    path.write_bytes(data)
    with pytest.raises(error) as caught:
        collect(lambda: read_audio(path)[0], **options)
    assert path.name in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, "") for name in FORMATS),
        ("a.wav", "-rf64 always"),
        ("a.au", ""),
        ("a.caf", ""),
        ("a.w64", ""),
        ("a.mp3", "-write_xing 0"),
        ("a.m4a", "-movflags faststart"),
    ],
)
def test_a_cut_file_says_so(tmp_path, name, options):
    data = recording(name, options).read_bytes()
    for size in (len(data) // 3, len(data) * 3 // 4, len(data) - 1):
        assert "the audio is cut short" in refusal(tmp_path / name, data[:size])


def test_so_does_a_flac_from_a_pipe_and_an_mp3_that_lacks_whole_frames(tmp_path):
    assert "cut short" in refusal(tmp_path / "a.flac", piped("flac")[:100_000])
    frames = recording("a.mp3", "-ar 48000 -b:a 64k").read_bytes()[: -10 * 192]
    assert "has 75 of its 85 frames" in refusal(tmp_path / "a.mp3", frames)


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_header_is_refused(tmp_path, name):
    for size in (3, 11, 30):
        refusal(tmp_path / name, recording(name).read_bytes()[:size])


def test_a_wav_that_ends_within_the_size_of_its_sound_is_not_empty(tmp_path):
    data = write_wav(tmp_path / "a.wav", np.zeros(256, np.int16)).read_bytes()
    assert "cut short" in refusal(tmp_path / "a.wav", data[:41])


@pytest.mark.parametrize("name", [*CHECKED, "a.mp3", "a.aac", "a.m4a", "a.webm"])
def test_a_hole_is_damage(tmp_path, name):
    data = bytearray(recording(name).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1500] = bytes(1500)
    assert "damaged" in refusal(tmp_path / name, data)


def starts_of(marker, data):
    return [match.start() for match in re.finditer(marker, data)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ogg", ""), ("a.opus", f"-metadata title={'x' * 3000}"), ("a.oga", "-c:a flac")],
    ids=range(3),
)
def test_any_ogg_page_that_is_damaged_or_missing_is_noticed(tmp_path, name, options):
    data = recording(name, f"{options} -page_duration 400000").read_bytes()
    pages = [*starts_of(b"OggS", data), len(data)]
    for end in pages[3:]:
        flipped = data[: end - 1] + bytes([data[end - 1] ^ 1]) + data[end:]
        assert "fails its checksum" in refusal(tmp_path / name, flipped)
    assert "page is missing" in refusal(tmp_path / name, data[: pages[2]] + data[pages[3] :])


def test_a_flac_whose_frames_are_not_those_of_its_header(tmp_path):
    data = recording("a.flac", "-frame_size 4096", "-f lavfi -i anullsrc=d=1").read_bytes()
    frames = starts_of(b"\xff\xf8", data)
    assert "frame is missing" in refusal(tmp_path / "a.flac", data[: frames[3]] + data[frames[4] :])
    shorter = data[:22] + struct.pack(">I", 5000) + data[26:]
    assert "more samples than" in refusal(tmp_path / "a.flac", shorter)


def test_a_webm_from_a_pipe_that_is_cut(tmp_path):
    data = ffmpeg("-i {} -c copy -f webm -", recording("a.webm"))
    assert "cut short" in refusal(tmp_path / "a.webm", data[: len(data) * 3 // 4])


@pytest.mark.parametrize("name", CHECKED)
def test_a_flipped_bit_never_gives_wrong_samples(tmp_path, name):
    intact = recording(name, "-page_duration 100000" if name != "a.flac" else "")
    whole, rng, refused = decode(intact), np.random.default_rng(0), 0
    for _ in range(25):
        data = bytearray(intact.read_bytes())
        data[rng.integers(len(data) // 3, len(data))] ^= 1 << rng.integers(8)
        (tmp_path / name).write_bytes(data)
        start = int(rng.integers(len(whole) - 20000))
        window = lambda: read_audio(tmp_path / name)[0][start : start + 20000]  # noqa: B023
        try:
            assert_same(collect(window, batch_size=1)[0], whole[start : start + 20000])
        except errors.DataError:
            refused += 1
    assert refused > 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<html><body>Not found", "expected audio, but this is an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1", "run `git lfs pull`"),
        (b"\xff\xd8\xff\xe0" + bytes(99), "this is a JPEG image"),
        (bytes(5000), "not audio in WAV, FLAC"),
        (np.random.default_rng(0).bytes(50000), "not audio in WAV, FLAC"),
        (b"RIFF\x24\0\0\0WAVEjunk" + bytes(28), "the WAV header is damaged"),
    ],
    ids=range(6),
)
def test_other_files_are_named_for_what_they_are(tmp_path, data, message):
    assert message in refusal(tmp_path / "a.wav", data)


def test_a_video_without_sound(tmp_path):
    assert "no sound track" in refusal(tmp_path / "a.mp4", short().read_bytes())


def test_joined_files_are_not_taken_for_the_first(tmp_path):
    assert "several streams" in refusal(tmp_path / "a.ogg", recording("a.ogg").read_bytes() * 2)
    joined = b"".join(recording("a.mp3", rate).read_bytes() for rate in ("", "-ar 16000"))
    assert "changes its format" in refusal(tmp_path / "a.mp3", joined)


def test_a_huge_length_or_rate_is_above_a_limit(tmp_path):
    flac = bytearray(recording("a.flac").read_bytes())
    flac[21:26] = (flac[21] | 0x0F).to_bytes() + b"\xff" * 4
    assert "max_audio_samples" in refusal(tmp_path / "a.flac", flac, errors.LimitError)
    wav = write_wav(tmp_path / "a.wav", np.zeros(9, np.int16), 2_000_000_000).read_bytes()
    assert "max_sample_rate" in refusal(tmp_path / "a.wav", wav, errors.LimitError)
    claim = wav[:40] + struct.pack("<I", 3_000_000_000) + wav[44:]
    assert "promises 3000000000 bytes" in refusal(tmp_path / "a.wav", claim)


def test_so_is_the_shape_of_a_constant_file_at_a_huge_rate():
    data = np.frombuffer(recording("a.wav", "-t 0.1").read_bytes(), np.uint8)
    with pytest.raises(errors.LimitError, match="max_sample_bytes"):
        collect(lambda: fn.decoders.audio(types.Constant(data), sample_rate=1e13)[0].shape())


@pytest.mark.parametrize("limit", ["max_audio_samples", "max_sample_rate"])
@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.webm", "piped.flac"])
def test_a_pipeline_sets_the_limits(tmp_path, limit, name):
    data = piped("flac") if name == "piped.flac" else recording(name).read_bytes()
    assert limit in refusal(tmp_path / name, data, errors.LimitError, **{limit: 20000})


def test_a_loader_replaces_a_bad_recording(tmp_path):
    paths = [str(shutil.copy(recording("a.flac"), tmp_path / f"{i}.flac")) for i in range(4)]
    (tmp_path / "2.flac").write_bytes(recording("a.flac").read_bytes()[:50000])
    graph = lambda: fn.decoders.audio(fn.readers.file(files=paths)[0])[0]
    loader = stoker.Loader(make(graph), on_error="replace")
    with pytest.warns(errors.BadSampleWarning, match=r"2\.flac"):
        (batch,) = list(loader)
    assert batch.valid.tolist() == [True, True, False, True]


def test_bad_arguments_and_inputs():
    with pytest.raises(stoker.Error, match="int16, int32 or float32, not uint8"):
        decode(recording("a.wav"), dtype=types.UINT8)
    with pytest.raises(errors.DataError, match="an empty file"):
        decode_bytes(b"")

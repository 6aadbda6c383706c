"""A clip's sound is in step with its frames."""

import numpy as np
import pytest
from videos import base, decode, ffmpeg, pattern, video

from stoker.errors import DataError

RATE = 16000
# Its pitch rises, so that no stretch of it looks like another.
SWEEP = "-f lavfi -i aevalsrc='0.5*sin(2*PI*(100+40*t)*t)|0.25*sin(2*PI*(100+40*t)*t)':s=48000:d=8"


def with_sound(name, options=""):
    return video(name, f"-g 25 {options}", f"{pattern(8, '32x32')} {SWEEP}")


def sweep(start, count, rate=RATE):
    times = start + np.arange(count) / rate
    return np.sin(2 * np.pi * (100 + 40 * times) * times)


def lag_of(sound, start):
    """In seconds, and how well it fits there."""
    wide = sweep(start - 0.1, len(sound) + RATE // 5)
    fits = np.correlate(wide, sound) / np.linalg.norm(sound) / np.sqrt(len(sound) / 2)
    return fits.argmax() / RATE - 0.1, fits.max()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("aac.mp4", ""),
        ("aac.ts", "-c:a aac -output_ts_offset 10"),
        ("aac.flv", "-c:v libx264 -c:a aac"),
        ("opus.mp4", "-c:a libopus"),
        ("vorbis.mkv", ""),
        ("flac.mkv", "-c:a flac"),
        ("mp3.mp4", "-c:a libmp3lame"),
        ("pcm.avi", "-c:a pcm_s16le"),
    ],
)
def test_sound_starts_with_the_first_frame(name, options, capfd):
    path = with_sound(name, options)
    for start in (0, 37, 160):
        _, sound = decode(path, start_frame=start, sequence_length=5, stride=2, enable_audio=True)
        assert sound.shape == (RATE * 10 // 25,)
        lag, fit = lag_of(sound, start / 25)
        assert abs(lag) < 0.002
        assert fit > 0.97
    assert capfd.readouterr() == ("", "")


def test_channels_and_rates():
    path, choice = with_sound("flac.mkv", "-c:a flac"), {"fps": 5, "sequence_length": 2}
    _, both = decode(path, enable_audio=True, audio_channels=2, sample_rate=48000, **choice)
    np.testing.assert_allclose(both, sweep(0, 19200, 48000)[:, None] * [0.5, 0.25], atol=1e-4)
    _, mixed = decode(path, enable_audio=True, **choice)
    np.testing.assert_allclose(mixed[50:], 0.375 * sweep(0, 6400)[50:], atol=1e-3)


def test_each_clip_has_its_own_sound():
    choice = {"sampling": "random", "num_clips": 3, "fps": 25, "sequence_length": 4}
    _, firsts, sound = decode(
        with_sound("aac.mp4"), enable_frame_num=True, enable_audio=True, **choice
    )
    for first, part in zip(firsts, sound.reshape(3, -1), strict=True):
        assert abs(lag_of(part, first / 25)[0]) < 0.001


def test_a_cut_keeps_its_sound_in_step(tmp_path):
    ffmpeg("-ss 1.4 -i {} -c copy {}", with_sound("aac.mp4"), tmp_path / "cut.mp4")
    _, sound = decode(tmp_path / "cut.mp4", start_frame=10, sequence_length=5, enable_audio=True)
    assert abs(lag_of(sound, 1.8)[0]) < 0.001


def test_padding_is_silent():
    _, sound = decode(with_sound("aac.mp4"), start_frame=195, sequence_length=10, enable_audio=True)
    assert np.abs(sound[:3000]).max() > 0.3
    assert sound.shape == (6400,)
    assert not sound[3200:].any()


def test_a_video_without_sound():
    with pytest.raises(DataError, match=r'base.mp4: .*has no sound; missing_audio="silence"'):
        decode(base(), end_frame=5, enable_audio=True)
    _, sound = decode(base(), end_frame=5, enable_audio=True, missing_audio="silence")
    assert sound.tolist() == [0] * 3200

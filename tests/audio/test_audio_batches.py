"""Random windows, and batches by duration."""

import numpy as np
import pytest
from recordings import read_audio, recording, write_wav
from running import apply_to_one, assert_same, collect, make, work_of

import stoker
from stoker import errors, fn, types


def ramp(path, length, rate=16000):
    return write_wav(path, np.arange(1, length + 1, dtype=np.int16), rate)


def windows(path, length, count=4):
    def graph():
        audio, rate = read_audio(path, downmix=True, dtype=types.INT16)
        return stoker.audio.random_window(audio, length(rate) if callable(length) else length)

    assert "audio_header" in work_of(graph)
    return np.array(collect(graph, batch_size=count))


def test_every_place_of_a_window_is_as_likely(tmp_path):
    got = windows(ramp(tmp_path / "a.wav", 8), 5, 2000)
    assert_same(got, got[:, :1] + np.arange(5, dtype=np.int16))
    np.testing.assert_allclose(np.bincount(got[:, 0]), [0, 500, 500, 500, 500], atol=70)


def test_a_short_recording_is_followed_by_silence(tmp_path):
    assert windows(ramp(tmp_path / "a.wav", 3), 5).tolist() == [[1, 2, 3, 0, 0]] * 4
    assert windows(ramp(tmp_path / "a.wav", 0), 2).tolist() == [[0, 0]] * 4


def test_a_window_s_length_may_follow_the_rate(tmp_path):
    assert windows(ramp(tmp_path / "a.wav", 9000, 8000), lambda rate: rate / 2).shape == (4, 4000)


def test_a_window_s_length_is_not_in_seconds():
    with pytest.raises(errors.ArgumentError, match=r"a whole number of samples, not 2\.5"):
        apply_to_one(stoker.audio.random_window, np.zeros(9), length=2.5)


def test_every_rank_gets_all_durations(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    files = [recording(name) for name in ("a.flac", "a.mp3", "a.m4a", "a.opus")]
    files += [ramp(tmp_path / "a.wav", 4000, 8000), tmp_path / "gone.wav"]
    with pytest.warns(errors.BadSampleWarning, match=r"gone\.wav"):
        assert stoker.audio.durations(files, batch_size=4).tolist() == [2, 2, 2, 2, 0.5, 0]
    assert stoker.audio.durations([]).shape == (0,)


def test_batches_are_bucketed_by_duration_and_padded(tmp_path):
    lengths = np.random.default_rng(0).integers(1, 32000, 40)
    files = [str(ramp(tmp_path / f"{i}.wav", length)) for i, length in enumerate(lengths)]

    def graph():
        audio, _ = fn.decoders.audio(fn.readers.file(files=files)[0], downmix=True)
        return {"mels": fn.transpose(stoker.audio.mel_spectrogram(audio, n_mels=8), perm=[1, 0])}

    keys = stoker.buckets.by_length(stoker.audio.durations(files), limits=[0.5, 1, 2])
    sizes = lambda seconds: int(4 / seconds)
    pipe, seen = make(graph, batch_size=8, seed=None), []
    for batch in stoker.Loader(pipe, shuffle=True, buckets=keys, batch_sizes=sizes, pad=True):
        frames = lengths[batch.indices] // 200 + 1
        assert set(keys[batch.indices]) == {batch.bucket}
        assert batch["mels"].shape == (len(frames), frames.max(), 8)
        assert len(frames) <= sizes(batch.bucket)
        assert batch.lengths["mels"].tolist() == frames.tolist()
        seen += batch.indices.tolist()
    assert sorted(seen) == list(range(40))


@pytest.mark.parametrize("samples", [np.zeros(0, np.float32), np.zeros(900, np.float32)])
def test_the_presets_take_silence_and_no_samples(samples):
    assert_same(
        apply_to_one(stoker.audio.whisper_features, samples), np.full((80, 3000), -1.5, "f")
    )
    levels = lambda x: stoker.audio.amplitude_to_db(stoker.audio.mel_spectrogram(x), top_db=80)
    assert_same(apply_to_one(levels, samples), np.full((128, 5 if len(samples) else 0), -100, "f"))


@pytest.mark.parametrize("wrong", [{"power": 3}, {"pad_mode": "circular"}, {"win_length": 500}])
def test_what_a_preset_cannot_do_is_refused(wrong):
    with pytest.raises(errors.ArgumentError, match=f"{next(iter(wrong))} must be"):
        apply_to_one(stoker.audio.mel_spectrogram, np.zeros(900, np.float32), **wrong)

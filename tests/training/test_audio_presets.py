"""stoker.audio's features, against the libraries that they are named for."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recordings import decode, recording
from running import apply

import stoker

torch = pytest.importorskip("torch")
transforms = pytest.importorskip("torchaudio.transforms")
transformers = pytest.importorskip("transformers")

SENTENCE = "the weather is very nice today"


def spoken():
    return recording("today.flac", "", f"-f lavfi -i \"flite=text='{SENTENCE}':voice=slt\"")


@pytest.fixture(scope="module")
def signals():
    noise = np.random.default_rng(0).standard_normal(31 * 16000, np.float32) / 9
    return [decode(spoken(), downmix=True), noise, noise[:4000], np.zeros(3000, np.float32)]


def assert_agree(got, expected):
    assert (got.shape, got.dtype) == (expected.shape, np.float32)
    assert np.abs(got - expected).max() <= max(1e-4 * np.ptp(expected), 1e-6 * abs(expected.max()))


@pytest.mark.parametrize("n_mels", [80, 128])
def test_whisper(signals, n_mels):
    extractor = transformers.WhisperFeatureExtractor(feature_size=n_mels)
    expected = extractor(signals, sampling_rate=16000, return_tensors="np").input_features
    got = apply(stoker.audio.whisper_features, signals, n_mels=n_mels)
    for pair in zip(got, expected, strict=True):
        assert_agree(*pair)


@pytest.mark.filterwarnings("ignore:At least one mel filterbank")
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 80},
        {"n_fft": 1024, "win_length": 551, "norm": "slaney", "mel_scale": "slaney"},
        {"n_fft": 441, "hop_length": 100, "sample_rate": 11025, "power": 1.0, "n_mels": 40},
        {"f_min": 60.0, "f_max": 7600.0, "center": False, "win_length": 300},
        {"pad_mode": "constant", "n_mels": 23, "pad": 7, "normalized": True},
    ],
)
def test_torchaudio(signals, arguments):
    features = lambda x: stoker.audio.mel_spectrogram(x, **arguments)
    stype = "magnitude" if "power" in arguments else "power"
    levels = lambda x: stoker.audio.amplitude_to_db(features(x), stype, top_db=80)
    for x, mel, db in zip(signals, apply(features, signals), apply(levels, signals), strict=True):
        expected = transforms.MelSpectrogram(**arguments)(torch.from_numpy(x))
        assert_agree(mel, expected.numpy())
        assert_agree(db, transforms.AmplitudeToDB(stype, 80)(expected).numpy())


def test_the_example_transcribes_speech():
    """It downloads the model, which other tests forbid for the whole process."""
    online = {**os.environ, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    online["PYTHONPATH"] = str(Path(stoker.__file__).parents[1])
    example = Path(__file__).parents[2] / "examples/transcribe.py"
    command = [sys.executable, example, spoken().parent]
    done = subprocess.run(command, env=online, capture_output=True, text=True)
    assert done.stdout.lower().rstrip(".\n") == f"today.flac\t{SENTENCE}", done.stderr

"""Pipeline.preview() of spectrograms and waveforms."""

import io

import numpy as np
import pytest
from PIL import Image
from running import feed, make

from stoker import fn, math

GAP, BACKGROUND = 4, 48
# 400 frames of a tone that rises from 500 Hz to 6 kHz.
SWEEP = np.sin(2 * np.pi * np.cumsum(np.linspace(500, 6000, 399 * 32)) / 16000).astype(np.float32)


def preview_of(transform, arrays=(SWEEP,), layout=None, **choices):
    pipe = make(lambda: transform(feed(list(arrays), layout)), batch_size=len(arrays))
    return pipe.preview(**choices)


def pixels(preview):
    return np.asarray(Image.open(io.BytesIO(preview.png))).astype(int)


def first_strip(preview):
    """Its lightness."""
    sheet = pixels(preview)[GAP:, GAP:]
    is_blank = (sheet == BACKGROUND).all(-1)
    return sheet[: is_blank[:, 0].argmax(), : is_blank[0].argmax()] @ [0.21, 0.72, 0.07]


def power(x, **arguments):
    return fn.spectrogram(x, window_length=128, window_step=32, **arguments)


def mels(x, **arguments):
    return fn.mel_filter_bank(power(x, **arguments), nfilter=24, sample_rate=16000)


def decibels(x, **arguments):
    return fn.to_decibels(mels(x, **arguments))


# With some words of the caption.
FEATURES = {
    "power": (power, "log scale"),
    "time first": (lambda x: power(x, layout="tf"), "log scale"),
    "mels": (lambda x: mels(x, layout="tf"), "log scale"),
    "decibels": (decibels, "-80 dB is black and 0 dB"),
    "decibels, time first": (lambda x: decibels(x, layout="tf"), "-80 dB"),
    "on the GPU": (lambda x: decibels(x.gpu(), layout="tf"), "-80 dB"),
    "transposed": (lambda x: fn.transpose(decibels(x)), "-80 dB"),
    "with a channel": (lambda x: fn.expand_dims(decibels(x), axes=[0]), "-80 dB"),
    "masked": (lambda x: fn.spec_augment(decibels(x), max_freq_width=0, max_time_width=0), "dB"),
    "normalised": (lambda x: fn.normalize(decibels(x)), "bottom; -"),
    "logarithms": (lambda x: math.log(mels(x) + 1e-6), "bottom; -13.82 is black"),
    "after boxes": (lambda x: (fn.ones(shape=[3, 4]), decibels(x)), "of output 1"),
}


@pytest.mark.parametrize("name", FEATURES)
def test_a_rising_tone_rises(name):
    transform, words = FEATURES[name]
    preview = preview_of(transform)
    assert "spectrograms of up to 400 frames" in preview.caption
    assert words in preview.caption
    rows = first_strip(preview).argmax(0)
    assert len(rows) == 400
    assert (np.diff(rows[10::75]) < 0).all()


def test_power_magnitude_and_decibels_look_alike():
    expected = first_strip(preview_of(lambda x: fn.to_decibels(power(x))))
    for transform in power, lambda x: power(x, power=1):
        np.testing.assert_allclose(first_strip(preview_of(transform)), expected, atol=2)


def test_more_is_always_lighter():
    ramp = np.linspace(-1, 1, 40, dtype=np.float32)[np.newaxis]
    lightness = first_strip(preview_of(lambda x: x, [ramp], "ft"))[0, ::8]
    assert (np.diff(lightness) > 0).all()
    assert lightness[0] < 10 < 245 < lightness[-1]


@pytest.mark.parametrize(("frames", "width"), [(100, 100), (400, 100), (1600, 200)])
def test_ragged_lengths_share_a_time_scale(frames, width):
    arrays = [np.ones((8, count), np.float32) for count in (frames // 4, frames, 0)]
    assert first_strip(preview_of(lambda x: x, arrays, "ft")).shape == (96, width)


@pytest.mark.parametrize("value", [0, np.nan, -np.inf])
def test_silence_is_black(value):
    preview = preview_of(lambda x: x, [np.full((8, 8), value, np.float32)], "ft")
    assert first_strip(preview).max() < 10


@pytest.mark.parametrize(
    "transform", [fn.to_decibels, fn.normalize, lambda x: fn.reshape(power(x[0]), layout="HW")]
)
def test_other_arrays_stay_images(transform):
    preview = preview_of(transform, [np.abs(SWEEP).reshape(8, -1)])
    assert preview.caption.endswith(" white")
    assert np.ptp(pixels(preview), axis=-1).max() == 0


@pytest.mark.parametrize("axes", [[], [1], [0]])
def test_a_waveform(axes):
    signal = SWEEP * np.linspace(0, 0.5, len(SWEEP), dtype=np.float32)
    preview = preview_of(
        lambda x: fn.expand_dims(fn.speed_perturb(x, factors=[1]), axes=axes), [signal]
    )
    assert f"waveforms of up to {len(SWEEP)} samples" in preview.caption
    heights = (first_strip(preview) > 128).sum(0)
    np.testing.assert_allclose(heights[[0, 400, -1]], [1, 48, 96], atol=4)


def test_the_name_is_written_and_a_long_one_keeps_its_end(tmp_path):
    def ink(name):
        np.save(tmp_path / name, SWEEP)
        graph = lambda: power(fn.readers.numpy(file_root=tmp_path, files=[name]))
        return (pixels(make(graph, batch_size=1).preview()) == 255).all(-1).tobytes()

    assert ink("a.npy") != ink("b.npy")
    assert ink("a" + "x" * 99 + "1.npy") == ink("b" + "x" * 99 + "1.npy") != ink("x" * 99 + "2.npy")

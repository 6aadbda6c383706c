"""The steps from a signal to its features, against NumPy in double precision."""

import functools

import numpy as np
import pytest
from running import apply, apply_to_one, assert_same, collect, feed, make, samples, work_of

import stoker
from stoker import fn

SPEECH = {"nfft": 512, "window_length": 400, "window_step": 160}


def signal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_close(got, expected, tolerance=2e-6):
    assert (got.shape, got.dtype) == (expected.shape, np.float32)
    assert np.abs(got - expected).max(initial=0) <= tolerance * np.abs(expected).max(initial=0)


def test_every_small_size_and_some_large_ones():
    lines = [signal((9, size), size) for size in [*range(1, 131), 400, 1102, 4096, 10007]]
    for line, got in zip(lines, apply(fn.power_spectrum, lines), strict=True):
        assert_close(got, np.abs(np.fft.rfft(line.astype(float))) ** 2)


@pytest.mark.parametrize("axis", [0, 1, -1, -3])
@pytest.mark.parametrize("nfft", [6, 35])
def test_any_axis_is_cut_or_padded(axis, nfft):
    data = signal((10, 19, 11))
    got = apply_to_one(fn.power_spectrum, data, axis=axis, nfft=nfft, power=1)
    assert_close(got, np.abs(np.fft.rfft(data.astype(float), nfft, axis)))


def expected_spectrogram(x, nfft, window, step, center, reflect):
    count = len(x) // step + 1 if center else (len(x) - len(window)) // step + 1
    if center:
        x = np.pad(x, (len(window) // 2, len(window)), "reflect" if reflect else "constant")
    frames = [x[i * step :][: len(window)] * window.astype(float) for i in range(count)]
    return np.abs(np.fft.rfft(frames, nfft)).T ** 2


@pytest.mark.parametrize("seed", range(40))
def test_random_spectrograms(seed):
    rng = np.random.default_rng(seed)
    window = signal(rng.integers(1, 90), seed)
    nfft, step = len(window) + int(rng.integers(40)), int(rng.integers(1, 60))
    center, reflect, time_major = (bool(x) for x in rng.integers(2, size=3))
    signals = [signal(rng.integers(1, n) + (0 if center else len(window))) for n in (3, 70, 1500)]
    spectrogram = functools.partial(
        fn.spectrogram,
        nfft=nfft,
        window_length=len(window),
        window_fn=window.tolist(),
        window_step=step,
        center_windows=center,
        reflect_padding=reflect,
        layout="tf" if time_major else "ft",
    )
    for x, result in zip(signals, apply(spectrogram, signals), strict=True):
        expected = expected_spectrogram(x, nfft, window, step, center, reflect)
        assert_close(result, expected.T if time_major else expected)


def test_silence_beside_loud_frames_stays_zero():
    x = np.zeros(8000, np.float32)
    x[3000:3100] = 1e4
    power = apply_to_one(fn.spectrogram, x, **SPEECH)
    assert np.flatnonzero(power.any(axis=0)).tolist() == [18, 19, 20]


def test_decibels_over_the_range_of_floats():
    x = np.geomspace(1e-37, 1e38, 1001, dtype=np.float32)
    got = apply_to_one(fn.to_decibels, x, reference=1.0, cutoff_db=-400)
    np.testing.assert_allclose(got, 10 * np.log10(x.astype(float)), rtol=1e-6, atol=1e-6)


def test_the_greatest_value_is_zero_decibels_and_the_cutoff_is_exact():
    got = apply_to_one(fn.to_decibels, np.float32([3e-7, 0, -1, np.nan]), cutoff_db=-80)
    assert got.tolist() == [0, -80, -80, -80]


def steps(x, layout="ft", mel=True, decibels=None):
    x = fn.spectrogram(x, layout=layout, **SPEECH)
    x = fn.mel_filter_bank(x, sample_rate=16000, nfilter=80) if mel else x
    return x if decibels is None else fn.to_decibels(x, **decibels)


@pytest.mark.parametrize("layout", ["ft", "tf"])
@pytest.mark.parametrize(
    ("arguments", "fused"),
    [
        ({}, "mel_spectrogram"),
        ({"decibels": {"cutoff_db": -30}}, "log_mel_spectrogram"),
        ({"decibels": {"reference": 2.0}}, "log_mel_spectrogram"),
        ({"decibels": {}, "mel": False}, "log_spectrogram"),
    ],
)
def test_fusing_changes_no_bit(monkeypatch, layout, arguments, fused):
    signals = [signal(n) for n in (5000, 1, 0, 1280)]
    graph = lambda: steps(feed(signals), layout, **arguments)
    assert work_of(graph) == [fused]
    (got,) = make(graph).run()
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    (expected,) = make(graph).run()
    assert got.layout() == expected.layout()
    for one, other in zip(samples(got), samples(expected), strict=True):
        assert_same(one, other)


def test_steps_fuse_inside_a_branch():
    signals = [signal(2000, seed) for seed in range(4)]
    choices = [np.array(i % 2 == 0) for i in range(4)]

    def graph():
        x = feed(signals)
        if feed(choices):  # noqa: SIM108
            y = steps(x, decibels={})
        else:
            y = steps(x)
        return y

    got = collect(graph, enable_conditionals=True)
    assert_same(got[0], apply_to_one(steps, signals[0], decibels={}))
    assert_same(got[1], apply_to_one(steps, signals[1]))


@pytest.mark.parametrize(("length", "frames"), [(0, 0), (1600, 11)])
def test_no_samples_and_silence_give_finite_features(length, frames):
    features = lambda x: fn.mfcc(steps(x, decibels={"cutoff_db": -80}))
    got = apply_to_one(features, np.zeros(length, np.float32))
    assert got.shape == (20, frames)
    assert np.isfinite(got).all()


@pytest.mark.parametrize(
    ("operator", "shape", "arguments", "message"),
    [
        (
            steps,
            (500, 2),
            {},
            r"needs one channel, but got float32 \(500, 2\); decode with downmix",
        ),
        (fn.spectrogram, 500, {"nfft": 256}, r"window_length \(512\) must not be above nfft"),
        (fn.spectrogram, 500, {"window_fn": [1.0]}, "window_fn has 1 weights"),
        (fn.spectrogram, 500, {"power": 3}, "power"),
        (fn.power_spectrum, 500, {"axis": 1}, "axis"),
        (fn.mel_filter_bank, (9, 9), {"layout": "HW"}, "no axis f"),
        (fn.mel_filter_bank, (9, 9), {"freq_low": 3e4}, "cannot go from 30000 Hz to 22050 Hz"),
        (fn.to_decibels, 9, {"reference": 0.0}, "reference must not be 0"),
        (fn.mfcc, (9, 9), {"dct_type": 1, "normalize": True}, "does not go with dct_type=1"),
        (fn.mfcc, (1, 9), {"dct_type": 1}, "too short"),
    ],
)
def test_refusals(operator, shape, arguments, message):
    with pytest.raises(stoker.Error, match=message):
        apply_to_one(operator, signal(shape), **arguments)


def test_the_class_of_mfcc_is_spelled_as_in_dali():
    data = signal((30, 5))
    assert_same(apply_to_one(lambda x: stoker.ops.MFCC()(x), data), apply_to_one(fn.mfcc, data))


def test_integers_are_refused():
    with pytest.raises(stoker.Error, match="must be float32, not int16"):
        apply_to_one(fn.spectrogram, np.zeros(600, np.int16))

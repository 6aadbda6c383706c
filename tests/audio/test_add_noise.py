import numpy as np
import pytest
from running import apply, assert_same, collect, feed, make

from stoker import fn


def sound(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype("f4")


def power(x):
    return np.mean(np.square(x, dtype="f8"), axis=0)


def reference(signal, noise, snr):
    """torchaudio.functional.add_noise, with time as the first axis."""
    return signal + noise * 10 ** ((10 * np.log10(power(signal) / power(noise)) - snr) / 20)


def add(signals, noises, snr=10):
    return collect(
        lambda: fn.add_noise(feed(signals), feed(noises), snr=snr), batch_size=len(signals)
    )


@pytest.mark.parametrize(
    ("channels", "noise_channels"),
    [((), ()), ((), (1,)), ((1,), ()), ((2,), ()), ((3,), (1,)), ((3,), (3,))],
)
def test_equal_and_shorter_noise(channels, noise_channels):
    signal = sound((500, *channels))
    noises = [sound((n, *noise_channels), n) for n in (500, 499, 77, 1)]
    for got, noise in zip(add([signal] * 4, noises, -3), noises, strict=True):
        looped = noise.reshape(len(noise), -1)[np.arange(500) % len(noise)]
        expected = reference(signal.reshape(500, -1), looped, -3).reshape(signal.shape)
        np.testing.assert_allclose(got, expected, atol=1e-6)


@pytest.mark.parametrize("channels", [(), (2,)])
def test_every_stretch_of_a_longer_noise_is_drawn(channels):
    signal, noise = sound((20, *channels)), sound((24, *channels), 1)
    candidates = [reference(signal, noise[start : start + 20], 10) for start in range(5)]
    starts = [
        [np.allclose(got, candidate, atol=1e-6) for candidate in candidates].index(True)
        for got in add([signal] * 60, [noise] * 60)
    ]
    assert set(starts) == set(range(5))


def test_each_channel_of_each_sample_has_its_ratio():
    rng = np.random.default_rng(0)
    signals = [sound((n, 2)) * np.float32([1, 0.01]) for n in rng.integers(1, 2000, 16)]
    ratios = [np.array(snr, "f4") for snr in rng.uniform(-20, 40, 16)]
    results = collect(lambda: fn.add_noise(feed(signals), snr=feed(ratios)), batch_size=16)
    for got, signal, snr in zip(results, signals, ratios, strict=True):
        measured = 10 * np.log10(power(signal) / power(got - signal))
        np.testing.assert_allclose(measured, [snr, snr], atol=1e-3)


def test_the_default_noise_is_white_and_gaussian():
    noise = np.hstack(apply(fn.add_noise, [np.ones((20000, 2), "f4")] * 2, snr=0)) - 1
    np.testing.assert_allclose(noise.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose((noise**4).mean(axis=0), 3, atol=0.15)
    shifted = np.hstack([np.roll(noise, lag, axis=0) for lag in (0, 1, 128)])
    np.testing.assert_allclose(np.corrcoef(shifted.T), np.eye(12), atol=0.03)


def test_what_has_no_ratio_is_unchanged():
    x, zeros, empty = sound(3), np.zeros(3, "f4"), np.zeros(0, "f4")
    odd = [zeros, empty, np.float32([1, np.nan, 2]), np.float32([1, np.inf, 2])]
    signals, noises = [*odd, x, x, x, x, zeros], [x, x, x, x, *odd, zeros]
    for got, signal in zip(add(signals, noises), signals, strict=True):
        assert_same(got, signal)


def test_very_faint_noise():
    signal, noise = sound(50), sound(50, 1) * np.float32(1e-42)
    np.testing.assert_allclose(add([signal], [noise])[0], reference(signal, noise, 10), atol=1e-6)


@pytest.mark.parametrize("snr", [np.nan, np.inf, -1e9])
def test_a_bad_ratio_fails_at_build(snr):
    with pytest.raises(ValueError, match="snr"):
        make(lambda: fn.add_noise(feed([sound(3)] * 4), snr=snr)).build()


@pytest.mark.parametrize(
    ("signal", "noise", "message"),
    [
        (np.ones(4, "i2"), sound(4), "signal must be float32"),
        (sound(4), sound((4, 1, 1)), "noise must be float32, of shape"),
        (sound((4, 2)), sound((4, 3)), "one channel, or the signal's 2; got 3"),
    ],
)
def test_bad_input(signal, noise, message):
    with pytest.raises(RuntimeError, match=message):
        add([signal], [noise])

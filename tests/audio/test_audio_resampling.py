"""audio_resample and speed_perturb, against tones and a direct evaluation of the filter."""

import math
from fractions import Fraction

import numpy as np
import pytest
from running import apply, apply_to_one, assert_same, collect, feed, make

from stoker import errors, fn, types

NAN, INF = math.nan, math.inf


def tone(frequency, rate, length):
    return np.sin(2 * np.pi * frequency / rate * np.arange(length)).astype(np.float32)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def resample(audio, **arguments):
    return apply_to_one(fn.audio_resample, audio, **arguments)


def drifting_positions(count, step):
    """Exact at every 256th sample, and sums of float32 in between."""
    starts = np.arange(0, count, 256) * step
    sums = np.full((len(starts), 256), step, np.float32)
    sums[:, 0] = starts % 1
    return (np.floor(starts)[:, None] + sums.cumsum(axis=1, dtype=np.float32)).ravel()[:count]


def reference(audio, positions, lobes, widening=1):
    distance = (np.arange(len(audio)) - positions[:, None]) / widening
    window = (1 + np.cos(np.pi * distance / (lobes + 1 / 64))) / 2 * (abs(distance) < lobes)
    return np.sinc(distance) * window / widening @ audio


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(("in_rate", "out_rate"), [(44100, 16000), (8000, 22050), (48000, 44100)])
def test_a_tone_keeps_its_pitch_and_phase(in_rate, out_rate, antialias):
    got = resample(
        tone(440, in_rate, in_rate // 4), in_rate=in_rate, out_rate=out_rate, antialias=antialias
    )
    expected = tone(440, out_rate, math.ceil(in_rate // 4 * out_rate / in_rate))
    np.testing.assert_allclose(got[50:-50], expected[50:-50], atol=5e-4)


def test_only_antialias_removes_a_tone_above_the_new_nyquist_frequency():
    high, rates = tone(10000, 44100, 4410), {"in_rate": 44100, "out_rate": 16000}
    folded = -tone(6000, 16000, 1600)
    np.testing.assert_allclose(resample(high, **rates)[50:-50], folded[50:-50], atol=0.01)
    assert abs(resample(high, **rates, antialias=True)[50:-50]).max() < 1e-3


@pytest.mark.parametrize("seed", range(12))
def test_noise_matches_the_reference(seed):
    rng = np.random.default_rng(seed)
    quality, lobes = [(0, 3), (50, 16), (100, 64)][seed % 3]
    audio = noise(rng.integers(1, 900), rng.integers(1, 5), seed=seed)
    count = math.ceil(len(audio) * 2 ** rng.uniform(-4, 1.5))
    step = len(audio) / count
    as_dali = reference(audio, drifting_positions(count, step), lobes)
    widened = reference(audio, np.arange(count) * step, lobes, max(step, 1))
    for antialias, expected in [(False, as_dali), (True, widened)]:
        got = resample(audio, out_length=count, quality=quality, antialias=antialias)
        np.testing.assert_allclose(got, expected, atol=2e-3)  # the table is interpolated


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_equal_rates_change_nothing(dtype):
    limits = np.iinfo(dtype)
    audio = np.random.default_rng(0).integers(limits.min, limits.max, (700, 2), dtype)
    assert_same(resample(audio, in_rate=8000, out_rate=8000), audio)
    assert_same(apply_to_one(fn.speed_perturb, audio, factors=[1]), audio)


@pytest.mark.parametrize(
    ("audio", "dtype", "expected"),
    [
        (np.float32([-2, -1, 0, 1, 2]), types.UINT8, np.uint8([0, 0, 128, 255, 255])),
        (np.float32([-2, -1, NAN, 1]), types.INT16, np.int16([-32768, -32767, 0, 32767])),
        (np.float32([-1, 0, 1]), types.INT32, np.int32([-(2**31), 0, 2**31 - 1])),
        (np.uint8([0, 127, 128, 255]), types.INT16, np.int16([-32767, -128, 128, 32767])),
        (np.uint8([0, 1, 255]), types.UINT16, np.uint16([0, 257, 65535])),
        (np.int8([-127, 0, 127]), types.FLOAT, np.float32([-1, 0, 1])),
    ],
)
def test_types_are_rescaled(audio, dtype, expected):
    assert_same(resample(audio, scale=1, dtype=dtype), expected)


def test_with_antialias_unsigned_silence_has_no_clicks_at_its_ends():
    assert set(resample(np.full(300, 128, np.uint8), scale=0.7, antialias=True)) == {128}


def test_the_older_name_and_the_layout():
    audio = [noise(90, 2)] * 4
    pipe = make(lambda: fn.experimental.audio_resample(feed(audio, "tc"), scale=0.5))
    (batch,) = pipe.run()
    assert batch.layout() == "tc"
    assert_same(np.array(batch[0]), resample(audio[0], out_length=45))


CHANGES = {
    "down": lambda x: fn.audio_resample(x, in_rate=44100, out_rate=16000),
    "up": lambda x: fn.audio_resample(x, scale=2.7, quality=0, dtype=types.UINT16),
    "far down": lambda x: fn.audio_resample(x, scale=0.0071),
    "widened": lambda x: fn.audio_resample(x, scale=0.13, antialias=True),
    "type only": lambda x: fn.audio_resample(x, scale=1, dtype=types.INT16),
    "speed": fn.speed_perturb,
    "twice": lambda x: fn.speed_perturb(fn.audio_resample(x, out_length=3001)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_window_has_the_bits_of_the_whole(change):
    rng = np.random.default_rng(1)
    audio = [noise(40000, 2, seed=seed) for seed in range(8)]
    audio[0][::499] = INF  # which even a weight of 0 lets through

    def changed():
        return CHANGES[change](feed(audio))

    wholes = collect(changed, batch_size=8)
    bounds = [np.sort(rng.integers(0, len(whole), 2)) for whole in wholes]
    bounds[1][0], bounds[2][1], bounds[3][1] = 0, len(wholes[2]), bounds[3][0]

    def sliced():
        start, end = (feed([pair[i : i + 1].astype(np.int32) for pair in bounds]) for i in (0, 1))
        return fn.slice(changed(), start=start, end=end, axes=[0])

    for part, whole, (start, end) in zip(
        collect(sliced, batch_size=8), wholes, bounds, strict=True
    ):
        assert_same(part, whole[start:end])


@pytest.mark.parametrize(
    ("shape", "arguments", "expected"),
    [
        ((0,), {"scale": 2}, (0,)),
        ((0, 2), {"out_length": 0}, (0, 2)),
        ((9, 0), {"scale": 2}, (18, 0)),
        ((9,), {"in_rate": 1, "out_rate": 0, "antialias": True}, (0,)),
        ((9,), {"in_rate": 3e38, "out_rate": 1e-44}, (1,)),
        ((3000,), {"scale": 1 / 1024, "antialias": True, "quality": 100}, (3,)),
        ((1,), {"out_length": 100000}, (100000,)),
    ],
)
def test_extreme_lengths(shape, arguments, expected):
    got = resample(noise(*shape), **arguments)
    assert got.shape == expected
    assert np.isfinite(got).all()


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (fn.audio_resample, {}, "give 'in_rate' and 'out_rate', or"),
        (fn.audio_resample, {"in_rate": 1}, "must be given together"),
        (fn.audio_resample, {"scale": 1, "out_length": 1}, "'scale' or 'out_length'"),
        (fn.audio_resample, {"in_rate": 1, "out_rate": 1, "scale": 1}, "'in_rate' or 'scale'"),
        (fn.audio_resample, {"in_rate": 0, "out_rate": 1}, "'in_rate' must be above 0"),
        (fn.audio_resample, {"scale": NAN}, "scale"),
        (fn.audio_resample, {"scale": INF}, "scale"),
        (fn.audio_resample, {"out_length": -1}, "out_length"),
        (fn.audio_resample, {"scale": 1, "quality": 101}, "quality"),
        (fn.audio_resample, {"scale": 1, "dtype": types.FLOAT16}, "result must be float32 or"),
        (fn.audio_resample, {"scale": 1e-4, "antialias": True}, "at most 1024 times"),
        (fn.speed_perturb, {"factors": []}, "factors"),
        (fn.speed_perturb, {"factors": [1, 0]}, "factors"),
        (fn.speed_perturb, {"factors": [NAN]}, "factors"),
    ],
)
def test_bad_constants_fail_at_build(operator, arguments, message):
    with pytest.raises(errors.Error, match=message):
        make(lambda: operator(feed([noise(9)] * 4), **arguments)).build()


@pytest.mark.parametrize(
    ("audio", "arguments", "message"),
    [
        (noise(2, 2, 2), {"scale": 2}, "not 3 dimensions"),
        (np.zeros(4), {"scale": 2}, "input must be float32 or"),
        (noise(0), {"out_length": 3}, "3 samples from an empty input"),
        (noise(5000), {"out_length": 1, "antialias": True}, "at most 1024 times"),
        (noise(9), {"scale": 1e12}, "above the limit"),
        (noise(9), {"scale": 1e38}, "not a possible shape"),
    ],
)
def test_bad_samples_are_refused(audio, arguments, message):
    with pytest.raises(errors.Error, match=message):
        resample(audio, **arguments)


def test_each_sample_draws_one_of_the_speeds():
    audio = tone(440, 16000, 990)
    results = collect(lambda: fn.speed_perturb(feed([audio] * 30)), 4, batch_size=30)
    factors = [990 / len(result) for result in results]
    assert all(20 < factors.count(factor) < 60 for factor in (0.9, 1, 1.1))
    for result, factor in zip(results, factors, strict=True):
        expected = tone(440 * factor, 16000, len(result))
        np.testing.assert_allclose(result[20:-20], expected[20:-20], atol=5e-4)


def test_speeding_up_does_not_alias():
    assert abs(apply_to_one(fn.speed_perturb, tone(7, 16, 900), factors=[1.5])[20:-20]).max() < 1e-3


@pytest.mark.parametrize("factor", ["0.9", "1.1", "0.95", "0.7", "1.0001", "0.001", "1000"])
def test_lengths_follow_the_decimal_factor(factor):
    lengths = [0, 1, 7, 11, 19, 900, 901] + [10001] * (factor != "0.001")
    results = apply(fn.speed_perturb, [noise(n) for n in lengths], factors=[float(factor)])
    assert [len(result) for result in results] == [math.ceil(n / Fraction(factor)) for n in lengths]

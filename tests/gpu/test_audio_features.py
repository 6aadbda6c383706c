"""The steps from a signal to its features give the CPU's bits on the GPU."""

from functools import partial

import numpy as np
import pytest
from devices import check_launches, check_on_gpu

from stoker import fn

check = partial(check_on_gpu, compare="exact")
layouts = pytest.mark.parametrize("layout", ["ft", "tf"])


def noise(*shapes):
    rng = np.random.default_rng(0)
    return [np.asarray(rng.standard_normal(shape, np.float32)) for shape in shapes]


def log_mel(x, layout="ft"):
    x = fn.spectrogram(x, nfft=512, window_length=400, window_step=160, layout=layout)
    return fn.to_decibels(fn.mel_filter_bank(x, sample_rate=16000, nfilter=80), cutoff_db=-80)


@layouts
@pytest.mark.parametrize("nfft", [400, 512, 441, 2048, 75, 14])
def test_spectrograms(nfft, layout):
    options = {"window_length": nfft, "window_step": nfft // 3, "layout": layout}
    check(partial(fn.spectrogram, **options), noise(min(6 * nfft, 4000), 0, 1, nfft - 1))


@pytest.mark.parametrize("nfft", [8192, 8640, 1027])
def test_sizes_at_and_past_the_end_of_shared_memory(nfft):
    options = {"nfft": nfft, "window_length": 1000, "window_step": 700}
    check(partial(fn.spectrogram, **options), noise(1500, 0, 3))


def test_more_long_frames_than_blocks():
    check(partial(fn.spectrogram, nfft=5625, window_length=9, window_step=1), noise(33))


@pytest.mark.parametrize(
    "options",
    [
        {"center_windows": False},
        {"reflect_padding": False, "power": 1},
        {"window_fn": [1.0, -2.0, 3.0, 0.5, 0.0, 7.0, 1.0], "nfft": 30},
    ],
)
def test_framing(options):
    check(partial(fn.spectrogram, window_length=7, window_step=4, **options), noise(99, 2, 5, 7))


def test_each_sample_has_a_size_of_its_own():
    check(fn.power_spectrum, noise(*[(2, size) for size in (1, 2, 3, 4, 22, 0, 90, 22)]))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_any_axis(axis):
    def transforms(x):
        return fn.power_spectrum(x, axis=axis, nfft=6), fn.mfcc(x, axis=axis, n_mfcc=4, lifter=3)

    check(transforms, noise((3, 5, 18), (2, 0, 2), (1, 1, 1)))


@layouts
@pytest.mark.parametrize("nfilter", [1, 40])
def test_mel_filters(nfilter, layout):
    shapes = [(201, 37), (201, 0), (9, 1), (1, 3), (2, 6)]  # With few bins, some filters are empty.
    arrays = noise(*[shape if layout == "ft" else shape[::-1] for shape in shapes])
    check(partial(fn.mel_filter_bank, nfilter=nfilter), arrays, layout=layout)


@pytest.mark.parametrize("options", [{}, {"reference": 0.3, "multiplier": 20, "cutoff_db": -9}])
def test_decibels(options):
    extremes = [[0, 0], [-1, -2], [np.nan], [1, np.nan, 3], [1, np.inf], [1e-44, 3e-42]]
    check(partial(fn.to_decibels, **options), [*noise(4500, 0, 1), *map(np.float32, extremes)])


@layouts
def test_cepstra_of_a_view(layout):
    check(lambda x: fn.mfcc(log_mel(x[::2], layout), axis=layout.index("f")), noise(3000, 0, 700))


def test_launches():
    check_launches(log_mel, noise(500, 0))

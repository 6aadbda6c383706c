import numpy as np
from harness import case, feed, noise

from stoker import fn

SPEECH = {"nfft": 512, "window_length": 400, "window_step": 160}


def signals(shapes=(3000, 1601, 960, 390)):
    return feed([x - 0.5 for x in noise(shapes, np.float32)])


def spectra(layout="ft"):
    return fn.spectrogram(signals(), layout=layout, **SPEECH)


@case(
    {},
    SPEECH,
    {**SPEECH, "layout": "tf", "power": 1},
    {**SPEECH, "center_windows": False},
    {**SPEECH, "reflect_padding": False},
    {"window_length": 400, "window_step": 100},
    {"window_length": 2048, "window_step": 500},
    {"nfft": 441, "window_length": 331, "window_step": 77},
    {"nfft": 16, "window_length": 5, "window_step": 9, "window_fn": [1.0, -2.0, 3.0, 0.5, 0.0]},
)
def spectrogram(**arguments):
    return fn.spectrogram(signals(), **arguments)


@case()
def spectrogram_of_one_channel():
    return fn.spectrogram(signals([(900, 1), (1, 700), (1, 1), (2, 1)]))


@case({}, {"nfft": 128, "power": 1}, {"nfft": 30}, {"axis": 0}, {"axis": 0, "nfft": 16})
def power_spectrum(**arguments):
    shapes = [(10, 100), (9, 97), (16, 64), (5, 75)]
    return fn.power_spectrum(feed(noise(shapes, np.float32), "ct"), **arguments)


@case(
    {},
    {"sample_rate": 16000, "nfilter": 80},
    {"sample_rate": 16000, "nfilter": 80, "layout": "tf"},
    {"nfilter": 40, "freq_low": 300, "freq_high": 7000, "mel_formula": "htk"},
    {"sample_rate": 8000, "nfilter": 23, "freq_low": 20, "normalize": False},
)
def mel_filter_bank(layout="ft", **arguments):
    power = spectra(layout)
    fused = fn.mel_filter_bank(fn.spectrogram(signals(), layout=layout), **arguments)
    return power, fn.mel_filter_bank(power, **arguments), fused


@case({"layout": ""}, {"layout": "fct"}, {"layout": "ctf"})
def mel_filter_bank_finds_its_axis(layout):
    return fn.mel_filter_bank(feed(noise([(17, 33, 9)] * 4, np.float32), layout), nfilter=5)


@case({}, {"cutoff_db": -20}, {"reference": 0.5, "multiplier": 20}, {"multiplier": 1})
def to_decibels(**arguments):
    values = [np.float32(x) for x in ([0, 0], [-1, 0, 1, 2], [1e-30, 1e-3, 7], [])]
    mel = fn.mel_filter_bank(spectra(), sample_rate=16000, nfilter=80)
    return fn.to_decibels(feed(values, "t"), **arguments), fn.to_decibels(mel, **arguments)


@case(
    {},
    *({"dct_type": kind, "n_mfcc": 13} for kind in (1, 3, 4)),
    *({"dct_type": kind, "normalize": True} for kind in (2, 3, 4)),
    {"lifter": 22.0},
    {"axis": 1, "n_mfcc": 12},
)
def mfcc(**arguments):
    shapes = [(40, 30), (40, 9), (64, 17), (23, 12)]
    return fn.mfcc(feed(noise(shapes, np.float32), "ft"), **arguments)

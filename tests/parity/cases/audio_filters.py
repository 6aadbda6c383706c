import numpy as np
from harness import case, feed, noise, per_sample

from stoker import fn, types

LENGTHS = [2, 3, 100, 4097]


def bursts(dtype):
    """Sounds that swell and fade, in signals shorter and longer than the default window."""
    rng = np.random.default_rng(0)
    signals = []
    for length, middle in [(30000, 0.5), (20000, 0.05), (12000, 0.9), (700, 0.5)]:
        envelope = np.exp(-(((np.linspace(0, 1, length) - middle) * 12) ** 2))
        signals.append((rng.uniform(0, 120, length) * envelope).astype(dtype))
    return feed(signals)


@case(
    {},
    {"border": "zero", "preemph_coeff": 0.5},
    {"border": "reflect", "preemph_coeff": -1.5},
    {"preemph_coeff": 0.0},
    {"dtype": types.UINT8},
    {"dtype": types.INT16},
    {"dtype": types.FLOAT64},
    compare="exact",
)
def preemphasis(**arguments):
    return tuple(
        fn.preemphasis_filter(feed(noise(LENGTHS, dtype)), **arguments)
        for dtype in (np.uint8, np.int16, np.int64, np.float32, np.float64)
    )


@case(compare="exact")
def preemphasis_of_several_axes():
    signals = feed(noise([(1, 1), (5, 2), (2, 9), (40, 3)], np.float32), "tc")
    return fn.preemphasis_filter(signals, preemph_coeff=per_sample([0.9, 0, 1, 0.3]))


@case(
    {"cutoff_db": -20.0, "window_length": 512},
    {"cutoff_db": -3.0, "window_length": 1},
    {"cutoff_db": -30.0, "window_length": 100, "reset_interval": 100},
    {"cutoff_db": 10.0, "reference_power": 2.0},
    {"cutoff_db": 1.0},
    compare="exact",
)
def nonsilent(**arguments):
    return tuple(
        output
        for dtype in (np.uint8, np.int16, np.float32)
        for output in fn.nonsilent_region(bursts(dtype), **arguments)
    )


@case({"dtype": "uint8"}, {"dtype": "int16"}, compare="exact")
def nonsilent_by_default(dtype):
    """Not of floats: at -60 dB, the drift of DALI's running sum moves the end."""
    return tuple(fn.nonsilent_region(bursts(dtype)))


@case({}, {"reference_power": 1.0}, compare="exact")
def nonsilent_of_zeros(**arguments):
    return tuple(fn.nonsilent_region(feed([np.zeros(n, np.float32) for n in LENGTHS]), **arguments))

import numpy as np
from harness import case, feed, per_sample

from stoker import fn, types

LENGTHS = [9000, 1, 2205, 37]
TYPES = {
    "int8": types.INT8,
    "uint8": types.UINT8,
    "int16": types.INT16,
    "uint16": types.UINT16,
    "float32": types.FLOAT,
}


def white_noise(channels=(), dtype="float32", lengths=LENGTHS, layout=""):
    """Over the type's whole range, so that the filter's overshoot saturates."""
    rng = np.random.default_rng(0)
    shapes = [(length, *channels) for length in lengths]
    if dtype == "float32":
        return feed([rng.uniform(-1, 1, shape).astype(dtype) for shape in shapes], layout)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return feed([rng.integers(low, high, shape, dtype, True) for shape in shapes], layout)


@case(
    {"in_rate": 44100, "out_rate": 16000},
    {"in_rate": 8000, "out_rate": 22050, "quality": 0},
    {"in_rate": 48000, "out_rate": 44100, "quality": 100},
    {"in_rate": 16000, "out_rate": 16000},
    {"in_rate": 16000, "out_rate": 0},
    {"scale": 0.1, "quality": 23},
    {"scale": 0.0123, "quality": 77},
    {"scale": 0},
    {"out_length": 1000},
    {"out_length": 0},
)
def constants(**arguments):
    mono = white_noise(lengths=[9000, 500, 2205, 3700], layout="t")
    many = white_noise([3], layout="tc")
    return fn.audio_resample(mono, **arguments), fn.audio_resample(many, **arguments)


@case()
def arguments_per_sample():
    audio = white_noise([2], lengths=[3000, 0, 700, 41])
    in_rate, out_rate = per_sample([44100, 1, 8000, 3]), per_sample([22050, 2, 11025, 7])
    return (
        fn.audio_resample(audio, in_rate=in_rate, out_rate=out_rate),
        fn.audio_resample(audio, scale=per_sample([0.9, 2, 1, 1.1])),
        fn.audio_resample(audio, out_length=per_sample([17, 0, 701, 999], np.int64)),
    )


@case(*[{"dtype": name, "scale": scale} for name in TYPES for scale in (0.73, 1)])
def conversions(dtype, scale):
    audio = white_noise([2], dtype)
    converted = [fn.audio_resample(audio, scale=scale, dtype=to) for to in TYPES.values()]
    return fn.audio_resample(audio, scale=scale), *converted


@case({"dtype": "int32"}, {"dtype": "uint32"})
def wide_integers(dtype):
    """Both sides compute in float32, so the results are compared as that."""
    audio, floats = white_noise([2], dtype), white_noise([2])
    results = [
        fn.audio_resample(audio, scale=1.3),
        fn.audio_resample(audio, scale=1.3, dtype=types.FLOAT),
        fn.audio_resample(floats, scale=1.3, dtype=getattr(types, dtype.upper())),
    ]
    return tuple(fn.cast(result, dtype=types.FLOAT) for result in results)


@case()
def a_window():
    audio = fn.audio_resample(white_noise(lengths=[9000] * 4), in_rate=44100, out_rate=16000)
    return fn.slice(audio, start=[700], shape=[900], axes=[0])

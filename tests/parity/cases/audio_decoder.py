from harness import Files, case, per_sample

from stoker import fn, types

AUDIO = Files("audio")
INTEGERS = ["mono.wav", "stereo.wav", "24.wav", "16.flac", "24.flac"]
LOSSY = ["vorbis.ogg", "a.opus", "a.mp3"]
TYPES = ["INT16", "INT32", "FLOAT"]


def encoded(root, names):
    return fn.readers.file(file_root=root, files=names)[0]


def as_float_if_wide(audio, dtype):
    """Where both sides compute in float32, an int32 is no closer than that."""
    return fn.cast(audio, dtype=types.FLOAT) if dtype == "INT32" else audio


def in_each_form(root, dtype, names, **arguments):
    """The samples and the rate, with the channels apart and mixed."""
    data, dtype = encoded(root, names), getattr(types, dtype)
    return [fn.decoders.audio(data, dtype=dtype, downmix=x, **arguments) for x in (False, True)]


@case(*[{"root": AUDIO, "dtype": dtype} for dtype in TYPES], compare="exact", iterations=2)
def lossless(root, dtype):
    """DALI does not scale the floats of a WAV file to an integer type, and we do."""
    apart, mixed = in_each_form(root, dtype, INTEGERS + ["float.wav"] * (dtype == "FLOAT"))
    return *apart, *mixed


@case(*[{"root": AUDIO, "dtype": dtype, "names": LOSSY} for dtype in TYPES])
@case(
    *[
        {"root": AUDIO, "names": [*INTEGERS, "float.wav", *LOSSY], **variant}
        for variant in [
            {"dtype": "FLOAT", "sample_rate": 16000},
            {"dtype": "INT16", "sample_rate": 8000, "quality": 0},
            {"dtype": "INT32", "sample_rate": 24000, "quality": 100},
        ]
    ],
    iterations=3,
)
def lossy_or_resampled(root, dtype, **arguments):
    forms = in_each_form(root, dtype, **arguments)
    return tuple(x for audio, rate in forms for x in (as_float_if_wide(audio, dtype), rate))


@case({"root": AUDIO})
def a_rate_for_each_sample(root):
    rates = per_sample([8000, 22050, 12345.5, 44100])
    return tuple(fn.decoders.audio(encoded(root, INTEGERS), sample_rate=rates))


@case({"root": AUDIO}, compare="exact")
def old_names(root):
    read = fn.nemo_asr_reader(manifest_filepaths=f"{root}/first.json")
    return *fn.audio_decoder(encoded(root, INTEGERS)), *read


@case(
    *[
        {"root": AUDIO, **variant}
        for variant in [
            {},
            {"dtype": "INT16", "downmix": False, "read_idxs": True},
            {"dtype": "INT32", "read_sample_rate": False, "normalize_text": True},
            {"max_duration": 0.25, "read_text": False, "read_idxs": True},
            {"min_duration": 0.26, "names": ["second"], "read_idxs": True},
            {"num_shards": 2, "shard_id": 1, "pad_last_batch": True},
        ]
    ],
    compare="exact",
    iterations=3,
)
@case(
    {"root": AUDIO, "sample_rate": 16000},
    {"root": AUDIO, "sample_rate": 8000, "quality": 10, "dtype": "INT16", "downmix": False},
    iterations=2,
)
def nemo_asr(root, dtype="FLOAT", names=("first", "second"), **arguments):
    paths = [f"{root}/{name}.json" for name in names]
    read = fn.readers.nemo_asr(manifest_filepaths=paths, dtype=getattr(types, dtype), **arguments)
    return tuple(read)


def log_mel_features(audio):
    audio = fn.preemphasis_filter(audio, preemph_coeff=0.97)
    power = fn.spectrogram(audio, nfft=512, window_length=400, window_step=160)
    mel = fn.mel_filter_bank(power, sample_rate=16000, nfilter=64)
    return fn.normalize(fn.to_decibels(mel, reference=1, cutoff_db=-80), axes=[1])


@case({"root": AUDIO}, iterations=2)
def speech_features(root):
    data = encoded(root, INTEGERS + LOSSY)
    decoded, _ = fn.decoders.audio(data, sample_rate=16000, downmix=True)
    read, _, text = fn.readers.nemo_asr(manifest_filepaths=f"{root}/first.json", sample_rate=16000)
    return log_mel_features(decoded), fn.pad(log_mel_features(read)), fn.pad(text), text.shape()

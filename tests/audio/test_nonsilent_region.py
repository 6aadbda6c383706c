import numpy as np
import pytest
from running import assert_same, collect, feed, make, samples

from stoker import fn


def reference(x, cutoff_db=-60, window_length=2048, reference_power=None):
    window = min(window_length, len(x))
    power = np.convolve(x.astype("f8") ** 2, np.ones(window))[: len(x)] / window
    loud = np.flatnonzero(power >= (reference_power or power.max()) * 10 ** (cutoff_db / 10))
    if not loud.size:
        return 0, 0
    start = max(loud[0] - window + 1, 0)
    return start, loud[-1] + 1 - start


def regions(signals, **arguments):
    """A list among the arguments has a value for each sample."""

    def graph():
        given = {
            name: feed([np.array(v) for v in value]) if isinstance(value, list) else value
            for name, value in arguments.items()
        }
        return tuple(fn.nonsilent_region(feed(signals), **given))

    starts, lengths = map(samples, make(graph, batch_size=len(signals)).run())
    assert {(x.dtype.name, x.shape) for x in starts + lengths} == {("int32", ())}
    return [(int(start), int(length)) for start, length in zip(starts, lengths, strict=True)]


def burst(rng, dtype):
    length = rng.integers(1, 600)
    envelope = np.exp(-(((np.arange(length) - rng.uniform(0, length)) / rng.uniform(5, 60)) ** 2))
    return (rng.uniform(-100, 100, length) * envelope).astype(dtype)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("fixed_reference", [False, True])
def test_against_numpy(dtype, fixed_reference):
    rng = np.random.default_rng(0)
    signals = [burst(rng, dtype) for _ in range(40)]
    arguments = {
        "cutoff_db": list(rng.uniform(-70, -1, 40)),
        "window_length": list(rng.choice([1, 2, 7, 64, 2048], 40)),
    }
    if fixed_reference:
        arguments["reference_power"] = list(10 ** rng.uniform(0, 7, 40))
    assert regions(signals, **arguments) == [
        reference(x, **{name: values[i] for name, values in arguments.items()})
        for i, x in enumerate(signals)
    ]


def test_silence_and_empty_input():
    signals = [np.zeros(20, "f4"), np.zeros(0, "f4")]
    assert regions(signals) == [(0, 20), (0, 0)]
    assert regions(signals, reference_power=1) == [(0, 0), (0, 0)]


@pytest.mark.parametrize("peak", [1e15, np.inf, np.nan])
def test_a_peak_leaves_no_trace_after_its_window(peak):
    x = np.zeros(100, "f4")
    x[20:23], x[60] = (0.3, peak, 0.7), 0.01
    assert regions([x], window_length=4, reference_power=1, reset_interval=-1) == [(17, 47)]


def test_trimming_with_slice():
    x = np.float32([0, 0, 0, 1, 2, 0, 0])

    def graph():
        audio = feed([x])
        return fn.slice(audio, *fn.nonsilent_region(audio, window_length=1), axes=[0])

    assert_same(collect(graph, batch_size=1)[0], x[3:5])


@pytest.mark.parametrize(
    ("name", "value"),
    [("window_length", value) for value in (0, -1, 2**40)]
    + [("reference_power", value) for value in (0, -1, np.nan, np.inf)]
    + [("cutoff_db", value) for value in (np.nan, 1e30)],
)
def test_bad_constants_fail_at_build(name, value):
    with pytest.raises(ValueError, match=name):
        make(lambda: fn.nonsilent_region(feed([np.ones(3, "f4")] * 4), **{name: value})[0]).build()


@pytest.mark.parametrize("x", [np.ones((4, 2), "f4"), np.ones((), "f4"), np.ones(4, bool)])
def test_only_mono_audio(x):
    with pytest.raises(RuntimeError, match="mono audio"):
        regions([x])

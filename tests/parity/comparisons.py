"""What "the same as DALI" means. Each function takes the samples of one output from both sides."""

import numpy as np


def _pairs(ours, theirs):
    assert [(x.dtype, x.shape) for x in ours] == [(x.dtype, x.shape) for x in theirs]
    return [(a, b) for a, b in zip(ours, theirs, strict=True) if a.size]


def exact(ours, theirs):
    for a, b in _pairs(ours, theirs):
        np.testing.assert_array_equal(a, b)


def close(ours, theirs):
    """Integers within 1, float16 within an ulp, other floats within 1e-4 of their range."""
    for a, b in _pairs(ours, theirs):
        if b.dtype == np.float16:
            np.testing.assert_array_max_ulp(a, b, 1)
        elif b.dtype.kind == "f":
            finite = b[np.isfinite(b)]
            extent = float(finite.max(initial=0)) - float(finite.min(initial=0))
            np.testing.assert_allclose(a, b, rtol=0, atol=1e-4 * extent)
        else:
            np.testing.assert_allclose(a * 1.0, b * 1.0, rtol=0, atol=int(b.dtype != bool))


def nearest(ours, theirs):
    """Nearest-neighbour sampling may pick another pixel in 0.1% of places."""
    pairs = _pairs(ours, theirs)
    assert sum((a != b).sum() for a, b in pairs) <= 0.001 * sum(a.size for a, _ in pairs)


def frames(ours, theirs):
    """Clips are within 1. Numbers and times are the same."""
    for a, b in _pairs(ours, theirs):
        if a.ndim == 4:
            close([a], [b])
        else:
            np.testing.assert_allclose(a, b, atol=1e-6)


def distribution(ours, theirs):
    """Kolmogorov and Smirnov's test at p = 1e-4, on each element or else on all of them pooled."""
    _pairs(ours, theirs)
    if len(ours) >= 1000:
        columns = [np.stack(side).reshape(len(side), -1).T for side in (ours, theirs)]
    else:
        columns = [[np.concatenate([x.ravel() for x in side])] for side in (ours, theirs)]
    for a, b in zip(*columns, strict=True):
        assert a.size >= 1000, "too few draws to tell"
        points = np.concatenate([a, b])
        below = [np.searchsorted(np.sort(x), points, side="right") / x.size for x in (a, b)]
        assert np.abs(below[0] - below[1]).max() < 2.23 * np.sqrt(2 / a.size)

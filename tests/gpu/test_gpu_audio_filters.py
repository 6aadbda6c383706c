import numpy as np
import pytest
from devices import check_launches, check_on_gpu

from stoker import fn, types

SPECTROGRAMS = [(2, 20, 70), (1, 1, 1), (1, 0, 4), (1, 33, 41)]


def arrays(shapes, dtype="f4"):
    rng = np.random.default_rng(0)
    return [rng.uniform(-100, 100, shape).astype(dtype) for shape in shapes]


def filters(x):
    return (
        fn.preemphasis_filter(x),
        fn.preemphasis_filter(x, border="zero", dtype=types.INT8),
        fn.preemphasis_filter(x, border="reflect", dtype=types.FLOAT64),
        fn.preemphasis_filter(x, preemph_coeff=0),
    )


def masks(x):
    return (
        fn.spec_augment(x, num_freq_masks=4, max_freq_width=6, max_time_width=15, fill_value=7),
        fn.spec_augment(x[:, ::-1], time_masks_per_frame=0.2, max_time_fraction=0.1, length=30),
    )


def masks_of_the_mean(x):
    return tuple(fn.spec_augment(x, fill_with_mean=True, length=n) for n in (None, 30))


@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "f8"])
def test_preemphasis(dtype):
    check_on_gpu(filters, arrays([0, 1, 2, 1500], dtype), compare="exact")


@pytest.mark.parametrize(("layout", "dtype"), [("cft", "f4"), ("ctf", "f2")])
def test_spec_augment(layout, dtype):
    check_on_gpu(masks, arrays(SPECTROGRAMS, dtype), layout=layout, compare="exact")
    check_on_gpu(masks_of_the_mean, arrays(SPECTROGRAMS, dtype), layout=layout)


def test_launches():
    check_launches(filters, arrays([5, 1500]))
    check_launches(masks, arrays([(1, 20, 70)] * 4))

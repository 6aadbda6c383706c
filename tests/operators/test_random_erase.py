import numpy as np
import pytest
from running import apply

from stoker import fn
from stoker.errors import Error

BLANK = np.full((20, 30, 3), 9, np.float32)


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_a_box_of_the_given_size_goes_everywhere(layout):
    order = ["HWC".index(x) for x in layout]
    arguments = {"scale": [0.12, 0.12], "ratio": [2, 2], "fill_value": [1, 2, 3]}
    results = apply(fn.random_erase, [BLANK.transpose(order).copy()] * 600, layout, **arguments)
    corners = []
    for result in (x.transpose(np.argsort(order)) for x in results if (x != 9).any()):
        y, x, _ = np.argwhere(result != 9)[0]
        expected = BLANK.copy()
        expected[y : y + 12, x : x + 6] = 1, 2, 3
        np.testing.assert_array_equal(result, expected)
        corners.append((y, x))
    assert 260 < len(corners) < 340
    assert [set(x) for x in zip(*corners, strict=True)] == [set(range(9)), set(range(25))]


@pytest.mark.parametrize("attempts", [1, 3])
def test_attempts(attempts):
    """Only the lower half of these areas gives a square of less than 20 pixels."""
    scale = [19.5**2 / 600 - 0.2, 19.5**2 / 600 + 0.2]
    arguments = {"probability": 1, "scale": scale, "ratio": [1, 1], "num_attempts": attempts}
    untouched = [(x == 9).all() for x in apply(fn.random_erase, [BLANK] * 1000, **arguments)]
    assert np.mean(untouched) == pytest.approx(0.5**attempts, abs=0.05)


def test_noise_is_standard_normal_and_never_repeats():
    results = np.stack(apply(fn.random_erase, [BLANK] * 50, probability=1, noise=True))
    noise = results[results != 9]
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.03)
    assert len(np.unique(noise)) > 0.99 * len(noise)


@pytest.mark.parametrize("shape", [(0, 5, 3), (5, 5, 0), (1, 1, 1)])
def test_images_with_no_room(shape):
    [result] = apply(fn.random_erase, [np.ones(shape, np.uint8)], probability=1, noise=True)
    np.testing.assert_array_equal(result, np.ones(shape, np.uint8), strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scale": [0.5, 0.1]}, "'scale' must go from low to high"),
        ({"ratio": [0, 1]}, "ratio"),
        ({"scale": [0, np.nan]}, "scale"),
        ({"noise": True, "fill_value": 1}, "cannot be combined"),
        ({"fill_value": [1, 2]}, "3 channels; got 2"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(Error, match=message):
        apply(fn.random_erase, [BLANK], **arguments)

"""Picking frames gives the same bits on either device."""

import numpy as np
import pytest
from devices import check_launches, check_on_gpu

from stoker import fn


def pick(clips):
    views = [clips, clips[::-1]]
    return (
        *(
            fn.sequence_rearrange(x, new_order=order)
            for x in views
            for order in ([3, 1], [2, 2, 0])
        ),
        *(frame for x in views for frame in fn.element_extract(x, element_map=[3, 0])),
    )


@pytest.mark.parametrize(
    ("frame", "dtype", "layout"),
    [((5, 7, 3), np.uint8, "FHWC"), ((), np.int64, "F"), ((0,), np.float32, None)],
)
def test_frames_are_picked(frame, dtype, layout):
    rng = np.random.default_rng(0)
    clips = [rng.integers(0, 256, (count, *frame)).astype(dtype) for count in (4, 6)]
    check_on_gpu(pick, clips, layout=layout, compare="exact")
    check_launches(pick, clips, layout=layout)

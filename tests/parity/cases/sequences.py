import numpy as np
from harness import Files, case, feed, noise, per_sample

from stoker import fn, types

INPUTS = [{"layout": "FHWC"}, {"layout": "FCHW", "dtype": np.float32}, {"layout": ""}]


def clips(layout, dtype=np.uint8):
    return feed(noise([(4 + i, 3, 5 + i, 3) for i in range(4)], dtype), layout)


@case(*INPUTS, compare="exact")
def sequence_rearrange(**kind):
    own = per_sample([[3], [0, 0, 4], [5, 3, 1], [1, 2, 6, 0]], np.int32)
    orders = [2, [3, 2, 1, 0], [1, 1, 3, 0, 2], own]
    return tuple(fn.sequence_rearrange(clips(**kind), new_order=order) for order in orders)


@case(*INPUTS, compare="exact")
def element_extract(**kind):
    several = fn.element_extract(clips(**kind), element_map=[3, 0, 3])
    return *several, fn.element_extract(clips(**kind), element_map=[1])


@case(
    *(
        {"file_root": Files("streams"), "sequence_length": 3, **variant}
        for variant in [
            {},
            {"step": 2, "stride": 2},
            {"sequence_length": 1, "step": 4, "image_type": types.BGR},
            {"num_shards": 5, "shard_id": 1, "pad_last_batch": True},
        ]
    ),
    compare="exact",
    iterations=4,
)
@case({"file_root": Files("streams"), "sequence_length": 3, "image_type": types.GRAY}, iterations=4)
def reader(**arguments):
    return fn.readers.sequence(**arguments)

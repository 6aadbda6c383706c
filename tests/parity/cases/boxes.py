import itertools

import numpy as np
from harness import case, feed, noise, per_sample

from stoker import fn, types

COUNTS = [5, 0, 1, 40]


def boxes(ltrb=True):
    corners = [np.sort(x, axis=1) for x in noise([(n, 2, 2) for n in COUNTS], np.float32)]
    rows = [x if ltrb else np.diff(x, axis=1, prepend=np.float32(0)) for x in corners]
    return feed([x.reshape(-1, 4) for x in rows])


def grid_of_anchors():
    """Many are of one size, so that their overlaps with a box tie."""
    anchors = []
    for cells, width, height in [(19, 0.1, 0.1), (10, 0.2, 0.4), (10, 0.4, 0.2), (3, 0.7, 0.7)]:
        for y, x in itertools.product((np.arange(cells) + 0.5) / cells, repeat=2):
            anchors += [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return [float(x) for x in anchors]


@case({"ltrb": True}, {"ltrb": False})
def flipped(ltrb):
    across, down = (per_sample(x, np.int32) for x in ([1, 0, 1, 0], [1, 0, 0, 1]))
    plain = fn.bb_flip(boxes(ltrb), ltrb=ltrb)
    return plain, fn.bb_flip(boxes(ltrb), ltrb=ltrb, horizontal=across, vertical=down)


@case({"ltrb": True}, {"ltrb": False})
def pasted(ltrb):
    where = {"paste_x": per_sample([0, 0.5, 1, 0.3]), "paste_y": per_sample([1, 0, 0.2, 0.9])}
    moved = fn.bbox_paste(boxes(ltrb), ltrb=ltrb, ratio=per_sample([2, 3, 1, 1.7]), **where)
    return fn.bbox_paste(boxes(ltrb), ltrb=ltrb, ratio=2.5), moved


@case(
    {"ndim": 1},
    {"ndim": 2, "flip_y": 1, "center_y": 3.0},
    {"ndim": 2, "layout": "yx"},
    {"ndim": 3, "layout": "zxy", "flip_z": 1, "center_z": -1.0},
)
def points(ndim, **arguments):
    return fn.coord_flip(
        feed(noise([(n, ndim) for n in COUNTS], np.float32)),
        flip_x=per_sample([1, 1, 0, 1], np.int32),
        center_x=per_sample([0.5, 1, 2, 0.25]),
        **arguments,
    )


@case({}, {"criteria": 0.2}, {"criteria": 0.0}, {"criteria": 1.0}, compare="exact")
@case(
    {"offset": True},
    {"offset": True, "scale": 300.0, "means": [0.1, 0.2, 0.3, 0.4], "stds": [0.1, 0.1, 0.2, 0.3]},
)
def encoded(**arguments):
    labels = feed([np.arange(1, n + 1, dtype=np.int32) * 2 for n in COUNTS])
    return tuple(fn.box_encoder(boxes(), labels, anchors=grid_of_anchors(), **arguments))


TWO = [[0.1, 0.2, 0.5, 0.6], [0.45, 0.5, 0.9, 0.8]]
FREE = {"scaling": [0.3, 1], "aspect_ratio": [0.5, 2]}
ALWAYS = {"allow_no_crop": False}


@case(
    {**FREE, "thresholds": [0, 0.1, 0.3, 0.5, 0.7, 0.9], "num_attempts": 50},
    {**FREE, "thresholds": [0.1, 0.3], "all_boxes_above_threshold": False},
    {"scaling": [0.3, 1], "aspect_ratio": [1.5, 2]},
    {"scaling": [0.3, 1], "aspect_ratio": [1.5, 2], "num_attempts": 4},
    {**FREE, **ALWAYS, "thresholds": [0.6], "threshold_type": "overlap"},
    {**FREE, **ALWAYS, "input_shape": [200, 300], "shape_layout": "HW"},
    {**FREE, **ALWAYS, "bbox_prune_threshold": 0.8},
    {**ALWAYS, "scaling": [0.1, 0.3], "bbox_prune_threshold": 0.0},
    {**ALWAYS, "scaling": [0.2, 0.9], "aspect_ratio": [2, 2]},
    {**ALWAYS, "scaling": [0.8, 2], "aspect_ratio": [0.5, 2]},
    {**ALWAYS, "crop_shape": [100, 250], "input_shape": [300, 200]},
    {**FREE, **ALWAYS, "rows": [[0.2, 0.1, 0.4, 0.3], [0.5, 0.4, 0.2, 0.5]], "bbox_layout": "xyWH"},
    {**FREE, **ALWAYS, "rows": [[0.1, 0.2, 0.3, 0.5, 0.6, 0.9]], "thresholds": [0.2]},
    {**ALWAYS, "scaling": [0.3, 1], "rows": [[0.1, 0.2, 0.3, 0.5, 0.6, 0.9]]},
    compare="distribution",
    iterations=300,
)
def windows(rows=TWO, **arguments):
    anchor, shape, kept, indices = fn.random_bbox_crop(
        per_sample([rows] * 4), output_bbox_indices=True, **arguments
    )
    # Rounded, so that the ends of a box that fills its window count as equal on both sides.
    first = fn.cast(kept[0] * 999.7, dtype=types.INT32)
    return anchor, shape, first, indices[0], indices[-1]

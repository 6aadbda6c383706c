import io

import numpy as np
from harness import Files, case, feed, noise, per_sample

from stoker import fn, types

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?"]
MASK = np.array([[1, 0, 2, 2, 0], [0, 1, 0, 0, 1], [0, 0, 3, 3, 3], [-1, 0, 3, 0, 2]], np.int32)
PAD = {"out_of_bounds_policy": "pad"}
DRAWS = {"compare": "distribution", "batch_size": 50, "iterations": 30}


def in_arrays(*variants):
    return [{"file_root": Files("arrays"), **variant} for variant in variants]


@case(
    *in_arrays(
        {},
        {"file_filter": "[mx].npy"},
        {"files": ["a/y.npy", "m.npy"], "cache_header_information": True},
        {"num_shards": 2, "shard_id": 1, "pad_last_batch": True},
        {"roi_start": [1, 2, 3]},
        {"roi_start": [1, 2, 3], "roi_end": [7, 13, 4]},
        {"roi_start": [4, 2], "roi_shape": [3, 0], "roi_axes": [2, 0]},
        {"rel_roi_start": [0.25, 0.26], "rel_roi_end": [0.75, 0.9], "roi_axes": [0, -1]},
        {"rel_roi_start": [0.24, 0.1, 0.5], "rel_roi_shape": [0.44, 0.33, 0.25]},
        {"roi_start": [2], "rel_roi_shape": [0.46], "roi_axes": [1]},
        {"rel_roi_start": [0.26], "roi_shape": [3], "roi_axes": [2]},
        {"roi_start": [-2, 5, 3], "roi_shape": [6, 20, 9], "fill_value": 2.5, **PAD},
        {"roi_start": [0, 20, 0], "roi_shape": [2, 2, 2], **PAD},
        {"roi_start": [-2, 5, 3], "roi_shape": [6, 20, 9], "out_of_bounds_policy": "trim_to_shape"},
    ),
    {"file_list": Files("arrays/list.txt")},
    compare="exact",
    iterations=3,
)
def reader(**arguments):
    return fn.readers.numpy(**arguments)


@case(*in_arrays({}), compare="exact", iterations=2)
def region_per_sample(**arguments):
    return fn.readers.numpy(
        roi_start=per_sample([[0, 1], [2, 3], [4, 0], [1, 1]], np.int32),
        rel_roi_end=per_sample([[1, 0.5], [0.6, 0.7], [0.9, 0.2], [0.5, 1]]),
        roi_axes=[0, 2],
        **arguments,
    )


@case(
    *({"stored": stored} for stored in TYPES),
    {"stored": "i2", "dtype": types.UINT8},
    {"stored": "i2", "dtype": types.FLOAT},
    {"stored": "f4", "dtype": types.INT32},
    compare="exact",
)
def decoder(stored, **arguments):
    """DALI needs a GPU's driver to decode Fortran order, so these are all in C order."""
    files = []
    for array in noise([(3, 4), (5, 2), (1, 7), (6, 6)], np.dtype(stored)):
        np.save(file := io.BytesIO(), array)
        files.append(np.frombuffer(file.getvalue(), np.uint8))
    return fn.decoders.numpy(feed(files), **arguments)


@case(
    {"roi_start": [5, 5], "roi_end": [7, 30], "crop_shape": [9, 12]},
    {"roi_start": [-3, 0], "roi_shape": [0, 4], "crop_shape": [5, 4]},
    {"roi_start": [1, 14], "roi_shape": [2, 3], "crop_shape": [9, 12], "in_shape": [30, 20]},
    **DRAWS,
)
def roi_random_crop(**arguments):
    return fn.roi_random_crop(**arguments)


@case(**DRAWS)
def roi_random_crop_of_input():
    mask = types.Constant(MASK, device="cpu")
    return fn.roi_random_crop(mask, roi_start=[1, 3], roi_end=[2, 4], crop_shape=[3, 3])


@case(
    {"output_class": True},
    {"format": "start_end", "ignore_class": True},
    {"format": "box", "ignore_class": True, "k_largest": 2},
    {"output_class": True, "k_largest": 1, "foreground_prob": 0.6},
    {"output_class": True, "classes": [3, 1, 7], "class_weights": [1.0, 4.0, 9.0]},
    {"output_class": True, "classes": [0, 2], "foreground_prob": 0.7},
    {"output_class": True, "class_weights": [1.0, 0.0, 3.0]},
    {"output_class": True, "class_weights": [1.0, 2.0, 3.0], "background": 2},
    {"output_class": True, "background": 3, "cache_objects": True},
    {"output_class": True, "threshold": [1, 2]},
    {"output_class": True, "threshold": [9, 9]},
    **DRAWS,
)
def random_object_bbox(**arguments):
    boxes = fn.segmentation.random_object_bbox(types.Constant(MASK, device="cpu"), **arguments)
    return tuple(boxes) if isinstance(boxes, list) else boxes


@case(
    {},
    {"foreground": 1},
    {"foreground": 1, "threshold": 1.5},
    {"foreground": 1, "value": 1},
    {"foreground": 1, "value": 9},
    **DRAWS,
)
def random_mask_pixel(**arguments):
    return fn.segmentation.random_mask_pixel(types.Constant(MASK, device="cpu"), **arguments)

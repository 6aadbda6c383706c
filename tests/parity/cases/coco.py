import numpy as np
from harness import Files, case, feed, noise

from stoker import fn

FILES = {"file_root": Files("coco"), "annotations_file": Files("coco/annotations.json")}


@case(
    *(
        {**FILES, **variant}
        for variant in [
            {},
            {"ltrb": True, "image_ids": True},
            {"ratio": True, "skip_empty": True},
            {"ratio": True, "ltrb": True, "polygon_masks": True, "image_ids": True},
            {"polygon_masks": True, "include_iscrowd": False, "size_threshold": 5.0},
            {"masks": True},
            {"pixelwise_masks": True},
            {"pixelwise_masks": True, "avoid_class_remapping": True, "include_iscrowd": False},
            {"images": ["3.jpg", "10.jpg", "3.jpg", "0.jpg"], "image_ids": True},
            {"num_shards": 5, "shard_id": 3, "pad_last_batch": True},
            {"num_shards": 2, "stick_to_shard": True, "size_threshold": 12.0, "skip_empty": True},
        ]
    ),
    compare="exact",
    iterations=4,
)
def reader(**arguments):
    return tuple(fn.readers.coco(**arguments))


@case({**FILES, "save_img_ids": True}, compare="exact")
def old_names(**arguments):
    return tuple(fn.coco_reader(**arguments))


@case({"reindex_masks": False}, {"reindex_masks": True}, compare="exact")
def select_masks(**arguments):
    ids = feed([np.int32(chosen) for chosen in ([5, 0], [1], [], [0, 1, 5])])
    polygons = feed([np.int32([[0, 0, 3], [1, 3, 7], [2, 7, 10], [5, 10, 14]])] * 4)
    vertices = feed(noise([(14, 3)] * 4, np.float32))
    return tuple(fn.segmentation.select_masks(ids, polygons, vertices, **arguments))

from harness import Files, case

from stoker import fn, tfrecord, types

FOLDER = {"folder": Files("shards")}
ORDERS = [{}, {"num_shards": 3, "shard_id": 1}, {"num_shards": 2, "pad_last_batch": True}]


def paths(folder, extension):
    return [f"{folder}/{shard}.{extension}" for shard in range(3)]


@case(
    *[
        {**FOLDER, "has_index": has_index, "ext": ["jpg", "cls"], **variant}
        for has_index in (False, True)
        for variant in [
            *ORDERS,
            {"ext": ["seg.png", "jpg;JPG", "seg.png"]},
            {"ext": ["seg.png", "cls"], "missing_component_behavior": "skip"},
            {"case_sensitive_extensions": False, "missing_component_behavior": "error"},
            {"ext": ["box", "cls"], "dtypes": [types.FLOAT, types.INT8]},
        ]
    ],
    compare="exact",
    iterations=5,
)
def webdataset(folder, has_index, **arguments):
    if has_index:
        arguments["index_paths"] = paths(folder, "tar.idx")
    return tuple(fn.readers.webdataset(paths=paths(folder, "tar"), **arguments))


@case(*[{**FOLDER, **order} for order in ORDERS], compare="exact", iterations=5)
def records(folder, **arguments):
    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "name": tfrecord.FixedLenFeature([1], tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
        "id": tfrecord.FixedLenFeature([], tfrecord.int64, -1),
        "matrix": tfrecord.FixedLenFeature([2, 2], tfrecord.float32, 0.0),
        "classes": tfrecord.VarLenFeature(tfrecord.int64, 0),
        "boxes": tfrecord.VarLenFeature([4], tfrecord.float32, 0.0),
    }
    files = {"path": paths(folder, "rec"), "index_path": paths(folder, "rec.idx")}
    return tuple(fn.readers.tfrecord(features=features, **files, **arguments).values())

"""`fn.readers.tfrecord`, whose features and results are dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stoker._operators.nodes import add_node
from stoker._tensors.enums import to_dali_type
from stoker.errors import ArgumentError
from stoker.tfrecord import Feature


def _lengths_of(strings: Feature) -> Feature:
    default = None if strings.default is None else np.int32(len(strings.default)).tobytes()
    return Feature(strings.shape, "int32", default)


def tfrecord(
    *, path: Any, features: Mapping[str, Feature], index_path: Any = None, **arguments: Any
) -> dict[str, Any]:
    """Reads tf.train.Example records, in any order, and gives a node for each feature, by name.

    Checksums are verified. A sample's source_info is "FILE at index OFFSET". It also takes the
    arguments for shuffling and sharding that `readers.file` does.

    Parameters
    ----------
    path : str or list of str
        TFRecord files, compressed or not, or patterns such as `train-{00000..01023}-of-01024`.
    features : dict
        A `tfrecord.FixedLenFeature` or `tfrecord.VarLenFeature` for each name.
    index_path : str or list of str, optional
        An index file from DALI's tfrecord2idx for each file, or patterns. Without them the files
        are scanned.
    """
    wanted = list(features.values()) if isinstance(features, Mapping) else []
    if not wanted or not all(isinstance(feature, Feature) for feature in wanted):
        raise ArgumentError(
            "readers.tfrecord: 'features' must map names to stoker.tfrecord's FixedLenFeature or "
            f"VarLenFeature, but is {features!r:.200}"
        )
    measured = [name for name, feature in features.items() if feature.lengths]
    wanted += [_lengths_of(features[name]) for name in measured]
    lists = {
        "features": [*features, *measured],
        "dtypes": [int(to_dali_type(np.dtype(x.element))) for x in wanted],
        "ranks": [len(x.shape) for x in wanted],
        "shapes": [extent for x in wanted for extent in x.shape] or None,
        "default_sizes": [-1 if x.default is None else len(x.default) for x in wanted],
        "defaults": [byte for x in wanted for byte in x.default or b""] or None,
    }
    arguments = dict(path=path, index_path=index_path, **lists, **arguments)
    nodes = iter(add_node("readers.tfrecord", [], arguments))
    record = {name: next(nodes) for name in features}
    return record | {name: (record[name], next(nodes)) for name in measured}

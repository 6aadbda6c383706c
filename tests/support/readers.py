"""The same numbered pictures behind each reader, and each way to take batches of them."""

import io
import itertools
import json

import numpy as np
from containers import example, write_records, write_tar
from PIL import Image
from running import make

from stoker import Loader, fn, tfrecord
from stoker.plugin.base_iterator import _DaliBaseIterator

READERS = ["file", "numpy", "tar", "tfrecord", "coco", "io.file.read"]
COUNT, STEP = 12, 16


def picture(number):
    return np.full((16, 16, 3), STEP * number, np.uint8)


def jpeg(number):
    Image.fromarray(picture(number)).save(file := io.BytesIO(), "JPEG", quality=100)
    return file.getvalue()


def write(folder, reader):
    """Gives a graph of the pictures, in order, and the file that has the last of them."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{x:02}.{'npy' if reader == 'numpy' else 'jpg'}" for x in range(COUNT)]
    for number, path in enumerate(paths):
        np.save(path, picture(number)) if reader == "numpy" else path.write_bytes(jpeg(number))
    shard, named = folder / "shard", {"name": "reader"}
    if reader == "tar":
        write_tar(shard, [(path.name, path.read_bytes()) for path in paths])
    elif reader == "tfrecord":
        write_records(shard, [example(image=path.read_bytes()) for path in paths])
    elif reader == "coco":
        size = {"width": 16, "height": 16}
        images = [{"id": x, "file_name": path.name, **size} for x, path in enumerate(paths)]
        box = {"id": 0, "image_id": 0, "category_id": 1, "bbox": [0, 0, 8, 8]}
        coco = {"images": images, "annotations": [box], "categories": [{"id": 1}]}
        shard.write_text(json.dumps(coco))
    features = {"image": tfrecord.FixedLenFeature((), tfrecord.string, "")}
    names = np.array([list(bytes(path)) for path in paths], np.uint8)
    read = {
        "file": lambda: fn.readers.file(files=paths, **named)[0],
        "numpy": lambda: fn.readers.numpy(files=paths, **named),
        "tar": lambda: fn.readers.webdataset(paths=shard, ext="jpg", **named),
        "tfrecord": lambda: fn.readers.tfrecord(path=shard, features=features, **named)["image"],
        "coco": lambda: fn.readers.coco(file_root=folder, annotations_file=shard, **named)[0],
        "io.file.read": lambda: fn.io.file.read(fn.readers.indexed(names, **named)),
    }[reader]
    graph = read if reader == "numpy" else lambda: fn.decoders.image(read())
    return graph, shard if reader in ("tar", "tfrecord") else paths[-1]


def numbers(pictures):
    assert all(np.ptp(x) == 0 for x in pictures)
    return [int(x.flat[0]) // STEP for x in pictures]


class Arrays(_DaliBaseIterator):
    def __next__(self):
        return self._next_outputs()[0][0][0].as_array()


def by_run(pipe):
    return lambda: pipe.run()[0].as_array()


def by_loader(pipe):
    loader = Loader(pipe)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    return lambda: next(batches)[0]


def by_iterator(pipe):
    return Arrays(pipe, size=10**9, prepare_first_batch=False).__next__


# Each makes of a pipeline a function that gives the next batch of its first output.
WAYS = {"run": by_run, "loader": by_loader, "iterator": by_iterator}


def start(graph, way, **options):
    return WAYS[way](make(graph, **options))

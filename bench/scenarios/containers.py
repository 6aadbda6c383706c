"""The training pipeline from files, from tar shards and from TFRecord shards of the same pictures.

The three take short turns in one process. Each figure is the median of its turns.
"""

import argparse
import functools
import io
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfrecord.writer import TFRecordWriter

from bench.compare.runners import augment
from bench.compare.work import CORES, generated_data
from bench.scenarios.turns import Contestant, compare_with_files
from stoker import fn, pipeline_def, tfrecord, types

SHARDS = 8
FEATURES = {
    "image": tfrecord.FixedLenFeature((), tfrecord.string),
    "label": tfrecord.FixedLenFeature([1], tfrecord.int64),
}


def pack(data: Path, folder: Path) -> None:
    """Keeps the file reader's order, so that one seed gives all three the same work."""
    define = pipeline_def(lambda: tuple(fn.readers.file(file_root=data, name="files")))
    pipe = define(batch_size=1, num_threads=1)
    count = pipe.epoch_size("files")
    for shard in range(SHARDS):
        records = TFRecordWriter(str(folder / f"{shard}.tfrecord"))
        with tarfile.open(folder / f"{shard}.tar", "w") as archive:
            for key in range(count * shard // SHARDS, count * (shard + 1) // SHARDS):
                image, label = (batch.at(0) for batch in pipe.run())
                records.write({"image": (image.tobytes(), "byte"), "label": (label[0], "int")})
                for extension, part in (("jpg", image), ("cls", label)):
                    member = tarfile.TarInfo(f"{key:08}.{extension}")
                    member.size = part.nbytes
                    archive.addfile(member, io.BytesIO(part.tobytes()))
        records.close()


def graph(source: str, data: Path, folder: Path) -> Any:
    paths = folder / f"{{0..{SHARDS - 1}}}.{source}"
    if source == "files":
        files, labels = fn.readers.file(file_root=data, random_shuffle=True)
    elif source == "tar":
        parts = {"ext": ["jpg", "cls"], "dtypes": [types.UINT8, types.INT32]}
        files, labels = fn.readers.webdataset(paths=paths, random_shuffle=True, **parts)
    else:
        record = fn.readers.tfrecord(path=paths, features=FEATURES, random_shuffle=True)
        files, labels = record["image"], record["label"]
    return augment(fn, "train", files, None, gpu=False), labels


def batch_sizes(source: str, data: Path, folder: Path) -> Iterator[int]:
    define = pipeline_def(functools.partial(graph, source, data, folder))
    pipe = define(batch_size=64, num_threads=CORES, seed=1)
    while True:
        yield len(pipe.run()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="has a folder of images for each class")
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    options.data = options.data or generated_data()

    with tempfile.TemporaryDirectory() as folder:
        pack(options.data, Path(folder))
        sources = ("files", "tar", "tfrecord")
        field = [Contestant(x, batch_sizes(x, options.data, Path(folder))) for x in sources]
        compare_with_files(field, options.seconds, options.rounds)


if __name__ == "__main__":
    main()

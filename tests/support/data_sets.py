"""Small data sets in which each file holds its own name, and what a reader makes of them."""

import json
import os
import warnings
import zipfile
from typing import NamedTuple

import numpy as np
from running import make

from stoker import fn


def write_files(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


def write_zip(file, members, method=zipfile.ZIP_STORED):
    """`members` is a list of names, or maps them to other contents. Folders get no entries."""
    with zipfile.ZipFile(file, "w", method) as archive:
        for name in members:
            archive.writestr(name, members[name] if isinstance(members, dict) else name)


def make_reader(pipeline=None, **arguments):
    """A built pipeline of one file reader, named "reader"."""
    pipe = make(lambda: tuple(fn.readers.file(name="reader", **arguments)), **(pipeline or {}))
    pipe.build()
    return pipe


def read_batch(pipe):
    """The content and the label of each sample."""
    return [
        (os.fsdecode(np.array(content).tobytes()), np.array(label).item())
        for content, label in zip(*pipe.run(), strict=True)
    ]


def read_epoch(**arguments):
    pipe = make_reader({"batch_size": 1}, **arguments)
    return [read_batch(pipe)[0] for _ in range(pipe.reader_meta("reader")["epoch_size"])]


class Epoch(NamedTuple):
    samples: list  # of source_info, content and label
    warnings: list  # without the root
    fingerprint: list


def describe_epoch(**arguments):
    """All that a user can see of a file reader's data, apart from where it is kept."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        pipe = make_reader({"batch_size": 1, "enable_checkpointing": True}, **arguments)
    fingerprint = json.loads(pipe.checkpoint())["data"]
    batches = (pipe.run() for _ in range(pipe.reader_meta("reader")["epoch_size"]))
    samples = [
        (content[0].source_info(), np.array(content[0]).tobytes(), np.array(label[0]).item())
        for content, label in batches
    ]
    root = f'"{arguments.get("file_root")}"'
    return Epoch(samples, [str(x.message).replace(root, "") for x in caught], fingerprint)

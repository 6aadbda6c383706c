"""Tar and TFRecord shards for the parity cases, with index files from DALI's own tools."""

import subprocess
import tarfile
from pathlib import Path

import numpy as np
from containers import example, write_records, write_tar


def members_of(number):
    key = f"v2.0/{number}"
    yield (
        f"{key}.{'JPG' if number == 4 else 'jpg'}",
        np.random.default_rng(number).bytes(300 * number + 1),
    )
    yield f"{key}.cls", str(number).encode()
    yield f"{key}.box", np.arange(number + 1, dtype=np.float32).tobytes()
    if number % 2:
        yield f"{key}.seg.png", bytes([number] * 512)


def example_of(number):
    return example(
        image=np.random.default_rng(number).bytes(300 * number + 1),
        name=str(number).encode(),
        label=[number - 3],
        id=[number << 40],
        matrix=[number + 0.5, 1.0, 2.0, 3.0],
        classes=list(range(number % 3)),
        boxes=[x / 7 for x in range(4 * (number % 3 + 1))],
    )


def write_shards(folder, dali_python):
    folder.mkdir()
    formats = [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]
    for shard, numbers in enumerate([range(4), range(4, 6), range(6, 11)]):
        members = [member for number in numbers for member in members_of(number)]
        tools = {
            "wds2idx": write_tar(folder / f"{shard}.tar", members, formats[shard]),
            "tfrecord2idx": write_records(folder / f"{shard}.rec", map(example_of, numbers)),
        }
        for tool, path in tools.items():
            command = [dali_python, "-E", Path(dali_python).with_name(tool), path, f"{path}.idx"]
            subprocess.run(command, check=True, capture_output=True)

"""Writing tar and TFRecord shards, and reading them back."""

import io
import struct
import tarfile

from running import make


def write_folder(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def write_tar(path, members, tar_format=tarfile.GNU_FORMAT, mode="w"):
    """`members` are pairs of a name and bytes."""
    with tarfile.open(path, mode, format=tar_format) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(field, data):
    return varint(field << 3 | 2) + varint(len(data)) + data


def feature(values):
    if isinstance(values, bytes):
        return sized(1, sized(1, values))
    if values and isinstance(values[0], float):
        return sized(2, sized(1, struct.pack(f"<{len(values)}f", *values)))
    return sized(3, sized(1, b"".join(map(varint, values))))


def entry(name, encoded_feature):
    return sized(1, sized(1, name.encode()) + sized(2, encoded_feature))


def example(**features):
    return sized(1, b"".join(entry(name, feature(x)) for name, x in features.items()))


def with_checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def record(data):
    return with_checksum(struct.pack("<Q", len(data))) + with_checksum(data)


def write_records(path, examples):
    path.write_bytes(b"".join(map(record, examples)))
    return path


def read_all(graph):
    """One epoch of a graph whose reader is named "reader": a tuple of arrays for each sample."""
    pipe = make(graph, batch_size=1)
    steps = (pipe.run() for _ in range(pipe.epoch_size("reader")))
    return [tuple(batch.at(0).copy() for batch in step) for step in steps]

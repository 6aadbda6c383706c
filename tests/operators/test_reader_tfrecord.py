import bz2
import gzip
import io
import lzma
import os
import struct

import numpy as np
import pytest
from containers import entry, example, feature, read_all, record, sized, varint, write_records
from PIL import Image
from running import make

import stoker
from stoker import fn, ops
from stoker.tfrecord import FixedLenFeature, VarLenFeature, float32, int64, string

LABEL = {"label": FixedLenFeature([1], int64, -1)}
RECORDS = [example(label=[number]) for number in range(3)]
SIZE = len(record(RECORDS[0]))
INDEX = "".join(f"{number * SIZE} {SIZE}\n" for number in range(3))


def read(path, features=LABEL, **arguments):
    def graph():
        nodes = fn.readers.tfrecord(path=path, features=features, name="reader", **arguments)
        return tuple(nodes.values())

    return [[x.tolist() for x in sample] for sample in read_all(graph)]


@pytest.fixture
def shard(tmp_path):
    return write_records(tmp_path / "a.rec", RECORDS)


def index_for(shard, text):
    shard.with_suffix(".idx").write_text(text)
    return shard.with_suffix(".idx")


def test_files_from_an_independent_writer(tmp_path):
    writer = pytest.importorskip("tfrecord.writer").TFRecordWriter(str(tmp_path / "a.rec"))
    rng, expected = np.random.default_rng(0), []
    for size in [0, 1, 7, 127, 128, 12288, 100003]:
        image, ids = rng.bytes(size), [-(2**63), 2**63 - 1, -1, size]
        boxes = rng.random((size % 5, 4), np.float32)
        values = {"image": (image, "byte"), "ids": (ids, "int"), "unused": (1.0, "float")}
        writer.write(values | {"boxes": (boxes.ravel().tolist(), "float")})
        expected.append([list(image), [ids[:2], ids[2:]], boxes.tolist()])
    writer.close()
    features = {
        "image": FixedLenFeature((), string, ""),
        "ids": FixedLenFeature([2, 2], int64, 0),
        "boxes": VarLenFeature([4], float32, 0.0),
    }
    assert read(tmp_path / "a.rec", features) == expected


def test_the_class_the_old_name_and_the_source(shard):
    for reader in (
        ops.readers.TFRecord(path=shard, features=LABEL),
        ops.TFRecordReader(path=shard, features=LABEL),
    ):
        [labels] = make(lambda reader=reader: reader()["label"], batch_size=3).run()
        assert labels.as_array().tolist() == [[0], [1], [2]]
        assert labels[1].source_info() == f"{shard} at index {SIZE}"


def test_every_encoding_that_protobuf_allows(tmp_path):
    bare_ints = sized(3, b"\x08" + varint(-5) + sized(1, varint(6) + varint(7)))
    bare_floats = sized(2, b"".join(b"\x0d" + struct.pack("<f", x) for x in (1.5, 2)))
    value_first = sized(1, sized(2, bare_floats) + sized(1, b"f"))
    unknown = b"\x28\x01" + b"\x31" + bytes(8)
    first = sized(1, entry("i", feature([1])) + unknown + value_first)
    path = write_records(tmp_path / "a.rec", [first + unknown + sized(1, entry("i", bare_ints))])
    features = {"i": VarLenFeature(int64, 0), "f": VarLenFeature(float32, 0.0)}
    assert read(path, features) == [[[-5, 6, 7], [1.5, 2]]]


def test_absent_features(shard):
    features = {
        "a": FixedLenFeature([2], int64, -1),
        "b": FixedLenFeature((), string, b"\0x"),
        "c": FixedLenFeature([2], float32, [0.5, 2]),
        "d": VarLenFeature([4], float32, 0.0),
        "e": FixedLenFeature((), string, ""),
    }
    with pytest.warns(UserWarning, match='Its features are "label"') as caught:
        assert read(shard, features) == [[[-1, -1], [0, 120], [0.5, 2], [], []]] * 3
    assert sorted(str(warning.message).split('"')[1] for warning in caught) == list(features)
    with pytest.raises(stoker.Error, match=r'"lable", which has no default; .* are "label"'):
        read(shard, {"lable": FixedLenFeature((), int64)})


@pytest.mark.parametrize(
    ("data", "wanted", "words"),
    [
        (example(x=[1]), VarLenFeature(float32, 0.0), "is of type int64, not float32"),
        (example(x=[1]), FixedLenFeature([2], int64, 0), "has 1 values, but its shape needs 2"),
        (example(x=[1, 2, 3]), VarLenFeature([2], int64, 0), "needs a multiple of 2"),
        (sized(1, entry("x", sized(1, sized(1, b"a") * 2))), FixedLenFeature((), string), "has 2"),
        (example(x=[1])[:-1], VarLenFeature(int64, 0), r"not a tf\.train\.Example"),
    ],
)
def test_a_record_that_does_not_fit(tmp_path, data, wanted, words):
    with pytest.raises(stoker.Error, match=f"the record at offset 0: .*{words}") as caught:
        read(write_records(tmp_path / "a.rec", [data]), {"x": wanted})
    assert "a.rec" in str(caught.value)


@pytest.mark.parametrize("place", [0, 7, 8, 12, SIZE - 5, SIZE - 1])
@pytest.mark.parametrize("has_index", [False, True])
def test_a_wrong_checksum(shard, place, has_index):
    data = bytearray(shard.read_bytes())
    data[SIZE + place] ^= 1
    shard.write_bytes(data)
    with pytest.raises(stoker.Error, match=f"at offset {SIZE}.*checksum.* is wrong") as caught:
        read(shard, index_path=index_for(shard, INDEX) if has_index else None)
    assert "a.rec" in str(caught.value)


@pytest.mark.parametrize("lost", [1, 5, SIZE - 1])
@pytest.mark.parametrize("has_index", [False, True])
def test_a_file_that_is_cut_short(shard, lost, has_index):
    os.truncate(shard, 3 * SIZE - lost)
    with pytest.raises(stoker.Error, match=rf'a\.rec" is cut short.* from offset {2 * SIZE}'):
        read(shard, index_path=index_for(shard, INDEX) if has_index else None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (bz2.compress, "compressed with bzip2"),
        (lzma.compress, "compressed with xz"),
        (lambda _: b"<html>404 Not Found</html>", "not a TFRecord file"),
        (lambda _: b"", "there are no samples"),
    ],
)
def test_other_files(shard, change, words):
    shard.write_bytes(change(shard.read_bytes()))
    with pytest.raises(stoker.Error, match=words):
        read(shard)


def test_an_index(shard):
    assert read(shard, index_path=index_for(shard, INDEX)) == [[[0]], [[1]], [[2]]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it ends, but"),
        (f"0 {SIZE}\n{2 * SIZE} {SIZE}", f"line 2: .* is due at {SIZE}"),
        (f"0 {2 * SIZE}\n{2 * SIZE} {SIZE}", f"has {SIZE} bytes instead of {2 * SIZE}"),
        (f"{INDEX}{3 * SIZE} 20", "line 4: .* is cut short"),
        ("v1.2 3", "line 1: expected a record's offset and size"),
        ("0 " + "9" * 30, "line 1: expected"),
    ],
)
def test_a_wrong_index_is_an_error(shard, text, words):
    with pytest.raises(stoker.Error, match=rf'{words}.*a\.idx" is stale'):
        read(shard, index_path=index_for(shard, text))


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (dict, "must map names"),
        (lambda: {"x": int64}, "must map names"),
        (lambda: {"x": FixedLenFeature([-1], int64)}, "use VarLenFeature"),
        (lambda: {"x": FixedLenFeature([1], stoker.types.INT64)}, r"tfrecord\.int64"),
        (lambda: {"x": FixedLenFeature([1], int64, "")}, "cannot be the default"),
        (lambda: {"x": FixedLenFeature([3], int64, [1, 2])}, "one number or 3"),
        (lambda: {"x": FixedLenFeature([2**30] * 3, int64)}, "too large"),
        (lambda: {"x": VarLenFeature([0], int64, 0)}, "empty"),
        (lambda: {"x": VarLenFeature(int64, lengths=True)}, "is for strings"),
        (lambda: {"x": FixedLenFeature([2] * 8, string)}, "axes|dimensions"),
    ],
)
def test_bad_features(shard, features, words):
    with pytest.raises(stoker.Error, match=words):
        read(shard, features())


def strings_record(strings):
    return sized(1, entry("x", sized(1, b"".join(sized(1, x) for x in strings))))


def read_strings(path, wanted):
    graph = lambda: fn.readers.tfrecord(path=path, features={"x": wanted}, name="reader")["x"]
    return read_all(graph)


@pytest.mark.parametrize(
    ("wanted", "shape"),
    [
        (FixedLenFeature([4], string, lengths=True), (4,)),
        (FixedLenFeature([2, 2], string, lengths=True), (2, 2)),
        (VarLenFeature(string, lengths=True), (4,)),
        (VarLenFeature([2], string, lengths=True), (2, 2)),
    ],
)
def test_several_strings(tmp_path, wanted, shape):
    strings = [b"a\0", b"", b"x" * 200, b"\0b"]
    ((rows, lengths),) = read_strings(
        write_records(tmp_path / "a", [strings_record(strings)]), wanted
    )
    assert (rows.shape, lengths.shape, lengths.dtype) == ((*shape, 200), shape, np.int32)
    assert rows.tobytes() == b"".join(x.ljust(200, b"\0") for x in strings)
    assert lengths.ravel().tolist() == [2, 0, 200, 2]


def test_several_strings_from_an_independent_writer(tmp_path):
    writer = pytest.importorskip("tfrecord.writer").TFRecordWriter(str(tmp_path / "a"))
    records = [[b"one"], [b"a", b"bc", b""], [b"", b""]]
    for strings in records:
        writer.write({"x": (strings, "byte")})
    writer.close()
    (tmp_path / "a.gz").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    got = read_strings(tmp_path / "a.gz", VarLenFeature(string, lengths=True))
    assert [[x[:n].tobytes() for x, n in zip(*pair, strict=True)] for pair in got] == records


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (FixedLenFeature([2], string, b"\1\2\3", lengths=True), [[[1, 2, 3]] * 2, [3, 3]]),
        (FixedLenFeature((), string, b"\1", lengths=True), [[1], 1]),
        (VarLenFeature(string, lengths=True), [[], []]),
    ],
)
def test_absent_strings(tmp_path, wanted, expected, monkeypatch):
    monkeypatch.setenv("STOKER_NUM_THREADS", "1")  # Another may warn only with a later batch.
    with pytest.warns(UserWarning, match='no value for "x"') as seen:
        (got,) = read_strings(write_records(tmp_path / "a", RECORDS[:1]), wanted)
    assert ([x.tolist() for x in got], len(seen)) == (expected, 1)


@pytest.mark.parametrize("shape", [(), [2]])
def test_no_string_is_dropped(tmp_path, shape):
    path = write_records(tmp_path / "a", [strings_record([b"a", b"b", b"c"])])
    with pytest.raises(stoker.Error, match="has 3 values"):
        read_strings(path, FixedLenFeature(shape, string))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP"])
def test_padded_frames_decode(tmp_path, kind):
    rng, frames = np.random.default_rng(0), []
    for side in 8, 40, 24:
        picture = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))
        picture.save(file := io.BytesIO(), kind)
        frames.append(file.getvalue())
    path = write_records(tmp_path / "a", [strings_record(frames)])

    def graph():
        features = {"x": FixedLenFeature([3], string)}
        rows = fn.readers.tfrecord(path=path, features=features, name="reader")["x"]
        return tuple(fn.decoders.image([rows[i] for i in range(3)]))

    expected = tuple(np.array(Image.open(io.BytesIO(x))) for x in frames)
    np.testing.assert_equal(read_all(graph), [expected])

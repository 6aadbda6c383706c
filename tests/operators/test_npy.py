"""readers.numpy and decoders.numpy, against np.load."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import apply, collect, make, samples

import stoker
from stoker import errors, fn, types

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?"]


def encode(array, version=None):
    np.lib.format.write_array(file := io.BytesIO(), array, version)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def numbers(shape, dtype="i4", order="C"):
    values = np.random.default_rng(0).integers(0, 2 if "?" in dtype else 120, shape)
    return np.array(values, dtype, order=order)


def read(path, **arguments):
    return collect(lambda: fn.readers.numpy(files=[str(path)], **arguments), batch_size=1)[0]


def decode(content, **arguments):
    return apply(fn.decoders.numpy, [np.frombuffer(content, np.uint8)], **arguments)[0]


@pytest.fixture(params=["reader", "decoder"])
def load(request, tmp_path):
    def by_reader(content):
        (tmp_path / "x.npy").write_bytes(content)
        return read(tmp_path / "x.npy")

    return by_reader if request.param == "reader" else decode


def assert_same(got, expected):
    native = expected.astype(expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(got, native, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_in_every_order(load, dtype):
    for byte_order in "<>":
        for order in "CF":
            content = encode(numbers((3, 4, 5), byte_order + dtype, order))
            assert_same(load(content), np.load(io.BytesIO(content)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_with_odd_shapes(load, version):
    for shape in [(), (0,), (3, 0, 2), (1,), (2, 1, 2, 1, 2, 1, 2, 3)]:
        content = encode(numbers(shape, ">f4", "F"), version)
        assert_same(load(content), np.load(io.BytesIO(content)))


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize(
    "header",
    [
        '{"shape":(2,3),"fortran_order":True,"descr":"<i2"}',
        "{'descr': '=u2', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        "{'descr': 'i4', 'fortran_order': False, 'shape': (2,), }" + " " * 4029 + "\n",
        "{'descr': '|b1', 'fortran_order': False, 'shape': (12,), }",
    ],
    ids=["reordered", "python 2", "padded to a page", "bools of any value"],
)
def test_headers_of_other_writers(load, header):
    content = with_header(header, bytes(range(12)))
    expected, got = np.load(io.BytesIO(content)), load(content)
    assert_same(got, expected)
    assert got.dtype != bool or got.view(np.uint8).max() == 1


def claiming(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


BAD_FILES = {
    "pickled Python objects": encode(np.array([{}, 1], object)),
    "structured array": encode(np.zeros(2, "i4,f4")),
    "got the dtype '<c8'": encode(np.zeros(2, "c8")),
    "got the dtype '<U3'": encode(np.array(["abc"])),
    "is empty": b"",
    "np.savez": b"PK\x03\x04" + bytes(30),
    "starts with": b"<html>Not found</html>",
    "got 4.0": b"\x93NUMPY\x04" + encode(np.zeros(2))[7:],
    "ends in its header, at offset 9": encode(np.zeros(2))[:9],
    "ends in its header, at offset 100": encode(np.zeros(2))[:100],
    "takes 16 bytes from offset 128, but it ends at offset 143": encode(np.zeros(2))[:-1],
    "takes 4000000000000 bytes": claiming((10**6, 10**6)),
    "no file is large enough": claiming((2**40, 2**40, 0)),
    "fits in 63 bits": claiming((2**70,)),
    "expected an extent at offset 61": claiming((-1,)),
    "expected shape": with_header("{'descr': '<f4', 'fortran_order': False}"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_explained(load, message):
    with pytest.raises(errors.DataError, match=re.escape(message)):
        load(BAD_FILES[message])


@pytest.mark.parametrize("stored", ["<i2", ">i2"])
@pytest.mark.parametrize("order", "CF")
def test_the_decoder_converts(stored, order):
    content = encode(np.array([[-5, 7, 300], [1, 2, 3]], stored, order=order))
    assert_same(decode(content, dtype=types.UINT8), np.array([[0, 7, 255], [1, 2, 3]], np.uint8))


def test_the_decoder_takes_only_bytes():
    with pytest.raises(errors.DataError, match="a list of uint8; got float32"):
        apply(fn.decoders.numpy, [np.zeros(200, np.float32)])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Among them are arrays with planes, and with rows, larger than the reader's buffer."""
    folder = tmp_path_factory.mktemp("arrays")
    arrays = [
        numbers((5, 6, 7), "?"),
        numbers((4, 3, 5, 2), ">i2", "F"),
        numbers((40, 90, 100), ">f4"),
        numbers((100, 90, 40), "f4", "F"),
        numbers((2, 400, 400), "f8"),
        numbers((2, 150_000), ">u8"),
        numbers((4, 0), "u1"),
    ]
    for index, array in enumerate(arrays):
        np.save(folder / f"{index}.npy", array)
    return [(folder / f"{index}.npy", array) for index, array in enumerate(arrays)]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(data=st.data(), pad=st.booleans())
def test_any_region(stored, data, pad):
    path, array = data.draw(st.sampled_from(stored))
    ends = [st.integers(-2, n + 2) | st.sampled_from([0, 1, n - 1, n]) for n in array.shape]
    ranges = [
        data.draw(st.tuples(end, end).map(sorted) | st.just([0, n]) | st.just([1, n + 1]))
        for end, n in zip(ends, array.shape, strict=True)
    ]
    start, end = map(list, zip(*ranges, strict=True))
    policy = "pad" if pad else "trim_to_shape"
    got = read(path, roi_start=start, roi_end=end, out_of_bounds_policy=policy, fill_value=1)
    if pad:
        padded = np.pad(array, 2, constant_values=1)
        assert_same(got, padded[tuple(slice(a + 2, b + 2) for a, b in ranges)])
    else:
        assert_same(got, array[tuple(slice(max(a, 0), max(b, 0)) for a, b in ranges)])


def reads_so_far():
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return np.array([int(counts["syscr"]), int(counts["rchar"])])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel does not count reads")
@pytest.mark.parametrize("order", "CF")
def test_a_region_takes_a_read_for_each_plane(tmp_path, order):
    np.save(tmp_path / "x.npy", numbers((128, 128, 128), "i4", order))
    region = {"roi_start": [50] * 3, "roi_shape": [16] * 3}
    options = {"batch_size": 1, "exec_async": False, "exec_pipelined": False}
    pipe = make(lambda: fn.readers.numpy(file_root=tmp_path, **region), **options)
    before = reads_so_far()
    for _ in range(200):
        pipe.run()
    calls, size = (reads_so_far() - before) / 200
    assert 16 <= calls < 2 * 16
    assert size < 2 * 16 * 16 * 128 * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"roi_start": [0, 3], "roi_shape": [2, 2]}, r"x\.npy: .* from 3 to 5 on axis 1"),
        ({"roi_start": [1, 1, 1]}, "'roi_start' needs .* one for each of the 2 axes; got 3"),
        ({"rel_roi_shape": [0.5] * 3}, "'rel_roi_shape' needs one value"),
        ({"roi_start": [2, 2], "roi_end": [1, 3]}, "must not end before it starts"),
        ({"roi_start": [1], "roi_axes": [2]}, r"the region of int32 \(3, 4\)"),
        ({"roi_start": [1], "rel_roi_start": [0.5]}, "not both"),
        ({"roi_end": [1], "roi_shape": [1]}, "only one of"),
        ({"roi_shape": [2**40, 2**40], "out_of_bounds_policy": "pad"}, "not a possible shape"),
    ],
)
def test_bad_regions(tmp_path, arguments, message):
    np.save(tmp_path / "x.npy", numbers((3, 4)))
    with pytest.raises(stoker.Error, match=message):
        read(tmp_path / "x.npy", **arguments)


NAMES = ["b.npy", "c d.npy", "a/0.npy", "a/deep/0.npy", "b/0.npy", "b/1.npy"]


@pytest.fixture
def root(tmp_path):
    """Each of NAMES holds its place."""
    for index, name in enumerate([*NAMES, ".hidden/0.npy", "a/._0.npy"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, index)
    return tmp_path


def test_folders_are_searched_in_order(root):
    (batch,) = make(lambda: fn.readers.numpy(file_root=root), batch_size=7).run()
    assert samples(batch) == [0, 1, 2, 3, 4, 5, 0]
    assert [sample.source_info() for sample in batch] == [*NAMES, NAMES[0]]


def test_a_list_as_an_editor_saves_it(root):
    (root / "list.txt").write_bytes('c d.npy \r\n\r\n"b/1.npy"\r\nb.npy'.encode("utf-16"))
    assert collect(lambda: fn.readers.numpy(file_list=root / "list.txt")) == [1, 5, 0, 1]


def test_finding_nothing_is_explained(root):
    with pytest.raises(errors.DataError, match=r'which is "\*\.npz"; it holds files such as'):
        collect(lambda: fn.readers.numpy(file_root=root, file_filter="*.npz"))


def test_a_batch_must_agree(root):
    np.save(root / "a/0.npy", 0.5)
    words = r"sample 0 is int64 .* from \S+\.npy and sample 2 is float64 .* from \S+/a/0\.npy"
    with pytest.raises(errors.DataError, match=words):
        collect(lambda: fn.readers.numpy(file_root=root))


def test_shards(root):
    shard = {"file_root": root, "num_shards": 2, "shard_id": 1, "stick_to_shard": True}
    assert collect(lambda: fn.readers.numpy(**shard)) == [3, 4, 5, 3]


def test_a_checkpoint_resumes(root):
    def graph():
        return fn.readers.numpy(file_root=root, random_shuffle=True)

    pipe = make(graph, enable_checkpointing=True)
    pipe.run()
    resumed = make(graph, checkpoint=pipe.checkpoint())
    for _ in range(3):
        assert samples(resumed.run()[0]) == samples(pipe.run()[0])


def test_a_loader_replaces_a_bad_file(root):
    (root / NAMES[2]).write_bytes(encode(np.array(2))[:-1])
    loader = stoker.Loader(make(lambda: fn.readers.numpy(file_root=root)), on_error="replace")
    with pytest.warns(UserWarning, match=r"a/0\.npy"):
        batches = list(loader)
    assert all(batch[0].tolist() == batch.indices.tolist() for batch in batches)
    assert sorted(x for batch in batches for x in batch[0][batch.valid]) == [0, 1, 3, 4, 5]

"""Zip archives from Python's zipfile and Info-ZIP's zip, held to the folders they unpack to."""

import io
import shutil
import struct
import subprocess
import tempfile
import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from coco_files import random_annotations, write_coco
from data_sets import describe_epoch, make_reader, read_epoch, write_files, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st
from running import assert_same, collect, make

from stoker import Loader, errors, fn

NAMES = ["b/2.jpg", "a-1/z.png", "a/deep/0.jpg", "a/1.jpg", "a/" + "x" * 200 + ".JPG", "ü 猫/é.jpg"]
LITTER = ["top.jpg", "a/notes.txt", "a/._1.jpg", "__MACOSX/a/._1.jpg", ".git/x.jpg", "b/.c/x.jpg"]
TWO = [("a/1.jpg", 0), ("b/2.jpg", 1)]

needs_zip = pytest.mark.skipif(not shutil.which("zip"), reason="Info-ZIP's zip is not installed")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder():
    write_files(Path("train"), NAMES + LITTER)
    Path("train/a0 empty").mkdir()
    return Path("train")


def shell(command):
    subprocess.run(command, shell=True, check=True)


def patch(path, old, new):
    content = Path(path).read_bytes()
    assert old in content
    Path(path).write_bytes(content.replace(old, new))


def patch_entry(path, offset, layout, value):
    """Sets a field of the directory's first entry."""
    content = bytearray(Path(path).read_bytes())
    struct.pack_into(layout, content, content.index(b"PK\1\2") + offset, value)
    Path(path).write_bytes(content)


def names_in(root, **arguments):
    return [(name, label) for name, _, label in describe_epoch(file_root=root, **arguments).samples]


@needs_zip
@pytest.mark.parametrize(
    "command",
    [
        "cd train && zip -qr ../x.zip .",
        "zip -qr -0 x.zip train",
        "zip -qr -fz x.zip train",  # zip64
        "zip -qr - train | cat > x.zip",  # data descriptors
        "echo a comment | zip -qrz x.zip train",
        "zip -qr y.zip train && cat train/top.jpg y.zip > x.zip && truncate -s +100 x.zip",
        'zip -qr x.zip "$PWD/train"',
    ],
)
def test_what_zip_writes_is_read_like_its_folder(folder, command):
    shell(command)
    expected = describe_epoch(file_root=folder)
    assert len(expected.samples) == len(NAMES)
    assert len(expected.warnings) == 1
    assert describe_epoch(file_root="x.zip") == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"flat": True},
        {"file_filters": ["*.txt", "*.JPG"], "case_sensitive_filter": True},
        {"dir_filters": [".*", "a*"]},
        {"random_shuffle": True, "num_shards": 2, "shard_id": 1},
        {"files": ["b/2.jpg", "./a//deep/../1.jpg", "b/2.jpg", __file__]},
        {"file_list": "list.txt"},
    ],
)
def test_arguments_act_as_on_the_folder(folder, arguments):
    Path("list.txt").write_text("ü 猫/é.jpg 7\na/1.jpg 3\n")
    shutil.make_archive("bare", "zip", folder)
    shutil.make_archive("top", "zip", ".", "train")
    expected = describe_epoch(file_root=folder, **arguments)
    for root in ("bare.zip", "top.zip", "top.zip/", "top.zip/train", "top.zip/./train/"):
        assert describe_epoch(file_root=root, **arguments) == expected


PART = st.sampled_from(["a", "a-", "a0", "a.", ".a", "B", "é", "__MACOSX"])
PATH = st.builds(
    lambda folders, name: "/".join([*folders, name]),
    st.lists(PART, max_size=3),
    st.sampled_from(["a.jpg", "a0.png", "._a.jpg", "a.txt"]),
)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(names=st.lists(PATH, max_size=20, unique=True), flat=st.booleans(), deflate=st.booleans())
def test_any_tree_is_read_like_its_folder(names, flat, deflate):
    with tempfile.TemporaryDirectory() as scratch:
        names, root = [*names, "y/1.jpg", "z/1.jpg"], Path(scratch)
        write_files(root / "x", names)
        write_zip(root / "x.ZIP", names, zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED)
        got = describe_epoch(file_root=root / "x.ZIP", flat=flat)
        assert got == describe_epoch(file_root=root / "x", flat=flat)


@pytest.mark.parametrize(
    ("names", "root", "arguments", "expected"),
    [
        (["t/a/1.jpg", "t/b/2.jpg", "__MACOSX/t/._a", "cover.jpg", "t/x.jpg"], "", {}, TWO),
        (["t/a/1.jpg"], "", {}, [("a/1.jpg", 0)]),
        (["t/a/1.jpg"], "/.", {}, [("t/a/1.jpg", 0)]),
        (["t/a/1.jpg"], "", {"dir_filters": "t"}, [("t/a/1.jpg", 0)]),
        (["t/a/d/1.jpg"], "/t", {}, [("a/d/1.jpg", 0)]),
        (["a/1.jpg", "a/2.jpg", "a/d/3.jpg"], "", {}, [(f"a/{x}.jpg", 0) for x in (1, 2, "d/3")]),
        (["1.jpg", "t/2.jpg"], "", {"flat": True}, [("1.jpg", 0), ("t/2.jpg", 0)]),
        (["t/a/1.jpg"], "", {"files": "t/a/1.jpg"}, [("t/a/1.jpg", 0)]),
        (["t/a/1.jpg"], "", {"files": "1.jpg"}, [("1.jpg", 0)]),
    ],
)
def test_the_only_folder_is_the_root_unless_it_is_meant_as_a_class(
    names, root, arguments, expected
):
    write_zip("x.zip", names)
    assert names_in(f"x.zip{root}", **arguments) == expected


def test_a_folder_may_be_named_like_an_archive():
    write_files(Path("x.zip"), ["a/1.jpg", "b/2.jpg"])
    write_zip("x.zip/y.zip", ["c/3.jpg"])
    assert read_epoch(file_root="x.zip") == TWO
    assert read_epoch(file_root="x.zip/y.zip") == [("c/3.jpg", 0)]


def test_a_list_may_lie_in_an_archive():
    write_zip("x.zip", {"t/a.jpg": "own", "t/list.csv": "path,label\na.jpg,4\n"})
    write_zip("y.zip", {"a.jpg": "other"})
    assert read_epoch(file_list="x.zip/t/list.csv") == [("own", 4)]
    assert read_epoch(file_list="x.zip/t/list.csv", file_root="y.zip") == [("other", 4)]


def test_names_are_decoded_and_tidied():
    upper = [bytes(range(x, x + 32)) for x in range(128, 256, 32)]
    renamed = zipfile.ZipInfo("b/?.jpg")
    renamed.extra = (
        struct.pack("<HHBI", 0x7075, 14, 1, zlib.crc32(b"b/?.jpg")) + "b/猫.jpg".encode()
    )
    old = [f"c/{str(x) * 32}.jpg" for x in range(4)]
    write_zip("x.zip", dict.fromkeys(["a\\1.jpg", "/a/2.jpg", "../a/./3.jpg", renamed, *old], "x"))
    for number, name in enumerate(upper):
        patch("x.zip", str(number).encode() * 32, name)
    expected = [(f"a/{x}.jpg", 0) for x in (1, 2, 3)] + [("b/猫.jpg", 1)]
    expected += sorted((f"c/{x.decode('cp437')}.jpg", 2) for x in upper)
    assert names_in("x.zip") == expected


def test_the_last_member_of_a_name_counts():
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile("x.zip", "w") as archive:
        archive.comment = b"PK\5\6" + bytes(30)
        for content in ("old", "new", "newest"):
            archive.writestr("a/1.jpg", content)
    assert read_epoch(file_root="x.zip") == [("newest", 0)]


def test_more_members_than_16_bits_count_in_a_directory_of_several_reads():
    names = [f"{x % 2}/{x:0220}.jpg" for x in range(66000)]
    write_zip("x.zip", dict.fromkeys(names, "") | {names[-1]: "last"})
    assert make_reader(file_root="x.zip").reader_meta("reader")["epoch_size"] == len(names)
    assert read_epoch(file_root="x.zip", files=names[-1]) == [("last", 0)]


def test_offsets_beyond_32_bits():
    with open("x.zip", "wb") as file:
        file.seek(5 << 30)  # a hole, which takes no room
        write_zip(file, ["a/1.jpg", "b/2.jpg"])
    assert read_epoch(file_root="x.zip") == TWO


def test_arrays_and_their_regions():
    arrays = np.random.default_rng(0).integers(0, 9, (2, 40, 30))
    np.savez_compressed("x.npz", **{"d/1": arrays[1], "d/0": arrays[0]})
    Path("x.npz").rename("x.zip")
    whole = collect(lambda: fn.readers.numpy(file_root="x.zip"), batch_size=2)
    parts = collect(lambda: fn.readers.numpy(file_root="x.zip", roi_start=[30, 5]), batch_size=2)
    assert_same(np.stack(whole), arrays)
    assert_same(np.stack(parts), arrays[:, 30:, 5:])


def test_coco_as_it_is_shipped():
    def read(**arguments):
        outputs = make(lambda: tuple(fn.readers.coco(**arguments)), batch_size=12).run()
        return [(x.source_info(), np.array(x).tolist()) for output in outputs for x in output]

    unpacked = write_coco(Path("val2017"), random_annotations())
    shutil.make_archive("val2017", "zip", ".", "val2017")
    got = read(file_root="val2017.zip", annotations_file="val2017.zip/val2017/annotations.json")
    assert got == read(**unpacked)


@pytest.mark.parametrize(
    ("method", "damage", "words"),
    [
        (zipfile.ZIP_STORED, lambda: patch("x.zip", b"abc" * 9, b"abd" * 9), "checksum is wrong"),
        (zipfile.ZIP_DEFLATED, lambda: patch_entry("x.zip", 16, "<I", 1), "checksum is wrong"),
        (zipfile.ZIP_DEFLATED, lambda: patch_entry("x.zip", 24, "<I", 299), "does not unpack to"),
        (zipfile.ZIP_DEFLATED, lambda: patch_entry("x.zip", 24, "<I", 301), "does not unpack to"),
        (zipfile.ZIP_DEFLATED, lambda: patch_entry("x.zip", 24, "<I", 1 << 31), "sizes do not"),
        (zipfile.ZIP_DEFLATED, lambda: patch_entry("x.zip", 20, "<I", 99), "overlaps"),
        (zipfile.ZIP_STORED, lambda: patch_entry("x.zip", 42, "<I", 1), "header does not agree"),
        (zipfile.ZIP_STORED, lambda: patch_entry("x.zip", 10, "<H", 8), "is damaged: invalid"),
        (zipfile.ZIP_BZIP2, lambda: None, r"method 12 \(bzip2\)"),
        (zipfile.ZIP_LZMA, lambda: None, r"method 14 \(LZMA\)"),
    ],
)
def test_a_bad_member_is_a_bad_sample(method, damage, words):
    with zipfile.ZipFile("x.zip", "w") as archive:
        archive.writestr("a/1.jpg", "abc" * 100, method)
        archive.writestr("b/2.jpg", "good")
    damage()
    with pytest.raises(errors.DataError, match=f'"a/1.jpg" in "x.zip" .*{words}'):
        read_epoch(file_root="x.zip")
    loader = Loader(make_reader({"batch_size": 2}, file_root="x.zip"), on_error="replace")
    with pytest.warns(UserWarning, match=words):
        assert [labels.ravel().tolist() for _, labels in loader] == [[1, 1]]


def test_a_member_is_held_to_the_limit_before_it_is_unpacked():
    write_zip("x.zip", {"a/1.jpg": bytes(100000)}, zipfile.ZIP_DEFLATED)
    pipe = make_reader({"max_sample_bytes": 99999}, file_root="x.zip")
    with pytest.raises(errors.Error, match=r'"a/1.jpg" in "x.zip" is too large.*max_sample_bytes'):
        pipe.run()


@needs_zip
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("zip -qr -P password x.zip train", "is encrypted"),
        ("ln -s 1.jpg train/a/0.jpg && zip -qry x.zip train", "is a link"),
        ("head -c 99999 /dev/zero > train/z && zip -qr0 -s 64k x.zip train", "split zip archive"),
        ("zip -qr x.zip train && truncate -s -30 x.zip", '"x.zip" is cut short'),
        ("tar cf x.zip train", '"x.zip" is not a zip archive'),
        ("touch x.zip", '"x.zip" is not a zip archive'),
        ("true", "x.zip.*No such file"),
    ],
)
def test_an_archive_that_cannot_be_read_says_why(command, words):
    write_files(Path("train"), ["a/1.jpg", "b/2.jpg"])
    shell(command)
    with pytest.raises(errors.Error, match=words):
        read_epoch(file_root="x.zip")


def test_what_an_archive_lacks_is_named():
    write_zip("x.zip", ["a/1.jpg"])
    write_zip("empty.zip", [])
    for arguments, words in [
        ({"file_root": "x.zip/val"}, 'cannot list the folder "x.zip/val/": No such file'),
        ({"file_root": "x.zip", "files": "a/2.jpg"}, 'cannot open "x.zip/a/2.jpg": No such file'),
        ({"file_root": "x.zip", "files": "../../a/1.jpg"}, "No such file"),
        ({"file_root": "empty.zip"}, '"empty.zip" has no class folders'),
    ]:
        with pytest.raises(errors.Error, match=words):
            read_epoch(**arguments)


@pytest.mark.filterwarnings("ignore")
def test_no_changed_byte_gives_a_wrong_sample():
    write_zip(file := io.BytesIO(), ["a/1.jpg", "b/2.jpg"], zipfile.ZIP_DEFLATED)
    refused = 0
    for at in range(len(file.getvalue())):
        content = bytearray(file.getvalue())
        content[at] ^= 1
        Path("x.zip").write_bytes(content)
        try:
            samples = describe_epoch(file_root="x.zip").samples
        except errors.DataError:
            refused += 1
            continue
        # A name that is changed into no sample's is never read, so that cannot be noticed.
        assert {(name, data) for name, data, _ in samples} <= {(x, x.encode()) for x, _ in TWO}
    assert refused > 50

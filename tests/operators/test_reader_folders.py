import itertools
import json
import os
import re
import tempfile
from pathlib import Path

import pytest
from data_sets import make_reader, read_batch, read_epoch, write_files, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st


def read_folder(root, **arguments):
    return read_epoch(file_root=str(root), **arguments)


def test_classes_and_files_are_sorted_as_strings(tmp_path):
    write_files(tmp_path, ["9/b.png", "9/B.wav", "10/2.jpg", "10/10.jpg", "9/notes.txt", "top.jpg"])
    expected = [("10/10.jpg", 0), ("10/2.jpg", 0), ("9/B.wav", 1), ("9/b.png", 1)]
    assert read_folder(tmp_path) == expected
    assert read_folder(f"{tmp_path}/") == expected


def test_every_format_that_can_be_decoded_is_taken(tmp_path):
    extensions = ["bmp", "gif", "jpeg", "jpg", "pbm", "pgm", "png", "pnm", "ppm", "tif", "tiff"]
    names = [f"a/x.{extension}" for extension in [*extensions, "webp"]]
    write_files(tmp_path, names)
    assert read_folder(tmp_path) == [(name, 0) for name in names]


def test_what_notebooks_and_macos_leave_behind_is_skipped(tmp_path):
    litter = [".ipynb_checkpoints/x.jpg", "__MACOSX/a/x.jpg", ".DS_Store", "a/._x.jpg"]
    litter += ["a/.DS_Store", "a/.ipynb_checkpoints/x-checkpoint.jpg"]
    write_files(tmp_path, [*litter, "a/x.jpg", "b/y.JPG"])
    expected = [("a/x.jpg", 0), ("b/y.JPG", 1)]
    assert read_folder(tmp_path) == expected
    assert read_folder(tmp_path, file_filters="*", dir_filters="*") == expected


def test_a_hidden_class_can_be_asked_for(tmp_path):
    write_files(tmp_path, [".a/x.jpg", "b/.y.jpg"])
    assert read_folder(tmp_path, dir_filters=[".*", "*"]) == [(".a/x.jpg", 0), ("b/.y.jpg", 1)]


def test_an_empty_class_keeps_its_label(tmp_path):
    write_files(tmp_path, ["a/x.jpg", "c/y.jpg"])
    (tmp_path / "b").mkdir()
    with pytest.warns(UserWarning, match='no samples keep their labels.*"b"'):
        assert read_folder(tmp_path) == [("a/x.jpg", 0), ("c/y.jpg", 2)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"file_filters": "*.txt"}, [("Cat/a.TXT", 0), ("cow/b.txt", 1), ("dog/d.txt", 2)]),
        ({"file_filters": ["[ab].*"], "dir_filters": "c*"}, [("Cat/a.TXT", 0), ("cow/b.txt", 1)]),
        ({"dir_filters": ["DOG", "bird"]}, [("dog/c.jpg", 0)]),
        (
            {"file_filters": "*.txt", "dir_filters": "[a-z]o?", "case_sensitive_filter": True},
            [("cow/b.txt", 0), ("dog/d.txt", 1)],
        ),
        (
            {"file_filters": "*.TXT", "dir_filters": "C*", "case_sensitive_filter": True},
            [("Cat/a.TXT", 0)],
        ),
    ],
)
def test_filters(tmp_path, arguments, expected):
    write_files(tmp_path, ["Cat/a.TXT", "Cat/z.png", "cow/b.txt", "dog/c.jpg", "dog/d.txt"])
    assert read_folder(tmp_path, **arguments) == expected


folder_paths = st.lists(st.sampled_from(["a", "a-1", "a b", "B", "é"]), min_size=1, max_size=3)
file_paths = st.builds("{}/{}.jpg".format, folder_paths.map("/".join), st.sampled_from("0aZz"))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sets(file_paths, min_size=4, max_size=16))
def test_deeper_files_come_in_the_order_of_a_sorted_walk(names):
    """That is how torchvision's ImageFolder orders them."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_files(root, names)
        assert read_folder(root) == [
            (str(Path(parent, name).relative_to(root)), label)
            for label, class_name in enumerate(sorted(os.listdir(root)))
            for parent, _, files in sorted(os.walk(root / class_name))
            for name in sorted(files)
        ]


def test_links_are_followed(tmp_path):
    write_files(tmp_path, ["set/a/x.jpg", "store/blob", "store/more/y.jpg"])
    (tmp_path / "set/a/link.jpg").symlink_to("../../store/blob")
    (tmp_path / "set/a/linked").symlink_to(tmp_path / "store/more")
    (tmp_path / "set/b").symlink_to("../store/more")
    assert read_folder(tmp_path / "set") == [
        ("store/blob", 0),
        ("set/a/x.jpg", 0),
        ("store/more/y.jpg", 0),
        ("store/more/y.jpg", 1),
    ]


def test_link_loops_end(tmp_path):
    write_files(tmp_path, ["a/deep/x.jpg", "b/y.jpg"])
    for link, target in [("a/self", "."), ("a/deep/up", ".."), ("b/root", "..")]:
        (tmp_path / link).symlink_to(target)
    assert read_folder(tmp_path) == [("a/deep/x.jpg", 0), ("b/y.jpg", 1)]


def test_folders_that_all_link_to_each_other_are_refused(tmp_path):
    write_files(tmp_path, [f"{i}/x.jpg" for i in range(20)])
    for one, other in itertools.permutations(range(20), 2):
        (tmp_path / f"{one}/to {other}").symlink_to(f"../{other}")
    with pytest.raises(RuntimeError, match="leads through more than 8 links"):
        read_folder(tmp_path)


def test_a_broken_link_that_may_be_a_class_is_a_warning(tmp_path):
    write_files(tmp_path, ["b/x.jpg"])
    (tmp_path / "a").symlink_to("unmounted")
    with pytest.warns(UserWarning, match='broken links.*"a"'):
        assert read_folder(tmp_path) == [("b/x.jpg", 0)]


def test_a_broken_link_to_a_sample_fails_in_its_turn(tmp_path):
    write_files(tmp_path, ["a/y.jpg"])
    (tmp_path / "a/x.jpg").symlink_to("unmounted")
    pipe = make_reader({"batch_size": 1}, file_root=str(tmp_path))
    with pytest.raises(RuntimeError, match=r"a/x\.jpg.*No such file"):
        pipe.run()
    assert read_batch(pipe) == [("a/y.jpg", 0)]


def test_only_regular_files_are_samples(tmp_path):
    write_files(tmp_path, ["a/folder.jpg/x.jpg"])
    os.mkfifo(tmp_path / "a/pipe.jpg")
    assert read_folder(tmp_path) == [("a/folder.jpg/x.jpg", 0)]


def test_a_flat_folder_is_an_error_whose_advice_works(tmp_path):
    write_files(tmp_path, ["x.jpg", "y.jpg"])
    with pytest.raises(RuntimeError, match="without labels, pass flat=True"):
        read_folder(tmp_path)
    assert read_folder(tmp_path, flat=True) == [("x.jpg", 0), ("y.jpg", 0)]


def test_a_mostly_flat_folder_is_a_warning(tmp_path):
    write_files(tmp_path, ["x.jpg", "y.jpg", "z.jpg", "thumbnails/x.jpg"])
    with pytest.warns(UserWarning, match="outside the class folders.*and 2 more"):
        assert read_folder(tmp_path) == [("thumbnails/x.jpg", 0)]


def test_names_in_any_script_are_read_and_reported_as_typed(tmp_path):
    names = ["café/cafe\u0301.jpg", "my cats/100% a\\b [1].jpg", "кошки/猫 🐈.jpg"]
    write_files(tmp_path, names)
    assert read_folder(tmp_path) == [(name, label) for label, name in enumerate(names)]
    contents, _ = make_reader({"batch_size": 3}, file_root=str(tmp_path)).run()
    assert [sample.source_info() for sample in contents] == names


def test_a_name_that_is_not_utf8_is_read(tmp_path):
    name = os.fsdecode(b"a/caf\xe9.jpg")
    write_files(tmp_path, [name])
    assert read_folder(tmp_path) == [(name, 0)]


@pytest.mark.parametrize(
    ("root", "arguments", "message"),
    [
        ("missing", {}, "cannot list the folder .*missing.*No such file"),
        ("texts/a/x.txt", {}, r"cannot list the folder .*x\.txt.*Not a directory"),
        ("texts", {}, r'matches `file_filters`.*"a/x\.txt"'),
        ("texts", {"dir_filters": "b"}, "no class folders that match `dir_filters`"),
        ("bare", {}, "hold no files"),
        ("bare/a", {}, "has no class folders"),
        ("x/" * 3000, {}, "is longer than"),
    ],
    ids=range(7),
)
def test_a_folder_without_samples_says_why(tmp_path, root, arguments, message):
    write_files(tmp_path, ["texts/a/x.txt"])
    (tmp_path / "bare/a").mkdir(parents=True)
    with pytest.raises(RuntimeError, match=message):
        make_reader(file_root=str(tmp_path / root), **arguments)


def test_recordings_that_the_default_filter_leaves_out_earn_a_warning(tmp_path):
    write_files(tmp_path, ["a/0.wav", "a/1.mp3", "a/2.OPUS"])
    with pytest.warns(UserWarning, match=r'2 files .*=\["\*.wav", "\*.mp3", "\*.opus"\]'):
        assert len(read_epoch(file_root=tmp_path)) == 1


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("root", ["set", "set.zip"])
def test_images_with_rare_endings_earn_one_warning_that_says_how_to_read_them(tmp_path, root, flat):
    names = ["a/0.png", "a/1.jfif", "a/2.JPE", "a/deep/3.mpo", "b/0.png", "b/4.avif", "b/5.heic"]
    others = ["a/notes.txt", "a/._1.jfif"]
    write_files(tmp_path / "set", names + others)
    write_zip(tmp_path / "set.zip", names + others)
    arguments = {"file_root": tmp_path / root, "flat": flat}
    with pytest.warns(UserWarning, match=r'5 images .* left out.*"a/1\.jfif"') as seen:
        assert len(read_epoch(**arguments)) == 2
    assert len(seen) == 1
    advised = json.loads(re.search(r"file_filters=(\[.*\])", str(seen[0].message))[1])
    assert sorted(name for name, _ in read_epoch(**arguments, file_filters=advised)) == names
    assert len(read_epoch(**arguments, file_filters="*.png")) == 2

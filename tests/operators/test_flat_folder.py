"""readers.file with flat=True."""

import pytest
from containers import read_all

import stoker
from stoker import fn


def test_it_takes_the_files_of_the_root_and_of_all_below(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    for name in ("z.jpg", "a/b/y.png", "notes.txt"):
        (tmp_path / name).write_text(name)
    read = read_all(lambda: tuple(fn.readers.file(file_root=tmp_path, flat=True, name="reader")))
    assert [(x.tobytes(), label[0]) for x, label in read] == [(b"z.jpg", 0), (b"a/b/y.png", 0)]


def test_it_goes_with_no_other_source():
    with pytest.raises(stoker.Error, match="`flat` cannot be combined"):
        read_all(lambda: fn.readers.file(files=["a.jpg"], flat=True, name="reader")[0])

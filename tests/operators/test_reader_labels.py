"""Labels that are the names of classes, or real numbers."""

import csv
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from data_sets import make_reader, read_epoch, write_files
from hypothesis import given, settings
from hypothesis import strategies as st
from running import make, samples

import stoker
from stoker import Loader, Pipeline, fn, ops

FILES = ["my cats/a 1.jpg", "b.v2.png", "c.jpg"]
NAMES = ["tench, Tinca", "golden retriever", "tench, Tinca"]


@pytest.fixture(autouse=True)
def among_the_files(tmp_path, monkeypatch):
    write_files(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def listed(text, **arguments):
    Path("list.csv").write_text(text)
    return {"file_list": "list.csv", **arguments}


def rows(form, labels):
    return "".join(form.format(*row) for row in zip(FILES, labels, strict=True))


def labels_of(**arguments):
    files, labels = zip(*read_epoch(**arguments), strict=True)
    assert list(files) == FILES
    return list(labels)


@pytest.mark.parametrize("form", [list, iter, np.array, lambda x: np.float16(x).reshape(3, 1)])
def test_real_labels_are_kept_or_refused(form):
    values = [0.5, 1.75, -3.0]
    assert labels_of(files=FILES, labels=form(values), label_kind="float") == values
    with pytest.raises(stoker.Error, match=r'labels\[0\].*"0.5".*label_kind="float"'):
        make_reader(files=FILES, labels=form(values))


@pytest.mark.parametrize(
    ("labels", "kind", "dtype", "expected"),
    [
        ([2.0, 1e9, True], None, np.int32, [2, 10**9, 1]),
        ([1, 2, 3], "float", np.float32, [1, 2, 3]),
        (np.float32([0.1, 1e-30, 3e38]), "float", np.float32, np.float32([0.1, 1e-30, 3e38])),
        (["0.5", "1", "2e0"], "float", np.float32, [0.5, 1, 2]),
        (NAMES, "name", np.int32, [1, 0, 1]),
        (np.array(NAMES), "name", np.int32, [1, 0, 1]),
        (np.array(NAMES, object), "name", np.int32, [1, 0, 1]),
        ([9, 10, 9], "name", np.int32, [1, 0, 1]),
    ],
)
def test_labels_by_argument(labels, kind, dtype, expected):
    pipe = make(lambda: ops.readers.File(files=FILES, labels=labels, label_kind=kind)()[1])
    for twin in Pipeline.deserialize(pipe.serialize()), pickle.loads(pickle.dumps(pipe)), pipe:
        got = np.stack(samples(twin.run()[0]))[:3]
        np.testing.assert_array_equal(got, np.array(expected, dtype)[:, None], strict=True)


@pytest.mark.parametrize(
    "text",
    [
        rows("{} {}\n", NAMES),
        rows('"{}"  "{}"\n', NAMES),
        rows("{}\t{}\n", NAMES),
        rows('{},"{}"\n', NAMES),
        rows("{} ; {};\n", NAMES),
        "photo;breed\n" + rows("{};{}\n", NAMES),
        "path label\n" + rows("{} {}\n", NAMES),
        "Breeds 2024\n\nimage\tclass\n" + rows("{}\t{}\n", NAMES),
        "label,filename\n" + rows('"{1}",{0}\n', NAMES),
        "path,label,class_name\n" + rows('{},7,"{}"\n', NAMES),
    ],
    ids=range(10),
)
def test_lists_of_names(text):
    assert labels_of(**listed(text, label_kind="name")) == [1, 0, 1]
    assert make_reader(**listed(text, label_kind="name")).class_names() == sorted(set(NAMES))


def test_a_first_row_of_plain_words_is_a_sample(tmp_path):
    write_files(tmp_path, ["one", "no2"])
    assert read_epoch(**listed("one,b\nno2,a\n", label_kind="name")) == [("one", 1), ("no2", 0)]


@pytest.mark.parametrize(
    "text",
    [
        rows("{} {}\n", [0.5, -1.75, 3]),
        rows("{},{:.3e}\n", [0.5, -1.75, 3]),
        rows("{};{}\n", ["0,500", "-1,75", "3"]),
        rows("{}\t{}\n", ["0,5", "-1,75", "+3"]),
        "photo,score\n" + rows('{},"{}"\n', ["0,5", "-1,75", "3"]),
        "id,target,path\n" + rows("7,{1},{0}\n", [".5", -1.75, 3.0]),
    ],
    ids=range(6),
)
def test_lists_of_real_numbers(text):
    assert labels_of(**listed(text, label_kind="float")) == [0.5, -1.75, 3]


@pytest.mark.parametrize("form", ["{} {}\n", '{},"{}"\n', "{};{}\n"])
@pytest.mark.parametrize(("labels", "kind"), [(NAMES, "name"), ([0.5, 1, 2], "float")])
def test_without_the_kind_the_error_names_it(form, labels, kind):
    with pytest.raises(stoker.Error, match=f'line 1: .*label_kind="{kind}"'):
        make_reader(**listed(rows(form, labels)))


names = st.text('ab1 ,;"\né猫', max_size=4).map("x{}y".format)


@pytest.mark.filterwarnings("ignore:.*count as two classes")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(names, min_size=3, max_size=3), st.sampled_from(",;\t"), st.booleans())
def test_names_that_the_csv_module_writes(labels, delimiter, has_header):
    with tempfile.NamedTemporaryFile("w", dir=".", encoding="utf-8", newline="") as file:
        header = [("path", "label")] * has_header
        csv.writer(file, delimiter=delimiter).writerows([*header, *zip(FILES, labels, strict=True)])
        file.flush()
        classes = make_reader(file_list=file.name, label_kind="name").class_names()
        assert classes == sorted(set(labels))
        assert [classes[x] for x in labels_of(file_list=file.name, label_kind="name")] == labels


def test_given_class_names_set_the_numbers():
    classes = ["zebra", *NAMES[:2]]
    arguments = listed(rows("{};{}\n", NAMES), label_kind="name", class_names=classes)
    assert labels_of(**arguments) == [1, 2, 1]
    assert make_reader(**arguments).class_names("reader") == classes


@pytest.mark.parametrize("twin", ["Sea lion", "sea_lion", "sea lion."])
def test_names_that_look_alike_earn_a_warning(twin):
    labels = ["sea lion", "pug", twin]
    with pytest.warns(UserWarning, match=f'"{twin}".* count as two classes'):
        assert len(make_reader(files=FILES, labels=labels, label_kind="name").class_names()) == 3
    make_reader(files=FILES, labels=labels, label_kind="name", class_names=labels)


def test_class_folders_have_names_too(tmp_path):
    write_files(tmp_path, ["x/b/1.jpg", "x/a-1/1.jpg", "x/a/1.jpg", "y/c/1.jpg"])
    pipe = make(lambda: tuple(fn.readers.file(file_root=x, name=x)[1] for x in "xy"))
    assert (pipe.class_names("x"), pipe.class_names("y")) == (["a", "a-1", "b"], ["c"])
    with pytest.raises(stoker.Error, match="give the name of one"):
        pipe.class_names()
    with pytest.raises(stoker.Error, match="only class folders"):
        make_reader(files=FILES).class_names()


@pytest.mark.parametrize(
    ("kind", "first", "second"), [("name", "aba", "aca"), ("float", [0.5, 1, 2], [0.25, 1, 2])]
)
def test_a_state_knows_the_labels(kind, first, second):
    def loader(labels):
        return Loader(make_reader(files=FILES, labels=list(labels), label_kind=kind))

    state = loader(first).state_dict()
    loader(first).load_state_dict(state)
    with pytest.raises(stoker.Error, match="another data set"):
        loader(second).load_state_dict(state)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": NAMES}, r'labels\[0\].*label_kind="name"'),
        ({"labels": NAMES, "label_kind": "float"}, "finite float32"),
        ({"labels": [1, 2, 1e39], "label_kind": "float"}, r"labels\[2\].*finite float32"),
        ({"labels": ["1", "2", "1,500"], "label_kind": "float"}, "decimals or thousands"),
        ({"labels": ["a", np.nan, "b"], "label_kind": "name"}, r"labels\[1\] is missing"),
        ({"labels": ["a", None, "b"], "label_kind": "name"}, r"labels\[1\] is missing"),
        ({"labels": ["a", "", "b"], "label_kind": "name"}, "the label is empty"),
        ({"labels": [0.5], "label_kind": "float"}, "as long as `files`"),
        ({"label_kind": "name"}, "needs `labels` or `file_list`"),
        ({"labels": [1, 2, 3], "class_names": ["a"]}, 'needs label_kind="name"'),
        ({"labels": NAMES, "label_kind": "name", "class_names": NAMES}, "twice"),
        ({"labels": NAMES, "label_kind": "name", "class_names": NAMES[0]}, 'v2.png" is not in'),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(stoker.Error, match=message):
        make_reader(files=FILES, **arguments)

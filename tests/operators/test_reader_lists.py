import csv
import tempfile
from pathlib import Path

import pytest
from data_sets import make_reader, read_epoch, write_files
from hypothesis import given, settings
from hypothesis import strategies as st
from interpreter import run_script

ROWS = [("my cats/a 1.jpg", 3), ("dogs/café 猫🐈.jpg", 0), ("b.png", 1500)]


def lines(form="{} {}\n"):
    return "".join(form.format(*row) for row in ROWS)


def write_list(folder, content):
    path = folder / "list.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


FORMS = {
    "clean": lines(),
    "bom": lines().encode("utf-8-sig"),
    "crlf": lines("{} {}\r\n"),
    "cr": lines("{} {}\r"),
    "tabs": lines("{}\t{}\n"),
    "aligned": lines("  {:30}{:5}\n"),
    "blank lines": lines("\n \t\n{} {}\n\n"),
    "trailing blanks": lines("{} {} \t\n"),
    "no last newline": lines().rstrip(),
    "utf-16-le": ("\ufeff" + lines("{}\t{}\r\n")).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + lines()).encode("utf-16-be"),
    "utf-16-le unmarked": lines().encode("utf-16-le"),
    "utf-16-be unmarked": lines().encode("utf-16-be"),
    "commas": lines("{},{}\n"),
    "commas and blanks": lines("{} , {}\n"),
    "semicolons": lines("{};{}\n"),
    "quoted paths": lines('"{}" {}\n'),
    "all quoted": '"path","label"\n' + lines('"{}","{}"\n'),
    "header": "path label\n" + lines(),
    "spreadsheet": ("File name;Class ID;\r\n" + lines("{};{};\r\n") + ";;\r\n").encode("utf-8-sig"),
    "floats": lines("{},{}.0\n"),
    "exponents": lines("{} {:.18e}\n"),
    "named delimiter": "sep=;\npath;label\n" + lines("{};{}\n"),
    "label first": "Class ID,File name\n" + lines('{1},"{0}"\n'),
    "an index column": ",path,label\n" + lines("7,{},{}\n"),
    "an index column and tabs": "\tpath\tlabel\n" + lines("7\t{}\t{}\n"),
    "pandas' index": ",img_path,label\n" + lines("7,{},{}\n"),
    "titles": "Flowers 2024,\nExported 01.02.2024 from set.xlsx by A. B.\n,\npath,label\n"
    + lines("{},{}\n"),
    "a title and more columns": '"Set, v1.2";;\n"";"";""\nid;path;label\n' + lines("7;{};{}\n"),
    "a title and other headings": "Set 2\n\nphoto,breed\n" + lines("{},{}\n"),
    "a title over blanks": "# Set 2\npath label\n" + lines(),
    "line breaks": '"a, b;\nc";path;"label\n";note\r\n'
    + lines('"x.jpg;1\n\n";{};{};"""a""\r\nb"\r\n'),
    "stray quotes": "size,path,label,note\n" + lines('5" tall,{},{},"open\n'),
    "more columns": "Unnamed: 0,image_path,note,target,fold\n" + lines('7,{},"a, ""b""",{},\n'),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_list_gives_the_same_samples(tmp_path, form):
    write_files(tmp_path, [name for name, _ in ROWS])
    assert read_epoch(file_list=write_list(tmp_path, FORMS[form])) == ROWS


def test_paths_in_a_plain_list_may_hold_delimiters(tmp_path):
    rows = [("tench, Tinca tinca/1,2;3.jpg", 4), ('"a" 7', -1)]
    write_files(tmp_path, [name for name, _ in rows])
    text = "".join(f"{name} {label}\n" for name, label in rows)
    assert read_epoch(file_list=write_list(tmp_path, text)) == rows


names = st.text('ab1 ,;"é\n', max_size=6).map("x{}.jpg".format)
tables = st.lists(st.tuples(names, st.integers(-(2**31), 2**31 - 1)), min_size=1, max_size=4)
quotings = st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    tables, st.sampled_from(",;\t"), quotings, st.sampled_from(["utf-8", "utf-16"]), st.booleans()
)
def test_what_the_csv_module_writes_is_read_back(rows, delimiter, quoting, encoding, header):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list.csv")
        write_files(path.parent, [name for name, _ in rows])
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
            writer.writerows([("path", "label")] * header + rows)
        assert read_epoch(file_list=str(path)) == rows


def test_paths_start_from_file_root_or_else_from_the_list(tmp_path, monkeypatch):
    write_files(tmp_path, ["x.jpg", "root/x.jpg", "y.jpg"])
    path = write_list(tmp_path, f"x.jpg 1\n{tmp_path}/y.jpg 2\n")
    assert read_epoch(file_list=path) == [("x.jpg", 1), ("y.jpg", 2)]
    monkeypatch.chdir(tmp_path)
    assert read_epoch(file_list="list.txt") == [("x.jpg", 1), ("y.jpg", 2)]
    assert read_epoch(file_list=path, file_root="root") == [("root/x.jpg", 1), ("y.jpg", 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.jpg\nb.jpg\n", 'line 1: .*a label, but got "a.jpg"'),
        ("a.jpg 1\r\n\r\nb.jpg\r\n", 'line 3: .*a label, but got "b.jpg"'),
        ("a.jpg cat\nb.jpg 1\n", 'line 1: .*integer label.*"cat"'),
        ("a.jpg 1\nb.jpg 1.5\n", 'line 2: .*integer label.*"1.5"'),
        ("a.jpg 1\nb.jpg 1,5\n", 'line 2: .*integer label.*"1,5"'),
        ("a.jpg 1\npath label\n", 'line 2: .*integer label.*"label"'),
        ("path,label\nmy cats/a 1,\n", 'line 2: .*a comma and a label, but got "my cats/a 1"'),
        ("path,label,class\na.jpg,0,1\n", "line 2: expected two columns"),
        (",path,label\n0,a,b.jpg,1\n", "line 2: expected 3 columns, .* got more"),
        (",path,label\n0,a.jpg\n", "line 2: expected 3 columns, .* got 2"),
        ("a.jpg,1\npath,label\nb.jpg,1\n", "line 2: this is a header, but a row above"),
        ("Flowers 2024\na.jpg 1\n", 'line 1: there is no file ".*Flowers"; if this row is a title'),
        ("Flowers\na.jpg,1\n", "line 1: .* if this row is a title"),
        ('n,path,label\n"a\r\nb",a.jpg,1\n"c\n",b.jpg,x\n', 'line 4: .*integer label.*"x"'),
        ('n,path,label\n"a,a.jpg,1\n"b",b.jpg,1\n', "line 2: .*a quote is not closed"),
        ("a.jpg 1.000\n", 'line 1: .*integer label.*"1.000"'),
        ("a.jpg 15e-1\n", 'line 1: .*integer label.*"15e-1"'),
        ("0\ta.jpg\t1\n", "line 1: expected two columns"),
        ('"",1\n', "line 1: the path is empty"),
        ("a.jpg 2147483648\n", "line 1: the label 2147483648 does not fit"),
        ("a" * 5000 + " 1\n", "line 1: the path .* is longer than"),
        ("a.jpg,1\nTotal,1\n", 'line 2: there is no file ".*/Total"; if this row is a sum'),
        (",path,label\n0,a.jpg,1\n,Grand Total,1\n", "line 3: .* is a sum, delete it"),
        ("", "lists no files"),
        ("path,label\n", "lists no files"),
        (b"PK\x03\x04\x14\x00\x06\x00", "is not text.*compressed with zip"),
        ("a.jpg 1\n".encode("utf-16")[:-1], "is not text"),
        ("a\ud83d.jpg 1\n".encode("utf-16", "surrogatepass"), "is not text"),
    ],
    ids=range(28),
)
def test_a_faulty_list_fails_at_build_with_the_file_and_line(tmp_path, content, message):
    with pytest.raises(RuntimeError, match=rf'list\.txt",? {message}'):
        make_reader(file_list=write_list(tmp_path, content))


def test_a_system_without_the_utf16_converter_says_so(tmp_path, monkeypatch):
    (tmp_path / "gconv-modules").write_text("module UTF-16LE// INTERNAL missing 1\n")
    monkeypatch.setenv("GCONV_PATH", str(tmp_path))
    path = write_list(tmp_path, FORMS["utf-16-le"])
    script = f"""
        try:
            make(lambda: fn.readers.file(file_list={path!r})[0]).build()
        except errors.Error as error:
            print(error)
    """
    message = run_script(tmp_path, script)[0]
    assert 'list.txt" is in UTF-16' in message
    assert "install glibc's gconv modules" in message


def test_a_missing_list_is_named(tmp_path):
    with pytest.raises(RuntimeError, match=r"nowhere\.txt.*No such file"):
        make_reader(file_list=str(tmp_path / "nowhere.txt"))

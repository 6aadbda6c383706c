"""decoders.text, decoders.number and decoders.json, against Python's own parsers."""

import io
import json
import random
import tarfile

import numpy as np
import pytest
from running import assert_same, feed, make, samples

import stoker
from stoker import Loader, fn
from stoker.errors import ArgumentError, BadSampleWarning, DataError

BOM = b"\xef\xbb\xbf"


def as_bytes(contents):
    return [np.frombuffer(x.encode() if isinstance(x, str) else x, np.uint8) for x in contents]


def run(operator, contents, **arguments):
    graph = lambda: operator(feed(as_bytes(contents)), **arguments)
    return make(graph, batch_size=len(contents)).run()[0]


def texts(batch):
    assert batch.layout() == "$"
    return [x.tobytes().decode() for x in samples(batch)]


def number(content, **arguments):
    return run(fn.decoders.number, [content], **arguments).at(0)


def value(document, **arguments):
    batch = run(fn.decoders.json, [document], **arguments)
    return texts(batch)[0] if batch.layout() else batch.at(0)


def write_shard(path, parts):
    with tarfile.open(path, "w") as shard:
        for name, content in parts.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))
    return str(path)


def test_text_is_kept_but_for_one_byte_order_mark():
    kept = ["", " a cat \r\n", "e\u0301 é 猫 🐈", "a\0b", "a\ufeffb"]
    assert texts(run(fn.decoders.text, kept)) == kept
    assert texts(run(fn.decoders.text, [BOM, BOM + b"a", BOM * 2])) == ["", "a", "\ufeff"]


def test_text_is_refused_where_python_refuses_it():
    draw = random.Random(0)
    alphabet = b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xf0\xf4\xf5\xff"
    contents = [bytes(draw.choices(alphabet, k=draw.randint(1, 4))) for _ in range(1500)]
    contents += [x.encode()[:n] for x in "é猫🐈\U0010ffff" for n in range(1, 5)]
    graph = lambda: fn.decoders.text(fn.readers.indexed(contents))
    steps = iter(Loader(make(graph, batch_size=1)))
    for content in contents:
        try:
            expected = content.decode()
        except UnicodeDecodeError as error:
            reason = "UTF-16" if content[:2] == b"\xff\xfe" else f"at offset {error.start}"
            with pytest.raises(DataError, match=f"not UTF-8.*{reason}"):
                next(steps)
        else:
            assert next(steps) == ([expected],)


def test_utf16_text_is_named():
    with pytest.raises(DataError, match="UTF-16"):
        run(fn.decoders.text, ["a cat".encode("utf-16")])


def test_the_class_in_a_cls_part(tmp_path):
    saved = [b"3", b"12\n", b"7\r\n", BOM + b" 40 ", "5\r\n".encode("utf-16"), b"007", b"2.0"]
    shard = write_shard(tmp_path / "a.tar", {f"{i}.cls": x for i, x in enumerate(saved)})
    graph = lambda: fn.decoders.number(fn.readers.webdataset(paths=shard, ext="cls"))
    ((labels,),) = Loader(make(graph, batch_size=7))
    assert_same(labels, np.array([3, 12, 7, 40, 5, 7, 2]))


@pytest.mark.parametrize("dtype", [f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)])
def test_integers_fit_or_are_refused(dtype):
    limits = np.iinfo(dtype)
    for fitting in limits.min, limits.max, limits.max - 1:
        assert_same(number(str(fitting), dtype=dtype), np.array(fitting, dtype))
    for beyond in limits.min - 1, limits.max + 1, 10**30, "inf":
        with pytest.raises(DataError, match=f"{beyond} does not fit the 'dtype' {dtype}"):
            number(str(beyond), dtype=dtype)
    with pytest.raises(DataError, match=r"0\.5 is not a whole number"):
        number("0.5", dtype=dtype)


def test_floats_are_pythons():
    draw = random.Random(1)
    words = [repr(draw.uniform(-9, 9) * 10.0 ** draw.randint(-30, 30)) for _ in range(200)]
    words += ["0.5", ".5", "5.", "+3", "-0.0", "1E3", "nan", "NaN", "-inf", "Infinity"]
    expected = np.array([float(x) for x in words])
    for dtype in np.float64, np.float32:
        got = run(fn.decoders.number, words, dtype=dtype).as_array()
        assert got.tobytes() == expected.astype(dtype).tobytes()
    with pytest.raises(DataError, match="1e39 does not fit"):
        number("1e39", dtype=np.float32)


def test_bools():
    got = run(fn.decoders.number, ["True", "false", "1", "0"], dtype=np.bool_).as_array()
    assert_same(got, np.array([True, False, True, False]))
    with pytest.raises(DataError, match="2 does not fit"):
        number("2", dtype=np.bool_)


@pytest.mark.parametrize("word", ["", "\n", "cat", "1 2", "1\n2", "0,5", "0x10", "3px", b"\xff3"])
def test_what_is_not_one_number(word):
    with pytest.raises(DataError, match="expected one number"):
        number(word, dtype=np.float32)


DOCUMENT = """{"size": {"w": 640, "h": "480"}, "caption": "a \\"cat\\" \\ud83d\\udc08", "ok": true,
  "boxes": [[1, 2.5], [3, 4]], "none": null, "a.b": {"0": 7}, "id": 12345678901234567891,
  "score": NaN, "tags": ["x", "y"], "rows": [[1], []], "twice": 1, "twice": 2, "empty": []}"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"path": "size.w"}, np.float64(640)),
        ({"path": "size.w", "dtype": np.int32}, np.int32(640)),
        ({"path": "size.h", "dtype": np.int16}, np.int16(480)),
        ({"path": "ok"}, np.True_),
        ({"path": "ok", "dtype": np.uint8}, np.uint8(1)),
        ({"path": "boxes", "dtype": np.float32}, np.float32([[1, 2.5], [3, 4]])),
        ({"path": "boxes[-1]"}, np.float64([3, 4])),
        ({"path": "boxes.0.1"}, np.float64(2.5)),
        ({"path": "boxes[1][0]"}, np.float64(3)),
        ({"path": r"a\.b.0"}, np.float64(7)),
        ({"path": "id", "dtype": np.uint64}, np.uint64(12345678901234567891)),
        ({"path": "score"}, np.float64("nan")),
        ({"path": "twice"}, np.float64(2)),
        ({"path": "empty"}, np.float64([])),
        ({"path": "caption"}, 'a "cat" 🐈'),
        ({"path": "tags[1]"}, "y"),
        ({"path": "size"}, '{"w": 640, "h": "480"}'),
        ({}, DOCUMENT),
        ({"path": "none", "default": -1, "dtype": np.int8}, np.int8(-1)),
        ({"path": "none.x", "default": [1, 2]}, np.float64([1, 2])),
        ({"path": "size.w", "default": -1}, np.float64(640)),
        ({"path": "tags[2]", "default_text": ""}, ""),
        ({"path": "title", "default_text": "猫"}, "猫"),
    ],
    ids=lambda x: str(x)[:40],
)
def test_json_values(arguments, expected):
    assert_same(value(DOCUMENT, **arguments), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": "size.d"}, "at 'size.d': there is no key 'd'; the keys are 'w', 'h'"),
        ({"path": "none"}, "at 'none': the value is null"),
        ({"path": "boxes[2]"}, "no item 2 in a list of 2"),
        ({"path": "boxes.x"}, "no 'x' in a list"),
        ({"path": "ok.x"}, "no 'x' in a bool"),
        ({"path": "boxes", "dtype": np.int32}, r"2\.5 is not a whole number"),
        ({"path": "size.w", "dtype": np.uint8, "default": 0}, "640 does not fit"),
        ({"path": "caption", "dtype": np.int32}, "expected one number"),
        ({"path": "size", "dtype": np.int32}, "but got an object"),
        ({"path": "id"}, "float64 would round"),
        ({"path": "tags"}, "a list of strings"),
        ({"path": "rows"}, "differ in length"),
    ],
    ids=str,
)
def test_json_values_that_are_refused(arguments, message):
    with pytest.raises(DataError, match=message) as caught:
        value(DOCUMENT, **arguments)
    assert caught.value.bad_sample


@pytest.mark.parametrize(
    "document",
    ["", " ", "{", '{"a": 1}}', "{'a': 1}", '{"a": 1, }', b'{"a": "\xe9"}', '{"a": "\\ud83d"}'],
)
def test_a_default_does_not_excuse_bad_json(document):
    with pytest.raises(DataError, match=r"JSON|cut short|UTF-8"):
        value(document, path="a", default_text="")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_as_editors_save_it(encoding):
    assert value('{\r\n\t"é": "猫"\r\n}\r\n'.encode(encoding), path="é") == "猫"


@pytest.mark.parametrize(
    "arguments",
    [{"path": x} for x in ("a..b", ".a", "a.", "a[", "a[x]", "a[]", "a[0]b", "a\\")]
    + [{"default": 0.5, "dtype": np.int32}, {"default_text": "", "dtype": np.int32}],
    ids=str,
)
def test_bad_json_arguments_fail_at_build(arguments):
    with pytest.raises(ArgumentError):
        make(lambda: fn.decoders.json(np.uint8([1]), **arguments)).build()


def test_random_paths_in_random_documents():
    draw = random.Random(2)

    def tree(depth):
        if depth == 0:
            shape = draw.choices([1, 2, 3], k=draw.randint(0, 3))
            return draw.choice(
                ['é\n"' * draw.randint(0, 2), (np.ones(shape) * draw.random()).tolist()]
            )
        children = [tree(draw.randrange(depth)) for _ in range(3)]
        return draw.choice([children, dict(zip(["a", "a.[é", "1"], children, strict=True))])

    for _ in range(60):
        document = wanted = {"pad": "x" * draw.choice([0, 300_000]), "root": tree(4)}
        path, wanted = "root", wanted["root"]
        while not isinstance(wanted, str | float):
            key = draw.choice(list(wanted) if isinstance(wanted, dict) else range(-1, len(wanted)))
            path += "." + str(key).replace(".", "\\.").replace("[", "\\[")
            wanted = wanted[key]
        text = json.dumps(document, ensure_ascii=draw.random() < 0.5, indent=draw.choice([None, 1]))
        assert value(text, path=path) == wanted


@pytest.mark.parametrize(
    ("decode", "good", "bad"),
    [
        (fn.decoders.text, b"caf\xc3\xa9", b"caf\xe9"),
        (fn.decoders.number, b"1", b"cat"),
        (lambda x: fn.decoders.json(x, path="a"), b'{"a": 1}', b'{"a": null}'),
    ],
)
def test_a_failure_is_a_bad_sample_with_its_source(tmp_path, decode, good, bad):
    shard = write_shard(tmp_path / "a.tar", {"0.x": good, "1.x": bad, "2.x": good})
    graph = lambda: decode(fn.readers.webdataset(paths=shard, ext="x"))
    loader = Loader(make(graph), on_error="replace")
    with pytest.warns(BadSampleWarning, match=r"a\.tar.*1\.x"):
        (batch,) = loader
    assert batch.valid.tolist() == [True, False, True]


@pytest.mark.parametrize("decode", [fn.decoders.text, fn.decoders.number, fn.decoders.json])
def test_only_bytes_are_decoded(decode):
    with pytest.raises(DataError, match="uint8, one axis"):
        make(lambda: decode(np.int32([1]))).build()


# What becomes of text on its way through a graph.


def layout_after(operate):
    graph = lambda: operate(fn.decoders.text(feed(as_bytes(["ab", "cd", "ef", "gh"]))))
    return make(graph).run()[0].layout()


@pytest.mark.parametrize(
    "operate",
    [
        fn.copy,
        fn.decoders.text,
        lambda x: x.gpu(),
        lambda x: fn.copy(x.gpu()).cpu(),
        lambda x: fn.permute_batch(x, indices=[1, 0, 3, 2]),
        lambda x: fn.reshape(x[:1], layout="$"),
        lambda x: fn.select(fn.random.coin_flip(), x, fn.copy(x)),
    ],
)
def test_text_stays_text(operate):
    assert layout_after(operate) == "$"


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "operate",
    [
        lambda x: x + 1,
        lambda x: x == 97,
        lambda x: x[::-1],
        lambda x: fn.cast(x, dtype=np.int32),
        lambda x: fn.cast(x, dtype=np.uint8),
        lambda x: fn.pad(x, align=4),
        lambda x: fn.cat(x, np.uint8([255])),
        lambda x: fn.reinterpret(x, dtype=np.int8),
        lambda x: fn.lookup_table(x, keys=[97], values=[1]),
        lambda x: fn.transpose(x, perm=[0]),
    ],
)
def test_what_is_made_of_text_is_not(operate, device):
    assert layout_after(lambda x: operate(x.gpu() if device == "gpu" else x)) == ""


@pytest.mark.parametrize("chance", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("is_known", [True, False])
def test_branches_of_text_and_bytes_give_bytes(chance, device, is_known):
    def graph():
        data = feed(as_bytes(["a"] * 16))
        branches = [lambda: fn.decoders.text(data), lambda: np.uint8([97]) if is_known else data]
        placed = [lambda x=x: getattr(fn.copy(x()), device)() for x in branches]
        return stoker.switch(fn.random.coin_flip(probability=chance), placed)

    (merged,) = make(graph, batch_size=16).run()
    assert merged.layout() == ""
    assert merged.as_cpu().as_array().tolist() == [[97]] * 16


@pytest.mark.parametrize(("change", "layout"), [(fn.copy, "$"), (lambda x: x[:], "")])
def test_a_string_from_json_meets_text(change, layout):
    def graph():
        data = feed(as_bytes(['"a"'] * 16))
        either = lambda *branches: stoker.switch(fn.random.coin_flip(), branches)
        text, string = lambda: fn.decoders.text(data), lambda: change(fn.decoders.json(data))
        return either(text, lambda: either(string, text))

    (merged,) = make(graph, batch_size=16).run()
    assert merged.layout() == layout
    assert {x.tobytes() for x in samples(merged)} == {b"a", b'"a"'}


def test_what_takes_bytes_takes_text(tmp_path):
    (tmp_path / "é.json").write_text('{"label": "12"}')

    def graph():
        content = fn.io.file.read(fn.decoders.text(feed(as_bytes([str(tmp_path / "é.json")]))))
        return content, fn.decoders.number(
            fn.decoders.json(fn.decoders.text(content), path="label")
        )

    content, label = make(graph).run()
    assert (content.layout(), label.at(0)) == ("", 12)

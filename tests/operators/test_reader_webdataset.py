import os
import re
import subprocess
import tarfile

import numpy as np
import pytest
from containers import read_all, write_tar
from hypothesis import given, settings
from hypothesis import strategies as st
from running import make

import stoker
from stoker import fn, types

FORMATS = [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]
PAIRS = [("0.jpg", b"zero"), ("0.cls", b"0"), ("1.jpg", b"one" * 300), ("1.cls", b"1")]
SAMPLES = [(b"zero", b"0"), (b"one" * 300, b"1")]
INDEX = "v1.2 2\njpg 512 4 0.jpg cls 1536 1 0.cls\njpg 2560 900 1.jpg cls 4096 1 1.cls\n"
LONG = "d" * 60 + "/" + "n" * 88


def graph_of(paths, ext=("jpg", "cls"), **arguments):
    return lambda: fn.readers.webdataset(paths=paths, ext=ext, name="reader", **arguments)


def read(*paths_and_ext, **arguments):
    samples = read_all(graph_of(*paths_and_ext, **arguments))
    return [tuple(part.tobytes() for part in sample) for sample in samples]


def sources(path, ext, count, **arguments):
    outputs = make(graph_of(path, ext, **arguments), batch_size=count).run()
    return [[sample.source_info() for sample in batch] for batch in outputs]


def gnu_tar(folder, *options):
    subprocess.run(["tar", "-cf", folder / "a.tar", "-C", folder / "in", *options], check=True)
    return folder / "a.tar"


def unpacked(folder, members):
    for name, data in members:
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_bytes(data)
    return folder


@pytest.fixture
def shard(tmp_path):
    return write_tar(tmp_path / "a.tar", PAIRS)


def index_for(shard, text, encoding="utf-8"):
    shard.with_suffix(".idx").write_bytes(text.encode(encoding))
    return shard.with_suffix(".idx")


@pytest.mark.parametrize("writer", [*FORMATS, "ustar", "gnu", "oldgnu", "posix"])
def test_long_names_stay_whole(tmp_path, writer):
    members = [(f"{LONG}a.jpg", b"a"), (f"{LONG}b.jpg", b"b"), ("é 猫.jpg", b"c")]
    if writer in FORMATS:
        path = write_tar(tmp_path / "a.tar", members, writer)
    else:
        path = gnu_tar(unpacked(tmp_path, members), f"--format={writer}", *dict(members))
    assert read(path, "jpg") == [(b"a",), (b"b",), (b"c",)]
    assert [x.rpartition(":")[2] for x in sources(path, "jpg", 3)[0]] == list(dict(members))


@pytest.mark.parametrize("tar_format", ["v7", "gnu", "posix"])
def test_a_whole_folder_from_gnu_tar(tmp_path, tar_format):
    clutter = [("README", b"r"), (".DS_Store", b"d"), ("._0.jpg", b"m"), ("v1.0/.keep", b"")]
    folder = unpacked(tmp_path, PAIRS + clutter)
    assert read(gnu_tar(folder, "--sort=name", f"--format={tar_format}", ".")) == SAMPLES


def test_the_extension_starts_at_the_first_dot_after_the_last_slash(tmp_path):
    members = [("v2.0/1.jpg", b"i"), ("v2.0/._1.seg.png", b"x"), ("v2.0/1.seg.png", b"m")]
    path = write_tar(tmp_path / "a.tar", members)
    assert read(path, ["jpg", "seg.png"]) == [(b"i", b"m")]


def test_each_part_has_its_own_source(tmp_path):
    path = write_tar(tmp_path / "a.tar", PAIRS[:3])
    assert sources(path, ["cls", "jpg"], 2) == [
        [f"{path}:1536:0.cls", f"{path}:0:1"],
        [f"{path}:512:0.jpg", f"{path}:2560:1.jpg"],
    ]
    pipe = make(lambda: fn.decoders.image(graph_of(path, ["cls", "jpg"])()[1]))
    with pytest.raises(stoker.Error, match=r"a\.tar:512:0\.jpg: "):
        pipe.run()


def test_one_key_in_two_shards_is_two_samples(tmp_path):
    paths = [write_tar(tmp_path / f"{x}.tar", [("0.jpg", x.encode())]) for x in "ab"]
    assert read(paths, "jpg") == [(b"a",), (b"b",)]


def test_joined_archives_lose_nothing(tmp_path, shard):
    (tmp_path / "both.tar").write_bytes(shard.read_bytes() * 2)
    assert read(tmp_path / "both.tar") == SAMPLES * 2


def test_choices_case_and_types(tmp_path):
    members = [("0.PNG", b"p"), ("0.jpg", b"j"), ("0.f", np.float32([1.5, 2]).tobytes())]
    path = write_tar(tmp_path / "a.tar", members)
    assert read(path, ["jpg;png", "jpg"]) == [(b"j", b"j")]
    assert read(path, "jpg;png", case_sensitive_extensions=False) == [(b"p",)]
    [(floats, truth)] = read_all(graph_of(path, ["f", "jpg"], dtypes=[types.FLOAT, types.BOOL]))
    assert (floats.tolist(), truth.tobytes()) == ([1.5, 2], b"\1")
    with pytest.raises(stoker.Error, match=r'"0\.jpg" has 1 bytes, which is no whole number'):
        read(path, "jpg", dtypes=types.INT32)


def test_parts_that_lie_far_apart(tmp_path):
    members = [PAIRS[0], ("0.mp4", bytes(2**21)), *PAIRS[1:]]
    assert read(write_tar(tmp_path / "a.tar", members)) == SAMPLES


def test_missing_parts(tmp_path):
    path = write_tar(tmp_path / "a.tar", [*PAIRS[1:], ("2.txt", b"t")])
    assert read(path) == [(b"", b"0"), SAMPLES[1], (b"", b"")]
    assert read(path, missing_component_behavior="Skip") == SAMPLES[1:]
    with pytest.raises(stoker.Error, match=r'"0" at offset 512 of ".*a\.tar" has no part "jpg"'):
        read(path, missing_component_behavior="error")
    with pytest.raises(stoker.Error, match=r"no samples in .* are skipped"):
        read(path, "jpeg", missing_component_behavior="skip")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (PAIRS[::2] + PAIRS[1::2], "not neighbours.*--sort=name"),
        (PAIRS + PAIRS[2:], r'"1\.jpg" again at offset 5120'),
        (PAIRS[::2], 'no sample has a part "cls"'),
    ],
)
def test_doubtful_archives_earn_a_warning(tmp_path, members, words):
    with pytest.warns(UserWarning, match=words):
        read(write_tar(tmp_path / "a.tar", members))


def test_a_link_is_not_passed_over(tmp_path):
    folder = unpacked(tmp_path, PAIRS)
    os.link(folder / "in/0.jpg", folder / "in/2.jpg")
    path = gnu_tar(folder, "--sort=name", ".")
    with pytest.raises(stoker.Error, match=r"2\.jpg.* as a link; .*--hard-dereference"):
        read(path)


@pytest.mark.parametrize("size", [0, 100, 514, 1024, 1100, 3000, 4097, 4608])
@pytest.mark.parametrize("has_index", [False, True])
def test_an_archive_that_is_cut_short(shard, size, has_index):
    os.truncate(shard, size)
    with pytest.raises(stoker.Error, match=r'a\.tar".* is cut short.* offset \d+'):
        read(shard, index_paths=index_for(shard, INDEX) if has_index else None)


def test_a_damaged_header(shard):
    shard.write_bytes(shard.read_bytes().replace(b"1.jpg", b"2.jpg"))
    with pytest.raises(stoker.Error, match=r'a\.tar" has a damaged header at offset 2048'):
        read(shard)


@pytest.mark.parametrize(("mode", "name"), [("bz2", "bzip2"), ("xz", "xz")])
def test_a_compressed_archive(tmp_path, mode, name):
    with pytest.raises(stoker.Error, match=f"compressed with {name}.*unpack it once"):
        read(write_tar(tmp_path / "a.tar", PAIRS, mode=f"w:{mode}"))


def test_a_name_may_look_like_compression(tmp_path):
    assert read(write_tar(tmp_path / "a.tar", [("BZh.jpg", b"a")]), "jpg") == [(b"a",)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (INDEX, "utf-8"),
        (INDEX.replace("\n", " \r\n\r\n").replace(" ", "\t"), "utf-16"),
        (re.sub(r" \d\.\w+", "", INDEX).replace("v1.2", "v1.1").strip(), "utf-8-sig"),
    ],
)
def test_an_index(shard, text, encoding):
    index = index_for(shard, text, encoding)
    assert read(shard, index_paths=index) == SAMPLES
    assert sources(shard, "cls", 2, index_paths=index) == sources(shard, "cls", 2)


def test_an_index_with_odd_names(tmp_path):
    members = [("README", b"r"), ("a b.jpg", b"a"), (f"{LONG}a.jpg", b"b"), (f"{LONG}b.jpg", b"c")]
    path = write_tar(tmp_path / "a.tar", members)
    with tarfile.open(path) as archive:
        lines = [f"{x.name.split('.')[-1]} {x.offset_data} 1 {x.name}" for x in archive]
    text = "\n".join(["v1.2 4", *lines])
    assert read(path, "jpg", index_paths=index_for(path, text)) == [(b"a",), (b"b",), (b"c",)]
    with pytest.raises(stoker.Error, match=r"line 5: it lists .*nz\.jpg"):
        read(path, "jpg", index_paths=index_for(path, text.replace("nb.jpg", "nz.jpg")))


@pytest.mark.parametrize(
    "members",
    [
        PAIRS[2:] + PAIRS[:2],
        [*PAIRS, ("2.jpg", b"new")],
        PAIRS[:2],
        [*PAIRS[:2], ("1.jpg", b"one" * 299), PAIRS[3]],
        [*PAIRS[:3], ("2.cls", b"2")],
    ],
)
def test_a_stale_index_is_an_error(tmp_path, members):
    path = write_tar(tmp_path / "a.tar", members)
    with pytest.raises(stoker.Error, match=r'a\.idx" is stale'):
        read(path, index_paths=index_for(path, INDEX))


def test_an_omission_as_wide_as_the_gap_before_it(tmp_path):
    names = ["0.jpg", ".hidden", "1.jpg", "2.jpg", "3.jpg"]
    path = write_tar(tmp_path / "a.tar", [(name, b"x") for name in names])
    text = "v1.2 3\njpg 512 1 0.jpg\njpg 2560 1 1.jpg\njpg 4608 1 3.jpg\n"
    with pytest.raises(stoker.Error, match=r'line 4: .* is "2\.jpg"'):
        read(path, "jpg", index_paths=index_for(path, text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "line 1: it must start with"),
        ("0 30\n", "line 1: it must start with"),
        (INDEX.replace(" 2\n", " 3\n"), "promises 3 samples, but lists 2"),
        (INDEX.replace("900", "-900"), "line 3: expected an extension"),
        (INDEX.replace("2560", "2561"), "line 3: it lists"),
        (INDEX.replace(" cls 1536 1 0.cls", ""), r'line 3: .* is "0\.cls"'),
    ],
)
def test_a_malformed_index(shard, text, words):
    with pytest.raises(stoker.Error, match=words):
        read(shard, index_paths=index_for(shard, text))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"missing_component_behavior": "drop"}, 'but is "drop"'),
        ({"dtypes": [types.UINT8]}, "as long as `ext`"),
        ({"index_paths": ["a", "b"]}, "there are 2 for 1"),
        ({"ext": []}, "`ext` is an empty list"),
        ({"paths": []}, "`paths` is an empty list"),
    ],
)
def test_bad_arguments(shard, arguments, words):
    with pytest.raises(stoker.Error, match=words):
        read(**{"paths": shard, **arguments})


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.dictionaries(st.text("ab/ é", max_size=130), st.integers(0, 9000), min_size=1),
    st.sampled_from(FORMATS[1:]),
)
def test_what_tarfile_writes_comes_back(tmp_path_factory, sizes, tar_format):
    members = [(f"{key}x.bin", np.random.default_rng(n).bytes(n)) for key, n in sizes.items()]
    path = write_tar(tmp_path_factory.getbasetemp() / "any.tar", members, tar_format)
    assert read(path, "bin") == [(data,) for _, data in members]


def dotted(folder, keys):
    members = [(f"{key}.{end}", f"{key} {end}".encode()) for key in keys for end in ("jpg", "cls")]
    return write_tar(folder / "a.tar", members)


@pytest.mark.filterwarnings("ignore:.*no sample has a part")
@pytest.mark.parametrize("ext", [["jpg", "cls"], ["jpg"]])
@pytest.mark.parametrize("missing", ["empty", "skip"])
@pytest.mark.parametrize("keys", [["a", "b_jpg.rf.12ab", "b_jpg.rf.34cd"], ["a", "a.5", "b"]])
def test_dots_that_split_a_key(tmp_path, keys, missing, ext):
    path = dotted(tmp_path, keys)
    for _ in range(2):  # The second build has the first one's scan.
        with pytest.warns(UserWarning, match=r'dots in their names.*split_at="last_dot"'):
            assert len(read(path, ext, missing_component_behavior=missing)) < 3
        got = read(path, ext, missing_component_behavior=missing, split_at="last_dot")
        assert got == [tuple(f"{key} {end}".encode() for end in ext) for key in keys]


@pytest.mark.parametrize("missing", ["skip", "error"])
def test_errors_name_the_dots(tmp_path, missing):
    with pytest.raises(stoker.Error, match=r'dots.*split_at="last_dot"'):
        read(dotted(tmp_path, ["b_jpg.rf.12ab"]), missing_component_behavior=missing)


def test_counts_by_the_first_dot_do_not_hold_for_the_last(tmp_path):
    path = dotted(tmp_path, ["a", "a.5"])
    (tmp_path / "sizes.json").write_text('{"a.tar": 1}')
    with pytest.warns(UserWarning, match="dots in their names"):
        assert len(read(path)) == 1
    assert len(read(path, split_at="last_dot")) == 2


def test_parts_with_dots_may_be_left_unread(tmp_path):
    path = write_tar(
        tmp_path / "a.tar", [(x + y, y.encode()) for x in "01" for y in (".png", ".seg.png")]
    )
    assert read(path, ["png"]) == [(b".png",)] * 2

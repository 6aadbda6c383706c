"""The readers of single files on a server, held to what they give of the same files here."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest
from coco_files import random_annotations, write_coco
from data_sets import describe_epoch, make_reader, read_epoch, write_files, write_zip
from interpreter import run_script
from object_server import Fault
from running import assert_same, collect, feed, make

from stoker import Loader, errors, fn

NAMES = ["b/1.jpg", "a/deep/er/2.jpg", "a/3.jpg", "a-1/4.jpg", "c d/é+ü.jpg", "c d/5%41?#&..jpg"]


@pytest.fixture
def folder(server):
    write_files(server.root / "set", [*NAMES, "top.jpg", "a/.b/x.jpg", "e/notes.txt"])
    rows = [f"{name} {label}\n" for label, name in enumerate(NAMES)]
    (server.root / "set/list.txt").write_text("".join(rows))
    return server.root / "set"


@pytest.fixture(params=["s3", "http"])
def address(request, server):
    return getattr(server, request.param)


def listings(server):
    return [request.query["prefix"] for request in server.log if request.is_listing]


@pytest.mark.parametrize("arguments", [{}, {"flat": True}, {"dir_filters": "a*"}])
def test_a_bucket_is_listed_like_a_folder(server, folder, arguments):
    expected = describe_epoch(file_root=folder, **arguments)
    assert describe_epoch(file_root=server.s3("set"), **arguments) == expected
    assert describe_epoch(file_root=server.s3("set/"), **arguments) == expected


def test_a_whole_bucket_is_listed(server):
    write_files(server.root, NAMES)
    assert describe_epoch(file_root="s3://bucket") == describe_epoch(file_root=server.root)


def test_folders_are_listed_at_once_with_a_request_each(server):
    server.objects = {f"set/{x}/1.jpg": b"x" for x in range(48)}
    together = threading.Barrier(16, timeout=60)

    def wait_for_others(request):
        if request.is_listing and request.query["prefix"] != "set/":
            together.wait()

    server.misbehave = wait_for_others
    pipe = make(lambda: fn.readers.file(file_root=server.s3("set"), name="reader")[0])
    assert pipe.reader_meta("reader")["epoch_size"] == 48
    assert len([x for x in server.log if not x.key.endswith(".jpg")]) <= 48 + 3


def test_a_folder_that_cannot_be_listed_fails_the_build(server, folder):
    denied = Fault(status=403, code="AccessDenied")
    server.misbehave = lambda request: denied if request.query.get("prefix") == "set/b/" else None
    with pytest.raises(errors.Error, match=r"s3://bucket/set/b.*403"):
        make_reader(file_root=server.s3("set"))


def test_ctrl_c_is_heard_while_folders_are_listed(server, tmp_path):
    server.objects = {f"set/{x}/1.jpg": b"x" for x in range(99)}
    stall = Fault(stall_at=1)
    server.misbehave = lambda request: stall if len(request.query.get("prefix", "")) > 4 else None
    program = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pipe = make(lambda: fn.readers.file(file_root="s3://bucket/set"))
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            pipe.build()
        except KeyboardInterrupt:
            print("heard")
    """
    assert run_script(tmp_path, program) == ["heard"]
    assert len(listings(server)) < 50


def test_keys_are_not_tidied(server):
    keys = ["/0.jpg", "a/../5.jpg", "a/1.jpg", "a//2.jpg", "a:/b..c/3.jpg", "a://4.jpg"]
    server.objects = {f"set/{key}": key.encode() for key in keys}
    listed = read_epoch(file_root=server.s3("set"))
    assert sorted(listed) == sorted(zip(keys, [0, 1, 1, 1, 2, 2], strict=True))
    for root in (server.s3("set"), server.http("set")):
        got = read_epoch(file_root=root, files=["a/../5.jpg", "a//2.jpg"])
        assert got == [("a/../5.jpg", 0), ("a//2.jpg", 1)]


def test_relative_names_start_at_the_root_or_the_list(folder, address):
    expected = describe_epoch(file_list=folder / "list.txt")
    assert describe_epoch(file_list=address("set/list.txt")) == expected
    assert describe_epoch(file_list=folder / "list.txt", file_root=address("set")) == expected
    assert describe_epoch(files=NAMES, file_root=address("set/")) == expected


def test_a_small_file_takes_one_request(server, folder, address):
    read_epoch(files=NAMES, file_root=address("set"))
    assert sorted(request.key for request in server.log) == sorted(f"set/{x}" for x in NAMES)


def test_the_query_of_a_root_follows_each_name(server, folder):
    server.misbehave = lambda request: (
        None if request.query == {"sig": "a/b"} else Fault(status=403)
    )
    expected = describe_epoch(file_list=folder / "list.txt")
    assert describe_epoch(files=NAMES, file_root=server.http("set") + "?sig=a/b") == expected
    assert describe_epoch(file_list=server.http("set/list.txt") + "?sig=a/b") == expected


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{} 7"),
        ("", "{},7"),
        ("url;label", "{};7"),
        ("label,path", "7,{}"),
        ("path,label,width", '"{}",7,100'),
    ],
)
def test_a_row_may_be_an_address_with_a_query(server, folder, tmp_path, header, row):
    row = row.format(server.http("set/b/1.jpg") + "?crop=1,2;3&sig=YQ==")
    (tmp_path / "list").write_text(f"{header}\n{row}\n")
    assert read_epoch(file_list=tmp_path / "list", file_root="elsewhere") == [("b/1.jpg", 7)]
    assert server.log[0].target == "/bucket/set/b/1.jpg?crop=1,2;3&sig=YQ=="


def test_a_sum_in_a_remote_list_is_told_from_a_file(server, address):
    server.objects = {"list": b"sum 1\ntotal 2\n", "sum": b"x"}
    with pytest.raises(errors.DataError, match=r"line 2: there is no file .*total"):
        make_reader(file_list=address("list"))


def test_addresses_that_are_signed_anew_are_the_same_data(server, folder, tmp_path):
    def fingerprints(query):
        name = server.http("set/b/1.jpg") + query
        coco = {"images": [{"id": 1, "file_name": name}], "annotations": [], "categories": []}
        (tmp_path / "coco.json").write_text(json.dumps(coco))
        pipe = make(
            lambda: fn.readers.coco(annotations_file=tmp_path / "coco.json")[0],
            enable_checkpointing=True,
        )
        return describe_epoch(files=name).fingerprint, json.loads(pipe.checkpoint())["data"]

    first = fingerprints("?v=1&X-Amz-Signature=1")
    assert fingerprints("?v=1&X-Amz-Signature=2") == first
    assert all(map(list.__ne__, fingerprints("?v=2&X-Amz-Signature=1"), first))


def test_arrays(server, address):
    arrays = np.random.default_rng(0).random((2, 400, 400))
    for number, array in enumerate(arrays):
        np.save(server.root / f"{number}.npy", array)
    (server.root / "list").write_text(f"0.npy\n{address('1.npy')}\n")
    listed = collect(lambda: fn.readers.numpy(file_list=address("list")), batch_size=2)
    parts = collect(lambda: fn.readers.numpy(file_root=server.s3(), roi_start=[390, 9]))
    assert_same(np.stack(listed), arrays)
    assert_same(np.stack(parts[:2]), arrays[:, 390:, 9:])


def test_coco(server, address):
    def read(**arguments):
        outputs = make(lambda: tuple(fn.readers.coco(**arguments)), batch_size=12).run()
        return [(x.source_info(), np.array(x).tolist()) for output in outputs for x in output]

    expected = read(
        **write_coco(server.root / "coco", random_annotations()),
        save_preprocessed_annotations=True,
        save_preprocessed_annotations_dir=server.root / "saved",
    )
    root = address("coco")
    assert read(file_root=root, annotations_file=address("coco/annotations.json")) == expected
    assert read(file_root=root, preprocessed_annotations=address("saved/")) == expected


@pytest.mark.usefixtures("folder")
def test_io_file_read(address):
    paths = [np.frombuffer(address(f"set/{name}").encode(), np.uint8) for name in NAMES]
    got = collect(lambda: fn.io.file.read(feed(paths)), batch_size=len(paths))
    assert [x.tobytes().decode() for x in got] == NAMES


@pytest.mark.usefixtures("folder")
def test_paired_files_and_windows_paths(server, address):
    write_files(server.root / "masks", [name.replace(".jpg", "_m.png") for name in NAMES])

    def graph():
        files = [name.replace("/", "\\") for name in NAMES]
        images, _ = fn.readers.file(file_root=address("set"), files=files)
        return fn.io.file.read_paired(images, file_root=address("masks"), pattern="*_m.png")

    got = collect(graph, batch_size=len(NAMES))
    assert [x.tobytes().decode().replace("_m.png", ".jpg") for x in got] == NAMES


def test_an_archive(server, address):
    write_zip(
        server.root / "x.zip", {f"my set/{x}": x for x in NAMES} | {"list": "my set/b/1.jpg 4"}
    )
    expected = describe_epoch(file_root=server.root / "x.zip")
    assert len(expected.samples) == len(NAMES)
    query = "?sig=1" if address == server.http else ""
    assert describe_epoch(file_root=address("x.zip") + query) == expected
    assert describe_epoch(file_root=address("x.zip/my set") + query) == expected
    assert read_epoch(file_list=address("x.zip/list") + query) == [("b/1.jpg", 4)]


def test_a_missing_archive_is_named(address):
    with pytest.raises(errors.Error, match=r"x\.zip.*not found"):
        make_reader(file_root=address("x.zip"))


def test_a_prefix_may_be_named_like_an_archive(server):
    write_files(server.root / "x.zip", ["a/1.jpg"])
    assert read_epoch(file_root=server.s3("x.zip")) == [("a/1.jpg", 0)]


def test_an_address_that_went_through_pathlib_is_refused(server):
    with pytest.raises(errors.ArgumentError, match="give an address as str"):
        make_reader(file_root=Path(server.s3("set")))


def test_nothing_is_written_to_an_address(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s3:/bucket").mkdir(parents=True)
    coco = write_coco(tmp_path / "coco", random_annotations())
    saving = {
        "save_preprocessed_annotations": True,
        "save_preprocessed_annotations_dir": server.s3("x"),
    }

    def decoding(**options):
        return make(lambda: fn.decoders.image(fn.readers.coco(**coco)[0]), **options)

    def build_with(variable):
        with monkeypatch.context() as patch:
            patch.setenv(variable, server.s3("x"))
            decoding().build()

    for write in (
        make(lambda: fn.readers.coco(**coco, **saving)[0]).build,
        decoding(jpeg_index=server.s3("x")).build,
        lambda: build_with("STOKER_TRACE"),
        lambda: build_with("STOKER_DUMP_GRAPH"),
        lambda: decoding(enable_checkpointing=True).checkpoint(server.s3("x")),
        lambda: decoding().serialize(filename=server.s3("x")),
    ):
        with pytest.raises(errors.ArgumentError, match="local path"):
            write()
    assert not list(Path("s3:/bucket").iterdir())


def test_blocks_of_an_archive_come_in_few_requests_and_in_the_local_order(server):
    def epoch(root):
        pipe = make_reader({"batch_size": 10, "cache_bytes": 0}, file_root=root)
        loader = Loader(pipe, shuffle="blocks", seed=1)
        return [
            (x[:5].tobytes(), y.item()) for batch in loader for x, y in zip(*batch, strict=True)
        ]

    numbers = np.random.default_rng(0).permutation(600)
    members = {f"{x % 3}/{x}.jpg": b"%05d" % x * 8000 for x in numbers}
    write_zip(archive := server.root / "x.zip", members)
    got = epoch(server.s3("x.zip"))
    assert got == epoch(archive) != sorted(got)
    assert sorted(got) == [(b"%05d" % x, x % 3) for x in range(600)]
    assert len(server.log) < 600 / 20
    assert server.sent < 2.2 * archive.stat().st_size  # The next epoch may have been read ahead.

"""Schemes that go to fsspec."""

import contextlib
import io
import os
import random
import threading
import zipfile

import fsspec
import pytest
import stoker_program
from containers import write_tar
from fsspec.implementations.http import HTTPFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from interpreter import run_script
from object_server import Fault, first
from running import collect, make

from stoker import Loader, errors, fn

SMALL, LARGE = 1000, 3 * 2**20


class MockFileSystem(HTTPFileSystem):
    """fsspec's own driver for HTTP, under a scheme that Stoker does not have."""

    def encode_url(self, url):
        return super().encode_url(url.replace("mock://", "http://"))


class FailingFileSystem(MemoryFileSystem):
    """Raises each of `failures`, and then gives any file."""

    failures = ()

    def cat_file(self, path, start=None, end=None):
        if self.failures:
            raise self.failures.pop()
        return b"content"

    def info(self, path):
        return {"name": path, "type": "file", "size": 7}


fsspec.register_implementation("mock", MockFileSystem)
fsspec.register_implementation("failing", FailingFileSystem)


@pytest.fixture
def memory():
    system = fsspec.filesystem("memory")
    yield system
    system.store.clear()


@pytest.fixture(params=["memory", "file", "mock"])
def put(request, memory, tmp_path, server):
    """A function that stores a file, and gives its address."""

    def store(name, content):
        if request.param == "memory":
            memory.pipe_file(f"/{name}", content)
            return f"memory://{name}"
        (tmp_path / "new").write_bytes(content)
        os.replace(tmp_path / "new", server.root / name)
        return f"file://{server.root}/{name}" if request.param == "file" else mocked(server, name)

    return store


def mocked(server, name):
    return server.http(name).replace("http://", "mock://")


def read(*addresses, **options):
    options = {"batch_size": len(addresses), "prefetch_queue_depth": 1, **options}
    return [x.tobytes() for x in collect(lambda: fn.readers.file(files=addresses)[0], **options)]


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


@pytest.mark.parametrize("cache_bytes", [0, None])
def test_files_of_any_size_are_read(put, cache_bytes):
    sizes = [1, 2**16, 2**20 - 1, 2**20, 2**20 + 1, 9 * 2**20 + 5]
    contents = [noise(size, size) for size in sizes]
    addresses = [put(f"a b+é{len(x)}", x) for x in contents]
    for _ in range(2):
        assert read(*addresses, cache_bytes=cache_bytes) == contents
    with pytest.raises(errors.DataError, match="is empty"):
        read(put("empty", b""), cache_bytes=cache_bytes)


@pytest.mark.parametrize("size", [SMALL, LARGE // 12])
@pytest.mark.parametrize("cache_bytes", [0, None])
def test_a_shard_is_read_at_random(put, tmp_path, size, cache_bytes):
    contents = [noise(size, x) for x in range(12)]
    write_tar(tmp_path / "shard", [(f"{x}.bin", content) for x, content in enumerate(contents)])
    address = put("shard.tar", (tmp_path / "shard").read_bytes())
    order = random.Random(0).sample(range(12), 12)
    pipe = make(lambda: fn.readers.webdataset(paths=address, ext="bin"), cache_bytes=cache_bytes)
    got = [x.tobytes() for batch in Loader(pipe, sampler=order) for x in batch[0]]
    assert got == [contents[x] for x in order]


@pytest.mark.parametrize("scheme", ["memory", "file"])
def test_class_folders_are_listed_as_local_ones_are(tmp_path, memory, scheme):
    root = stoker_program.make_photos(tmp_path / "photos")
    (root / "cats" / "link.jpg").symlink_to(root / "dogs" / "1.jpg")
    (root / "pups").symlink_to(root / "dogs")
    for folder, _, names in os.walk(root, followlinks=True):
        for name in names:
            memory.put_file(f"{folder}/{name}", f"{folder}/{name}")

    def epoch(folder):
        files, labels = make(lambda: fn.readers.file(file_root=folder), batch_size=12).run()
        return [(files.at(x).tobytes(), labels.at(x).item()) for x in range(12)]

    assert epoch(f"{scheme}://{root}") == epoch(f"{scheme}://{root}/") == epoch(root)
    with pytest.raises(errors.Error, match="no such file"):
        epoch(f"{scheme}://{root}/none")


def test_a_chained_address_is_read_but_not_listed(memory):
    contents = {"a/small": noise(SMALL), "a/large": noise(LARGE)}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    memory.pipe_file("/data.zip", packed.getvalue())
    assert read(*(f"zip://{x}::memory://data.zip" for x in contents)) == list(contents.values())
    with pytest.raises(errors.ReadError, match="a chained address cannot be listed"):
        make(lambda: fn.readers.file(file_root="zip://a::memory://data.zip")).build()


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_file_that_is_replaced_by_one_of_its_size_is_noticed(put, size):
    address = put("file", noise(size, 1))
    options = {"batch_size": 1, "prefetch_queue_depth": 1, "cache_bytes": 0}
    pipe = make(lambda: fn.readers.file(files=[address])[0], **options)
    assert pipe.run()[0].at(0).tobytes() == noise(size, 1) == read(address)[0]
    put("file", noise(size, 2))
    ahead = set()
    with pytest.raises(errors.ReadError, match="has changed"):
        ahead.update(pipe.run()[0].at(0).tobytes() for _ in range(100))
    assert ahead <= {noise(size, 1)}
    assert read(address) == [noise(size, 2)]


def test_a_small_file_costs_one_request_and_then_none(server):
    names = [f"{x:02}" for x in range(20)]
    for name in names:
        (server.root / name).write_bytes(noise(SMALL))
    addresses = [mocked(server, x) for x in names]
    collect(lambda: fn.readers.file(files=addresses)[0], iterations=15)
    assert sorted(x.key for x in server.log) == names


def test_a_large_file_stays_in_the_cache_for_the_next_run(server):
    (server.root / "file").write_bytes(noise(LARGE))
    for _ in range(2):
        server.log.clear()
        assert read(mocked(server, "file")) == [noise(LARGE)]
    assert {x.method for x in server.log} == {"HEAD"}


@pytest.mark.parametrize(
    "fault",
    [Fault(status=503), Fault(status=429), Fault(hang_up=True), Fault(end_at=10)],
    ids=["503", "429", "hang up", "cut"],
)
@pytest.mark.parametrize("skipped", [0, 1])
def test_a_passing_failure_is_retried(server, fault, skipped):
    (server.root / "file").write_bytes(noise(LARGE))
    server.misbehave = first(4, fault, lambda _: len(server.log) > skipped)
    assert read(mocked(server, "file")) == [noise(LARGE)]


def test_a_server_that_ignores_ranges_gives_the_right_bytes(server):
    (server.root / "file").write_bytes(noise(LARGE))
    server.misbehave = lambda _: Fault(ignore_range=True)
    assert read(mocked(server, "file")) == [noise(LARGE)]


@pytest.mark.parametrize(
    ("status", "words"), [(404, "no such file"), (403, "permission denied"), (503, "503.*tried")]
)
def test_a_lasting_failure_names_the_address_and_the_cause(server, status, words):
    server.misbehave = lambda _: Fault(status=status)
    with pytest.raises(errors.ReadError, match=f'/file": .*{words}') as caught:
        read(mocked(server, "file") + "?token=secret", retry_seconds=0.05)
    assert caught.value.retryable == (status == 503)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (ConnectionResetError(), None),
        (TimeoutError(), None),
        (type("HttpError", (Exception,), {"code": 500})(), None),
        (FileNotFoundError("x"), "no such file"),
        (PermissionError("x"), "permission denied"),
        (KeyError("a bug"), r"fsspec failed \(KeyError: 'a bug'\)"),
    ],
)
def test_exceptions_are_sorted(monkeypatch, failure, words):
    monkeypatch.setattr(FailingFileSystem, "failures", [failure] * (100 if words else 2))
    with pytest.raises(errors.ReadError, match=words) if words else contextlib.nullcontext():
        assert read("failing://file") == [b"content"]


def test_a_driver_s_exception_loses_the_secrets(monkeypatch):
    path = "me:password@host/file?sig=signature"
    monkeypatch.setattr(FailingFileSystem, "failures", [KeyError(path)] * 100)
    with pytest.raises(errors.ReadError, match="KeyError: 'host/file'"):
        read(f"failing://{path}")


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(errors.ReadError, match="not a regular file"):
        read(f"file://{tmp_path}")


def test_what_is_missing_is_named(tmp_path):
    fsspec.register_implementation("absent", "absent_driver.Absent", errtxt="Please install absent")
    with pytest.raises(errors.Error, match="driver for absent://: Please install absent"):
        read("absent://file")
    with pytest.raises(errors.ReadError, match="neither Stoker nor fsspec knows unheard://"):
        read("unheard://file")
    script = """
        make(fn.random.uniform).run()
        assert "fsspec" not in sys.modules
        sys.modules["fsspec"] = None
        try:
            make(lambda: fn.readers.file(files=["gs://bucket/file"])).run()
        except errors.Error as error:
            print(error)
    """
    assert "gs:// needs fsspec and a driver for it: pip install" in run_script(tmp_path, script)[0]


def test_the_program_has_no_fsspec(tmp_path):
    pipe = make(lambda: fn.readers.file(file_root=f"file://{tmp_path}"))
    done = stoker_program.call("run", stoker_program.saved(pipe, tmp_path), code=4)
    assert "no storage for file://" in " ".join(done.stderr.split())


def test_a_local_folder_that_looks_like_a_scheme_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "memory:").mkdir()
    (tmp_path / "memory:" / "file").write_bytes(b"local")
    assert read("memory://file") == [b"local"]


STUCK = """
        import fsspec
        from fsspec.implementations.memory import MemoryFileSystem

        class Stuck(MemoryFileSystem):
            is_stuck = threading.Event()

            def cat_file(self, *_, **__):
                Stuck.is_stuck.set()
                while True:
                    time.sleep(0.001)

            ls = cat_file

        fsspec.register_implementation("stuck", Stuck)
"""


def test_ctrl_c_ends_a_build_that_waits_for_fsspec(tmp_path):
    script = """
        threading.Thread(target=lambda: Stuck.is_stuck.wait() and os.kill(os.getpid(), 2)).start()
        try:
            make(lambda: fn.readers.file(file_root="stuck://folder")).build()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(tmp_path, STUCK + script) == ["interrupted"]


def test_the_program_exits_while_fsspec_is_stuck(tmp_path):
    script = """
        pipe = make(lambda: fn.readers.file(files=["stuck://file"]))
        pipe.schedule_run()
        print(Stuck.is_stuck.wait())
    """
    assert run_script(tmp_path, STUCK + script) == ["True"]


@pytest.mark.filterwarnings("ignore:.*(no progress|storage is failing)")
def test_a_call_that_stalls_is_made_again(server):
    (server.root / "file").write_bytes(noise(LARGE))
    assert read(address := mocked(server, "file")) == [noise(LARGE)]
    held = [released := threading.Event()]

    def hold_the_first(_):
        if held:
            held.pop().wait()

    server.misbehave = hold_the_first
    try:
        assert read(address, stall_seconds=1) == [noise(LARGE)]
        assert not held
    finally:
        released.set()


def test_a_forked_child_reads_too(tmp_path):
    (tmp_path / "file").write_text("content")
    script = f"""
        def show():
            pipe = make(lambda: fn.readers.file(files=["file://{tmp_path}/file"]), cache_bytes=0)
            print(pipe.run()[0].at(0).tobytes().decode(), flush=True)
            return pipe

        alive = show()
        if os.fork() == 0:
            show()
            sys.exit()
        print(os.wait()[1])
    """
    assert run_script(tmp_path, script) == ["content", "content", "0"]

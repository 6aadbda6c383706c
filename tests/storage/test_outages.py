"""Storage that is away for a while, and names that are relative."""

import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

import pytest
import readers
from interpreter import run_script
from plugin_building import run

from stoker import Loader, errors, fn

EPOCH = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
AWAY = "storage is failing, so reads are retried"


def loader_of(graph, **options):
    return Loader(readers.make(graph, **options), sampler=range(readers.COUNT), on_error="replace")


def epoch(loader):
    return [readers.numbers(batch[0]) for batch in loader]


@pytest.mark.parametrize("reader", readers.READERS)
def test_an_outage_costs_nothing(tmp_path, reader):
    graph, _ = readers.write(tmp_path / "data", reader)
    loader = loader_of(graph)
    if reader == "io.file.read":  # It knows of no file before it has read one.
        epoch(loader)
    os.rename(tmp_path / "data", tmp_path / "away")
    (back := threading.Timer(0.3, os.rename, (tmp_path / "away", tmp_path / "data"))).start()
    with pytest.warns(UserWarning, match=f"{AWAY} for up to 60 s: cannot open") as caught:
        assert epoch(loader) == EPOCH
    back.join()
    assert (len(caught), loader.errors) == (1, [])


def test_a_longer_one_fails_steps_and_is_held_against_no_sample(tmp_path):
    graph, _ = readers.write(tmp_path / "data", "file")
    loader = loader_of(graph, retry_seconds=0.2)
    os.rename(tmp_path / "data", tmp_path / "away")
    steps = iter(loader)
    with pytest.warns(UserWarning, match=AWAY), pytest.raises(errors.ReadError) as caught:
        next(steps)
    assert caught.value.retryable
    assert caught.match(r"storage is down: .*cannot open.*\(tried \d+ times in")
    os.rename(tmp_path / "away", tmp_path / "data")
    assert (epoch(loader), loader.errors) == (EPOCH, [])


@pytest.mark.filterwarnings(f"ignore:{AWAY}")
@pytest.mark.parametrize("on_error", ["raise", "replace"])
def test_steps_that_were_prefetched_during_a_longer_one_do_not_fail_later(tmp_path, on_error):
    graph, _ = readers.write(tmp_path / "data", "file")
    loader = Loader(readers.make(graph, retry_seconds=0.05), on_error=on_error)
    os.rename(tmp_path / "data", tmp_path / "away")
    steps = iter(loader)
    with pytest.raises(errors.ReadError):
        next(steps)
    time.sleep(0.2)  # The next steps fail meanwhile.
    os.rename(tmp_path / "away", tmp_path / "data")
    assert ([readers.numbers(batch[0]) for batch in steps], loader.errors) == (EPOCH[1:], [])


def test_a_missing_file_is_no_outage_once_the_data_is_on_another_device(tmp_path):
    graph, _ = readers.write(tmp_path / "first", "file")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        loader = loader_of(graph, retry_seconds=5)
        shutil.move(tmp_path / "first", other)
        os.symlink(f"{other}/first", tmp_path / "first")
        assert epoch(loader) == EPOCH
        max(path for path in Path(other).rglob("*") if path.is_file()).unlink()
        with pytest.warns(UserWarning, match="is replaced") as caught:
            epoch(loader)
    assert len(caught) == 1


@pytest.mark.parametrize("lost", ["0/a.jpg", "0", "1"])
def test_a_missing_file_or_class_is_no_outage(tmp_path, lost):
    for name in "0/a.jpg", "1/a.jpg", "2/a.jpg":
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(b"x")
    pipe = readers.make(lambda: fn.readers.file(file_root=tmp_path), batch_size=3)
    pipe.build()
    os.rename(tmp_path / lost, tmp_path / "moved")
    with pytest.raises(errors.ReadError, match="No such file") as caught:
        pipe.run()
    assert not caught.value.retryable


def test_dropping_a_pipeline_ends_its_waiting(tmp_path):
    graph, _ = readers.write(tmp_path / "data", "file")
    (pipe := readers.make(graph)).build()
    os.rename(tmp_path / "data", tmp_path / "away")
    pipe.schedule_run()
    time.sleep(0.05)
    assert pipe._stoker.engine.core.stop(10_000)


# Descriptors that were open when $STALE was set stay stale. With $SLOW, listing takes its time.
SHIM = r"""
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic char was_read[1024];
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t pread(int file, void *to, size_t bytes, off_t offset)
{
    if (!getenv("STALE"))
        was_read[file] = 1;
    else if (was_read[file])
        return errno = ESTALE, -1;
    return NEXT(pread)(file, to, bytes, offset);
}

int close(int file)
{
    was_read[file & 1023] = 0;
    return NEXT(close)(file);
}

DIR *opendir(const char *path)
{
    if (getenv("SLOW"))
        usleep(50000);
    return NEXT(opendir)(path);
}
"""


@pytest.fixture
def _shim(tmp_path, monkeypatch):
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "shim.so", "-ldl", input=SHIM)
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "shim.so"))


@pytest.mark.usefixtures("_shim")
@pytest.mark.parametrize("replaced", [False, True])
def test_a_stale_handle_is_opened_again(tmp_path, replaced):
    program = f"""
        import pathlib, readers, shutil, stoker
        graph, path = readers.write(pathlib.Path(sys.path[0]) / "data", "tar")
        loader = stoker.Loader(make(graph, batch_size=12), sampler=range(12))
        list(loader)
        if {replaced}:
            os.replace(shutil.copy(path, f"{{path}}.new"), path)
        os.environ["STALE"] = "1"
        print(*[readers.numbers(batch[0]) for batch in loader])
    """
    assert run_script(tmp_path, program) == [str(list(range(12)))]


@pytest.mark.usefixtures("_shim")
def test_ctrl_c_is_heard_during_a_listing(tmp_path):
    for number in range(2000):  # They would take longer than a script may.
        (tmp_path / "data" / str(number)).mkdir(parents=True)
    program = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pipe = make(lambda: fn.readers.file(file_root=sys.path[0] + "/data"))
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            os.environ["SLOW"] = "1"
            pipe.build()
        except KeyboardInterrupt:
            print("heard")
    """
    assert run_script(tmp_path, program) == ["heard"]


@pytest.mark.parametrize("reader", readers.READERS)
def test_relative_names_start_where_the_pipeline_was_built(tmp_path, reader, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, _ = readers.write(type(tmp_path)("data"), reader)
    loader = loader_of(graph)
    monkeypatch.chdir(tmp_path / "data")
    assert epoch(loader) == EPOCH

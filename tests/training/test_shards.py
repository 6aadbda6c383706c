"""What holds for both readers of shards."""

import io
import os
import pickle
import shutil
import sys

import pytest
from containers import example, write_records, write_tar
from interpreter import run_script
from running import make

import stoker
from stoker import Loader, Pipeline, fn, tfrecord, types
from stoker._runtime import progress


class Tars:
    @staticmethod
    def write(path, numbers):
        return write_tar(path, [(f"{x}.n", x.to_bytes(8, "little")) for x in numbers])

    @staticmethod
    def read(paths, **order):
        return fn.readers.webdataset(paths=paths, ext="n", dtypes=types.INT64, **order)


class Records:
    @staticmethod
    def write(path, numbers):
        return write_records(path, [example(n=[x]) for x in numbers])

    @staticmethod
    def read(paths, **order):
        features = {"n": tfrecord.FixedLenFeature([1], tfrecord.int64, -1)}
        return fn.readers.tfrecord(path=paths, features=features, **order)["n"]


@pytest.fixture(params=[Tars, Records])
def kind(request):
    return request.param


def numbers(pipe, steps=1):
    return [int(x) for _ in range(steps) for x in pipe.run()[0].as_array().ravel()]


def valid_numbers(loader):
    return [int(x) for batch in loader for x in batch[0].ravel()[batch.valid]]


def test_one_shard_and_four_ranks(tmp_path, kind):
    path = kind.write(tmp_path / "a", range(26))
    pipes = [make(lambda: kind.read(path), batch_size=6) for _ in range(4)]
    loaders = [Loader(x, rank=i, world_size=4, shuffle=True, seed=3) for i, x in enumerate(pipes)]
    assert [len(loader) for loader in loaders] == [2] * 4
    assert sorted(x for loader in loaders for x in valid_numbers(loader)) == list(range(26))
    assert numbers(make(lambda: kind.read(path, num_shards=2, shard_id=1))) == [13, 14, 15, 16]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("s-{008..011}.x", ["s-008.x", "s-009.x", "s-010.x", "s-011.x"]),
        ("{10..8}", ["10", "9", "8"]),
        ("{a,b{0..1},}-{0..0}", ["a-0", "b0-0", "b1-0", "-0"]),
        ("{x}{{1,2}", ["{x}{1", "{x}{2"]),
        ("{1,2}", ["{1,2}"]),
    ],
)
def test_brace_patterns(tmp_path, kind, pattern, names):
    for number, name in enumerate(names):
        kind.write(tmp_path / name, [number])
    pipe = make(lambda: kind.read(tmp_path / pattern), batch_size=len(names) + 1)
    assert numbers(pipe) == [*range(len(names)), 0]


def test_the_first_bad_shard_is_named(tmp_path, kind):
    for number in range(20):
        kind.write(tmp_path / str(number), [number])
    with pytest.raises(stoker.Error, match=r'cannot open ".*/20"'):
        make(lambda: kind.read(tmp_path / "{0..99}")).build()
    with pytest.raises(stoker.Error, match="more than 64 pairs of braces"):
        make(lambda: kind.read("{0..0}" * 65)).build()


def test_empty_shards_earn_one_warning(tmp_path, kind):
    for name, content in enumerate([[], [0], [], [], [1, 2, 3], []]):
        kind.write(tmp_path / str(name), content)
    with pytest.warns(UserWarning, match=r'0" gives no samples \(4 shards'):
        assert numbers(make(lambda: kind.read(tmp_path / "{0..5}"))) == [0, 1, 2, 3]


def test_saving_and_resuming(tmp_path, kind):
    path = kind.write(tmp_path / "a", range(10))
    (tmp_path / "moved").mkdir()

    def pipeline(path, **options):
        return make(lambda: kind.read(path, random_shuffle=True), **options)

    pipe = pipeline(path, enable_checkpointing=True)
    first, checkpoint, rest = numbers(pipe), pipe.checkpoint(), numbers(pipe, 4)
    assert (
        numbers(pipeline(shutil.copy(path, tmp_path / "moved"), checkpoint=checkpoint), 4) == rest
    )
    assert numbers(Pipeline.deserialize(pipeline(path).serialize())) == first
    assert numbers(pickle.loads(pickle.dumps(pipeline(path)))) == first
    with pytest.raises(stoker.Error, match="data"):
        pipeline(kind.write(path, range(200, 210)), checkpoint=checkpoint).build()


def test_a_loader_replaces_a_sample_that_was_damaged(tmp_path, kind):
    path = kind.write(tmp_path / "a", range(8))
    loader = Loader(make(lambda: kind.read(path)), on_error="replace")
    len(loader)
    with open(path, "r+b") as file:
        file.write(b"?")
    with pytest.warns(UserWarning, match="offset"):
        assert valid_numbers(loader) == list(range(1, 8))
    assert [error.index for error in loader.errors] == [0]


def test_a_shard_that_changes_is_an_error(tmp_path, kind):
    path = kind.write(tmp_path / "a", range(8))
    pipe = make(lambda: kind.read(path))
    pipe.build()
    kind.write(path, range(50))
    with pytest.raises(stoker.Error, match="has changed since the pipeline was built"):
        pipe.run()


def test_ten_thousand_shards_with_few_descriptors(tmp_path):
    for number in range(10000):
        path = tmp_path / f"{number:04}"
        os.link(tmp_path / f"{number % 7:04}", path) if number >= 7 else Tars.write(path, [number])
    script = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

        def epoch():
            graph = lambda: fn.readers.webdataset(paths="{tmp_path}/{{0000..9999}}", ext="n")
            pipe = make(graph, batch_size=10000, num_threads=8)
            return pipe, pipe.run()[0].as_array()[:, 0].tolist() == [x % 7 for x in range(10000)]

        before = os.listdir("/proc/self/fd")
        pipe, is_right = epoch()
        if os.fork() == 0:
            os._exit(not epoch()[1])
        print(is_right, os.wait()[1])
        del pipe
        gc.collect()
        print(os.listdir("/proc/self/fd") == before)
    """
    assert run_script(tmp_path, script) == ["True 0", "True"]


def test_ctrl_c_ends_a_scan(tmp_path):
    os.truncate(Tars.write(tmp_path / "endless", [0]), 2**40)
    script = f"""
        def interrupt():
            while len(os.listdir("/proc/self/task")) < 3:
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        pipe = make(lambda: fn.readers.webdataset(paths="{tmp_path}/endless", ext="n"))
        try:
            threading.Thread(target=interrupt).start()
            pipe.build()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(tmp_path, script) == ["interrupted"]


@pytest.mark.parametrize(("is_terminal", "delay"), [(True, 0), (False, 0), (True, 3600)])
def test_progress_shows_only_for_a_slow_scan_on_a_terminal(
    tmp_path, monkeypatch, is_terminal, delay
):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    make(lambda: Tars.read(Tars.write(tmp_path / "a", [0]))).build()
    if is_terminal and not delay:
        assert screen.getvalue().startswith("\rScanning 1 shard [")
        assert screen.getvalue().endswith("\r\x1b[K")
    else:
        assert not screen.getvalue()

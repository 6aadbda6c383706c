"""Reading ahead changes nothing but the waiting."""

from pathlib import Path

import pytest
from interpreter import run_script
from plugin_building import run

PROGRAM = """
    import glob, stoker, warnings

    warnings.simplefilter("ignore")

    def graph():
        content, label = fn.readers.file(file_root=sys.path[0] + "/data", random_shuffle=True)
        extra = fn.pad(content, shape=[40])
        if fn.random.coin_flip(dtype=stoker.types.BOOL):
            path = stoker.types.Constant(np.frombuffer(sys.argv[0].encode(), np.uint8))
            extra = fn.io.file.read(path)[:40]
        return extra, label

    pipe = make(graph, batch_size=8, seed=1, enable_conditionals=True)
    loader = stoker.Loader(pipe, on_error="replace")
    with pipe.profile() as profile:
        for steps in (2, 99, 99):
            for _, (content, label) in zip(range(steps), loader):
                print(np.asarray(content).sum(1), np.asarray(label).ravel())
    names = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
    print(names.count("stoker reading\\n") > 2, '"reading"' in profile.to_json())
"""


@pytest.fixture
def slow_disk(tmp_path):
    source = Path(__file__).resolve().parents[2] / "bench/scenarios/slow_disk.c"
    run("cc", "-shared", "-fPIC", source, "-o", tmp_path / "slow_disk.so")
    return str(tmp_path / "slow_disk.so")


def test_a_slow_disk_gives_the_same_epochs(tmp_path, slow_disk, monkeypatch):
    for number in range(40):
        path = tmp_path / f"data/{number % 5}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes([number]) * number)  # The first is empty, which is an error.
    fast = run_script(tmp_path, PROGRAM)
    monkeypatch.setenv("LD_PRELOAD", slow_disk)
    monkeypatch.setenv("SLOW_DISK_US", "3000")
    slow = run_script(tmp_path, PROGRAM)

    assert len(slow) == 13
    assert slow[:-1] == fast[:-1]
    assert slow[-1] == "True True"


def test_a_read_that_hangs_is_named_while_it_lasts(tmp_path, slow_disk, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", slow_disk)
    monkeypatch.setenv("STOKER_STALL_SECONDS", "1")
    program = """
        import warnings

        pipe = make(lambda: fn.readers.file(files=[sys.argv[0]], name="stuck"), num_threads=1)
        pipe.build()
        warnings.showwarning = lambda message, *_: (print(message, flush=True), os._exit(0))
        os.environ["SLOW_DISK_US"] = "600000000"
        pipe.run()
    """
    assert run_script(tmp_path, program) == [
        "the pipeline has made no progress for 1 s: it is waiting for readers.file "
        f"in node 'stuck', on {tmp_path / 'script.py'}"
    ]


def test_reading_ahead_leaves_descriptors_free(tmp_path, slow_disk, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", slow_disk)
    monkeypatch.setenv("SLOW_DISK_US", "3000")
    program = """
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        pipe = make(lambda: fn.readers.file(files=[sys.argv[0]]), batch_size=100, num_threads=4)
        print(sum(len(pipe.run()[0]) for _ in range(4)))
    """
    assert run_script(tmp_path, program) == ["400"]

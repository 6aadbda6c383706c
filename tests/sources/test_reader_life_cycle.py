"""Fork, Ctrl-C, exit and dropping, for each reader and each way to take batches."""

import pytest
import readers
from interpreter import run_script

SET_UP = """
    import pathlib, readers
    folder = pathlib.Path(__file__).parent
    graphs = [readers.write(folder / reader, reader)[0] for reader in readers.READERS]
"""


def test_after_a_fork_old_pipelines_refuse_and_new_ones_work(tmp_path):
    text = f"""{SET_UP}
    cases = [(graph, way) for graph in graphs for way in readers.WAYS]
    old = [readers.start(*case) for case in cases]
    print({{tuple(readers.numbers(take())) for take in old}}, flush=True)
    if os.fork() == 0:
        for take in old:
            try:
                sys.exit(f"got {{take()}}")
            except RuntimeError as error:
                assert "before a fork" in str(error)
        print({{tuple(readers.numbers(readers.start(*case)())) for case in cases}})
        sys.exit()
    print(os.wait()[1])
    print({{tuple(readers.numbers([take() for _ in range(7)][-1])) for take in old}})
    """
    assert run_script(tmp_path, text) == ["{(0, 1, 2, 3)}", "{(0, 1, 2, 3)}", "0", "{(4, 5, 6, 7)}"]


@pytest.mark.parametrize("index", ["memory", "folder"])
def test_forking_while_other_threads_are_in_the_library(tmp_path, index):
    text = f"""{SET_UP}
    if {index == "folder"}:
        os.environ["STOKER_JPEG_INDEX"] = str(folder)
    os.environ["STOKER_DEVICE"] = "sim"
    on_gpu = lambda: fn.flip(graphs[0]().gpu()).cpu()
    old = [readers.start(graphs[2], way) for way in readers.WAYS] + [readers.start(on_gpu, "run")]
    build = lambda: [readers.start(graph, "loader")() for graph in graphs]
    for take in (*old, build):
        take()

    def keep_on(work):
        while not done:
            work()

    done = False
    threads = [threading.Thread(target=keep_on, args=[work]) for work in (*old, build)]
    for thread in threads:
        thread.start()
    statuses = set()
    for _ in range(6):
        if os.fork() == 0:
            signal.alarm(30)
            for take in old:
                try:
                    take()
                    os._exit(1)
                except RuntimeError as error:
                    assert "before a fork" in str(error), error
            assert all(readers.numbers(x) == [0, 1, 2, 3] for x in build())
            del old, take
            gc.collect()
            os._exit(0)
        statuses.add(os.wait()[1])
    done = True
    for thread in threads:
        thread.join()
    print(statuses)
    """
    assert run_script(tmp_path, text) == ["{0}"]


def test_ctrl_c_is_heard_within_a_second_and_loses_nothing(tmp_path):
    text = f"""{SET_UP}
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def hold(gate, picture):
        if not gate.is_set():
            time.sleep(0.02)
            sent.append(time.monotonic())
            os.kill(os.getpid(), signal.SIGINT)
            gate.wait()
        return picture

    for number, graph in enumerate(graphs):
        gate, sent, way = threading.Event(), [], [*readers.WAYS][number % 3]
        held = lambda picture, gate=gate: hold(gate, picture)
        try:
            take = readers.start(lambda: fn.python_function(graph(), function=held), way)
            take()
        except KeyboardInterrupt:
            delay = time.monotonic() - sent[0]
            gate.set()
            print(delay < 1, readers.numbers(take()))
    """
    assert run_script(tmp_path, text) == ["True [0, 1, 2, 3]"] * len(readers.READERS)


def test_ctrl_c_is_heard_while_another_thread_has_the_pipeline(tmp_path):
    text = """
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    inside, gate, got = threading.Event(), threading.Event(), []
    hold = lambda x: (inside.set(), gate.wait(), x)[-1]
    pipe = make(lambda: fn.python_function(fn.external_source(numbered), function=hold))
    (other := threading.Thread(target=lambda: got.append(first(pipe.run())))).start()
    inside.wait()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        pipe.run()
    except KeyboardInterrupt:
        gate.set()
        other.join()
        print(got, first(pipe.run()))
    """
    assert run_script(tmp_path, text) == ["[[0]] [1]"]


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(3)", 3)])
def test_exit_in_mid_epoch_and_under_daemon_threads(tmp_path, ending, status):
    text = f"""{SET_UP}
    os.environ["STOKER_DEVICE"] = "sim"
    held = [readers.start(graph, way) for graph in graphs for way in readers.WAYS]
    batches = [take() for take in held]
    same = lambda x: x
    others = [
        lambda: fn.python_function(graphs[0](), function=same),
        lambda: fn.external_source(numbered, parallel=True),
        lambda: fn.external_source(numbered, run_ahead=True),
        lambda: fn.flip(graphs[0]().gpu()).cpu(),
    ]
    works = [*held[:3], *(readers.start(graph, "run") for graph in others)]
    works.append(lambda: readers.start(others[0], "loader")())
    for work in works:
        work()

    def keep_on(work):
        while True:
            work()

    for work in works:
        threading.Thread(target=keep_on, args=[work], daemon=True).start()
    time.sleep(0.05)
    {ending}
    """
    assert run_script(tmp_path, text, status) == []


MEASURING = """
    def held():
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
        counts = [len(os.listdir(f"/proc/self/{x}")) for x in ("task", "fd")]
        return np.array([pages * os.sysconf("SC_PAGESIZE") >> 20, *counts])
"""


def test_200_pipelines_leave_nothing_behind(tmp_path):
    text = f"""{SET_UP}{MEASURING}
    cases = [(graph, way) for graph in graphs for way in readers.WAYS]
    gc.disable()  # Dropping must be enough.
    for rounds in (2, 12):
        before = held()
        for case in cases * rounds:
            readers.start(*case)()
    megabytes, _, descriptors = held() - before
    while held()[1] > before[1]:  # A thread that was joined is listed a little longer.
        time.sleep(0.001)
    print(megabytes <= 2, descriptors)
    """
    assert run_script(tmp_path, text) == ["True 0"]


def test_the_memory_for_one_huge_image_is_given_back(tmp_path):
    text = f"""{SET_UP}{MEASURING}
    from PIL import Image
    Image.new("L", (6000, 6000)).save(folder / "huge.jpg")
    files = [folder / "file/00.jpg"] * 400
    files[40] = folder / "huge.jpg"
    pipe = make(lambda: fn.decoders.image(fn.readers.file(files=files)[0]))
    pipe.run()
    before = held()[0]
    growth = [held()[0] - before for _ in range(100) if pipe.run()]
    print(max(growth) > 90, growth[-1] < 8)
    """
    assert run_script(tmp_path, text) == ["True True"]

"""Dropping, exiting, Ctrl-C and fork, each in an interpreter that could hang or crash alone."""

import pytest
from interpreter import run_script

# Each makes a node whose values pass through `callback`, away from the caller's thread.
NODES = {
    "function": "fn.python_function(fn.external_source(numbered), function=callback)",
    "thread": "fn.external_source(lambda i: numbered(callback(i)), run_ahead=True)",
    "process": "fn.external_source(lambda i: numbered(callback(i)), parallel=True)",
}
IN_PROCESS = ["function", "thread"]


@pytest.mark.parametrize("kind", NODES)
def test_dropping_and_exiting_with_callbacks_in_flight(tmp_path, kind):
    text = f"""
    def callback(x):
        time.sleep(0.001)
        return x

    def threads():
        return len(os.listdir("/proc/self/task"))

    before, held = threads(), []
    for cyclic in [False, True] * 5:
        pipe = make(lambda: {NODES[kind]})
        pipe.cycle = pipe if cyclic else None
        held.append(pipe.run())
        del pipe
        if cyclic:
            gc.collect()
    while threads() > before:
        time.sleep(0.001)
    print({{first(outputs)[0] for outputs in held}})
    pipe = make(lambda: {NODES[kind]})
    held.append(pipe.run())
    """
    assert run_script(tmp_path, text) == ["{0}"]


def test_dropping_and_exiting_with_callbacks_stuck(tmp_path):
    text = f"""
    from stoker._runtime import engine
    from stoker._sources import ahead
    engine._STOP_TIMEOUT_MS, ahead._STOP_TIMEOUT_S = 20, 0.02

    def sleeping(x):
        return time.sleep(1000) if x else x

    def waking(x):
        while x:
            time.sleep(0.001)
        return x

    kept = []
    for callback in (sleeping, waking):
        for graph, depth in [
            (lambda: {NODES["function"]}, 2),
            (lambda: {NODES["thread"]}, 1),
            (lambda: {NODES["process"]}, 1),
        ]:
            pipe = make(graph, prefetch_queue_depth=depth)
            kept.append(pipe.run())
            time.sleep(0.01)
            kept.append(pipe if callback is waking else None)
            del pipe
    print(len(kept))
    """
    assert run_script(tmp_path, text) == ["12"]


@pytest.mark.parametrize("kind", IN_PROCESS)
@pytest.mark.parametrize("cyclic", [False, True])
def test_dropping_from_inside_its_own_callback(tmp_path, kind, cyclic):
    text = f"""
    from stoker._runtime import engine
    from stoker._sources import ahead
    engine._STOP_TIMEOUT_MS, ahead._STOP_TIMEOUT_S = 10**6, 10**3  # Joining itself would hang.
    go, done = threading.Event(), threading.Event()

    def callback(x):
        if x == 2 and holder:
            go.wait()
            holder.clear()
            gc.collect()
            done.set()
        return x

    holder = [make(lambda: {NODES[kind]}, prefetch_queue_depth={3 if kind == "function" else 2})]
    holder[0].cycle = holder[0] if {cyclic} else None
    dropped, outputs = weakref.ref(holder[0]), holder[0].run()
    go.set()
    done.wait()
    print(dropped(), first(outputs))
    """
    assert run_script(tmp_path, text) == ["None [0]"]


@pytest.mark.parametrize("kind", IN_PROCESS)
def test_a_callback_that_refers_to_its_pipeline_is_collected(tmp_path, kind):
    text = f"""
    def start():
        callback = lambda x: x * pipe.max_batch_size
        pipe = make(lambda: {NODES[kind]})
        pipe.run()
        return weakref.ref(pipe)

    gc.set_threshold(1, 1, 1)  # The collector also runs on the threads of the callbacks.
    dropped = [start() for _ in range(10)]
    while any(pipe() for pipe in dropped):
        gc.collect()
    print("collected")
    """
    assert run_script(tmp_path, text) == ["collected"]


def test_borrowed_memory_is_released_by_a_thread_that_has_the_gil(tmp_path):
    text = """
    lent, releasers = [], set()

    def source(i):
        array = numbered(i)
        lent.append(weakref.ref(array, lambda _: releasers.add(threading.get_ident())))
        return array

    def graph():
        data = fn.external_source(source, no_copy=True)
        return data, fn.cast(data, dtype=np.int64)

    pipe = make(graph)
    held = [pipe.run() for _ in range(50)]
    print(sum(array() is not None for array in lent) < 5)
    del pipe
    print(sum(array() is not None for array in lent), releasers == {threading.get_ident()})
    print([first(outputs) for outputs in held] == [[i, i] for i in range(50)])
    """
    assert run_script(tmp_path, text) == ["True", "0 True", "True"]


@pytest.mark.parametrize("kind", NODES)
def test_ctrl_c_while_waiting(tmp_path, kind):
    text = f"""
    parent, (gate, opener) = os.getpid(), os.pipe()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupted = []

    def callback(x):
        if x == 0 and not interrupted:
            interrupted.append(time.sleep(0.2))
            os.kill(parent, signal.SIGINT)
            os.read(gate, 1)
        return x

    pipe = make(lambda: (fn.external_source(map(numbered, range(9))), {NODES[kind]}))
    try:
        pipe.run()
    except KeyboardInterrupt:
        os.write(opener, b"x")
        print([first(pipe.run()) for _ in range(3)])
    """
    assert run_script(tmp_path, text) == ["[[0, 0], [1, 1], [2, 2]]"]


@pytest.mark.parametrize("place", ["run_ahead", "parallel"])
def test_ctrl_c_at_any_moment_leaves_sources_in_step(tmp_path, place):
    text = f"""
    def interrupt(*_):
        global armed
        if armed:
            armed = False
            raise KeyboardInterrupt

    sources = map(numbered, range(10**9)), numbered
    pipe = make(lambda: [fn.external_source(source, {place}=True) for source in sources])
    pipe.run()
    armed, interrupts, gaps = False, 0, set()
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.0007, 0.0007)
    while interrupts < 200:
        try:
            armed = True
            outputs = pipe.run()
            armed = False
            gaps.add(int(np.subtract(*first(outputs))))
        except KeyboardInterrupt:
            interrupts += 1
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(gaps | {{int(np.subtract(*first(pipe.run())))}})
    """
    assert run_script(tmp_path, text) == ["{0}"]


@pytest.mark.parametrize("kind", NODES)
def test_fork(tmp_path, kind):
    text = f"""
    callback = lambda x: x
    old = make(lambda: {NODES[kind]})
    old.schedule_run()
    old.outputs()
    if os.fork() == 0:
        for call in (old.schedule_run, old.outputs):
            try:
                call()
            except errors.StateError as error:
                print("before a fork" in str(error))
        print(first(make(lambda: {NODES[kind]}).run()))
        sys.exit()
    print(os.wait()[1])
    for _ in range(9):
        old.schedule_run()
        last = first(old.outputs())
    print(last)
    """
    assert run_script(tmp_path, text) == ["True", "True", "[0]", "0", "[9]"]

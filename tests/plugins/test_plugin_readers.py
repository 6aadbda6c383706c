"""Readers and kinds of storage from plug-ins."""

import ctypes
import json

import numpy as np
import pytest
from plugin_building import EXAMPLES, build
from running import make

from stoker import Loader, errors, fn, plugin_manager

# In slow://SIZE, byte n is n % 251. The program can see and set the counters.
STORAGE = r"""
#include <stdlib.h>
#include <stoker/plugin.h>
#include <stoker/storage.h>
#include <unistd.h>

_Atomic int delay_us, failures, reads, inside, most_inside, threads, open_threads;

static stk_status look(void *context, const char *name, stk_file_info *info)
{
    if (!(info->size = atoi(name + sizeof "slow://" - 1)))
        return stk_flag_error(stk_fail(STK_ERROR_IO, "there is no %s", name), STK_NOT_FOUND);
    return STK_OK;
}

static stk_status open_file(void *context, const char *name, void **handle, stk_file_info *info)
{
    return look(context, name, info);
}

static stk_status read_file(void *handle, int64_t offset, void *to, int64_t bytes)
{
    if (failures > 0 && failures--)
        return stk_flag_error(stk_fail(STK_ERROR_IO, "the server is busy"), STK_RETRYABLE);
    if (++inside > most_inside)
        most_inside = inside;
    usleep(delay_us);
    for (int64_t i = 0; i < bytes; i++)
        ((unsigned char *)to)[i] = (offset + i) % 251;
    inside--;
    reads++;
    return STK_OK;
}

static void close_file(void *handle) {}

static const stk_storage slow = {sizeof slow, "slow", NULL, look, open_file, read_file, close_file};
STK_REGISTER_STORAGE(slow);

/* Gives the number of samples that its thread has seen. */
static stk_status open_thread(stk_workspace *ws, void **state)
{
    threads++;
    open_threads++;
    *state = calloc(1, sizeof(int));
    return STK_OK;
}

static void close_thread(void *state)
{
    open_threads--;
    free(state);
}

static stk_status count(stk_workspace *ws)
{
    stk_shape_output(ws, 0, STK_INT32, 0, NULL);
    STK_TRY(stk_allocate_output(ws, 0));
    *(int *)stk_output(ws, 0)->data = ++*(int *)stk_thread_state(ws);
    return STK_OK;
}

typedef struct { int64_t timeout, other; } count_args;
static const stk_param params[] = {STK_PARAM(INT, count_args, timeout, .keeps_results = true),
                                   STK_PARAM(INT, count_args, other), {0}};
static const stk_op counter = {
    sizeof counter, "readers_test.count", .outputs = 1, .params = params,
    .args_size = sizeof(count_args), .traits = STK_OP_IMPURE | STK_OP_OWN_MEMORY, .run = count,
    .open_thread = open_thread, .close_thread = close_thread};
STK_REGISTER_OPERATOR(counter);
"""
SOURCE = EXAMPLES / "records" / "records.c"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = build(tmp_path_factory.mktemp("readers") / "readers.so", SOURCE, STORAGE)
    plugin_manager.load_library(path)
    return ctypes.CDLL(str(path))


@pytest.fixture(autouse=True)
def counters(library):
    names = "delay_us", "failures", "reads", "most_inside", "threads", "open_threads"
    found = {name: ctypes.c_int.in_dll(library, name) for name in names}
    for counter in found.values():
        counter.value = 0
    return found


@pytest.fixture
def paths(tmp_path):
    for name, numbers in ("a", range(7)), ("empty", []), ("b", range(7, 20)):
        np.repeat(numbers, 3).astype(np.uint8).tofile(tmp_path / name)
    return [str(tmp_path / name) for name in ("a", "empty", "b")]


def records(paths, size=3, pipe=(), **options):
    return make(lambda: fn.acme.records(paths=paths, record_size=size, **options), **dict(pipe))


def numbers(batches):
    return [int(x) for (batch,) in batches for x in np.asarray(batch)[:, 0]]


def test_the_example_is_short():
    assert len(SOURCE.read_text().splitlines()) < 100


def test_it_shards_and_shuffles_as_a_built_in_reader_does(paths):
    for shard in range(3):
        order = {"shard_id": shard, "num_shards": 3, "random_shuffle": True, "seed": 4}
        ours = records(paths, **order)
        built_in = make(lambda x=order: fn.readers.indexed(np.arange(20)[:, None], **x))
        for _ in range(8):
            assert numbers([[ours.run()[0].as_array()]]) == numbers(
                [[built_in.run()[0].as_array()]]
            )
    with pytest.raises(errors.ArgumentError, match="`shard_id` must be below"):
        records(paths, shard_id=1).build()


def test_it_resumes_and_knows_its_data(paths):
    first, second = (Loader(records(paths), shuffle=True, seed=2) for _ in range(2))
    steps = iter(first)
    begun = numbers([next(steps)])
    second.load_state_dict(state := json.loads(json.dumps(first.state_dict())))
    rest = numbers(second)
    assert (rest, sorted(begun + rest)) == (numbers(steps), list(range(20)))
    with pytest.raises(errors.DataError, match="another data set"):
        Loader(records(paths[::-1])).load_state_dict(state)


def test_it_names_a_file_that_is_cut(paths):
    with pytest.raises(errors.DataError, match=r'/a" ends in the middle of record 10'):
        records(paths, size=2).build()


def test_it_is_read_ahead_past_the_queue(counters):
    counters["delay_us"].value = 5000
    loader = Loader(records("slow://1000", size=1, pipe={"batch_size": 2}))
    assert numbers(loader) == [x % 251 for x in range(1000)]
    assert counters["most_inside"].value > 2 * 3  # the samples of the batches that fill the queue


def test_the_window_is_counted_in_bytes(counters):
    counters["delay_us"].value = 2000
    pipe = {"batch_size": 100, "num_threads": 1, "read_ahead_bytes": 5 * 1000}
    assert len(list(Loader(records("slow://300000", size=1000, pipe=pipe)))) == 3
    assert 2 < counters["most_inside"].value <= 5 + 1  # The worker may read one itself.


def test_built_in_readers_use_a_plug_ins_storage_and_retry_it(counters):
    pipe = make(lambda: fn.readers.file(files=["slow://5"])[0], batch_size=1, num_threads=1)
    counters["failures"].value = 4
    with pytest.warns(UserWarning, match="retried for up to 60 s: the server is busy"):
        assert pipe.run()[0].at(0).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(errors.ReadError, match="there is no slow://nothing"):
        make(lambda: fn.readers.file(files=["slow://nothing"])[0]).run()


def test_with_no_time_for_retries_there_are_none(counters):
    counters["failures"].value = 1
    graph = lambda: fn.readers.file(files=["slow://5"])[0]
    with pytest.raises(errors.ReadError, match="the server is busy"):
        make(graph, batch_size=1, num_threads=1, retry_seconds=0).run()


def test_each_thread_has_its_own_state(counters):
    pipe = make(lambda: fn.readers_test.count(), num_threads=3, batch_size=500)
    counts = np.concatenate([pipe.run()[0].as_array() for _ in range(4)])
    assert 1 <= np.sum(counts == 1) <= counters["threads"].value <= 3
    assert counts.max() >= len(counts) / 3
    del pipe
    assert counters["open_threads"].value == 0


def test_an_argument_that_keeps_results_may_change_before_resuming():
    def loader(**options):
        return Loader(
            make(lambda: (fn.readers.indexed(np.eye(4)), fn.readers_test.count(**options)))
        )

    state = loader(timeout=1).state_dict()
    loader(timeout=2).load_state_dict(state)
    with pytest.raises(errors.DataError, match="had other arguments"):
        loader(other=1).load_state_dict(state)

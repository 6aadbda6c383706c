import ctypes

import numpy as np
import pytest
from devices import simulated_only
from plugin_building import build
from running import feed, make, samples

from stoker import errors, fn, plugin_manager, simulator

# Host data goes to scratch on stream 1, and from there to the output on another.
RELAY = """
#include <stoker/gpu.h>
#include <stoker/plugin.h>

typedef struct { int64_t stream; bool barrier, fails; } args;
static const stk_param params[] = {
    STK_PARAM(INT, args, stream, .value = 2), STK_PARAM(BOOL, args, barrier, .value = 1),
    STK_PARAM(BOOL, args, fails), {0}};
int64_t calls, jobs;

static stk_status count(void *stream, const void *all, int64_t n)
{
    calls++, jobs += n;
    return ((const bool *)all)[n - 1] ? stk_fail(STK_ERROR_CALLBACK, "no handle") : STK_OK;
}
static stk_status setup(stk_workspace *ws)
{
    stk_output_like(ws, 0, stk_input(ws, 0));
    return STK_OK;
}
static stk_status launch(stk_workspace *ws)
{
    const args *given = stk_args(ws);
    stk_tensor sent = *stk_input(ws, 0), kept = sent;

    sent.data = stk_upload(ws, sent.data, stk_tensor_bytes(&sent));
    kept.data = (void *)stk_device_scratch(ws, stk_tensor_bytes(&kept));
    STK_TRY(stk_use_stream(ws, 1));
    STK_TRY(stk_copy(ws, &kept, &sent));
    if (given->barrier)
        stk_barrier(ws);
    STK_TRY(stk_use_stream(ws, given->stream));
    STK_TRY(stk_copy(ws, stk_output(ws, 0), &kept));
    return stk_enqueue_call(ws, count, &given->fails, sizeof(bool));
}
static const stk_op relay = {
    .size = sizeof(stk_op), .name = "launching.relay", .min_inputs = 1, .max_inputs = 1,
    .outputs = 1, .params = params, .args_size = sizeof(args), .setup = setup, .launch = launch,
    .host_inputs = UINT64_MAX, .extra_streams = 2};
STK_REGISTER_OPERATOR(relay);

/* Its packet is the input after some padding, whose length only the job tells. */
static stk_status run(stk_workspace *ws)
{
    return stk_copy(ws, stk_output(ws, 0), stk_input(ws, 0));
}
static stk_status pack(stk_workspace *ws)
{
    stk_tensor packed = *stk_input(ws, 0);
    const size_t padding = *(size_t *)stk_job(ws) = 2 * (stk_ticket(ws) % 5);

    if (((const args *)stk_args(ws))->fails)
        return STK_OK;
    char *packet = stk_allocate_packet(ws, padding + stk_tensor_bytes(&packed));
    if (!packet)
        return STK_ERROR_MEMORY;
    packed.data = packet + padding;
    return stk_copy(ws, &packed, stk_input(ws, 0));
}
static stk_status unpack(stk_workspace *ws, const void *job)
{
    stk_tensor packed = *stk_output(ws, 0);

    packed.data = (char *)stk_input(ws, 0)->data + *(const size_t *)job;
    return stk_copy(ws, stk_output(ws, 0), &packed);
}
static const stk_op parcel = {
    .size = sizeof(stk_op), .name = "launching.parcel", .min_inputs = 1, .max_inputs = 1,
    .outputs = 1, .params = params, .args_size = sizeof(args), .job_size = sizeof(size_t),
    .setup = setup, .run = run, .pack = pack, .unpack = unpack};
STK_REGISTER_OPERATOR(parcel);
"""
ARRAYS = [np.arange(count, dtype=np.int16) for count in (5, 0, 3000, 1)]


@pytest.fixture(scope="module", autouse=True)
def library(tmp_path_factory):
    path = build(tmp_path_factory.mktemp("relay") / "relay.so", RELAY)
    plugin_manager.load_library(path)
    return ctypes.CDLL(path)


def relay(device="mixed", prefetch_queue_depth=2, **arguments):
    graph = lambda: fn.launching.relay(feed(ARRAYS), device=device, **arguments)
    return make(graph, prefetch_queue_depth=prefetch_queue_depth)


@pytest.mark.parametrize("device", ["mixed", "gpu"])
@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_mixed_operator_needs_no_transfer_and_barriers_order_its_streams(device, stream):
    pipe = relay(device, stream=stream)
    assert [node.backend for node in pipe.plan().nodes if node.backend != "cpu"] == [device]
    for _ in range(3):
        for result, array in zip(samples(pipe.run()[0].as_cpu()), ARRAYS, strict=True):
            np.testing.assert_array_equal(result, array)


def test_an_operator_in_two_halves():
    pipe = make(lambda: fn.launching.parcel(feed(ARRAYS), device="mixed"))
    assert [node.operator for node in pipe.plan().nodes[-2:]] == ["to_gpu", "unpack"]
    for _ in range(3):
        for result, array in zip(samples(pipe.run()[0].as_cpu()), ARRAYS, strict=True):
            np.testing.assert_array_equal(result, array, strict=True)
    with pytest.raises(errors.StateError, match="made no packet"):
        make(lambda: fn.launching.parcel(feed(ARRAYS), device="mixed", fails=True)).run()


@simulated_only
@pytest.mark.hazardous
def test_without_a_barrier_the_streams_are_not_ordered():
    before = simulator.report().hazards
    with pytest.raises(errors.DeviceError):
        relay(barrier=False).run()
    assert simulator.report().hazards > before


def test_a_call_is_made_once_per_batch(library):
    calls, jobs = (ctypes.c_int64.in_dll(library, name) for name in ("calls", "jobs"))
    calls.value = jobs.value = 0
    pipe = relay(prefetch_queue_depth=1)
    pipe.run()
    del pipe
    assert jobs.value == len(ARRAYS) * calls.value > 0


def test_failures_leave_no_work_behind():
    with pytest.raises(errors.CallbackError, match="no handle"):
        relay(fails=True).run()
    with pytest.raises(errors.OutOfRangeError, match="no stream 3: extra_streams is 2"):
        relay(stream=3).run()


@simulated_only
@pytest.mark.parametrize("function", ["cuStreamWaitEvent", "cuEventRecord", "cuLaunchKernel"])
def test_a_fork_a_launch_or_a_join_may_fail(function, monkeypatch):
    for call in range(1, 5 if function != "cuLaunchKernel" else 3):
        objects = simulator.report().objects
        monkeypatch.setenv("STOKER_SIM_FAIL", f"{function}:{call}:2")
        pipe = relay(prefetch_queue_depth=1)
        with pytest.raises(errors.Error, match=function):
            pipe.run()
        np.testing.assert_array_equal(samples(pipe.run()[0].as_cpu())[2], ARRAYS[2])
        del pipe
        assert simulator.report().objects <= objects

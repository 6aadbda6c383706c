"""Frameworks that take batches. Any use of memory that nothing orders fails a test as a hazard."""

import ctypes
import gc
import importlib
import itertools
import random
import threading
import time

import numpy as np
import pytest
from running import feed, make
from simulated_frameworks.cuda import CudaError

import stoker
from stoker import Loader, fn, simulator

STEPS = 12
RAGGED = [np.arange(n, dtype=np.uint8) + n for n in (5, 0, 7, 33)]
BATCH_BYTES = 4 * 1000 * 4


def counting(**options):
    """Batch i is full of i."""
    batches = (np.full((4, 1000), i, np.int32) for i in itertools.count())
    return make(lambda: fn.copy(fn.external_source(batches).gpu()), **options)


def loader_of(samples, output, **options):
    return Loader(
        make(lambda: fn.readers.indexed(samples, num_outputs=1).gpu(), **options), output=output
    )


def counting_loader(output, **options):
    return loader_of([np.full(1000, i // 4, np.int32) for i in range(4 * STEPS)], output, **options)


def raw_tensors(pipe):
    return (pipe.run()[0].as_tensor() for _ in range(STEPS))


def through_loader(output, **options):
    return (batch[0] for batch in counting_loader(output, **options))


def through_iterator(output, **options):
    plugin = importlib.import_module(f"stoker.plugin.{'pytorch' if output == 'torch' else 'jax'}")
    steps = itertools.islice(plugin.DALIGenericIterator(counting(**options), ["x"]), STEPS)
    return ((step[0] if output == "torch" else step)["x"] for step in steps)


def through_dlpack(output, **options):
    module = importlib.import_module("jax.numpy" if output == "jax" else output)
    return map(module.from_dlpack, raw_tensors(counting(**options)))


WAYS = [through_loader, through_iterator, through_dlpack]


def assert_counted(gpu, seen):
    gpu.synchronize()
    assert [np.unique(x).tolist() for x in seen] == [[i] for i in range(STEPS)]


def device_bytes():
    gc.collect()
    return simulator.report().device_bytes


@pytest.mark.parametrize("way", WAYS)
def test_jax_names_one_stream_computes_on_another_and_lets_go_early(way, any_gpu, simulated):
    seen = list(map(simulated.jax.read, way("jax")))
    assert_counted(simulated.gpus[0], seen)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("device", [0, 1])
def test_torch_prefetches_on_a_side_stream(way, device, any_gpu, simulated):
    cuda, batches, seen = simulated.torch.cuda, way("torch", device_id=device), []
    side = cuda.Stream(device)
    for _ in range(STEPS):
        with cuda.stream(side):
            batch = next(batches)
        cuda.wait_stream(side)
        batch.record_stream(cuda.current_stream(device))
        seen.append(batch.read())
    assert batch.device.index == device
    assert_counted(simulated.gpus[device], seen)


@pytest.mark.parametrize("device", [0, 1])
def test_a_loaders_map_computes_on_the_loops_stream(device, any_gpu, simulated):
    cuda = simulated.torch.cuda
    pipe = counting_loader("torch", device_id=device).pipeline
    with cuda.stream(cuda.Stream(device)):
        seen = list(Loader(pipe, output="torch", map=lambda batch: batch[0].read()))
    assert_counted(simulated.gpus[device], seen)


@pytest.mark.parametrize("function", ["asarray", "from_dlpack"])
def test_cupy_computes_on_a_stream_of_its_own(function, any_gpu, simulated):
    take = getattr(simulated.cupy, function)
    assert_counted(simulated.gpus[0], [take(x).read() for x in raw_tensors(counting())])


def test_cupy_destroys_the_stream_that_it_named(any_gpu, simulated):
    cupy, pipe, seen = simulated.cupy, counting(), []
    for tensor in raw_tensors(pipe):
        with cupy.temporary_stream():
            array = cupy.from_dlpack(tensor)
            seen.append(array.read())
    del pipe, tensor, array
    assert_counted(simulated.gpus[0], seen)


def test_a_free_that_waits_lets_the_gpu_call_python(monkeypatch, simulated):
    monkeypatch.setenv("STOKER_SIM_CONTEXT_EVENTS", "0")
    gpu, calls = simulated.gpus[0], []
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: calls.append(time.sleep(0.05)))
    for order in (["pipe", "batch"], ["batch", "pipe"]):
        held = {"pipe": counting()}
        held["batch"] = held["pipe"].run()[0]
        held["batch"].data_ptr()
        del held[order[0]]
        gpu.call("cuLaunchHostFunc", gpu.stream(), callback, 0)
        del held[order[1]]
    assert len(calls) == 2


def test_an_address_may_be_used_on_any_stream(any_gpu, simulated):
    cupy, gpu = simulated.cupy, simulated.gpus[0]
    tensors = raw_tensors(counting())
    assert_counted(gpu, [cupy.ndarray(gpu, x.data_ptr(), (4, 1000), "i4").read() for x in tensors])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("output", ["torch", "jax"])
def test_the_host_runs_ahead_of_a_slow_step(way, output, simulated):
    """If anything waited for the training stream, this would never end."""
    gpu, jax = simulated.gpus[0], simulated.jax
    gpu.hold_up(jax.compute_stream if output == "jax" else 0)
    read = jax.read if output == "jax" else simulated.torch.Tensor.read
    seen = list(map(read, way(output)))
    assert not np.any(seen)
    assert_counted(gpu, seen)


def test_a_donated_array_does_not_end_its_loan_early(simulated):
    gpu, jax, seen = simulated.gpus[0], simulated.jax, []
    gpu.hold_up(jax.compute_stream)
    for array in through_loader("jax"):
        seen.append(jax.read(array))
        array.delete()
    assert_counted(gpu, seen)


@pytest.mark.parametrize("way", [through_loader, through_iterator])
@pytest.mark.parametrize("output", ["torch", "jax"])
def test_the_adapters_disturb_no_capture_even_if_it_cannot_be_seen(way, output, any_gpu, simulated):
    gpu = simulated.gpus[0]
    with gpu.capture(gpu.stream()):
        assert sum(1 for _ in way(output)) == STEPS


def test_exported_batches_are_freed_as_the_loop_goes_on(any_gpu, simulated):
    before, pipe = device_bytes(), counting()
    for _ in range(100):
        simulated.cupy.from_dlpack(pipe.run()[0].as_tensor()).read()
    assert device_bytes() - before < 20 * BATCH_BYTES
    last = simulated.cupy.from_dlpack(pipe.run()[0].as_tensor())
    del pipe
    last.read()
    del last
    assert device_bytes() == before


def test_samples_of_many_shapes_reach_every_framework(any_gpu, simulated):
    jax = simulated.jax
    (batch,) = make(lambda: feed(RAGGED).gpu()).run()
    ways = [
        [jax.read(jax.numpy.from_dlpack(x)) for x in batch],
        [jax.read(x) for x in next(iter(loader_of(RAGGED, "jax")))[0]],
        [x.read() for x in next(iter(loader_of(RAGGED, "torch")))[0]],
    ]
    simulated.gpus[0].synchronize()
    assert [[x.tolist() for x in way] for way in ways] == [[x.tolist() for x in RAGGED]] * 3


@pytest.mark.parametrize(
    ("index", "copy", "is_shared"),
    [(0, None, True), (0, True, False), (2, None, False), (2, False, True)],
)
def test_a_sample_is_copied_only_if_it_is_unaligned_or_that_is_asked(
    index, copy, is_shared, simulated
):
    sample = make(lambda: feed(RAGGED).gpu()).run()[0][index]
    tensor = simulated.torch.Tensor.of_capsule(simulated.gpus[0], sample.__dlpack__(copy=copy))
    assert (tensor.data_ptr() == sample.data_ptr()) == is_shared


def test_a_download_does_not_wait_for_training(simulated):
    gpu, pipe = simulated.gpus[0], counting()
    training = gpu.stream()
    gpu.hold_up(training)
    pipe.run(training)  # Its free waits for the step.
    assert (pipe.run()[0].as_cpu().as_array() == 1).all()


# Captures


@pytest.mark.parametrize("closes", [False, True])
def test_a_batch_may_be_dropped_while_its_stream_captures(closes, simulated):
    gpu, before, pipe = simulated.gpus[0], device_bytes(), counting()
    stream = gpu.stream()
    batches = [pipe.run(stream)[0] for _ in range(40)]
    with gpu.capture(stream):
        del batches
        pipe = None if closes else pipe
    for _ in raw_tensors(pipe or counting()):
        pass
    assert device_bytes() - before < 20 * BATCH_BYTES


def test_exporting_goes_on_while_another_thread_of_torch_captures(any_gpu, simulated):
    torch, seen = simulated.torch, []
    thread = threading.Thread(target=lambda: seen.extend(x.read() for x in through_dlpack("torch")))
    with torch.cuda.graph():
        thread.start()
        thread.join()
    assert_counted(simulated.gpus[0], seen)
    counting().build()  # Its end frees what was left.


def test_exporting_goes_on_while_the_named_stream_captures(any_gpu, simulated):
    cupy, pipe = simulated.cupy, counting()
    for tensor in raw_tensors(pipe):
        cupy.from_dlpack(tensor)
    with simulated.gpus[0].capture(cupy.current_stream()):
        for tensor in raw_tensors(pipe):
            cupy.from_dlpack(tensor)


def test_fetching_in_a_capture_is_refused_and_loses_no_batch(simulated):
    batches = iter(counting_loader("torch"))
    with simulated.torch.cuda.graph(), pytest.raises(stoker.Error, match="being captured"):
        next(batches)
    assert_counted(simulated.gpus[0], [x.read() for (x,) in batches])


def test_nothing_waits_for_a_stream_that_captures(simulated):
    gpu, (batch,) = simulated.gpus[0], counting().run()
    pipe, stream = make(lambda: fn.external_source(name="x", device="gpu")), gpu.stream()
    pipe.build()
    with gpu.capture(stream):
        with pytest.raises(stoker.Error, match=r"(?s)being captured.*'x'"):
            pipe.feed_input("x", batch, cuda_stream=stream)
        with pytest.raises(stoker.Error, match="being captured"):
            batch.copy_to_external(gpu.allocate(BATCH_BYTES), stream)


@pytest.mark.parametrize(
    ("ruin", "code"),
    [
        (lambda gpu, stream: gpu.call("cuCtxSynchronize"), 901),
        (lambda gpu, stream: gpu.call("cuStreamSynchronize", stream), 901),
        (lambda gpu, stream: gpu.call("cuEventSynchronize", gpu.record(stream)), 901),
        (lambda gpu, stream: gpu.call("cuCtxRecordEvent", gpu._context, gpu.record(0)), 901),
        (lambda gpu, stream: gpu.order(stream, gpu.stream()), 904),
    ],
)
def test_the_simulator_notices_what_ruins_a_capture(ruin, code, simulated):
    gpu = simulated.gpus[0]
    stream = gpu.stream()
    with (
        pytest.raises(CudaError, match=f"EndCapture failed with error {code}"),
        gpu.capture(stream),
    ):
        ruin(gpu, stream)


@pytest.mark.parametrize("seed", range(5))
def test_any_mixture_of_consumers_drops_and_captures(seed, any_gpu, simulated):
    torch, jax, cupy, gpu = simulated.torch, simulated.jax, simulated.cupy, simulated.gpus[0]
    consumers = [
        (torch.from_dlpack, torch.Tensor.read),
        (jax.numpy.from_dlpack, jax.read),
        (cupy.asarray, cupy.ndarray.read),
    ]
    rng, before, pipe, held, seen = random.Random(seed), device_bytes(), counting(), [], []
    for step in range(40):
        take, read = rng.choice(consumers)
        held.append((step, read, take(pipe.run()[0].as_tensor())))
        seen += [(i, read(x)) for i, read, x in rng.sample(held, rng.randint(0, min(len(held), 2)))]
        with torch.cuda.graph() if rng.random() < 0.3 else torch.cuda.device(0):
            held = rng.sample(held, rng.randint(0, len(held)))
            time.sleep(rng.choice([0, 0.001]))
    del pipe, held
    gpu.synchronize()
    assert all((values == i).all() for i, values in seen)
    assert device_bytes() == before

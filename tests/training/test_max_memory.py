import json
import re

import numpy as np
import pytest
from interpreter import run_script
from running import make, samples

from stoker import Loader, Pipeline, errors, fn

MB = 1 << 20


class Blocks:
    """Four of them are a batch of 4 MB."""

    def __init__(self, sizes=(MB,) * 64):
        self.sizes, self.reads = sizes, 0

    def __len__(self):
        return len(self.sizes)

    def __getitem__(self, index):
        self.reads += 1
        return np.full(self.sizes[index], index, np.uint8)


def rows(count, size):
    return np.broadcast_to(np.arange(count, dtype=np.uint8)[:, None], (count, size))


def needed(caught):
    return int(re.search(r"needs at least (\d+) bytes", str(caught.value))[1])


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(("max_memory", "least", "most"), [(None, 8, 8), (99, 8, 8), (14, 1, 3)])
def test_less_is_prefetched(device, max_memory, least, most):
    source = Blocks()

    def graph():
        blocks = fn.readers.indexed(source, num_outputs=1)
        return blocks.gpu() if device == "gpu" else blocks

    limit = max_memory and max_memory * MB
    pipe = make(graph, prefetch_queue_depth=8, exec_async=False, max_memory=limit)
    pipe.schedule_run()
    assert least <= source.reads / 4 <= most


@pytest.mark.parametrize("threads", [1, 3])
def test_the_results_are_the_same_and_kept_batches_are_the_callers(threads):
    def graph():
        blocks = fn.readers.indexed(Blocks(range(30000, 90000, 1000)), random_shuffle=True)
        return blocks + fn.cast(fn.random.uniform(range=[0, 9]), dtype=np.uint8)

    def run(**options):
        pipe = make(graph, num_threads=threads, prefetch_queue_depth=6, **options)
        batches = [pipe.run()[0] for _ in range(40)]
        return [x.tobytes() for batch in batches for x in samples(batch)]

    assert run(max_memory=3 * MB) == run()


@pytest.mark.parametrize("limit", [6, 10, 14, 20, 28, 40])
def test_the_thread_count_does_not_decide_whether_it_fits(limit):
    def graph():
        pictures = fn.reshape(
            fn.readers.indexed(rows(64, 3 * MB)), shape=[1024, 1024, 3], layout="HWC"
        )
        large = fn.resize(fn.cast(pictures, dtype=np.float32), size=[200, 200])
        return large, fn.python_function(fn.random.uniform(), function=np.copy)

    def outcome(threads):
        pipe = make(graph, batch_size=16, num_threads=threads, max_memory=limit * MB)
        try:
            return [pipe.run()[0].as_array()[:, 0, 0, 0].tolist() for _ in range(3)]
        except errors.LimitError:
            return "refused"

    alone = outcome(1)
    assert outcome(3) == outcome(32) == alone
    assert (alone == "refused") == (limit < 28)


def test_a_batch_that_cannot_fit_is_refused_before_it_is_made():
    pipe = make(lambda: fn.readers.indexed(rows(8, 1 << 32)), max_memory=MB)
    with pytest.raises(errors.LimitError, match=f"max_memory is {MB},") as caught:
        pipe.run()
    assert needed(caught) == 1 << 34


def test_memory_on_the_gpu_counts():
    def graph():
        return fn.cast(fn.readers.indexed(rows(8, MB)).gpu(), dtype=np.float64)

    with pytest.raises(errors.LimitError) as caught:
        make(graph, max_memory=20 * MB).run()
    assert needed(caught) > 32 * MB
    assert make(graph, max_memory=60 * MB).run()[0].as_cpu().at(3)[0] == 3


def test_only_the_large_step_fails_and_no_sample_is_blamed():
    source = Blocks([10] * 5 + [8 * MB] + [10] * 6)
    loader = Loader(make(lambda: fn.readers.indexed(source), max_memory=MB), on_error="replace")
    steps = iter(loader)
    assert next(steps).indices.tolist() == [0, 1, 2, 3]
    with pytest.raises(errors.LimitError, match="sample 2 of 4") as caught:
        next(steps)
    assert needed(caught) >= 8 * MB
    assert next(steps)[0][:, 0].tolist() == [8, 9, 10, 11]
    assert loader.errors == []


def test_it_is_saved_with_the_pipeline():
    saved = make(fn.random.uniform, max_memory=1 << 40).serialize()
    assert json.loads(saved)["options"]["max_memory"] == 1 << 40
    assert Pipeline.deserialize(saved).max_memory == 1 << 40


@pytest.mark.parametrize("value", [0, -1, 1.5, 1 << 63])
def test_bad_values(value):
    with pytest.raises(errors.ArgumentError, match="max_memory must be a positive integer"):
        Pipeline(batch_size=1, max_memory=value)


@pytest.mark.parametrize(
    "source",
    [
        "np.broadcast_to(np.uint8(1), (64, 2 << 20))",
        # Each size leaves idle buffers that suit no later batch.
        "[np.broadcast_to(np.uint8(1), n << 18) for n in range(20, 3, -1) for _ in 'ab']",
    ],
)
def test_the_resident_size(tmp_path, source):
    script = f"""
        def megabytes(field):
            with open("/proc/self/status") as status:
                return int(status.read().split(field + ":")[1].split()[0]) // 1024

        before = megabytes("VmRSS")
        for limit in 32 << 20, None:
            pipe = make(lambda: fn.readers.indexed({source}, num_outputs=1),
                        prefetch_queue_depth=16, exec_async=False, max_memory=limit)
            for _ in range(17):
                pipe.run()
            print(megabytes("VmHWM") - before)
            del pipe
    """
    capped, free = map(int, run_script(tmp_path, script))
    assert capped <= 32 + 12 < free  # The caller holds one batch.

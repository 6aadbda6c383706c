import ctypes
import gc
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import feed, make

from stoker import fn, types
from stoker.tensors import TensorCPU, TensorListCPU

IMAGES = np.arange(4 * 2 * 3, dtype=np.int16).reshape(4, 2, 3, 1)
RAGGED = [np.arange(n, dtype=np.float32) for n in (3, 0, 5, 1)]


def output_of(batch, layout=None):
    return make(lambda: feed(batch, layout)).run()[0]


def test_numpy_and_dlpack_share_the_batch():
    batch = output_of(IMAGES, "HWC")
    tensor = batch.as_tensor()
    assert (tensor.shape(), tensor.layout(), tensor.dtype) == ([4, 2, 3, 1], "NHWC", types.INT16)
    for array in (np.asarray(tensor), np.from_dlpack(tensor), np.asarray(batch), batch.as_array()):
        assert array.ctypes.data == batch.data_ptr()
        assert np.array_equal(array, IMAGES)
    assert np.shares_memory(batch[-1], batch.at(3))


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="TORCH_PYTHON names no Python")
def test_torch_takes_the_batch_without_a_copy():
    program = """if True:
        import stoker, torch
        source = lambda: stoker.fn.external_source(lambda: torch.eye(3))
        (batch,) = stoker.pipeline_def(source, batch_size=3)().run()
        tensor = torch.from_dlpack(batch.as_tensor())
        assert tensor.data_ptr() == batch.data_ptr() and tensor.equal(torch.eye(3))
    """
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2] / "python")}
    subprocess.run([os.environ["TORCH_PYTHON"], "-c", program], check=True, env=environment)


def test_a_ragged_batch():
    batch = output_of(RAGGED)
    assert batch.shape() == [(3,), (0,), (5,), (1,)]
    assert (batch.ndim(), batch.dtype, batch.is_dense_tensor()) == (1, types.FLOAT, False)
    assert np.array_equal(batch.as_reshaped_tensor([9]), np.concatenate(RAGGED))
    with pytest.raises(RuntimeError, match=r"shapes differ: \(3,\), \(0,\)"):
        batch.as_tensor()
    with pytest.raises(IndexError, match="no sample 4"):
        batch[4]


def test_batches_are_never_overwritten_and_outlive_their_pipeline():
    pipe = make(lambda: fn.random.uniform(shape=[100]))
    held = [np.from_dlpack(pipe.run()[0].as_tensor()) for _ in range(3)]
    copies = [array.copy() for array in held]
    for _ in range(50):
        pipe.run()
    del pipe
    gc.collect()
    make(lambda: fn.random.normal(shape=[100])).run()
    assert np.array_equal(held, copies)


def test_outputs_do_not_share_memory():
    def graph():
        draws = fn.random.uniform(shape=[3])
        return draws, draws

    first, second = make(graph).run()
    assert np.array_equal(first, second)
    assert not np.shares_memory(first, second)


def test_changing_a_tensor_in_place():
    tensor = TensorCPU(IMAGES[:1], "FHWC")
    assert tensor.squeeze(-1)
    assert not tensor.squeeze(1)
    assert (tensor.shape(), tensor.layout()) == ([1, 2, 3], "FHW")
    tensor.reinterpret(types.UINT16)
    assert np.asarray(tensor).dtype == np.uint16
    with pytest.raises(RuntimeError, match="another size"):
        tensor.reinterpret(types.FLOAT)
    with pytest.raises(RuntimeError, match="does not fit 3"):
        tensor.set_layout("HW")


@pytest.mark.parametrize("data", [IMAGES, list(IMAGES), [TensorCPU(x) for x in IMAGES]])
def test_a_batch_made_by_hand(data):
    batch = pickle.loads(pickle.dumps(TensorListCPU(data, "HWC")))
    target = np.zeros_like(IMAGES)
    batch.copy_to_external(ctypes.c_void_p(target.ctypes.data))
    assert np.array_equal(target, IMAGES)
    assert output_of(batch).layout() == "HWC"
    batch.reset()
    assert len(batch) == 0


def test_a_tensor_from_a_capsule_and_broadcast():
    batch = TensorListCPU.broadcast(TensorCPU(IMAGES[1].__dlpack__(), "HWC"), 3)
    assert batch.layout() == "HWC"
    assert np.array_equal(batch.as_array(), [IMAGES[1]] * 3)

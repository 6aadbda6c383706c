"""Batches on the GPU, on their way to the program and from it."""

import ctypes
import gc
import pickle
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from devices import simulated_only
from interpreter import run_script
from running import feed, make, samples

from stoker import _core, fn, simulator
from stoker.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU
from stoker.types import DALIDataType

DENSE = np.arange(4 * 5 * 3, dtype=np.int16).reshape(4, 5, 1, 3)
RAGGED = [np.arange(n * 6, dtype=np.float32).reshape(n, 2, 3) + n for n in (5, 0, 7, 2)]


def on_gpu(arrays, stream=None, **options):
    return make(lambda: feed(arrays, "HWC").gpu(), **options).run(stream)[0]


def same(batch, arrays):
    got = samples(batch.as_cpu())
    return all(
        a.dtype == b.dtype and np.array_equal(a, b) for a, b in zip(got, arrays, strict=True)
    )


def device_bytes():
    gc.collect()
    return simulator.report().device_bytes


class Interface:
    """Another library's array, with the CUDA array interface alone."""

    def __init__(self, tensor, **changes):
        self.tensor = tensor
        self.__cuda_array_interface__ = tensor._interface() | changes


class Packed:
    """Another library's array, with DLPack alone."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.__dlpack_device__ = tensor.__dlpack_device__

    def __dlpack__(self, stream):
        self.stream = stream
        return self.tensor._capsule(stream, None)


@pytest.mark.parametrize("arrays", [DENSE, RAGGED])
def test_a_batch_and_its_samples(arrays):
    batch = on_gpu(arrays)
    assert type(batch) is TensorListGPU
    assert (len(batch), batch.ndim(), batch.layout(), batch.device_id()) == (4, 3, "HWC", 0)
    assert batch.shape() == [x.shape for x in arrays]
    assert batch.is_dense_tensor() == (arrays is DENSE)
    assert same(batch, arrays)
    assert same(TensorListGPU([batch[2], batch.at(0)]), arrays[2::-2])
    assert all(np.array_equal(x.as_cpu(), y) for x, y in zip(batch, arrays, strict=True))
    assert batch[-3].data_ptr() == batch.data_ptr() + arrays[0].nbytes
    flat = np.concatenate([x.ravel() for x in arrays])
    assert np.array_equal(batch.as_reshaped_tensor([-1, 3]).as_cpu(), flat.reshape(-1, 3))


def test_a_batch_that_no_sample_reached():
    def graph():
        return fn.copy(fn.split(feed(DENSE).gpu(), fn.random.coin_flip(), n=3)[2])

    batch = make(graph).run(0)[0]
    assert (len(batch), len(batch.as_cpu()), batch.device_id()) == (0, 0, 0)


def test_views_of_a_batch():
    batch = on_gpu(DENSE)
    tensor = batch.as_tensor()
    assert tensor.squeeze()
    assert (tensor.shape(), tensor.layout()) == ([4, 5, 3], "NHC")
    assert np.array_equal(tensor.as_cpu(), DENSE[:, :, 0])
    batch.reinterpret(DALIDataType.FLOAT16)
    assert same(batch, DENSE.view(np.float16))
    assert same(TensorListCPU(RAGGED)._as_gpu(), RAGGED)
    assert TensorCPU(DENSE, "FHWC")._as_gpu().as_cpu().layout() == "FHWC"


def test_copying_to_the_gpu_takes_strides_and_empty_samples():
    before = device_bytes()
    arrays = [RAGGED[2][::-2], RAGGED[2][:0], RAGGED[2].T]
    batch = TensorListCPU(arrays, "HWC")._as_gpu()
    assert (type(batch), batch.layout()) == (TensorListGPU, "HWC")
    assert same(TensorListGPU([batch[2], batch[1], batch[0]]), arrays[::-1])
    assert same(TensorListGPU([batch[1]]), arrays[1:2])
    del batch
    assert device_bytes() == before
    with pytest.raises(RuntimeError, match="needs a sample"):
        TensorListCPU()._as_gpu()


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda x: x.as_tensor(), RuntimeError, "shapes differ"),
        (lambda x: x[4], IndexError, "no sample 4"),
        (lambda x: x.as_reshaped_tensor([5]), RuntimeError, "84 elements"),
        (np.asarray, TypeError, "as_cpu"),
        (pickle.dumps, TypeError, "as_cpu"),
        (lambda x: x.copy_to_external(0), ValueError, "null"),
        (lambda x: x.copy_to_external(np.uint64(0)), ValueError, "null"),
        (lambda x: x.copy_to_external(DENSE), TypeError, "an address .* got ndarray"),
        (lambda x: x.copy_to_external(8, "fast"), TypeError, "CUDA stream"),
        (lambda x: x[0].__dlpack__(dl_device=(1, 0)), BufferError, "on the device"),
        (lambda x: TensorGPU(DENSE), TypeError, "on a GPU"),
    ],
)
def test_misuse(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(on_gpu(RAGGED))


def test_importing_stoker_is_enough(tmp_path):
    script = """
        import stoker
        print(stoker.simulator.report().launches, stoker.backend.TensorListGPU.__name__)
    """
    assert run_script(tmp_path, script) == ["0 TensorListGPU"]


@simulated_only
def test_simulated_memory_is_not_offered():
    tensor = on_gpu(DENSE).as_tensor()
    for offer in (tensor.__dlpack__, lambda: tensor.__cuda_array_interface__):
        with pytest.raises(BufferError, match=r"simulated.*as_cpu"):
            offer()


@pytest.mark.parametrize("non_blocking", [False, True])
def test_copy_to_external(non_blocking):
    target = on_gpu(np.zeros_like(DENSE))
    on_gpu(DENSE).copy_to_external(ctypes.c_void_p(target.data_ptr()), 0, non_blocking)
    on_gpu(DENSE)[3].copy_to_external(target[0].data_ptr())  # waits for that same stream
    assert same(target, DENSE[[3, 1, 2, 3]])


@pytest.mark.parametrize(
    "stream",
    [
        7,
        ctypes.c_void_p(7),
        SimpleNamespace(cuda_stream=7),
        SimpleNamespace(ptr=7),
        SimpleNamespace(handle=ctypes.c_void_p(7)),
        SimpleNamespace(__cuda_stream__=lambda: (0, 7)),
    ],
)
@simulated_only
def test_the_forms_of_a_stream(stream):
    batch = on_gpu(DENSE, stream)
    assert batch.stream is stream
    assert batch[0]._array.ready_on == 7
    with pytest.raises(RuntimeError, match="INVALID_HANDLE"):
        batch.copy_to_external(batch.data_ptr())


def test_run_takes_its_stream_by_name_too():
    stream = SimpleNamespace(cuda_stream=0)
    assert make(lambda: feed(DENSE).gpu()).run(cuda_stream=stream)[0].stream is stream


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


DELETER = ("deleter", ctypes.CFUNCTYPE(None, ctypes.c_void_p))  # It is called without the GIL.


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", DLTensor), ("context", ctypes.c_void_p), DELETER)


class Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        DELETER,
        ("flags", ctypes.c_uint64),
        ("tensor", DLTensor),
    )


def python_api(name, result):
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


@simulated_only
@pytest.mark.parametrize(
    ("version", "name", "form"),
    [(None, b"dltensor", Legacy), ((1, 1), b"dltensor_versioned", Versioned)],
)
def test_the_bytes_of_a_capsule(version, name, form):
    before = device_bytes()
    tensor = on_gpu(RAGGED, device_id=1)[2]
    tensor._capsule(-1, version)  # One that nobody takes deletes itself.
    capsule, address = tensor._capsule(None, version), tensor.data_ptr()
    managed = form.from_address(python_api("PyCapsule_GetPointer", ctypes.c_void_p)(capsule, name))
    seen = managed.tensor
    assert (seen.data + seen.byte_offset, seen.device[:], seen.ndim) == (address, [2, 1], 3)
    assert (seen.dtype[:], seen.shape[:3], seen.strides[:3]) == (
        [2, 32, 1, 0],
        [7, 2, 3],
        [6, 3, 1],
    )
    assert form is Legacy or (managed.version[0], managed.flags) == (1, 0)
    used = b"used_" + name
    python_api("PyCapsule_SetName", ctypes.c_int)(capsule, used)
    del tensor, capsule
    assert device_bytes() > before
    thread = threading.Thread(target=managed.deleter, args=[ctypes.addressof(managed)])
    thread.start()
    thread.join()
    assert device_bytes() == before


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_numpy_s_capsules_are_read_as_it_meant(version):
    view = DENSE[1:, ::2]
    expected = (1, 0, view.ctypes.data, 0, 16, 1, [3, 3, 1, 3])
    *got, strides = _core.read_capsule(view.__dlpack__(max_version=version))
    assert tuple(got) == expected
    assert strides[:2] == [15, 6]


def test_a_program_for_the_gpu_runs_on_the_cpu(monkeypatch):
    monkeypatch.setenv("STOKER_DEVICE", "cpu")
    stream = SimpleNamespace(cuda_stream=7)
    batch, copy = on_gpu(DENSE, stream), np.empty_like(DENSE)
    batch.as_tensor().copy_to_external(copy.ctypes.data, cuda_stream=stream, non_blocking=True)
    assert type(batch) is TensorListCPU
    assert same(batch._as_gpu(), copy)
    assert same(batch, DENSE)
    assert batch.device_id() is None
    assert batch[0].__dlpack__(stream=7)


def fed(operator=lambda x: x, **arguments):
    arguments = {"name": "in", "device": "gpu", **arguments}
    return make(lambda: operator(fn.external_source(**arguments)), prefetch_queue_depth=1)


FORMS = {
    "host": lambda x: x.as_cpu(),
    "batch": lambda x: x,
    "tensors": list,
    "tensor": lambda x: x.as_tensor(),
    "interface": lambda x: Interface(x.as_tensor()),
    "interfaces": lambda x: [Interface(sample, stream=1) for sample in x],
    "dlpack": lambda x: Packed(x.as_tensor()),
    "capsules": lambda x: [sample._capsule(None, (1, 0)) for sample in x],
    "wrapped": lambda x: TensorListGPU(Packed(x.as_tensor()), "HWC", stream=0),
}


@pytest.mark.parametrize("no_copy", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_feeding(form, no_copy):
    before = device_bytes()
    pipe = fed(lambda x: (x, x[::-1]), no_copy=no_copy)
    pipe.feed_input("in", FORMS[form](on_gpu(DENSE)), layout="HWC")
    plain, flipped = pipe.run()
    assert same(plain, DENSE)
    assert same(flipped, DENSE[:, ::-1])
    assert plain.layout() == "HWC"
    del pipe, plain, flipped
    assert device_bytes() == before


@pytest.mark.parametrize("options", [{}, {"no_copy": True, "run_ahead": True}, {"cuda_stream": 0}])
def test_one_pipeline_as_the_source_of_another(options):
    first = make(lambda: feed(RAGGED, "HWC").gpu())
    second = fed(fn.copy, source=lambda: first.run()[0], **options)
    assert all(same(second.run()[0], RAGGED) for _ in range(4))


def test_the_stream_reaches_the_producer():
    array = Packed(on_gpu(DENSE).as_tensor())
    fed(cuda_stream=2).feed_input("in", array)
    assert array.stream == 2
    fed(cuda_stream=2).feed_input("in", array, cuda_stream=0)
    assert array.stream == 1


def test_strides_are_read_in_place():
    view = Interface(on_gpu(DENSE).as_tensor(), shape=(4, 3, 2), strides=(30, 12, 4))
    assert same(fed(no_copy=True).run(**{"in": view})[0], DENSE[:, ::2, 0, ::2])
    assert np.array_equal(TensorGPU(view).as_cpu(), DENSE[:, ::2, 0, ::2])


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({}, {"device": "cpu"}, 'needs device="gpu"'),
        ({"shape": (4, 2), "strides": (30, 4)}, {}, "must be contiguous"),
        ({"shape": (4, 2), "strides": (29, 2)}, {"no_copy": True}, "must be aligned"),
        ({"shape": (4, -1)}, {}, "no array has the shape"),
        ({"shape": ()}, {}, "first axis"),
        ({"shape": (5, 2)}, {}, "not 5"),
        ({"shape": (1,) * 30}, {}, "dimensions"),
        ({"typestr": "<c8"}, {}, "complex64"),
        ({"data": (0, False)}, {}, "null"),
        ({}, {"run_ahead": True}, "needs no_copy"),
    ],
)
def test_bad_memory_is_refused(changes, options, words):
    array = Interface(on_gpu(DENSE).as_tensor(), **changes)
    with pytest.raises(RuntimeError, match=words):
        fed(source=lambda: array, **options).run()


@simulated_only
def test_memory_on_another_gpu_is_refused():
    with pytest.raises(RuntimeError, match=r"(?s)on GPU 1, but the pipeline uses GPU 0.*'in'"):
        fed().feed_input("in", on_gpu(DENSE, device_id=1))

"""Training loops in PyTorch, in which the host runs far ahead of the GPU and never waits for it.

If a batch's memory is reused too early, another batch is in it by the time that it is read.
"""

import contextlib

import pytest
from known_batches import Photos, checksums
from running import make
from torch_support import (
    DEVICE,
    hold_up_the_stream,
    on_either_stream,
    through_the_array_interface,
    torch,
)

from stoker import Loader, fn
from stoker.plugin.pytorch import DALIGenericIterator, DALIRaggedIterator

SPARE_BYTES = 256 << 20  # for the kernels that the driver has yet to load


def loader(photos):
    return photos.epochs(Loader(photos.pipeline(), output="torch"))


def iterator(photos):
    kind = DALIRaggedIterator if photos.ragged else DALIGenericIterator
    types = {"output_types": ["sparse_list", "dense"]} if photos.ragged else {}
    steps = kind(photos.pipeline(), ["x", "y"], reader_name="reader", auto_reset=True, **types)
    return map(lambda step: (step[0]["x"], step[0]["y"]), photos.epochs(steps))  # noqa: C417


def dlpack(photos):
    return photos.exported(torch.from_dlpack)


def array_interface(photos):
    return photos.exported(through_the_array_interface)


@pytest.fixture(params=[False, True], ids=["dense", "ragged"])
def photos(request, tmp_path):
    return Photos(tmp_path, ragged=request.param)


@pytest.fixture(
    params=[loader, iterator, dlpack, pytest.param(array_interface, marks=pytest.mark.real_gpu)]
)
def batches(request, photos):
    return request.param(photos)


def tensors_of(images, labels):
    return [*images, labels] if isinstance(images, list) else [images, labels]


def train(batches):
    steps = []
    for images, labels in batches:
        assert {x.device.type for x in tensors_of(images, labels)} == {DEVICE}
        hold_up_the_stream()
        steps.append((checksums(torch, images, device=DEVICE), labels.clone()))
        sizes = [x.nbytes for x in tensors_of(images, labels)]
        del images, labels
        for size in sizes:  # Overwrites whatever PyTorch now takes to be free.
            torch.full([size], 255, dtype=torch.uint8, device=DEVICE)
    return steps


def on_a_side_stream(batches):
    """As the prefetchers of Apex and timm fetch."""
    main, side = torch.cuda.current_stream(), torch.cuda.Stream()

    def fetch():
        with torch.cuda.stream(side):
            batch = next(batches, None)
        main.wait_stream(side)
        for tensor in tensors_of(*batch) if batch else ():
            tensor.record_stream(main)
        return batch

    return iter(fetch, None)


@contextlib.contextmanager
def a_full_card():
    """PyTorch's cache keeps the memory, and only PyTorch can use it."""
    free, _ = torch.cuda.mem_get_info()
    torch.empty(max(free - SPARE_BYTES, 0), dtype=torch.uint8, device="cuda")
    try:
        assert torch.cuda.mem_get_info()[0] < 2 * SPARE_BYTES
        yield
    finally:
        torch.cuda.empty_cache()


@on_either_stream
def test_every_batch_is_intact(photos, batches, stream):
    with stream():
        photos.check(train(batches))


@pytest.mark.real_gpu
def test_with_a_side_stream(photos, batches):
    photos.check(train(on_a_side_stream(batches)))


@pytest.mark.real_gpu
def test_on_a_full_card(photos, batches):
    with a_full_card():
        photos.check(train(on_a_side_stream(batches)))


@pytest.mark.real_gpu
def test_a_pipeline_of_the_usual_size_runs_on_a_card_that_fills_after_its_build(tmp_path):
    """Its batches in flight alone take more than is spare."""
    files = Photos(tmp_path, ragged=True).files

    def graph(device):
        images = fn.decoders.image(fn.readers.file(files=files * 64)[0], device=device)
        return fn.crop_mirror_normalize(fn.resize(images, size=(224, 224)))

    (expected,) = next(iter(Loader(make(lambda: graph("cpu"), batch_size=256), output="torch")))
    expected = expected.to(DEVICE)
    loader = Loader(make(lambda: graph("mixed"), batch_size=256, device_id=0), output="torch")
    with a_full_card():
        errors = [(images - expected).abs().max() for (images,) in loader]
        assert len(errors) == 8
        assert torch.stack(errors).max() <= 1


def test_padding_stays_on_the_device():
    rows = [torch.arange(1, n).numpy() for n in (3, 1, 6, 2)]
    pipe = make(lambda: fn.readers.indexed(rows, num_outputs=1).gpu(), device_id=0)
    ((padded,),) = Loader(pipe, output="torch", pad={0: -1})
    expected = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, -1)
    assert padded.device.type == DEVICE
    assert torch.equal(padded.cpu(), expected)

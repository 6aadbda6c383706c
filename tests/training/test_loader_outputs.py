import gc

import numpy as np
import pytest
from running import make

from stoker import Loader, fn, types

pytestmark = pytest.mark.filterwarnings("ignore:an output changes between an array and a list")


def pipeline(data, **options):
    def graph():
        files, labels = fn.readers.file(**data)
        ragged = fn.decoders.image(files)
        dense = fn.resize(ragged, size=(8, 8))
        half = fn.cast(dense, dtype=types.FLOAT16)
        constant = types.Constant(np.arange(3, dtype=np.float32))
        return dense, ragged, labels[0], labels[0] > 2, ragged > 99, half, ragged[:0], constant

    return make(graph, **options)


@pytest.fixture(params=["torch", "jax"])
def framework(request):
    module = pytest.importorskip(request.param)
    return request.param, module.Tensor if request.param == "torch" else module.Array


def test_outputs_equal_numpys_and_outlive_the_loader(data_set, framework):
    name, kind = framework
    data = data_set(9)
    batches = list(Loader(pipeline(data), output=name))
    gc.collect()
    assert [type(output) is list for output in batches[0]] == [0, 1, 0, 0, 1, 0, 1, 0]
    for batch, expected in zip(batches, Loader(pipeline(data)), strict=True):
        for output, wanted in zip(batch, expected, strict=True):
            pairs = zip(output, wanted, strict=True) if type(wanted) is list else [(output, wanted)]
            for array, values in pairs:
                assert isinstance(array, kind)
                np.testing.assert_array_equal(np.asarray(array), values, strict=True)


def test_a_replay_has_0d_outputs(data_set, framework):
    name, kind = framework
    label, above_two = Loader(pipeline(data_set(9)), output=name).replay(0, 5).outputs[2:4]
    assert isinstance(label, kind)
    assert (label.shape, label.item(), above_two.shape, above_two.item()) == ((), 5, (), True)


def test_changing_tensors_changes_no_later_batch(data_set):
    torch = pytest.importorskip("torch")
    loader = Loader(pipeline(data_set(24)), output="torch")
    for batch in loader:
        assert batch[-1].tolist() == [[0, 1, 2]] * 4
        batch[-1].zero_()
        assert torch.as_tensor(batch.valid).all()
        assert torch.equal(torch.as_tensor(batch.indices), batch[2].long())


def labels(loader):
    return [label for batch in loader for label in batch[2].tolist()]


def test_set_epoch_counts(data_set):
    data = pytest.importorskip("torch.utils.data")
    sampler = data.DistributedSampler(range(21), num_replicas=2, rank=1)
    loader = Loader(pipeline(data_set(21)), sampler=sampler, rank=1, world_size=2, output="torch")
    orders = set()
    for epoch in (0, 7, 2):
        sampler.set_epoch(epoch)
        assert len(loader) == 3
        assert labels(loader) == list(sampler)
        orders.add(tuple(sampler))
    assert len(orders) == 3


def test_other_samplers_of_pytorch(data_set):
    torch = pytest.importorskip("torch")
    files = data_set(9)
    for make_sampler in (
        lambda: torch.utils.data.RandomSampler(range(9)),
        lambda: torch.utils.data.WeightedRandomSampler([1, 0, 5, 2], 13),
        lambda: torch.utils.data.SubsetRandomSampler(torch.tensor([8, 1, 4])),
        lambda: torch.randperm(9),
    ):
        torch.manual_seed(0)
        expected = [int(index) for index in make_sampler()]
        torch.manual_seed(0)
        assert labels(Loader(pipeline(files), sampler=make_sampler())) == expected

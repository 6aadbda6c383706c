"""Loaders over data sets with code of their own: batches, their memory, and resuming."""

import copy
import io
import json
import multiprocessing
import pickle
import random
import re

import numpy as np
import pytest
import torch
from drop_in import assert_equal, seed_all
from pictures import photo
from PIL import Image
from torch.utils import data
from torchvision import datasets
from torchvision import transforms as T

from stoker.errors import DataError
from stoker.plugin.torchvision import DataLoader, accelerate

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:This process")

# A batch of four is large enough for pooled memory.
TRANSFORM = T.Compose([T.RandomResizedCrop(80), T.RandomHorizontalFlip(), T.ToTensor()])


def jpeg(number):
    photo(40, 50, number).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


class Photos(data.Dataset):
    """It draws from all three of the global generators."""

    def __init__(self, length=22):
        self.files, self.offset = [jpeg(x) for x in range(length)], 0

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        image = Image.open(io.BytesIO(self.files[index])).rotate(random.gauss(0, 9))
        tensor = TRANSFORM(image)
        if index % 3 == 0:
            tensor[:, :5] = np.random.normal()
        return {"image": tensor, "index": index + self.offset}


class Stream(data.IterableDataset):
    def __iter__(self):
        worker, photos = data.get_worker_info(), Photos()
        indices = list(range(22)[worker.id :: worker.num_workers] if worker else range(22))
        random.shuffle(indices)
        return map(photos.__getitem__, indices)


class Shuffled:
    """A sampler that draws from Python's generator."""

    def __iter__(self):
        yield from random.sample(range(22), 22)

    def __len__(self):
        return 22


class Eager:
    """A batch sampler that draws before it is asked for a batch."""

    def __iter__(self):
        return iter(torch.randperm(20).view(5, 4).tolist())

    def __len__(self):
        return 5


def accelerated(dataset, *arguments, **named):
    return data.DataLoader(accelerate(dataset), *arguments, **named)


def make(kind, dataset, settings):
    seed_all(3)
    named = {"batch_size": 4, **settings}
    if named.pop("generator", False):
        named["generator"] = torch.Generator().manual_seed(5)
    if "batch_sampler" in named:
        del named["batch_size"]
    elif not isinstance(dataset, data.IterableDataset):
        named.setdefault("shuffle", True)
    return kind(dataset, **named)


def mix(samples):
    first, second = (torch.stack([x["image"] for x in samples]) for _ in range(2))
    return first.mul_(random.random()), second, samples[0]["image"]


def set_offset(_):
    dataset = data.get_worker_info().dataset
    assert isinstance(dataset, Photos)
    dataset.offset = 100


WAYS = [
    {},
    {"num_workers": 2},
    {"num_workers": 3, "persistent_workers": True},
    {"num_workers": 2, "persistent_workers": True, "generator": True},
    {"generator": True, "drop_last": True},
    {"batch_size": None, "num_workers": 2},
]
OTHER_WAYS = [
    {"batch_sampler": Eager()},
    {"batch_sampler": Eager(), "num_workers": 2},
    {"sampler": Shuffled(), "shuffle": False, "num_workers": 2},
    {"collate_fn": list, "num_workers": 1},
    {"collate_fn": mix},
    {"collate_fn": mix, "num_workers": 2},
    {"num_workers": 2, "worker_init_fn": set_offset},
]


def name_of(value):
    return "-".join(value) if isinstance(value, dict) else value.__name__


@pytest.mark.parametrize("kind", [DataLoader, accelerated])
@pytest.mark.parametrize(
    ("dataset", "settings"),
    [(Photos, x) for x in WAYS + OTHER_WAYS] + [(Stream, x) for x in WAYS],
    ids=name_of,
)
def test_the_batches_are_the_stock_loaders(kind, dataset, settings):
    def run(kind):
        loader = make(kind, dataset(), settings)
        return [*loader, *loader, torch.rand(1)]  # Every batch is held to the end.

    assert_equal(run(kind), run(data.DataLoader))


@pytest.mark.parametrize("kind", [DataLoader, accelerated])
def test_spawned_workers_give_them_too_and_report(kind):
    settings = {"num_workers": 1, "multiprocessing_context": "spawn"}
    batches = list(loader := make(kind, Photos(), settings))
    assert_equal(batches, list(make(data.DataLoader, Photos(), {"num_workers": 1})))
    report = (loader if kind is DataLoader else loader.dataset).explain()
    assert "For each of 22 samples" in report
    assert re.search(r"decode +native +\d\.\d+ ms, 1\.00 times", report)
    assert "PyTorch's __setitem__ needed the pixels: 0.36 times" in report


def test_an_accelerated_data_set_passes_for_its_own():
    ours = accelerate(dataset := Photos())
    ours.offset = 7
    assert (isinstance(ours, Photos), len(ours), dataset.offset) == (True, 22, 7)
    assert accelerate(ours) is ours
    assert not hasattr(accelerate(Stream()), "__len__")
    for other in copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)):
        assert other[1]["index"] == 8
        assert "decode" in other.explain()
    assert DataLoader(dataset).dataset is dataset
    with pytest.raises(TypeError, match="needs a PyTorch data set"):
        accelerate(3)


def inode_behind(tensor):
    with open("/proc/self/maps") as maps:
        for span, *_, inode in (line.split()[:5] for line in maps):
            if tensor.data_ptr() in range(*(int(x, 16) for x in span.split("-"))):
                return inode
    return None


@pytest.mark.parametrize("kind", [DataLoader, accelerated])
def test_memory_is_used_again_but_never_under_a_view(kind):
    settings = {"num_workers": 1, "shuffle": False, "sampler": [*range(22)] * 5}
    inodes, views = set(), []
    for number, batch in enumerate(make(kind, Photos(), settings)):
        inodes.add(inode_behind(batch["image"]))
        views += [batch["image"][1].numpy()] * (number % 10 == 0)
    expected = [x["image"][1].numpy() for x in make(data.DataLoader, Photos(), settings)]
    assert_equal(views, expected[::10])
    assert len(inodes) <= 10


def test_a_forked_child_keeps_the_batch_that_it_holds():
    context, batches = (
        multiprocessing.get_context("fork"),
        iter(DataLoader(Photos(44), 4, num_workers=1)),
    )
    held, is_over = [next(batches)["image"]], context.Event()
    before = held[0].clone()
    child = context.Process(target=lambda: is_over.wait(60) and assert_equal(held[0], before))
    child.start()
    held.clear()
    assert sum(1 for _ in batches) == 10
    is_over.set()
    child.join()
    assert child.exitcode == 0


class Caching(Photos):
    def __init__(self):
        super().__init__(8)
        self.cache = {}

    def __getitem__(self, index):
        if index not in self.cache:
            self.cache[index] = super().__getitem__(index)
        return self.cache[index]


@pytest.mark.parametrize("kind", [DataLoader, accelerated])
@pytest.mark.parametrize(
    "settings", [{}, {"num_workers": 1, "persistent_workers": True}], ids=name_of
)
def test_changing_a_batch_leaves_the_data_sets_cache_alone(kind, settings):
    def run(kind):
        loader = make(kind, Caching(), settings)
        return [batch["image"].add_(1).clone() for _ in range(3) for batch in loader]

    assert_equal(run(kind), run(data.DataLoader))


def test_a_pinned_batch_is_written_where_it_will_stay(monkeypatch):
    pinned, empty = [], torch.empty

    def note_pinned(*arguments, pin_memory=False, **named):
        tensor = empty(*arguments, **named)
        pinned.extend([tensor] * pin_memory)
        return tensor

    monkeypatch.setattr(torch, "empty", note_pinned)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self, *_: self)
    batch = next(iter(DataLoader(Photos(), 4, pin_memory=True)))
    assert batch["image"].data_ptr() in [x.data_ptr() for x in pinned]


# Resuming.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for number in range(22):
        (root / f"{number:02}").mkdir()
        (root / f"{number:02}/a.jpg").write_bytes(jpeg(number))
    return lambda: datasets.ImageFolder(root, TRANSFORM)


def global_states():
    return torch.get_rng_state(), random.getstate(), np.random.get_state()


def restore_global_states(states):
    torch.set_rng_state(states[0])
    random.setstate(states[1])
    np.random.set_state(states[2])


@pytest.mark.parametrize("settings", WAYS[:5] + OTHER_WAYS[:3], ids=name_of)
@pytest.mark.parametrize("kind", ["graph", "indexed", "stream"])
@pytest.mark.parametrize("moment", ["middle", "peek", "last batch", "end"])
def test_a_resumed_run_equals_an_unbroken_one(folder, kind, settings, moment):
    if kind == "stream" and settings not in WAYS:
        settings = {"num_workers": 1, "persistent_workers": True, "drop_last": True}
    dataset = {"graph": folder, "indexed": Photos, "stream": Stream}[kind]
    unbroken = make(DataLoader, dataset(), settings)
    count, batches = len(list(unbroken)), iter(unbroken)
    for step in range(3 if moment in ("middle", "peek") else count):
        next(batches)
        if moment == "peek" and step == 2 and kind != "stream":
            next(iter(unbroken))
    if moment == "end":
        assert list(batches) == []
    state, states = json.loads(json.dumps(unbroken.state_dict())), global_states()
    rest = list(batches)
    epochs = [rest] * (bool(rest) or (kind, moment) == ("stream", "last batch"))
    epochs += [list(unbroken), torch.rand(1)]

    resumed = make(DataLoader, dataset(), settings)
    resumed.load_state_dict(state)
    restore_global_states(states)
    assert_equal([*(list(resumed) for _ in epochs[1:]), torch.rand(1)], epochs)


def test_a_peek_does_not_disturb_persistent_workers():
    def run(peeks):
        loader = make(DataLoader, Photos(), WAYS[3])
        return [(peeks and next(iter(loader)), batch)[1] for batch in loader]

    assert_equal(run(True), run(False))


def test_an_iterator_that_is_never_used_does_not_use_up_a_state():
    batches = iter(saver := make(DataLoader, Photos(), WAYS[3]))
    next(batches)
    (loader := make(DataLoader, Photos(), WAYS[3])).load_state_dict(saver.state_dict())
    iter(loader)
    assert_equal(list(loader), list(batches))


@pytest.mark.parametrize("damage", [{"workers": ["a b"]}, {"seeder": 3}, {"own_generators": [""]}])
def test_a_damaged_state_is_refused(damage):
    loader = DataLoader(Photos())
    with pytest.raises(DataError, match=f"its '{next(iter(damage))}' is"):
        loader.load_state_dict(loader.state_dict() | damage)


class Failing(Photos):
    def __getitem__(self, index):
        sample = super().__getitem__(index)
        if index == 2:
            raise KeyError(index)
        return sample


def test_the_draws_of_a_batch_that_failed_are_in_the_state():
    settings = {"num_workers": 2, "shuffle": False}
    batches = iter(saver := make(DataLoader, Failing(), settings))
    with pytest.raises(KeyError, match="in DataLoader worker process 0"):
        next(batches)
    (loader := make(DataLoader, Failing(), settings)).load_state_dict(saver.state_dict())
    assert_equal(list(loader), list(batches))


def draw_in_collating(samples):
    return torch.rand(1), random.random(), np.random.rand(), len(samples)


def test_a_collate_fn_on_threads_draws_as_if_it_were_in_a_worker(folder):
    def run(kind):
        loader = make(kind, folder(), {"num_workers": 2, "collate_fn": draw_in_collating})
        assert len({x[1] for x in [*loader, *loader]}) == 12
        return draw_in_collating([])

    assert_equal(run(DataLoader), run(data.DataLoader))
    loader = DataLoader(folder(), 11, num_workers=2, collate_fn=lambda _: data.get_worker_info().id)
    assert list(loader) == [0, 1]


@pytest.mark.filterwarnings("ignore::stoker.plugin.torchvision.NotNativeWarning")
@pytest.mark.parametrize("workers", [0, 1])
def test_data_sets_with_no_images(workers):
    chain = data.ChainDataset([Stream(), Stream()])
    assert len(list(DataLoader(chain, 4, num_workers=workers))) == 11
    ragged = [{"x": torch.ones(2, dtype=torch.bfloat16), "y": (np.arange(3), 1.5, b"z")}] * 3
    for dataset in ["a", "b", "c"], ragged:
        expected = list(data.DataLoader(dataset, 2))
        assert_equal(list(DataLoader(dataset, 2, num_workers=workers)), expected)


def test_an_array_of_a_batch_outlasts_its_move_to_shared_memory():
    batches = iter(DataLoader(Photos(60), 4, num_workers=1))
    batch = next(batches)["image"]
    array, before = batch.numpy(), batch.clone()
    batch.share_memory_()
    assert sum(1 for _ in batches) == 14
    assert_equal(array, before.numpy())


def test_a_sample_does_not_bring_its_batch_along():
    for workers in 0, 1:
        sample = next(iter(DataLoader(Photos(), 8, num_workers=workers, collate_fn=list)))[3]
        assert sample["image"].untyped_storage().nbytes() == sample["image"].nbytes

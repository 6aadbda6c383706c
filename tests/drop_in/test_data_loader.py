"""The drop-in loader against PyTorch's own."""

import contextlib
import gc
import itertools
import json
import multiprocessing
import os
import pickle
import re
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import torch
from drop_in import assert_same, in_memory, natively
from pictures import photo
from torch.utils import data
from torchvision import datasets, tv_tensors
from torchvision import transforms as v1
from torchvision.transforms import v2

from stoker.errors import DataError, ReadError, StateError
from stoker.plugin.torchvision import DataLoader, NotNativeWarning, _pinning

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:This process")

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
NORMALIZED = v1.Compose([v1.ToTensor(), v1.Normalize(MEAN, STD)])
CENTRED = v1.Compose([v1.ToTensor(), v1.Normalize(0.5, 0.5)])


@pytest.fixture
def root(tmp_path):
    for number in range(23):
        path = tmp_path / f"class {number % 4}/{number}.{'png' if number % 5 == 0 else 'jpg'}"
        path.parent.mkdir(exist_ok=True)
        photo(20, 24, number).convert("L" if number % 7 == 0 else "RGB").save(path)
    return tmp_path


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert (type(ours), len(ours)) == (type(theirs), len(theirs))
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert_same(ours, theirs)


def epochs(kind, dataset, *arguments, count=2, **named):
    torch.manual_seed(3)
    named = {key: x() if key == "generator" else x for key, x in named.items()}
    loader = kind(dataset, *arguments, **named)
    return [list(loader) for _ in range(count)]


def check(dataset, *arguments, **named):
    theirs = epochs(data.DataLoader, dataset, *arguments, **named)
    assert_alike(epochs(DataLoader, dataset, *arguments, **named), theirs)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"batch_size": 5, "shuffle": True, "num_workers": 2},
        {"batch_size": 5, "shuffle": True, "drop_last": True},
        {"batch_size": 5, "shuffle": True, "num_workers": 1, "persistent_workers": True},
        {"batch_size": 50, "drop_last": True},
        {"batch_size": 4, "shuffle": True, "generator": lambda: torch.Generator().manual_seed(1)},
        {"batch_size": 3, "sampler": [5, -1, 5, np.int64(0), torch.tensor(2)]},
        {"batch_size": 4, "sampler": data.WeightedRandomSampler(range(23), 30)},
        {"batch_size": 4, "sampler": data.DistributedSampler(range(23), 3, 1)},
        {"batch_sampler": [[1, 2], [3], [4, 5, 6, 7, 8], [9, 9], [0]]},
        {"batch_size": 4, "collate_fn": list},
        {"batch_size": 4, "collate_fn": tuple, "num_workers": 2, "persistent_workers": True},
        {"batch_size": 4, "pin_memory": False, "num_workers": 1, "prefetch_factor": 5},
    ],
    ids=lambda x: "-".join(x),
)
def test_arguments_are_obeyed_as_by_pytorch(root, arguments, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    check(datasets.ImageFolder(root, NORMALIZED), **arguments)


def test_each_family_of_data_sets(root):
    folder = datasets.ImageFolder(root, v1.ToTensor(), target_transform=lambda x: (x, x / 2))
    check(folder, 6)
    check(datasets.DatasetFolder(root, datasets.folder.pil_loader, ("png",), NORMALIZED), 2)
    check(in_memory(noise(9, 8, 8, 3), NORMALIZED, datasets.CIFAR100), 4, shuffle=True)
    for kind in (datasets.MNIST, datasets.FashionMNIST, datasets.EMNIST):
        check(in_memory(noise(9, 7, 7), CENTRED, kind), 4)
    extended = in_memory(noise(9, 7, 7), CENTRED, datasets.QMNIST, noise(9, 8).astype(int))
    for extended.compat in (True, False):
        check(extended, 4)


def test_subsets_and_concatenations(root):
    folder = datasets.ImageFolder(root, NORMALIZED)
    others = [datasets.ImageFolder(root, CENTRED), in_memory(noise(5, 20, 24, 3), NORMALIZED)]
    whole = data.ConcatDataset([data.Subset(folder, [3, -1, 3]), *others, folder])
    check(whole, 7, shuffle=True)
    check(data.random_split(whole, [0.6, 0.4])[1], 7, shuffle=True)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [v1.PILToTensor()],
        [v1.PILToTensor(), v1.ConvertImageDtype(torch.float32), v1.Normalize(MEAN, STD)],
        [v2.ToImage()],
        [v2.ToImage(), v2.ToDtype(torch.float32), v2.Normalize([128], [64]), v2.ToPureTensor()],
        [
            v2.ToImage(),
            v2.ToDtype({tv_tensors.Image: torch.float32}, True),
            v2.Normalize(MEAN, STD),
        ],
        [v1.ToTensor(), torch.nn.Sequential(v1.Normalize(MEAN, STD), v1.Normalize(1, 3))],
    ],
)
def test_conversions_of_every_level(steps):
    image = PIL.Image.fromarray(np.uint8(np.arange(256)).reshape(16, 16)).convert("RGB")
    assert_same(natively(v1.Compose(steps), [image])[0], v1.Compose(steps)(image))


def drawing():
    halve = v1.Compose([v1.Normalize(0, 2)])
    return v1.Compose([v1.ToTensor(), v1.RandomApply([halve], p=0.3)])


def test_containers_draw_as_they_are_told():
    white = PIL.Image.new("RGB", (1, 1), "white")
    choice = v2.RandomChoice([v2.Normalize([0], [x]) for x in (1, 2, 4)], p=[1, 2, 5])
    chosen = natively(v1.Compose([v1.ToTensor(), choice]), [white], 2000)
    counts = np.unique([x[0, 0, 0] for x in chosen], return_counts=True)[1]
    np.testing.assert_allclose(counts / 2000, [5 / 8, 2 / 8, 1 / 8], atol=0.04)
    assert np.mean([x[0, 0, 0] < 1 for x in natively(drawing(), [white], 2000)]) == pytest.approx(
        0.3, abs=0.04
    )


def test_the_seed_fixes_the_draws_and_threads_do_not_matter(root):
    dataset = datasets.ImageFolder(root, drawing())
    first, second = epochs(DataLoader, dataset, 23)
    assert not torch.equal(first[0][0], second[0][0])
    assert_alike(epochs(DataLoader, dataset, 23, num_workers=3), [first, second])


class Mirrored(v1.ToTensor):
    def __call__(self, image):
        return super().__call__(image).flip(2)


class Renamed(v1.Normalize):
    def __init__(self):
        super().__init__(MEAN, STD)


class WithIndex(datasets.ImageFolder):
    def __getitem__(self, index):
        return *super().__getitem__(index), index


def transposed(image):
    return image.transpose(PIL.Image.Transpose.TRANSPOSE)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    ("kind", "steps", "words"),
    [
        (datasets.ImageFolder, [transposed, v1.ToTensor()], "transposed: a graph cannot"),
        (datasets.ImageFolder, [v1.ToTensor(), Renamed(), v1.Lambda(torch.neg)], "Lambda: a graph"),
        (datasets.ImageFolder, [Mirrored()], "overrides ToTensor.__call__"),
        (WithIndex, [v1.ToTensor()], "WithIndex has a way of its own"),
    ],
)
def test_what_a_graph_cannot_hold_has_deferred_images(root, kind, steps, words, workers):
    dataset = kind(root, v1.Compose(steps))
    with warnings.catch_warnings():
        warnings.simplefilter("error", NotNativeWarning)
        check(dataset, 5, shuffle=True, num_workers=workers)
    assert words in DataLoader(dataset).explain()


class Counting(data.IterableDataset):
    def __iter__(self):
        return iter(range(5))


@pytest.mark.filterwarnings("ignore::stoker.plugin.torchvision.NotNativeWarning")
def test_streams_single_samples_and_spawned_workers(root):
    check(Counting(), 2)
    check(datasets.ImageFolder(root, NORMALIZED), None)
    dataset = datasets.ImageFolder(root, v1.Compose([v1.ToTensor(), torch.nn.Flatten()]))
    ours = epochs(DataLoader, dataset, 9, count=1, num_workers=1, multiprocessing_context="spawn")
    assert_alike(ours, epochs(data.DataLoader, dataset, 9, count=1))
    with pytest.raises(StateError, match="has indices"):
        DataLoader(Counting(), on_error="replace")


def test_explain_shows_each_step_and_then_its_time(root):
    loader = DataLoader(datasets.ImageFolder(root, v1.Compose([v1.ToTensor(), Renamed()])))
    steps = ["ImageFolder  native", "ToTensor     native", "Renamed      native"]
    assert loader.explain().splitlines() == steps
    list(loader)
    assert loader.explain().splitlines()[:4] == [*steps, "For each of 23 samples, on threads:"]
    assert re.search(r"decode +\d+\.\d+ ms", loader.explain())


def test_changes_between_epochs_are_seen(root):
    folder = datasets.ImageFolder(root, v1.Compose([v1.ToTensor(), v1.Normalize(0, 1)]))
    pixels = in_memory(noise(3, 20, 24, 3), NORMALIZED)
    dataset = data.ConcatDataset([folder, pixels])
    loader = DataLoader(dataset, 8)
    changes = [
        lambda: setattr(folder.transform.transforms[1], "std", 2),
        lambda: setattr(folder, "transform", NORMALIZED),
        folder.samples.reverse,
        lambda: pixels.data[1].fill(7),
        lambda: None,
    ]
    for change in changes:
        assert_alike(list(loader), list(data.DataLoader(dataset, 8)))
        change()


def test_iterators_are_independent_and_the_loader_can_be_copied(root):
    loader = DataLoader(datasets.ImageFolder(root, NORMALIZED), 5)
    whole = list(loader)
    assert len(iter(loader)) == len(loader) == 5
    for number, batch in enumerate(loader):
        assert_alike([batch, next(iter(loader))], [whole[number], whole[0]])
    assert number == 4
    assert_alike(list(pickle.loads(pickle.dumps(loader))), whole)


@pytest.mark.filterwarnings("ignore::stoker.plugin.torchvision.NotNativeWarning")
@pytest.mark.parametrize("seeded", [False, True])
@pytest.mark.parametrize(
    ("kind", "workers"), [(datasets.ImageFolder, 2), (WithIndex, 0), (WithIndex, 2)]
)
def test_a_state_resumes_the_epoch(root, kind, workers, seeded):
    def make():
        dataset = kind(root, NORMALIZED if kind is WithIndex else drawing())
        generator = torch.Generator().manual_seed(5) if seeded else None
        return DataLoader(dataset, 4, shuffle=True, num_workers=workers, generator=generator)

    loader = make()
    list(loader)
    batches = iter(loader)
    next(batches), next(batches)
    state = json.loads(json.dumps(loader.state_dict()))
    resumed = make()
    resumed.load_state_dict(state)

    assert (state["epoch"], state["batches"]) == (1, 2)
    assert_alike(list(resumed), list(batches))
    assert (resumed.state_dict()["epoch"], len(list(resumed))) == (2, 6)
    with pytest.raises(DataError, match="its batch_size is 4, not 5"):
        DataLoader(loader.dataset, 5).load_state_dict(state)


@pytest.mark.parametrize(
    ("kind", "last", "workers"),
    [(datasets.ImageFolder, [], 2), (datasets.ImageFolder, [abs], 2), (WithIndex, [], 0)],
)
def test_a_bad_file_is_an_error_or_is_replaced(root, kind, last, workers):
    dataset = kind(root, v1.Compose([v1.ToTensor(), *last]))
    good = [dataset[i] for i in range(23) if i != 7]
    with open(dataset.samples[7][0], "w") as file:
        file.write("<html>")
    loader = DataLoader(dataset, 5, num_workers=workers, on_error="replace")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        batches = [*loader, *loader]
        with pytest.raises(Exception, match=dataset.samples[7][0]):
            list(DataLoader(dataset, 5, num_workers=workers))

    pairs = [pair for batch in batches for pair in zip(batch[0], batch[1], strict=True)]
    assert len(pairs) == 46
    for image, label in pairs:
        assert any(x[1] == label and torch.allclose(x[0], image, atol=1e-6) for x in good)
    assert [error.index for error in loader.errors] == [7]
    assert sum("is replaced" in str(x.message) for x in caught) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_item_is_replaced_for_a_lack_of_memory():
    class Hungry(data.Dataset):
        def __len__(self):
            return 8

        def __getitem__(self, index):
            if index == 3:
                raise MemoryError
            return index

    with pytest.raises(MemoryError):
        list(DataLoader(Hungry(), 4, on_error="replace"))


@pytest.mark.parametrize("collate", [{}, {"collate_fn": list, "num_workers": 1}])
def test_the_epoch_goes_on_after_a_failed_batch(root, collate):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    expected = list(data.DataLoader(dataset, 5, **collate))
    open(dataset.samples[7][0], "w").close()
    batches = iter(DataLoader(dataset, 5, **collate))

    assert_alike(next(batches), expected[0])
    with pytest.raises(DataError, match="is empty"):
        next(batches)
    assert_alike(list(batches), expected[2:])
    with pytest.raises(IndexError, match="23"):
        list(DataLoader(dataset, 5, sampler=[1, 23], **collate))


def test_pinning_keeps_the_order_up_to_a_failure(monkeypatch):
    def batches():
        yield from range(3)
        raise DataError("bad")

    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    monkeypatch.setattr(_pinning, "pin_memory", lambda x: -x)
    assert list(_pinning.pinned(iter(range(3)))) == [0, -1, -2]
    results = _pinning.pinned(batches())
    assert [next(results) for _ in range(3)] == [0, -1, -2]
    with pytest.raises(DataError, match="bad"):
        next(results)


def test_a_forked_child_can_use_a_loader_that_has_run(root):
    loader = DataLoader(datasets.ImageFolder(root, NORMALIZED), 5, num_workers=2)
    whole = list(loader)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_alike(list(loader), whole), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert_alike(list(loader), whole)


@pytest.mark.parametrize("workers", [0, 1])
def test_loaders_side_by_side_shuffle_as_pytorchs(root, workers):
    def pairs(kind):
        torch.manual_seed(0)
        loader = kind(datasets.ImageFolder(root, NORMALIZED), 8, True, num_workers=workers)
        return list(zip(loader, loader, strict=True))

    assert_alike(pairs(DataLoader), pairs(data.DataLoader))


def test_each_epoch_draws_anew_with_persistent_workers(root):
    dataset = datasets.ImageFolder(root, drawing())
    results = epochs(DataLoader, dataset, 23, count=3, num_workers=1, persistent_workers=True)
    assert len({images.numpy().tobytes() for [(images, _)] in results}) == 3


def test_there_is_one_warning_where_nothing_is_gained():
    dataset = in_memory(noise(9, 8, 8, 3), v1.Compose([transposed, v1.ToTensor()]))
    with pytest.warns(NotNativeWarning, match="CIFAR10 in Python: .* transposed") as caught:
        check(dataset, 4, shuffle=True)
    assert len(caught) == 1


@pytest.mark.parametrize("is_planar", [False, True])
def test_pixels_that_move_between_epochs_are_seen(is_planar):
    pixels = noise(4, 3, 8, 8).transpose(0, 2, 3, 1) if is_planar else noise(4, 8, 8, 3)
    dataset = in_memory(pixels, NORMALIZED)
    loader = DataLoader(dataset, 4)
    list(loader)
    pixels[:] = pixels[:, ::-1]
    assert_alike(list(loader), list(data.DataLoader(dataset, 4)))
    dataset.data = pixels.swapaxes(1, 2)
    assert_alike(list(loader), list(data.DataLoader(dataset, 4)))


@pytest.mark.parametrize("is_planar", [False, True])
def test_pictures_in_memory_are_not_copied_without_need(is_planar):
    pixels = noise(999, 3, 64, 64).transpose(0, 2, 3, 1) if is_planar else noise(999, 64, 64, 3)
    loader = DataLoader(in_memory(pixels, NORMALIZED), 4)
    if is_planar:  # These are interleaved, once.
        next(iter(loader))
    tracemalloc.start()
    next(iter(loader))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < pixels.nbytes / 4


def test_threads_share_out_an_epoch(root):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(list, [iter(DataLoader(dataset))] * 4))
    got = [images.numpy().tobytes() for share in shares for images, _ in share]
    assert sorted(got) == sorted(image.numpy().tobytes() for image, _ in DataLoader(dataset))


def test_an_iterator_goes_on_after_ctrl_c(root):
    def interrupt_once(target):
        if next(calls) == 12:
            raise KeyboardInterrupt
        return target

    dataset = datasets.ImageFolder(root, drawing())
    [whole] = epochs(DataLoader, dataset, 5, True, count=1)
    dataset.target_transform, calls = interrupt_once, itertools.count()
    torch.manual_seed(3)
    batches = iter(DataLoader(dataset, 5, True))
    before = [next(batches), next(batches)]
    with pytest.raises(KeyboardInterrupt):
        next(batches)
    assert_alike([*before, *batches], whole)


@pytest.mark.parametrize("collate", [{}, {"collate_fn": list, "persistent_workers": True}])
def test_a_distributed_sampler_is_told_its_epoch(root, collate):
    def run(kind):
        dataset = datasets.ImageFolder(root, NORMALIZED)
        sampler = data.DistributedSampler(dataset, 2, 1)
        loader = kind(dataset, 5, sampler=sampler, num_workers=1, **collate)
        for epoch in range(3):
            sampler.set_epoch(epoch)
            yield list(loader)

    assert_alike(list(run(DataLoader)), list(run(data.DataLoader)))


@pytest.mark.parametrize(
    ("sampler", "words"),
    [
        (data.DistributedSampler(range(23), 5, 0), "its world_size is 2, not 5"),
        (data.DistributedSampler(range(23), 2, 0, drop_last=True), "sampler_length is 12, not 11"),
    ],
)
def test_a_state_from_mid_epoch_needs_the_same_sharding(root, sampler, words):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    saver = DataLoader(dataset, 2, sampler=data.DistributedSampler(dataset, 2, 0))
    loader = DataLoader(dataset, 2, sampler=sampler)
    batches = iter(saver)
    next(batches)
    with pytest.raises(DataError, match=words):
        loader.load_state_dict(saver.state_dict())
    with pytest.warns(UserWarning, match=f"starts its epoch again: .*{words}"):
        loader.load_state_dict(saver.state_dict(), strict=False)
    assert len(list(loader)) == len(loader)
    list(batches)
    loader.load_state_dict(saver.state_dict())


COLLATED_OR_NOT = [{}, {"collate_fn": list, "num_workers": 1}]


@pytest.mark.parametrize("collate", COLLATED_OR_NOT)
def test_a_relative_root_outlasts_a_chdir(root, collate, monkeypatch):
    monkeypatch.chdir(root.parent)
    loader = DataLoader(datasets.ImageFolder(root.name, NORMALIZED), 5, **collate)
    whole = list(loader)
    monkeypatch.chdir(root)
    assert_alike(list(loader), whole)


@pytest.mark.filterwarnings("ignore:the data set's folder")
@pytest.mark.parametrize("collate", COLLATED_OR_NOT)
@pytest.mark.parametrize("first", [[], [transposed]], ids=["graph", "deferred"])
def test_an_outage_at_the_start_of_an_epoch_is_waited_for(root, collate, first):
    dataset = datasets.ImageFolder(root, v1.Compose([*first, NORMALIZED]))
    whole = list(data.DataLoader(dataset, 5, **collate))
    away = root.rename(f"{root} away")
    (timer := threading.Timer(0.5, away.rename, [root])).start()
    loader = DataLoader(dataset, 5, on_error="replace", **collate)
    assert_alike(list(loader), whole)
    timer.join()
    assert loader.errors == []


def test_an_outage_that_lasts_raises_and_counts_no_file_as_bad(root, monkeypatch):
    monkeypatch.setenv("STOKER_RETRY_SECONDS", "1")
    loader = DataLoader(datasets.ImageFolder(root, NORMALIZED), 5, on_error="replace")
    root.rename(f"{root} away")
    with pytest.warns(RuntimeWarning, match="up to 1 s"), pytest.raises(ReadError) as caught:
        list(loader)
    assert caught.value.retryable
    assert loader.errors == []


@pytest.mark.filterwarnings("error:the data set's folder")
def test_a_root_that_never_held_the_files_is_not_waited_for(root):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    dataset.root = root / "nowhere"
    check(dataset, 5)
    del dataset.extensions  # as if a constructor of its own had made the list
    dataset.samples = [(dataset.root / "0.jpg", 0)]
    with pytest.raises(ReadError, match=r"0\.jpg"):
        list(DataLoader(dataset))


def test_a_collate_fn_alone_brings_in_no_processes(root):
    loader = DataLoader(datasets.ImageFolder(root, NORMALIZED), 5, num_workers=2)
    loader.collate_fn = lambda samples: os.getpid()
    assert set(loader) == {os.getpid()}


def test_a_label_stays_with_its_image_if_the_samples_change_in_mid_epoch(root):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    expected, batches = list(data.DataLoader(dataset, 2)), iter(DataLoader(dataset, 2))
    first = next(batches)
    dataset.samples.reverse()
    assert_alike([first, *batches], expected)


def set_transform(_):
    data.get_worker_info().dataset.transform = CENTRED


def test_a_worker_init_fn_takes_a_folder_off_the_threads_only_if_it_changes_it(root):
    dataset = datasets.ImageFolder(root, NORMALIZED)
    check(dataset, 5, True, num_workers=2, worker_init_fn=set_transform)
    seeded = DataLoader(dataset, num_workers=2, worker_init_fn=np.random.seed)
    assert "Python" not in seeded.explain()


@pytest.mark.parametrize("last", [[], [abs]], ids=["graph", "deferred"])
def test_an_epoch_that_ends_in_an_exception_leaves_nothing_running(root, last):
    dataset = datasets.ImageFolder(root, v1.Compose([NORMALIZED, *last]))
    open(dataset.samples[7][0], "w").close()
    loader, before = DataLoader(dataset, 5, num_workers=2), set(os.listdir("/proc/self/task"))
    gc.disable()
    try:
        for _ in range(3):
            with contextlib.suppress(DataError):
                list(loader)
        for _ in range(500):  # The threads of a queue end by themselves.
            if not (left := set(os.listdir("/proc/self/task")) - before):
                break
            time.sleep(0.01)
        assert not left
    finally:
        gc.enable()

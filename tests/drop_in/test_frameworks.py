"""The data code of other libraries, unchanged: PyTorch's very batches, and from native code."""

import importlib.util
import multiprocessing
import tarfile
from types import SimpleNamespace

import pytest
import torch
from drop_in import assert_equal, seed_all
from lightning_runs import fit, lightning_advises
from torch.utils.data import DistributedSampler
from torchvision import datasets
from training_code import (
    TRAIN,
    VAL,
    Photos,
    StockLoader,
    Stream,
    assert_native,
    two_epochs,
    with_and_without_workers,
)

from stoker.plugin.torchvision import DataLoader, accelerate

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


# timm

TIMM_RECIPES = {
    "val": {},
    "train": {"is_training": True, "re_prob": 0.5, "re_mode": "pixel", "interpolation": "random"},
    "randaugment": {"is_training": True, "auto_augment": "rand-m9-mstd0.5-inc1"},
    "augmix": {"is_training": True, "auto_augment": "augmix-m5-w4-d2", "num_aug_splits": 3},
    "multi_epochs": {"is_training": True, "use_multi_epochs_loader": True},
}


def timm_loader(folder, wrap=lambda dataset: dataset, **options):
    data = pytest.importorskip("timm.data")
    dataset = data.create_dataset("", str(folder))
    if splits := options.get("num_aug_splits"):
        dataset = data.AugMixDataset(dataset, splits)
    options = {"device": torch.device("cpu"), "num_workers": 2} | options
    return data.create_loader(wrap(dataset), (3, 32, 32), 4, **options)


@pytest.mark.parametrize("prefetches", [False, True])
@pytest.mark.parametrize("recipe", TIMM_RECIPES)
def test_timm_with_an_accelerated_data_set(folder, recipe, prefetches):
    options = TIMM_RECIPES[recipe] | {"use_prefetcher": prefetches}
    ours = timm_loader(folder, accelerate, **options)
    assert_equal(two_epochs(ours), two_epochs(timm_loader(folder, **options)))
    assert_native(ours.dataset)


@pytest.mark.parametrize("prefetches", [False, True])
@pytest.mark.parametrize("recipe", TIMM_RECIPES)
def test_timm_with_our_class_assigned_after_its_import(folder, monkeypatch, recipe, prefetches):
    options = TIMM_RECIPES[recipe] | {"use_prefetcher": prefetches}
    theirs = two_epochs(timm_loader(folder, **options))
    monkeypatch.setattr(torch.utils.data, "DataLoader", DataLoader)
    ours = timm_loader(folder, **options)
    assert_equal(two_epochs(ours), theirs)
    if recipe != "multi_epochs":  # That class was derived from PyTorch's as timm was imported.
        assert_native(ours.loader if prefetches else ours)


@pytest.mark.filterwarnings("ignore:unclosed file")  # timm leaves that to the collector.
@with_and_without_workers
def test_timm_with_our_class_assigned_before_its_import(folder, monkeypatch, workers):
    options = TIMM_RECIPES["multi_epochs"] | {"num_workers": workers}
    theirs = two_epochs(timm_loader(folder, **options))
    monkeypatch.setattr(torch.utils.data, "DataLoader", DataLoader)
    spec = importlib.util.find_spec("timm.data.loader")
    spec.loader.exec_module(imported_now := importlib.util.module_from_spec(spec))
    monkeypatch.setattr("timm.data.create_loader", imported_now.create_loader)
    ours = timm_loader(folder, **options)
    assert_equal(two_epochs(ours), theirs)
    assert_native(ours.loader)


# open_clip


def clip_transform(is_train, **options):
    return pytest.importorskip("open_clip").image_transform(32, is_train, **options)


def tokenize(texts):
    return torch.tensor([[len(text)] for text in ([texts] if isinstance(texts, str) else texts)])


@pytest.mark.filterwarnings("ignore:Unused augmentation")  # It does use them.
@pytest.mark.parametrize(
    ("is_train", "options"),
    [
        (True, {}),
        (True, {"aug_cfg": {"color_jitter": (0.3, 0.3, 0.3, 0.1), "color_jitter_prob": 0.8}}),
        (True, {"aug_cfg": {"gray_scale_prob": 0.5}}),
        (True, {"aug_cfg": {"use_timm": True, "re_prob": 0.5}}),
        (False, {"resize_mode": "shortest"}),
        (False, {"resize_mode": "longest"}),
        (False, {"resize_mode": "squash"}),
    ],
)
def test_open_clip_transforms(folder, is_train, options):
    dataset = Photos(folder, clip_transform(is_train, **options))
    ours = DataLoader(dataset, 4)
    assert_equal(two_epochs(ours), two_epochs(StockLoader(dataset, 4)))
    assert_native(ours)


def test_open_clip_csv_data_set(folder, tmp_path):
    data = pytest.importorskip("open_clip_train.data")
    rows = [f"{path}\t{'a' * (i + 1)}" for i, path in enumerate(Photos(folder).paths)]
    (table := tmp_path / "train.csv").write_text("\n".join(["path\ttitle", *rows]))
    dataset = data.CsvDataset(table, clip_transform(True), "path", "title", tokenizer=tokenize)
    ours, theirs = (x(dataset, 4, shuffle=True, num_workers=2) for x in (DataLoader, StockLoader))
    assert_equal(two_epochs(ours), two_epochs(theirs))
    assert_native(ours)


@pytest.mark.filterwarnings("ignore:unclosed file")  # webdataset leaves that to the collector.
@with_and_without_workers
def test_open_clip_shards(folder, tmp_path, workers):
    """The pipeline for evaluation, since that for training seeds its shuffle by the clock."""
    data = pytest.importorskip("open_clip_train.data")
    params = pytest.importorskip("open_clip_train.params")
    (caption := tmp_path / "caption").write_text("a picture")
    for label in "01":
        with tarfile.open(tmp_path / f"{label}.tar", "w") as shard:
            for path in sorted((folder / label).iterdir()):
                shard.add(path, path.name)
                shard.add(caption, f"{path.stem}.txt")
    flags = [f"--val-data={tmp_path}/{{0..1}}.tar", "--batch-size=4", "--workers=0"]
    traits = SimpleNamespace(naflex_text_in_token_budget=False, variable_text=False)
    text = {"tokenizer": tokenize, "model_traits": traits}
    found = data.get_wds_dataset(params.parse_args(flags), clip_transform(True), False, **text)
    pipeline = found.dataloader.pipeline[0].dataset
    ours, theirs = (x(pipeline, None, num_workers=workers) for x in (DataLoader, StockLoader))
    assert_equal(two_epochs(ours), two_epochs(theirs))
    assert_native(ours)


# lightly


@with_and_without_workers
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SimCLRTransform", {"input_size": 32}),
        ("DINOTransform", {"global_crop_size": 32, "local_crop_size": 16, "n_local_views": 3}),
    ],
)
def test_lightly(folder, name, options, workers):
    transform = getattr(pytest.importorskip("lightly.transforms"), name)(**options)
    dataset = pytest.importorskip("lightly.data").LightlyDataset(str(folder), transform)
    ours, theirs = (x(dataset, 4, True, num_workers=workers) for x in (DataLoader, StockLoader))
    assert_equal(two_epochs(ours), two_epochs(theirs))
    assert_native(ours)


# Lightning


@lightning_advises
@with_and_without_workers
@pytest.mark.parametrize("distributed", [False, True])
def test_lightning_fits(folder, tmp_path, workers, distributed):
    (ours, used), (theirs, _) = (
        fit(x(Photos(folder), 4, True, num_workers=workers), tmp_path, distributed=distributed)
        for x in (DataLoader, StockLoader)
    )
    assert_equal(ours, theirs)
    assert isinstance(used.sampler, DistributedSampler) == distributed
    assert_native(used)


@lightning_advises
def test_lightning_ends_persistent_workers(folder, tmp_path):
    for kind in (StockLoader, DataLoader):
        before = set(multiprocessing.active_children())
        loader = kind(Photos(folder), 8, num_workers=2, persistent_workers=True)
        fit(loader, tmp_path)
        assert set(multiprocessing.active_children()) <= before, kind


RESUMED = {
    "indexed": lambda folder: (Photos(folder), {"shuffle": True}),
    "persistent": lambda folder: (Photos(folder), {"shuffle": True, "persistent_workers": True}),
    "distributed": lambda folder: (Photos(folder), {"batch_size": 2}),
    "stream": lambda folder: (Stream(folder), {}),
    "graph": lambda folder: (datasets.ImageFolder(folder, TRAIN), {"shuffle": True}),
}


@lightning_advises
@pytest.mark.parametrize(("checkpoint", "steps"), [("step=5", 5), ("step=4", 4)])
@pytest.mark.parametrize("case", RESUMED)
def test_lightning_resumes_as_if_unbroken(folder, tmp_path, case, checkpoint, steps):
    """An epoch has four batches. Lightning does not save PyTorch's global generator."""

    def run(resume=None):
        dataset, options = RESUMED[case](folder)
        options = {"batch_size": 4, "generator": torch.Generator().manual_seed(0)} | options
        loader = DataLoader(dataset, num_workers=2, **options)
        return fit(loader, tmp_path, resume, case == "distributed")[0]

    unbroken, resumed = run(), run(checkpoint)
    assert [x[1].tolist() for x in resumed] == [x[1].tolist() for x in unbroken[steps:]]
    assert_equal(resumed, unbroken[steps:])


@lightning_advises
@pytest.mark.parametrize("case", ["indexed", "stream"])
def test_lightning_goes_on_from_the_end_of_an_epoch(folder, tmp_path, case):
    """It hands no state to a loader then, so the epochs are whole, but have another order."""

    def indices(resume=None):
        dataset, options = RESUMED[case](folder)
        seen, _ = fit(DataLoader(dataset, 4, **options), tmp_path, resume)
        return sorted(index for _, batch in seen for index in batch.tolist())

    assert indices() == sorted([*range(16)] * 3)
    assert indices("epoch=0") == sorted([*range(16)] * 2)


# Subclasses


class Forever:
    def __init__(self, batches):
        self.batches = batches

    def __iter__(self):
        while True:
            yield from self.batches


def endless(base):
    class Endless(base):
        """Keeps one iterator, and so its workers, through all epochs, as YOLO's loader does."""

        def __init__(self, *arguments, **named):
            super().__init__(*arguments, **named)
            object.__setattr__(self, "batch_sampler", Forever(self.batch_sampler))
            self.running = super().__iter__()

        def __len__(self):
            return len(self.batch_sampler.batches)

        def __iter__(self):
            return (next(self.running) for _ in range(len(self)))

        def reset(self):
            self.running = self._get_iterator()

    return Endless


@with_and_without_workers
def test_a_subclass_that_keeps_its_iterator_and_resets_it(folder, workers):
    def run(base):
        seed_all(0)
        loader = endless(base)(Photos(folder), 4, shuffle=True, num_workers=workers)
        batches = [*loader, *loader]
        loader.dataset.transform = VAL
        loader.reset()
        assert len(getattr(loader.running, "_workers", [])) == workers
        return loader, [*batches, *loader]

    (loader, ours), (_, theirs) = run(DataLoader), run(StockLoader)
    assert_equal(ours, theirs)
    assert_native(loader)

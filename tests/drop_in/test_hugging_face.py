"""Hugging Face's datasets, image processors, Trainer and Accelerate, with nothing downloaded."""

import pytest
import torch
from drop_in import assert_equal, seed_all
from torchvision import datasets
from training_code import (
    TRAIN,
    Photos,
    StockLoader,
    Stream,
    assert_native,
    two_epochs,
    with_and_without_workers,
)

from stoker.plugin.torchvision import DataLoader, accelerate

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture
def photos(folder):
    return Photos(folder)


def table_of(photos, as_bytes=False):
    library = pytest.importorskip("datasets")
    images = [{"bytes": x.read_bytes(), "path": None} if as_bytes else str(x) for x in photos.paths]
    table = library.Dataset.from_dict({"image": images, "label": [0, 1] * (len(images) // 2)})
    return table.cast_column("image", library.Image())


def add_pixels(rows):
    rows["pixel_values"] = [TRAIN(image.convert("RGB")) for image in rows["image"]]
    return rows


def collate(rows):
    return {
        "pixel_values": torch.stack([row["pixel_values"] for row in rows]),
        "labels": torch.tensor([row["label"] for row in rows]),
    }


@with_and_without_workers
@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_table_with_a_transform(photos, as_bytes, workers):
    table = table_of(photos, as_bytes).with_transform(add_pixels)
    options = {"shuffle": True, "num_workers": workers, "collate_fn": collate}
    ours = DataLoader(table, 4, **options)
    assert_equal(two_epochs(ours), two_epochs(StockLoader(table, 4, **options)))
    assert_native(ours)


def test_a_streamed_table(photos):
    def transformed(row):
        return {"pixel_values": TRAIN(row["image"].convert("RGB"))}

    table = table_of(photos).to_iterable_dataset(2).map(transformed, remove_columns="image")
    ours, theirs = (x(table, 4, num_workers=2) for x in (DataLoader, StockLoader))
    assert_equal(two_epochs(ours), two_epochs(theirs))
    assert_native(ours)


def train(table, output, workers):
    """The batches that the model was given."""
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("accelerate")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.ViTConfig(image_size=32, num_attention_heads=1, **sizes)
    model, seen = transformers.ViTForImageClassification(config), []
    model.register_forward_pre_hook(
        lambda _, __, inputs: seen.append([inputs["pixel_values"], inputs["labels"]]),
        with_kwargs=True,
    )
    arguments = transformers.TrainingArguments(
        output,
        per_device_train_batch_size=4,
        num_train_epochs=2,
        dataloader_num_workers=workers,
        remove_unused_columns=False,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    transformers.Trainer(model, arguments, collate, train_dataset=table).train()
    assert len(seen) == 8
    return seen


@with_and_without_workers
def test_the_trainer(photos, tmp_path, workers):
    table = table_of(photos)
    fast = accelerate(table).with_transform(add_pixels)
    theirs = train(table.with_transform(add_pixels), tmp_path, workers)
    assert_equal(train(fast, tmp_path, workers), theirs)
    assert_native(fast)


@pytest.mark.parametrize("back_end", ["", "Pil"], ids=["torchvision", "pillow"])
@pytest.mark.parametrize("model", ["ViT", "CLIP", "ConvNext", "Siglip", "Bit", "Beit"])
def test_an_image_processor_in_the_data_set(photos, model, back_end):
    kind = getattr(pytest.importorskip("transformers"), f"{model}ImageProcessor{back_end}")
    processor = kind(size={"shortest_edge": 64}) if model == "ConvNext" else kind()
    photos.transform = lambda image: processor(image, return_tensors="pt")["pixel_values"][0]
    ours = DataLoader(photos, 4)
    assert_equal(list(ours), list(StockLoader(photos, 4)))
    assert_native(ours)


@pytest.mark.parametrize("name", ["CLIPImageProcessor", "CLIPImageProcessorPil"])
def test_an_image_processor_on_the_rows_of_a_table(photos, name):
    processor = getattr(pytest.importorskip("transformers"), name)()
    table = table_of(photos).with_transform(lambda x: processor(x["image"], return_tensors="pt"))
    ours = DataLoader(table, 4)
    assert_equal(list(ours), list(StockLoader(table, 4)))
    assert_native(ours)


# Accelerate


@pytest.fixture
def accelerator():
    return pytest.importorskip("accelerate").Accelerator(cpu=True)


KINDS = {
    "indexed": lambda folder: (Photos(folder), True),
    "stream": lambda folder: (Stream(folder), False),
    "image_folder": lambda folder: (datasets.ImageFolder(folder, TRAIN), True),
}


@with_and_without_workers
@pytest.mark.parametrize("kind", KINDS)
def test_a_prepared_loader(folder, accelerator, kind, workers):
    dataset, shuffles = KINDS[kind](folder)
    ours, theirs = (x(dataset, 4, shuffles, num_workers=workers) for x in (DataLoader, StockLoader))
    assert_equal(*(two_epochs(accelerator.prepare(x)) for x in (ours, theirs)))
    assert_native(ours)


@with_and_without_workers
@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize("kind", ["indexed", "stream"])
def test_skipping_first_batches(folder, accelerator, kind, is_prepared, workers):
    def rest(loader):
        seed_all(0)
        loader = accelerator.prepare(loader) if is_prepared else loader
        return list(accelerator.skip_first_batches(loader, 1))

    dataset, shuffles = KINDS[kind](folder)
    ours, theirs = (x(dataset, 4, shuffles, num_workers=workers) for x in (DataLoader, StockLoader))
    assert_equal(rest(ours), rest(theirs))
    assert_native(ours)


def test_pytorchs_loaders_are_still_prepared_once_our_class_is_assigned(accelerator, monkeypatch):
    stock = StockLoader(range(3))
    assert not isinstance(stock, DataLoader)
    monkeypatch.setattr(torch.utils.data, "DataLoader", DataLoader)
    assert accelerator.prepare(stock) is not stock

"""The readers of tables, on what `datasets` makes."""

import os
import pickle

import numpy as np
import pytest
from pictures import photo
from running import make
from tables import first_outputs, loader

from stoker import errors, fn

# Not the whole Hub: another test downloads a model.
os.environ |= {"HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
datasets = pytest.importorskip("datasets")
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")


@pytest.fixture
def pairs(tmp_path):
    rows = {
        "id": range(12),
        "image": [photo(8, 8 + i, i) for i in range(12)],
        "caption": [f"née {i}" for i in range(12)],
        "grid": [np.full((2, 3), i, np.float32) for i in range(12)],
    }
    features = {
        "id": datasets.ClassLabel(num_classes=12),
        "image": datasets.Image(),
        "caption": datasets.Value("string"),
        "grid": datasets.Array2D((2, 3), "float32"),
    }
    made = datasets.Dataset.from_dict(rows, datasets.Features(features))
    made.save_to_disk(tmp_path / "saved", num_shards=2)
    return datasets.load_from_disk(tmp_path / "saved")


def assert_reads(dataset, read, image="image"):
    def graph():
        data, *others = read([image, "id", "caption", "grid"])
        return fn.decoders.image(data), *others

    got = [row for batch in loader(graph, ragged=[0]) for row in zip(*batch, strict=True)]
    for (picture, number, caption, grid), row in zip(got, dataset, strict=True):
        np.testing.assert_array_equal(picture, row["image"])
        assert (number, caption, grid.tolist()) == (row["id"], row["caption"], row["grid"])


CHANGES = {
    "none": lambda x: x,
    "slice": lambda x: x.select(range(3, 10)),
    "select": lambda x: x.select([7, 1, 1, 11]),
    "shuffle and filter": lambda x: x.shuffle(seed=1).filter(lambda row: row["id"] % 3 > 0),
    "concatenate": lambda x: datasets.concatenate_datasets([x.shuffle(seed=2), x.take(4)]),
    "split": lambda x: x.train_test_split(0.5, seed=0)["test"],
    "other column": lambda x: x.remove_columns("caption").add_column(
        "caption", list("abcdefghijkl")
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_data_set_keeps_its_selection_and_order(pairs, change):
    dataset = change(pairs)
    assert_reads(dataset, lambda columns: fn.readers.arrow(dataset, columns), "image.bytes")


def test_select_and_errors_count_the_data_sets_own_rows():
    dataset = datasets.Dataset.from_dict({"x": [None, 1, 2, 3]}).select([3, 2, 0, 1])
    batches = loader(lambda: fn.readers.arrow(dataset, "x", select=[1, 2, 3]), on_error="replace")
    with pytest.warns(errors.BadSampleWarning, match='row 2, column "x"'):
        assert first_outputs(batches) == [2, 1]


def test_its_parquet_files(pairs, tmp_path):
    pairs.to_parquet(tmp_path / "a.parquet", batch_size=5)
    for image in ("image", "image.bytes"):
        assert_reads(pairs, lambda names: fn.readers.parquet(tmp_path / "a.parquet", names), image)


def test_a_folder_of_images_has_only_paths(tmp_path):
    for i in range(4):
        (tmp_path / "photos" / "ab"[i % 2]).mkdir(parents=True, exist_ok=True)
        photo(8, 8, i).save(tmp_path / "photos" / "ab"[i % 2] / f"{i}.png")
    dataset = datasets.load_dataset(
        "imagefolder", data_dir=tmp_path / "photos", cache_dir=tmp_path / "cache", split="train"
    )
    ((images,),) = loader(lambda: fn.decoders.image(fn.readers.arrow(dataset, "image")))
    np.testing.assert_array_equal(images, [row["image"] for row in dataset])
    with pytest.raises(errors.DataError, match='only a path, name the column "image"'):
        make(lambda: fn.readers.arrow(dataset, "image.bytes")).run()


def test_a_pickle_refers_to_the_files(pairs):
    pipe = make(lambda: fn.readers.arrow(pairs.select([5, 2]), "id"), batch_size=2)
    pipe.build()
    assert b"PNG" not in (pickled := pickle.dumps(pipe))
    assert pickle.loads(pickled).run()[0].as_array().tolist() == [5, 2]


def test_what_is_no_table_gets_advice(pairs):
    with pytest.raises(TypeError, match="pick one of its splits: train"):
        fn.readers.arrow(datasets.DatasetDict(train=pairs), "id")
    with pytest.raises(TypeError, match="without streaming"):
        fn.readers.arrow(pairs.to_iterable_dataset(), "id")

"""Pairing the files of two folders by their names."""

import numpy as np
import pytest
from containers import read_all
from data_sets import write_files, write_zip
from running import feed, make

import stoker
from stoker import Loader, fn

KEYS = ["1", "10", "2", "deep/1.5"]


@pytest.fixture(autouse=True)
def among_the_files(tmp_path, monkeypatch):
    write_files(tmp_path, [f"images/{x}.jpg" for x in KEYS] + [f"masks/{x}_mask.png" for x in KEYS])
    monkeypatch.chdir(tmp_path)


def paired(reader=None, **arguments):
    def graph():
        own = reader or {"file_root": "images", "flat": True, "random_shuffle": True}
        images, _ = fn.readers.file(name="reader", **own)
        usual = {"file_root": "masks", "pattern": "*_mask.png"}
        return images, fn.io.file.read_paired(images, **usual | arguments)

    return graph


def texts(samples):
    return sorted(tuple(part.tobytes().decode() for part in sample) for sample in samples)


PAIRS = sorted((f"images/{x}.jpg", f"masks/{x}_mask.png") for x in KEYS)


@pytest.mark.parametrize("root", ["masks", "masks.zip", "masks.zip/masks"])
def test_shuffled_samples_get_their_own_masks(root):
    write_zip("masks.zip", [mask for _, mask in PAIRS])
    assert texts(read_all(paired(file_root=root))) == PAIRS


def test_suffixes_prefixes_and_absolute_paths(tmp_path):
    write_files(tmp_path, ["a_left.png", "masks/gt_a.tif"])
    reader = {"files": [tmp_path / "a_left.png"]}
    graph = paired(reader, pattern="gt_*.tif", strip_suffix="_left")
    assert texts(read_all(graph)) == [("a_left.png", "masks/gt_a.tif")]
    assert make(graph).run()[1][0].source_info() == "gt_a.tif"


def test_a_missing_mask_is_a_bad_sample(tmp_path):
    (tmp_path / "masks/2_mask.png").unlink()
    with pytest.raises(stoker.Error, match=r"masks/2_mask\.png"):
        read_all(paired())
    with pytest.warns(UserWarning, match=r"2_mask\.png"):
        (batch,) = Loader(make(paired()), on_error="replace", seed=0)
    assert set(texts(zip(*batch, strict=True))) == {x for x in PAIRS if x[0] != "images/2.jpg"}


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (paired(pattern="mask.png"), r"must have one \*"),
        (paired(strip_suffix="_left"), "does not end in `strip_suffix`"),
        (
            lambda: fn.io.file.read_paired(feed([np.zeros(1)] * 4), file_root=".", pattern="*"),
            "must come from a reader of files",
        ),
    ],
)
def test_refusals(graph, message):
    with pytest.raises(stoker.Error, match=message):
        make(graph).run()


def two_readers(*roots):
    return make(lambda: tuple(fn.readers.file(file_root=x, flat=True)[0] for x in roots))


def test_two_readers_whose_names_sort_differently_earn_one_warning():
    with pytest.warns(UserWarning, match=r'"1.jpg" comes with "10_mask.png".*read_paired') as seen:
        two_readers("images", "masks", "masks").run()
    assert len(seen) == 1


@pytest.mark.parametrize(
    "names",
    [
        [f"other/{x}.png" for x in KEYS],
        ["other/3.png", "other/1.png", "other/10.png", "other/0.png"],
    ],
)
def test_but_not_those_in_one_order_or_with_other_names(tmp_path, names):
    write_files(tmp_path, names)
    assert len(two_readers("images", "other").run()) == 2

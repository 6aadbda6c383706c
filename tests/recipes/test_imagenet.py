"""The training and validation pipelines, end to end."""

import json
import re
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from interpreter import run_file, run_module
from pictures import photo
from PIL import Image

from stoker import fn, pipeline_def

ROOT = Path(__file__).parents[2]
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def(batch_size=8, num_threads=2, seed=1)
def train(root, shuffle=True):
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=shuffle, name="reader")
    images = fn.resize(fn.decoders.image_random_crop(jpegs), size=[224, 224])
    images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)
    return images, labels


@pipeline_def(batch_size=12, num_threads=2)
def validate(root):
    jpegs, _ = fn.readers.file(file_root=root)
    images = fn.resize(fn.decoders.image(jpegs, name="decoder"), resize_shorter=64)
    return fn.crop_mirror_normalize(images, crop=(48, 48), mean=MEAN, std=STD)


@pytest.fixture
def root(tmp_path):
    for index in range(12):
        path = tmp_path / "photos" / "ab"[index // 6] / f"{index:02}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        photo(128, 128 + 32 * (index % 4), index).save(path, subsampling=index % 3)
    return tmp_path / "photos"


def first_images(pipe, count):
    batches = [pipe.run()[0].as_array() for _ in range(-(-count // pipe.batch_size))]
    return np.concatenate(batches)[:count]


@pytest.mark.parametrize(
    "options",
    [{"num_threads": 1}, {"num_threads": 7}, {"prefetch_queue_depth": 5}, {"batch_size": 5}],
)
def test_the_seed_alone_fixes_the_samples(root, options):
    assert np.array_equal(first_images(train(root, **options), 30), first_images(train(root), 30))


def test_other_seeds_give_other_samples(root):
    firsts = {first_images(train(root, seed=seed), 1).tobytes() for seed in (1, 2, None, None)}
    assert len(firsts) == 4


def test_validation_matches_pillow(root):
    (batch,) = validate(root).run()
    for image, path in zip(batch.as_array(), sorted(root.glob("*/*")), strict=True):
        whole = Image.open(path)
        small = np.asarray(whole.resize((whole.width // 2, 64), Image.Resampling.BILINEAR))
        left = (small.shape[1] - 48) // 2
        pixels = image.transpose(1, 2, 0) * STD + MEAN
        np.testing.assert_allclose(pixels, small[8:56, left : left + 48], atol=1.001)


def test_the_crop_reaches_the_decoder_and_changes_no_bit(root, monkeypatch):
    def run():
        pipe = validate(root, prefetch_queue_depth=1)
        return pipe.run()[0].as_array(), pipe.executor_statistics()["decoder"]["bytes"]

    images, decoded = run()
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    plain_images, all_bytes = run()
    assert np.array_equal(images, plain_images)
    assert all_bytes == 12 * 128 * 176 * 3
    assert decoded < all_bytes / 2


@pytest.mark.parametrize(
    ("damage", "operator", "cause"),
    [
        (Path.unlink, "readers.file", "No such file"),
        (lambda path: path.write_bytes(b""), "", "empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "decoders.image_random", "cut"),
        (lambda path: path.write_text("<html>404</html>"), "decoders.image_random", "HTML"),
    ],
)
def test_a_bad_file_fails_its_own_batch_and_no_other(root, damage, operator, cause):
    expected = first_images(train(root, shuffle=False, batch_size=4), 12)
    pipe = train(root, shuffle=False, batch_size=4)
    pipe.build()
    damage(root / "a/05.jpg")
    assert np.array_equal(pipe.run()[0].as_array(), expected[:4])
    with pytest.raises(
        RuntimeError, match=rf"(?s){operator}.*a/05\.jpg.*{cause}.*test_imagenet.py:"
    ):
        pipe.run()
    assert np.array_equal(pipe.run()[0].as_array(), expected[8:])


def test_no_thread_spins_while_the_consumer_is_busy(root):
    pipe = train(root, num_threads=4)
    pipe.run()
    pipe._stoker.engine.core.settle()
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.03


def test_the_c_example_gives_what_python_does(root):
    printed = subprocess.check_output([ROOT / "build/release/example_train", root, "1"], text=True)
    images, labels = train(root, batch_size=64).run()
    mean, source, label = re.match(r"64 images, mean (\S+), first (\S+) .* (\d)", printed).groups()
    assert float(mean) == pytest.approx(images.as_array().mean(dtype=float), abs=1e-6)
    assert (source, int(label)) == (images[0].source_info(), labels.at(0)[0])


def test_the_demo_saves_a_contact_sheet(root, tmp_path):
    printed = run_file("examples/demo.py", root, "--batches=1", "--sheet", tmp_path / "sheet.png")
    assert "images/s" in printed
    with Image.open(tmp_path / "sheet.png") as sheet:
        corner = np.asarray(sheet)[4:228, 4:228]
    expected = first_images(train(root), 1)[0].transpose(1, 2, 0) * STD + MEAN
    np.testing.assert_allclose(corner, expected, atol=0.01)


def test_the_policy_example_saves_a_sheet_for_each(root, tmp_path):
    paths = run_file("examples/policies.py", root, "--sheets", tmp_path).split()
    assert len({Path(path).read_bytes() for path in paths}) == 6


def test_the_benchmark_runs_and_is_drawn(root, tmp_path, monkeypatch):
    monkeypatch.delenv("DALI_PYTHON", raising=False)
    monkeypatch.delenv("TORCH_PYTHON", raising=False)
    saved, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    brief = "--seconds=0.05", "--rounds=1"
    printed = run_module(
        "bench.compare.side_by_side", "val", "--data", root, *brief, "--save", saved
    )
    assert re.search(r"^val +stoker +[1-9]", printed, re.MULTILINE)

    report = json.loads(saved.read_text())
    ours = [row for row in report["results"] if row["loader"].startswith("stoker")]
    assert (report["version"], report["files"]) == (1, 12)
    assert [row["differs"] for row in ours] == [0, 0]

    run_module("bench.compare.chart", saved, "--output", chart)
    words = set(ElementTree.parse(chart).getroot().itertext())
    assert {"Stoker", *(f"{row['rate']:,.0f}" for row in ours)} <= words

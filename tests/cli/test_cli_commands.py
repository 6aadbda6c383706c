"""The commands give what the Python API gives."""

import dataclasses
import json
import runpy
import shutil
import tarfile

import numpy as np
import pytest
from plugin_building import EXAMPLES, build
from stoker_program import ROOT, call, make_photos, report, saved

import stoker
from stoker import Pipeline, StreamPolicy, fn, pipeline_def, types

recipes = runpy.run_path(str(ROOT / "scripts" / "recipes.py"))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return make_photos(tmp_path_factory.mktemp("photos"))


def load(folder, output, batch):
    return np.load(folder / f"output{output}_{batch:06}.npy")


def test_the_embedded_recipes_are_not_stale():
    stored = {path.name: path.read_text() for path in recipes["FOLDER"].iterdir()}
    assert stored == recipes["files"](), "run scripts/recipes.py"
    assert all(name in call("run", "--help").stdout for name in recipes["RECIPES"])


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize(
    "name", [name for name in recipes["RECIPES"] if name not in ("video", "speech")]
)
def test_a_recipe_equals_its_definition(name, gpu, photos, tmp_path):
    words = ["--data", photos, "--batch-size=2", "--seed=5", "--batches=2", *["--gpu"] * gpu]
    found = report("run", name, *words, "--save", tmp_path)
    assert (found["batches"], found["samples"]) == (2, 4)
    device = "gpu" if gpu else "cpu"
    image = {"type": "float32", "shape": [3, 224, 224], "layout": "CHW", "device": device}
    assert found["outputs"][0] == image
    pipe = recipes["RECIPES"][name](str(photos), gpu, batch_size=2, seed=5)
    for number in range(2):
        for output, batch in enumerate(pipe.run()):
            np.testing.assert_array_equal(load(tmp_path, output, number), batch.as_cpu().as_array())


def test_an_epoch_is_the_loaders(photos, tmp_path):
    words = ["--data", photos, "--batch-size=3", "--seed=4", "--epoch", "--save", tmp_path]
    assert call("run", "train", *words).stdout.startswith("7 samples in 3 batches")
    steps = list(stoker.Loader(recipes["train"](str(photos), False, batch_size=3, seed=4), seed=4))
    assert len(list(tmp_path.iterdir())) == 2 * len(steps)
    for number, (images, _) in enumerate(steps):
        np.testing.assert_array_equal(load(tmp_path, 0, number), images)


def test_images_without_class_folders_are_one_class(photos, tmp_path):
    flat = shutil.copytree(photos / "cats", tmp_path / "flat")
    for name in ("notes.txt", "._0.jpg"):
        (flat / name).write_text("no image")
    (flat / "2.jpg").rename(flat / "2\udce9.JPG")
    call("run", "val", "--data", flat, "--epoch", "--save", tmp_path)
    expected = recipes["val"](str(photos), False, batch_size=4).run()[0].as_array()
    np.testing.assert_array_equal(load(tmp_path, 0, 0), expected)
    assert load(tmp_path, 1, 0).tolist() == [[0]] * 4


@pytest.mark.parametrize("device", ["cpu", "mixed"])
def test_a_file_with_other_data_and_ragged_batches(device, photos, tmp_path):
    @pipeline_def(batch_size=3)
    def decoded(root):
        return fn.decoders.image(fn.readers.file(file_root=root)[0], device=device)

    text = decoded("elsewhere").serialize().decode()
    found = report("run", "-", "--data", photos, "--batches=1", "--save", tmp_path, input=text)
    assert found["outputs"][0]["shape"] == [None, 50, 3]
    expected = decoded(photos).run()[0].as_cpu()
    for sample in range(3):
        ours = np.load(tmp_path / f"output0_000000_{sample:04}.npy")
        np.testing.assert_array_equal(ours, expected.at(sample))


def test_npy_of_every_type_and_of_odd_shapes(tmp_path):
    @pipeline_def(batch_size=2, seed=1)
    def numbers():
        drawn = fn.random.uniform(range=(0, 99), shape=[2, 3])
        casts = [fn.cast(drawn, dtype=types.DALIDataType(number)) for number in range(12)]
        return *casts, fn.random.uniform(), fn.random.uniform(shape=[0, 4])

    call("run", saved(numbers(), tmp_path), "--batches", 1, "--save", tmp_path)
    for output, batch in enumerate(numbers().run()):
        ours = load(tmp_path, output, 0)
        assert ours.dtype == batch.as_array().dtype
        np.testing.assert_array_equal(ours, batch.as_array())


@pytest.mark.parametrize("policy", ["single", "per_backend", "per_operator"])
def test_the_plan_needs_no_gpu(policy, photos, tmp_path):
    path = saved(recipes["RECIPES"]["randaugment"](str(photos), True), tmp_path)
    plan = Pipeline.deserialize(filename=path, stream_policy=StreamPolicy[policy.upper()]).plan()
    words, no_gpu = ["graph", path, "--stream-policy", policy], {"STOKER_DEVICE": "cuda"}
    assert call(*words, env=no_gpu).stdout == f"{plan}\n"
    assert report(*words, env=no_gpu) == json.loads(json.dumps(dataclasses.asdict(plan)))
    assert ("Send" in call(*words, "--streams", env=no_gpu).stdout) == (policy != "single")
    assert call(*words, "--dot", env=no_gpu).stdout.startswith("digraph")


def test_plug_ins(photos, tmp_path):
    solarize = build(tmp_path / "solarize.so", EXAMPLES / "solarize" / "solarize.c")
    own_stream = build(tmp_path / "own.so", EXAMPLES / "walkthrough" / "own_stream_for_blur.c")
    assert "acme.solarize" not in call("ops").stdout
    assert "acme.solarize" in call("ops", "--plugin", solarize).stdout

    @pipeline_def(batch_size=1)
    def blurred():
        images = fn.decoders.image(fn.readers.file(file_root=photos)[0], device="mixed")
        return fn.gaussian_blur(fn.flip(images), sigma=1, name="blur")

    words = ["graph", saved(blurred(), tmp_path), "--plugin", solarize]
    assert report(*words)["nodes"][-1]["stream"] == 1
    assert report(*words, "--plugin", own_stream)["nodes"][-1]["stream"] == 2


def test_profile(photos, tmp_path):
    trace, profile = tmp_path / "trace.json", tmp_path / "profile.json"
    words = ["profile", "val", "--data", photos, "--batch-size=2", "--threads=3"]
    found = report(*words, "--batches=5", "--trace", trace, "--save", profile)
    assert found["samples_per_second"] == pytest.approx(10 / found["seconds"])
    stored = json.loads(profile.read_text())
    assert (stored["batches"], stored["workers"]) == (5, 3)
    names = {node.name for node in recipes["val"](str(photos), False).plan().nodes}
    assert {node["name"] for node in found["profile"]["nodes"]} == names
    assert json.loads(trace.read_text())["traceEvents"]
    text = call(*words, "--epoch").stdout
    assert text.startswith("7 samples in 4 batches")
    assert all(name in text for name in [*names, "Limited by"])


def test_ops():
    operators = {each["name"]: each for each in report("ops")["operators"]}
    listed = [line.split()[0] for line in call("ops").stdout.splitlines() if line[0] != " "]
    assert listed == sorted(operators)
    crop = report("ops", "fn.decoders.image_random_crop")
    assert crop == operators["decoders.image_random_crop"]
    assert crop["doc"] in " ".join(fn.decoders.image_random_crop.__doc__.split())
    defaults = {each["name"]: each.get("default") for each in crop["arguments"]}
    assert (defaults["random_area"], defaults["dtype"]) == ([0.08, 1], "uint8")
    assert "  horizontal: int = 1, may be per sample\n" in call("ops", "flip").stdout


def test_info():
    found = report("info", env={"STOKER_SIMD": "none", "STOKER_DEVICE": "sim"})
    assert (found["version"], found["simd"]) == (stoker.__version__, "none")
    assert {"JPEG", "PNG"} <= set(found["image_formats"])
    assert {"WAV", "FLAC", "MP3"} <= set(found["audio_formats"])
    assert (found["simulated"], found["gpus"] > 0, found["why_no_gpu"]) == (True, True, None)
    assert 1 <= found["threads"] <= found["cores"]
    assert report("info", env={"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "4096"})["threads"] == 1
    assert "0: STOKER_DEVICE is cpu" in call("info", env={"STOKER_DEVICE": "cpu"}).stdout


def test_info_shows_the_disk_cache(tmp_path):
    env = {"STOKER_CACHE": str(tmp_path / "cache")}
    found = report("info", env=env)
    assert (found["cache"], found["cache_bytes"]) == (env["STOKER_CACHE"], 2**35)
    assert f"{tmp_path}/cache, up to 32 GiB\n" in call("info", env=env).stdout
    assert not (tmp_path / "cache").exists()
    assert report("info", env={"STOKER_CACHE_BYTES": "0"})["cache"] is None


def test_text_outputs(tmp_path, photos):
    captions = ["007", "", 'a "cat"\r\n', "猫 🐈"]
    image = next(photos.rglob("*.jpg"))
    with tarfile.open(shard := tmp_path / "pairs.tar", "w") as tar:
        for i, caption in enumerate(captions):
            (tmp_path / "caption").write_bytes(caption.encode())
            tar.add(image, f"{i}.jpg")
            tar.add(tmp_path / "caption", f"{i}.txt")

    @pipeline_def(batch_size=4)
    def pairs():
        data, text = fn.readers.webdataset(paths=shard, ext=["jpg", "txt"])
        return {"image": fn.decoders.image(data), "text": fn.decoders.text(text)}

    pairs().serialize(filename=(file := tmp_path / "pairs.json"))
    assert "output 1: text on the CPU" in call("run", file, "--epoch", "--save", tmp_path).stdout
    assert json.loads((tmp_path / "output1_000000.json").read_bytes()) == captions
    assert "text from output 1" in report("preview", file, "--save", tmp_path / "a.png")["caption"]
    assert (tmp_path / "a.png").read_bytes() == pairs().preview().png
    assert report("check", shard)["faulty"] == 0

"""No built-in recipe or policy sends its images back to the CPU."""

from functools import partial

import pytest
from running import make
from stoker_program import ROOT, make_photos, report
from videos import needs_video, short

from stoker import fn
from stoker.auto_aug import auto_augment, rand_augment, trivial_augment

RECIPES = sorted(x.name.split(".")[0] for x in (ROOT / "cli" / "recipes").glob("*.gpu.json"))
POLICIES = {
    name: partial(auto_augment.auto_augment, policy_name=name)
    for name in ("image_net", "reduced_image_net", "reduced_cifar10", "svhn")
}
POLICIES |= {
    "rand_augment": partial(rand_augment.rand_augment, n=2, m=9),
    "non-monotonic": partial(rand_augment.rand_augment, n=2, m=9, monotonic_mag=False),
    "trivial_augment": trivial_augment.trivial_augment_wide,
}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return make_photos(tmp_path_factory.mktemp("photos"))


def assert_stays(nodes):
    assert any(x["backend"] == "gpu" for x in nodes)
    assert [x["name"] for x in nodes if x["falls_back"] or x["operator"] == "to_cpu"] == []


@pytest.mark.parametrize("name", [name for name in RECIPES if name not in ("video", "speech")])
def test_recipes(name, photos):
    assert_stays(report("graph", name, "--data", photos, "--gpu")["nodes"])


def test_the_recipe_for_speech(tmp_path):
    (tmp_path / "a.wav").touch()
    assert_stays(report("graph", "speech", "--data", tmp_path, "--gpu")["nodes"])


@needs_video
def test_the_recipe_for_video():
    assert_stays(report("graph", "video", "--data", short(), "--gpu")["nodes"])


@pytest.mark.parametrize(
    ("name", "uses_shape"),
    [(x, False) for x in POLICIES] + [(x, True) for x in POLICIES if x != "reduced_image_net"],
)
def test_policies_and_mixing(name, uses_shape, photos):
    def graph():
        jpegs, labels = fn.readers.file(file_root=photos)
        images = fn.decoders.image(jpegs, device="mixed")
        images = POLICIES[name](images, shape=images.shape() if uses_shape else None)
        images, labels = fn.resize(images, size=[16, 16]), labels.gpu()
        mixed = [mixer(images, labels, num_classes=9) for mixer in (fn.mixup, fn.cutmix)]
        return *mixed[0], *mixed[1], fn.one_hot(labels, num_classes=9)

    assert_stays([vars(x) for x in make(graph).plan().nodes])

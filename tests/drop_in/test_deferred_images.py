"""Deferred images and tensors against Pillow's and PyTorch's own."""

import dataclasses
import io
import re
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from drop_in import assert_equal, assert_same, seed_all
from pictures import photo
from PIL import Image, ImageEnhance, ImageFilter, ImageOps, JpegImagePlugin
from random_programs import RandomPrograms
from torchvision import transforms as v1
from torchvision.transforms import v2

from stoker.errors import ArgumentError
from stoker.plugin.torchvision import accelerate, apply_operator, register_transform

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder, exif = tmp_path_factory.mktemp("photos"), Image.Exif()
    for number in range(8):
        exif[274] = number + 1
        image = photo(100 + 7 * number, 140 - 3 * number, number)
        options = {"exif": exif, "subsampling": number % 3, "progressive": number == 6}
        name = f"{number}.{'png' if number == 3 else 'jpg'}"
        image.convert("L" if number == 5 else "RGB").save(folder / name, **options)
    return sorted(folder.iterdir())


class Calling(torch.utils.data.Dataset):
    def __init__(self, path, function):
        self.path, self.function = path, function

    def __getitem__(self, _):
        return self.function(Image.open(self.path).convert("RGB"))


def both(path, function, seed=0):
    """Our result, the stock one, and what `explain` says."""
    ours = accelerate(dataset := Calling(path, function))
    results = []
    for source in ours.__getitems__, lambda indices: [dataset[0]]:
        seed_all(seed)
        results.append((source([0])[0], torch.rand(1)))
    assert_equal(results[0][1], results[1][1])
    return results[0][0], results[1][0], ours.explain()


@pytest.mark.parametrize("first", range(0, 1200, 300))
def test_random_programs(paths, first):
    ours = accelerate(dataset := RandomPrograms(paths, range(first, first + 300)))
    for index in range(len(dataset)):
        seed_all(index)
        expected = dataset[index]
        seed_all(index)
        assert_equal(ours.__getitems__([index])[0], expected)
    ran = set(re.findall(r"^  (.+?) +native", ours.explain(), re.MULTILINE))
    assert {"decode", "resize", "enhance", "warp", "warp_affine", "project", "point"} <= ran


NATIVE = [
    lambda api: api.RandomResizedCrop(40, interpolation=v1.InterpolationMode.BICUBIC),
    lambda api: api.RandomCrop(99, 9, padding_mode="reflect"),
    lambda api: api.RandomOrder([api.CenterCrop(70), api.RandomHorizontalFlip(1)]),
    lambda api: api.ColorJitter(0.4, 0.4, 0.4, 0.1),
    lambda api: api.RandomGrayscale(1),
    lambda api: api.RandomPerspective(p=1),
    lambda api: api.RandomAffine(30, shear=9),
    lambda api: api.RandAugment(9),
]


@pytest.mark.parametrize("make", NATIVE)
@pytest.mark.parametrize(("api", "first"), [(v1, []), (v2, []), (v2, [v2.ToImage()])])
def test_a_known_transform_leaves_the_pixels_for_later(paths, make, api, first):
    last = [v2.ToDtype(torch.float32, True)] if first else [v1.ToTensor()]
    transform = api.Compose([*first, make(api), *last, api.Normalize([0.5] * 3, [0.2] * 3)])
    ours, theirs, report = both(paths[0], transform)
    assert_equal(ours, theirs)
    assert "decode" in report
    assert "needed the pixels" not in report


@pytest.mark.parametrize("api", [v1, v2])
def test_aug_mix_has_native_chains(paths, api):
    ours, theirs, report = both(paths[0], api.AugMix(mixture_width=9))
    assert_equal(ours, theirs)
    assert re.search("warp +native", report)


@pytest.mark.parametrize("api", [v1, v2])
def test_torchvisions_blur_is_within_one_level(paths, api):
    for seed in range(5):
        ours, theirs, report = both(paths[seed], api.Compose([api.GaussianBlur((5, 9))]), seed)
        assert_same(ours, theirs, 1)
        assert "gaussian_blur" in report


def test_pillows_blur_is_exact(paths):
    for radius in [*np.random.default_rng(0).uniform(0.01, 4, 60).tolist(), 1, 30, 100]:
        ours, theirs, report = both(
            paths[0], lambda x, r=radius: x.filter(ImageFilter.GaussianBlur(r))
        )
        assert_equal(ours, theirs)
        assert "box_blur" in report


@pytest.mark.parametrize("api", [v1, v2])
def test_noise_is_drawn_for_the_same_elements(paths, api):
    for make in NATIVE[:-1]:
        steps = [api.PILToTensor(), make(api), lambda x: torch.rand_like(x, dtype=torch.float32)]
        assert_equal(*both(paths[0], v1.Compose(steps))[:2])


def test_views_of_one_image_share_its_decoding(paths):
    view = v1.Compose([v1.RandomResizedCrop(20), v1.ToTensor()])
    ours, theirs, report = both(paths[0], lambda x: {"views": [view(x) for _ in range(6)]})
    assert_equal(ours, theirs)
    assert re.search(r"decode .* 1\.00 times", report)
    assert re.search(r"resize .* 6\.00 times", report)


@dataclasses.dataclass
class Pair:
    image: Image.Image
    tensors: tuple


def test_a_sample_is_made_of_the_usual_classes(paths):
    def function(image):
        return [Pair(image, (v2.ToImage()(image), v1.ToTensor()(image))), Image.open(paths[1])]

    ([ours, unloaded], [theirs, _], _) = both(paths[0], function)
    assert_equal([ours.image, ours.tensors], [theirs.image, theirs.tensors])
    with unloaded:
        assert type(unloaded) is JpegImagePlugin.JpegImageFile
        assert unloaded.tile


def test_a_file_that_comes_with_its_view_is_not_decoded_for_nothing(paths):
    def function(_):
        with Image.open(paths[1]) as image:
            return image, v1.ToTensor()(image.crop((0, 0, 9, 9)))

    ours, theirs, _ = both(paths[0], function)
    assert ours[0].tile
    for image, _ in ours, theirs:
        image.thumbnail((20, 20))
    assert_equal(ours, theirs)


def test_nothing_changes_outside_the_data_sets_calls(paths):
    def members():
        owners = (Image, ImageOps, ImageEnhance, v1.functional, v2.functional, v1.Compose)
        return [dict(vars(x)) for x in owners], Image.OPEN["JPEG"]

    def open_elsewhere(_):
        def look():
            with Image.open(paths[0]) as image:
                seen.extend([type(image), type(v1.ToTensor()(image))])

        (thread := threading.Thread(target=look)).start()
        thread.join()
        raise LookupError

    seen, before = [], members()
    with pytest.raises(LookupError):
        accelerate(Calling(paths[0], open_elsewhere))[0]
    assert members() == before
    assert seen[0] is JpegImagePlugin.JpegImageFile
    assert seen[1] is torch.Tensor


def test_a_transform_that_the_program_has_changed_runs_as_it_is(paths, monkeypatch):
    hooked, replaced = v1.RandomHorizontalFlip(1), v1.ColorJitter(0.5)
    hooked.register_forward_hook(lambda _, __, result: result.rotate(9))
    replaced.forward = ImageOps.invert
    monkeypatch.setattr(v1.RandomResizedCrop, "forward", lambda _, x: x.resize((9, 9)))
    assert_equal(*both(paths[0], v1.Compose([hooked, replaced, v1.RandomResizedCrop(30)]))[:2])


def test_thumbnails_that_are_kept_do_not_hold_their_files():
    Image.effect_noise((1400, 1400), 99).save(file := io.BytesIO(), "JPEG", quality=100)
    kept = []
    dataset = accelerate(Calling(file, lambda x: kept.append(x.resize((9, 9)))))
    tracemalloc.start()
    dataset.__getitems__(range(50))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * file.getbuffer().nbytes
    assert_equal(np.array(kept[0]), np.array(Image.open(file).convert("RGB").resize((9, 9))))


def test_a_batch_does_not_hold_the_photos_that_were_decoded_whole():
    photo(2000, 2000, 0).save(file := io.BytesIO(), "JPEG")
    view = v1.Compose([v1.Resize(20), v1.ToTensor()])
    dataset = accelerate(Calling(file, lambda x: (view(x), np.asarray(x)[0, 0].tolist())))
    tracemalloc.start()
    dataset.__getitems__(range(20))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6 * 3 * 2000**2


def test_threads_may_share_a_deferred_image_or_tensor(paths):
    def function(image):
        tensor = v1.ToTensor()(image.rotate(9))
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda x: (tensor.sum(), image.getpixel((x, 0))), range(4)))

    for _ in range(20):
        assert_equal(*both(paths[0], function)[:2])


class Solarize:
    def __call__(self, image):
        levels = np.array(image)
        return Image.fromarray(np.where(levels < np.random.randint(256), levels, ~levels))


class Untouched(Solarize):
    def __call__(self, image):
        return super().__call__(image)


@register_transform(Solarize)
def solarize(_, image):
    if image.width < 10:
        return NotImplemented
    return apply_operator(image, "solarize", threshold=np.random.randint(256))


def test_a_registered_twin_runs_in_a_transforms_place(paths):
    ours, theirs, report = both(paths[0], lambda x: np.array(Solarize()(x)))
    assert_equal(ours, theirs)
    assert re.search("solarize +native", report)
    for function in Untouched(), lambda x: Solarize()(x.resize((9, 9))):
        ours, theirs, report = both(paths[0], function)
        assert_equal(ours, theirs)
        assert "solarize" not in report


def test_mistakes_in_a_twin_are_named(paths):
    with pytest.raises(ArgumentError, match="class of callables"):
        register_transform(Solarize(), solarize)
    with pytest.raises(ArgumentError, match="needs a deferred image"):
        solarize(None, photo(20, 20, 0))
    with pytest.raises(KeyError, match=r"treshold.*threshold"):
        both(paths[0], lambda x: apply_operator(x, "solarize", treshold=3))

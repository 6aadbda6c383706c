"""The augmentations against Pillow and NumPy, and the schemes on images."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import photo
from PIL import Image, ImageEnhance, ImageOps
from running import apply, collect, feed, make

import stoker
from stoker import fn, types
from stoker._operators.calling import call
from stoker.auto_aug import augmentations as a
from stoker.auto_aug.auto_augment import auto_augment
from stoker.auto_aug.rand_augment import get_rand_augment_suite, rand_augment
from stoker.auto_aug.trivial_augment import trivial_augment_wide

PIXELS = np.asarray(photo(40, 56)) // np.uint8([2, 3, 2]) + np.uint8([20, 90, 70])
IMAGE = Image.fromarray(PIXELS)
SCHEMES = [
    functools.partial(rand_augment, n=2, m=20, max_translate_abs=9),
    functools.partial(trivial_augment_wide, shape=PIXELS.shape),
    *[
        functools.partial(auto_augment, policy_name=name)
        for name in ("image_net", "reduced_image_net", "reduced_cifar10", "svhn")
    ],
]


def at(augmentation, magnitude, pixels=PIXELS, layout="HWC", **arguments):
    fixed = augmentation.augmentation(np.array([magnitude], np.float32), randomly_negate=False)
    return apply(fixed, [pixels], layout, magnitude_bin=0, **arguments)[0]


def affine(*inverse):
    return IMAGE.transform(IMAGE.size, Image.Transform.AFFINE, inverse, fillcolor=(128,) * 3)


@pytest.mark.parametrize("magnitude", [-0.9, 0, 0.45])
@pytest.mark.parametrize("name", ["Brightness", "Contrast", "Sharpness"])
def test_enhancements_are_pillows(name, magnitude):
    ours = at(getattr(a, name.lower()), magnitude)
    theirs = np.asarray(getattr(ImageEnhance, name)(IMAGE).enhance(1 + magnitude), int)
    assert np.abs(ours - theirs)[1:-1, 1:-1].max() <= 1


@pytest.mark.parametrize("magnitude", [-0.9, 0, 0.45])
def test_color_scales_the_chroma_of_yiq(magnitude):
    to_yiq = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]]).T
    expected = (PIXELS @ to_yiq * [1, 1 + magnitude, 1 + magnitude]) @ np.linalg.inv(to_yiq)
    np.testing.assert_allclose(at(a.color, magnitude), expected.clip(0, 255), atol=0.6)


@pytest.mark.parametrize(
    ("augmentation", "magnitude", "expected"),
    [
        (a.posterize, 3, ImageOps.posterize(IMAGE, 3)),
        (a.posterize, 0, ImageOps.posterize(IMAGE, 1)),
        (a.solarize, 100, ImageOps.solarize(IMAGE, 100)),
        (a.solarize, 256, IMAGE),
        (a.solarize_add, 30.7, np.where(PIXELS < 128, PIXELS + 30, PIXELS)),
        (a.invert, 0, ImageOps.invert(IMAGE)),
        (a.shear_x, 0.25, affine(1, -0.25, 0, 0, 1, 0)),
        (a.shear_y, -0.25, affine(1, 0, 0, 0.25, 1, 0)),
        (a.translate_x_no_shape, 5, affine(1, 0, -5, 0, 1, 0)),
        (a.translate_x, 0.25, affine(1, 0, -14, 0, 1, 0)),
        (a.translate_y, -0.25, affine(1, 0, 0, 0, 1, 10)),
        (a.rotate, 90, IMAGE.rotate(90, fillcolor=(128,) * 3)),
    ],
)
def test_exact_results(augmentation, magnitude, expected):
    ours = at(augmentation, magnitude, interp_type=types.INTERP_NN, shape=PIXELS.shape)
    np.testing.assert_array_equal(ours, np.asarray(expected))


def test_auto_contrast_stretches_all_but_flat_channels():
    pixels = PIXELS.copy()
    pixels[..., 1] = 77
    ours = at(a.auto_contrast, 0, pixels)
    assert np.abs(ours - np.asarray(ImageOps.autocontrast(Image.fromarray(pixels)), int)).max() <= 1
    assert [(x.min(), x.max()) for x in ours.T] == [(0, 255), (77, 77), (0, 255)]


@pytest.mark.parametrize("augmentation", get_rand_augment_suite(), ids=lambda x: x.name)
def test_an_empty_image_stays_empty(augmentation):
    assert at(augmentation, 0.5, PIXELS[:0]).shape == PIXELS[:0].shape


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_frames_of_a_clip_share_one_choice(scheme):
    def run(pixels, layout, **options):
        return collect(
            lambda: scheme(feed([pixels] * 64, layout), seed=3), batch_size=64, **options
        )

    frames = [PIXELS, PIXELS[::-1] // 2]
    clips = run(np.stack(frames), "FHWC")
    singly = [run(frame, "HWC", enable_conditionals=True) for frame in frames]
    np.testing.assert_array_equal(clips, np.stack(singly, axis=1))
    assert len({clip.tobytes() for clip in clips}) > 16


def test_excluded_operations_are_never_picked():
    others = [x.name for x in get_rand_augment_suite() if x.name != "solarize"]
    for scheme in (functools.partial(rand_augment, n=1, m=1), trivial_augment_wide):
        found = apply(scheme, [PIXELS] * 32, "HWC", num_magnitude_bins=2, excluded=others)
        assert all((x == PIXELS).all() or (x == 255 - PIXELS).all() for x in found)


def test_a_sample_runs_only_the_operations_that_it_drew():
    pipe = make(lambda: trivial_augment_wide(feed([PIXELS] * 280, "HWC")), batch_size=280)
    pipe.run()
    nodes = pipe.executor_statistics().values()
    (rotated,) = (x["samples"] for x in nodes if x["operator"] == "rotate")
    assert 0 < rotated < max(x["samples"] for x in nodes) / 4


def map_levels(pixels, tables, layout=None):
    return apply(lambda x: call("map_levels", [x, feed([tables])], {}), [pixels], layout)[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 9), min_size=3, max_size=4), st.booleans())
def test_map_levels_has_a_table_for_each_frame_and_channel(shape, shared):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, shape, np.uint8)
    tables = rng.integers(-50, 300, (*shape[:-3], 1 if shared else shape[-1], 256))
    entries = np.take_along_axis(tables[..., None, None, :, :], pixels[..., None], -1)
    np.testing.assert_array_equal(map_levels(pixels, tables), entries[..., 0].clip(0, 255))


@pytest.mark.parametrize("shape", [(), (255,), (2, 256), (1, 3, 256)])
def test_map_levels_refuses_tables_that_do_not_fit(shape):
    with pytest.raises(stoker.Error, match="do not fit"):
        map_levels(PIXELS, np.zeros(shape))


def test_other_types_and_layouts_are_refused():
    with pytest.raises(stoker.Error, match="must be uint8, not float"):
        at(a.contrast, 0.5, PIXELS.astype(np.float32))
    with pytest.raises(stoker.Error, match="must be HWC or FHWC"):
        apply(lambda x: a.auto_contrast(fn.transpose(x, perm=[2, 0, 1])), [PIXELS], "HWC")

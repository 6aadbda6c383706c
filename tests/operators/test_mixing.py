"""mixup and cutmix."""

import numpy as np
import pytest
from pictures import photo
from running import feed, make, samples

from stoker import Loader, cond, fn
from stoker.errors import Error

both = pytest.mark.parametrize("operator", [fn.mixup, fn.cutmix], ids=["mixup", "cutmix"])
IMAGES = np.random.default_rng(0).integers(0, 60, (4, 19, 23, 3)) * 4 + np.arange(4).reshape(
    4, 1, 1, 1
)
BYTES, CLASSES = IMAGES.astype(np.uint8), np.arange(4)


def mix(operator, images, labels=CLASSES, layout=None, **arguments):
    def graph():
        nodes = feed(list(images), layout), feed([np.array(x) for x in labels])
        return operator(*nodes, **{"num_classes": 4, **arguments})

    return [np.stack(samples(x)) for x in make(graph, batch_size=len(images)).run()]


@pytest.mark.parametrize("draw", ["batch", "sample"])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.uint8, 0.501), (np.float16, 0.063), (np.float32, 1e-4)]
)
def test_mixup(dtype, tolerance, draw):
    images, labels = mix(fn.mixup, IMAGES.astype(dtype), draw=draw)
    own = labels.diagonal()[:, None].astype(float)
    assert (images.dtype, labels.dtype) == (dtype, np.float32)
    assert len(np.unique(own)) == (1 if draw == "batch" else 4)
    for ours, given, bound in (images, IMAGES, tolerance), (labels, np.eye(4), 1e-6):
        rows = given.reshape(4, -1)
        expected = own * rows + (1 - own) * np.roll(rows, 1, 0)
        np.testing.assert_allclose(ours.reshape(4, -1), expected, rtol=0, atol=bound)


@pytest.mark.parametrize("draw", ["batch", "sample"])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_cutmix(layout, draw):
    order = [0, *("HWC".index(x) + 1 for x in layout)]
    images, labels = mix(fn.cutmix, BYTES.transpose(order).copy(), layout=layout, draw=draw)
    images = images.transpose(np.argsort(order))
    changed = (images != BYTES).any(3)
    boxes = changed.any(2)[:, :, None] & changed.any(1)[:, None]
    np.testing.assert_array_equal(images, np.where(boxes[..., None], np.roll(BYTES, 1, 0), BYTES))
    assert boxes.any()
    assert len(np.unique(boxes, axis=0)) == (1 if draw == "batch" else 4)
    pasted = boxes.mean((1, 2))[:, None]
    expected = (1 - pasted) * np.eye(4) + pasted * np.roll(np.eye(4), 1, 0)
    np.testing.assert_allclose(labels, expected, atol=1e-6)


@both
def test_all_forms_of_input_agree(operator):
    expected = mix(operator, BYTES)
    for ours in (
        mix(operator, BYTES, CLASSES[:, None].astype(np.int32)),
        mix(operator, BYTES, np.eye(4), num_classes=None),
        mix(operator, BYTES, np.eye(4, dtype=np.uint8)),
        mix(lambda x, y, **rest: operator(fn.flip(x), y, **rest), BYTES[:, :, ::-1].copy()),
    ):
        np.testing.assert_equal(ours, expected)


@both
def test_a_lone_sample_and_empty_images(operator):
    images, labels = mix(operator, BYTES[:1], [2])
    np.testing.assert_array_equal(images, BYTES[:1])
    np.testing.assert_allclose(labels, [[0, 0, 1, 0]], atol=1e-6)
    assert mix(operator, BYTES[:, :0])[0].shape == (4, 0, 23, 3)


@both
@pytest.mark.parametrize("labels", [CLASSES, [0, 0, 2, 2], np.eye(4)])
def test_smoothing_changes_only_the_labels(operator, labels):
    images, sharp = mix(operator, BYTES, labels)
    same, smooth = mix(operator, BYTES, labels, label_smoothing=0.2)
    np.testing.assert_array_equal(same, images)
    np.testing.assert_allclose(smooth, 0.8 * sharp + 0.05, rtol=0, atol=2e-7)
    np.testing.assert_equal(
        mix(operator, BYTES, labels, label_smoothing=0, probability=1), [images, sharp]
    )


@both
def test_unmixed_samples_are_only_smoothed(operator):
    images, labels = mix(operator, BYTES, probability=0, label_smoothing=0.5)
    np.testing.assert_array_equal(images, BYTES)
    np.testing.assert_array_equal(labels, np.eye(4, dtype=np.float32) / 2 + 0.125, strict=True)


def either(images, labels, **arguments):
    return cond(
        fn.per_batch(fn.random.coin_flip(probability=0.25)),
        lambda: fn.cutmix(images, labels, **arguments),
        lambda: fn.mixup(images, labels, **arguments),
    )


def test_a_whole_batch_gets_cutmix_or_mixup_or_neither():
    plain = [np.full((64, 64), x, np.float32) for x in range(4)]
    labels = list(CLASSES[:, None])
    pipe = make(lambda: either(feed(plain), feed(labels), num_classes=4, alpha=4, probability=0.8))
    counts = {"cutmix": 0, "mixup": 0, "neither": 0}
    for _ in range(400):
        (kind,) = {
            "cutmix" if np.ptp(x) else "neither" if np.array_equal(x, own) else "mixup"
            for x, own in zip(samples(pipe.run()[0]), plain, strict=True)
        }
        counts[kind] += 1
    assert counts == pytest.approx({"cutmix": 80, "mixup": 240, "neither": 80}, abs=30)


@pytest.mark.parametrize("operator", [fn.mixup, fn.cutmix, either])
def test_a_resumed_loader_repeats_the_draws(operator, tmp_path):
    files = [f"{index}.jpg" for index in range(14)]
    for index, name in enumerate(files):
        photo(16, 16, index).save(tmp_path / name)

    def graph():
        encoded, labels = fn.readers.file(file_root=tmp_path, files=files)
        return operator(fn.decoders.image(encoded), labels, num_classes=14)

    whole, before, after = (
        Loader(make(graph, num_threads=threads), shuffle=True, seed=3) for threads in (1, 2, 3)
    )
    expected = [batch for _ in range(2) for batch in whole]
    first = next(iter(before))
    after.load_state_dict(before.state_dict())
    np.testing.assert_equal([first, *after, *after], expected)
    greatest = [np.unique(labels.max(1)) for _, labels in expected]
    assert {len(x) for x in greatest} == {1}
    assert len(np.unique(greatest)) > len(expected) / 2


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_classes": None}, "integer labels need 'num_classes'"),
        ({"labels": [0, 1, 4, 2]}, "between 0 and 3; got 4"),
        ({"labels": [0, -1, 3, 2]}, "between 0 and 3; got -1"),
        ({"labels": np.zeros(4)}, "one integer, or a vector"),
        ({"labels": np.ones((4, 5))}, "one integer, or a vector"),
        ({"labels": [np.ones(x) for x in (2, 2, 3, 2)], "num_classes": None}, "labels of a batch"),
        ({"images": [*BYTES[:3], BYTES[3, 1:]]}, "images of a batch must have one shape"),
        ({"label_smoothing": 1.5}, "'label_smoothing' must be between 0 and 1"),
        ({"probability": np.nan}, "'probability' must be between 0 and 1"),
        ({"alpha": 0}, "'alpha' must be positive"),
    ],
)
def test_refusals(operator, arguments, message):
    with pytest.raises(Error, match=message):
        mix(operator, **{"images": BYTES, **arguments})


def test_inputs_that_only_one_refuses():
    with pytest.raises(Error, match="uint8, float16 or float32; got int64"):
        mix(fn.mixup, IMAGES)
    with pytest.raises(Error, match="2 to 5 dimensions"):
        mix(fn.cutmix, BYTES[:, 0, 0])

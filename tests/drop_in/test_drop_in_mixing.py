"""fn.mixup and fn.cutmix against torchvision's MixUp and CutMix."""

import numpy as np
import pytest
import torch
from drop_in_forms import distance
from running import feed, make
from torchvision.transforms import v2

from stoker import fn

IMAGES = torch.rand(4, 3, 12, 17, generator=torch.Generator().manual_seed(0))
LABELS = torch.tensor([2, 0, 4, 1])


def batches(operator, images, labels, count, **arguments):
    def graph():
        inputs = feed(list(images.numpy()), "CHW"), feed([np.array(x) for x in labels.numpy()])
        return operator(*inputs, num_classes=5, **arguments)

    pipe = make(graph)
    return [[torch.tensor(x.as_array()) for x in pipe.run()] for _ in range(count)]


def pasted_box(mixed, images):
    """Left, top, right and bottom."""
    ys, xs = np.nonzero((mixed != images).any(0).any(0).numpy())
    return (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) if len(xs) else (0, 0, 0, 0)


@pytest.mark.parametrize(
    "labels", [LABELS, torch.eye(5)[LABELS] * 0.9 + 0.02], ids=["hard", "soft"]
)
def test_mixup_with_the_same_weight(labels):
    theirs = v2.MixUp(num_classes=5)
    low, high = (0, 1) if labels.ndim == 1 else (0.02, 0.92)
    for ours in batches(fn.mixup, IMAGES, labels, 10):
        weight = (ours[1][0, LABELS[0]].item() - low) / (high - low)
        theirs.make_params = lambda _, weight=weight: {"lam": weight}
        torch.testing.assert_close(ours, list(theirs(IMAGES, labels)), rtol=0, atol=1e-6)


@pytest.mark.parametrize("images", [IMAGES, (IMAGES * 255).byte()], ids=["floats", "bytes"])
def test_cutmix_with_the_same_box(images):
    theirs = v2.CutMix(num_classes=5)
    for ours in batches(fn.cutmix, images, LABELS, 10):
        left, top, right, bottom = box = pasted_box(ours[0], images)
        params = {"box": box, "lam_adjusted": 1 - (right - left) * (bottom - top) / (12 * 17)}
        theirs.make_params = lambda _, params=params: params
        torch.testing.assert_close(ours, list(theirs(images, LABELS)), rtol=0, atol=1e-6)


@pytest.mark.parametrize("alpha", [0.2, 1.0, 4.0])
@pytest.mark.parametrize(("operator", "kind"), [(fn.mixup, v2.MixUp), (fn.cutmix, v2.CutMix)])
def test_draws(operator, kind, alpha):
    def draws(results):
        return np.array(
            [(round(y[0, LABELS[0]].item(), 4), *pasted_box(x, IMAGES)) for x, y in results]
        ).T

    torch.manual_seed(0)
    transform = kind(alpha=alpha, num_classes=5)
    ours = draws(batches(operator, IMAGES, LABELS, 800, alpha=alpha))
    theirs = draws(transform(IMAGES, LABELS) for _ in range(800))
    for a, b in zip(ours, theirs, strict=True):
        assert distance(a, b) < 2

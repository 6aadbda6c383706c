"""mixup's and cutmix's smoothed labels are timm's."""

import numpy as np
import pytest
from running import feed, make, samples

from stoker import fn

torch = pytest.importorskip("torch")
mixup = pytest.importorskip("timm.data.mixup")


@pytest.mark.parametrize("probability", [0, 1])
@pytest.mark.parametrize("classes", [(3, 5), (2, 2)])
@pytest.mark.parametrize("operator", [fn.mixup, fn.cutmix])
def test_labels(operator, classes, probability):
    """timm pairs a batch with its reverse, which for two samples is the same pairing."""

    def graph():
        images = feed([np.full((20, 20, 3), x, np.float32) for x in (1, 0)])
        labels = feed([np.array(x) for x in classes])
        return operator(images, labels, num_classes=7, label_smoothing=0.1, probability=probability)

    pipe = make(graph, batch_size=2)
    for _ in range(5):
        images, labels = map(samples, pipe.run())
        expected = mixup.mixup_target(torch.tensor(classes), 7, images[0].mean(dtype=float), 0.1)
        np.testing.assert_allclose(labels, expected, rtol=0, atol=2e-7)

"""torchvision's data sets over pictures of our own, and their transforms run natively."""

import random
from collections.abc import Mapping

import numpy as np
import PIL.Image
import torch
from torch.utils.data import ConcatDataset
from torchvision import datasets

from stoker.plugin.torchvision import DataLoader


def in_memory(pixels, transform=None, kind=datasets.CIFAR10, targets=None, **attributes):
    """One of the CIFAR or MNIST families, as it is once its files have been read."""
    dataset = kind.__new__(kind)
    datasets.VisionDataset.__init__(dataset, "", transform=transform, **attributes)
    dataset.data, dataset.targets = pixels, range(len(pixels)) if targets is None else targets
    if issubclass(kind, datasets.MNIST):
        dataset.data, dataset.targets = torch.as_tensor(pixels), torch.as_tensor(dataset.targets)
    return dataset


def natively(transform, images, times=1, seed=0):
    """What `transform` makes of RGB or grey PIL images, each `times` times in a row. Fails if any
    of it would run in Python."""
    copies = [np.broadcast_to(x, (times, *x.shape)) for x in map(np.asarray, images)]
    dataset = ConcatDataset([in_memory(x, transform) for x in copies])
    generator = torch.Generator().manual_seed(seed)
    loader = DataLoader(dataset, 32, collate_fn=list, generator=generator)
    assert "Python" not in loader.explain(), loader.explain()
    return [image for batch in loader for image, _ in batch]


def assert_same(ours, theirs, tolerance=0):
    """Of one class, type and shape. Floats may differ by 1e-6."""
    assert type(ours) is type(theirs)
    if isinstance(ours, PIL.Image.Image):
        assert ours.mode == theirs.mode
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    tolerance = max(tolerance, 1e-6 * (ours.dtype.kind == "f"))
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=0, atol=tolerance)


def assert_equal(ours, theirs):
    """Samples or batches, of the same classes and bit for bit."""
    assert type(ours) is type(theirs)
    if isinstance(theirs, Mapping):
        assert list(ours) == list(theirs)
        assert_equal(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_equal(*pair)
    elif isinstance(theirs, torch.Tensor):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
    elif isinstance(theirs, PIL.Image.Image):
        assert (ours.mode, ours.info) == (theirs.mode, theirs.info)
        np.testing.assert_array_equal(ours, theirs, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def seed_all(seed):
    torch.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)

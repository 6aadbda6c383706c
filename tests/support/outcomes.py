"""Compares how often a random transform gives each of its results, natively and in torchvision."""

from collections import Counter

import numpy as np
import torch
from drop_in import natively
from torchvision import transforms as v1


def of_unknown_size(transform):
    """The same, after a step that changes nothing but hides the size, as a decoder does."""
    return v1.Compose([v1.RandomRotation(0, expand=True), transform])


def assert_same_counts(ours, theirs):
    """A chi-squared test of two equally large samples, with the rare results pooled."""
    counts = np.array([(ours[x], theirs[x]) for x in ours + theirs])
    is_rare = counts.sum(1) < 10
    counts = np.vstack([counts[~is_rare], counts[is_rare].sum(0) + 1])
    terms = (counts[:, 0] - counts[:, 1]) ** 2 / counts.sum(1)
    assert terms.max() < 22
    assert terms.sum() < len(terms) + 4 * np.sqrt(2 * len(terms))


def assert_same_odds(transform, images, times, possible=None):
    """`possible(image)` gives the bytes of all results. Without it, none may be rare."""
    torch.manual_seed(0)
    results = natively(transform, images, times)
    for i, image in enumerate(images):
        ours = Counter(x.tobytes() for x in results[i * times : (i + 1) * times])
        theirs = Counter(transform(image).tobytes() for _ in range(times))
        allowed = possible(image) if possible else set(theirs)
        assert len(set(theirs) - allowed) == 0
        assert len(set(ours) - allowed) == 0
        assert_same_counts(ours, theirs)

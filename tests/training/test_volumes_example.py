import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stoker


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module("volumes")


def test_it_runs_with_no_data(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["volumes.py"])
    example.main()
    sheet = np.asarray(Image.open("build/volumes.png"), int)
    assert np.ptp(sheet, axis=-1).max() > 50, "no mask is drawn in"


def test_masks_stay_on_their_images(example, tmp_path):
    pipe = example.patches(example.generated_scans(tmp_path, 5), 32, foreground_prob=1)
    loader = stoker.Loader(pipe, shuffle=True, seed=0)
    for _ in range(3):
        ((images, masks),) = loader
        assert images.shape == masks.shape == (5, 1, 32, 32, 32)
        assert masks.any(axis=(1, 2, 3, 4)).all()
        assert np.abs(images - np.array([0, 2, -2])[masks]).mean(where=masks > 0) < 0.6

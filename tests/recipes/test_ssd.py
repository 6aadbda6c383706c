import re
from pathlib import Path

import numpy as np
import pytest
from interpreter import run_file, run_module
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        from gallery import generated_coco
    return generated_coco(tmp_path_factory.mktemp("coco"), count=4)


def test_the_anchors_are_those_of_ssd300(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from detection import ssd_anchors

    anchors = np.reshape(ssd_anchors(), (8732, 4)) * 300
    np.testing.assert_allclose(anchors[0], [-6.5, -6.5, 14.5, 14.5])


def test_the_example_draws_boxes(coco, tmp_path):
    run_file("examples/ssd.py", coco, "--batches=1", "--sheet", tmp_path / "sheet.png")
    with Image.open(tmp_path / "sheet.png") as sheet:
        tiles = np.asarray(sheet)[4:, 4:].reshape(4, 304, 4, 304, 3)
    outlines = [Image.new("RGB", (1, 1), f"hsv({47 * x},100%,100%)") for x in (1, 2, 3)]
    drawn = sum((tiles == np.asarray(colour)[0, 0]).all(-1) for colour in outlines)
    assert drawn.sum((1, 3)).min() > 0


def test_the_benchmark_runs_ssd(coco, monkeypatch):
    monkeypatch.delenv("DALI_PYTHON", raising=False)
    monkeypatch.delenv("TORCH_PYTHON", raising=False)
    printed = run_module("bench.compare.side_by_side", "ssd", "--coco", coco, "--dry-run")
    assert re.search(r"^ssd +stoker +ran", printed, re.MULTILINE)

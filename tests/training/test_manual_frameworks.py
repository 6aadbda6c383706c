"""The pages of the manual that use PyTorch or JAX, with those blocks too."""

import importlib.util

import pytest
from manual import PAGES, blocks_of, run_page
from manual_data import write_data

pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["torch", "torchvision", "jax"])),
    reason="needs PyTorch, torchvision and JAX",
)
USING = [page for page in PAGES if any(block.needs_frameworks for block in blocks_of(page))]


@pytest.mark.parametrize("page", USING, ids=lambda page: page.name)
def test_the_examples_run_with_frameworks(page, tmp_path):
    # The simulator's memory is never offered to another library.
    run_page(page, write_data(tmp_path), "--frameworks", STOKER_DEVICE="cpu")

import importlib.util

import pytest
from pictures import photo


class Skipped(pytest.Module):
    def collect(self):
        pytest.skip("torchvision is not installed")


def pytest_pycollect_makemodule(module_path, parent):
    if not importlib.util.find_spec("torchvision"):
        return Skipped.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    for i in range(16):
        (root / str(i % 2)).mkdir(exist_ok=True)
        photo(70 + 3 * i, 110 - 2 * i, i).save(root / str(i % 2) / f"{i:02}.jpg")
    return root

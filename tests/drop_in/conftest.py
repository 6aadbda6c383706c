import importlib.util

import pytest


class Skipped(pytest.Module):
    def collect(self):
        pytest.skip("torchvision is not installed")


def pytest_pycollect_makemodule(module_path, parent):
    if not importlib.util.find_spec("torchvision"):
        return Skipped.from_parent(parent, path=module_path)
    return None

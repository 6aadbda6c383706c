"""scripts/check_layers.py, on a copy of the package with a fault planted in it."""

import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
python_faults = runpy.run_path(str(ROOT / "scripts/check_layers.py"))["python_faults"]


@pytest.fixture
def package(tmp_path):
    built = shutil.ignore_patterns("*.so*", "bin", "include", "__pycache__")
    return shutil.copytree(ROOT / "python/stoker", tmp_path / "stoker", ignore=built)


def faults_with(package, file, code):
    with (package / file).open("a") as stream:
        stream.write(f"\n{code}\n")
    return list(python_faults(package))


def test_the_package_has_no_faults(package):
    assert list(python_faults(package)) == []


@pytest.mark.parametrize(
    "code",
    [
        "import stoker.pipeline",
        "from stoker import pipeline",
        "from ..pipeline import Pipeline",
        "def upload():\n    from stoker.pipeline import Pipeline",
        "if TYPE_CHECKING:\n    from stoker.pipeline import Pipeline",
    ],
)
def test_an_import_from_a_later_layer(package, code):
    faults = faults_with(package, "_tensors/base.py", code)
    assert "stoker._tensors.base may not import stoker.pipeline" in faults


def test_a_name_from_the_top_of_the_package(package):
    faults = faults_with(package, "plugin/ray.py", "from stoker import Loader")
    assert faults == ["stoker.plugin.ray may not import stoker"]


def test_a_cycle_within_a_layer(package):
    (fault,) = faults_with(package, "_tensors/cpu.py", "def f():\n    from . import gpu")
    assert fault.startswith("a cycle of imports")
    assert "stoker._tensors.cpu -> stoker._tensors.gpu" in fault


def test_a_module_without_a_layer(package):
    assert faults_with(package, "_misc.py", "") == ["stoker._misc is not in a known layer"]

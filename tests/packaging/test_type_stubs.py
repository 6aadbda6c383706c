"""What mypy makes of programs, given the stubs of `fn` and `ops`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stoker
from stoker import _core

pytest.importorskip("mypy")

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
PIPELINE = re.search(r"```python\n([^`]*?@pipeline_def.*?\n    return .*?\n)", README, re.DOTALL)[1]
PRELUDE = "import numpy as np; from pathlib import Path; from stoker import fn, ops, types; "

ACCEPTED = [
    "fn.resize(1, size=np.array([2, 2]), interp_type=types.INTERP_NN, device='gpu')",
    "fn.rotate(1, angle=types.Constant(3.0), fill_value=None)",
    "fn.cast(1, dtype=np.float32)",
    "fn.readers.file(file_root=Path('photos'), shard_id=np.int64(1))",
    "fn.readers.indexed([1], random_shuffle=True)",
    "fn.readers.parquet(Path('a'), ['x'], select=[1], random_shuffle=True)",
    "fn.external_source(lambda: 1, 2, device='gpu')",
    "fn.from_a_plugin(1, anything=2)",
    "from stoker.fn.io.file import read; read('name')",
    "ops.Compose([ops.decoders.Image(device='mixed'), ops.Resize(size=3)])",
    "ops.Rotate()(1, angle=fn.random.uniform(range=(0, 9)))",
    "ops.PythonFunction(print, num_outputs=0)(1)",
]
REFUSED = {
    "fn.readers.flie()": 'no attribute "flie"',
    "fn.io.file.read('name', sede=1)": 'Unexpected keyword argument "sede"',
    "fn.readers.indexed([1], random_shufle=True)": 'Unexpected keyword argument "random_shufle"',
    "fn.readers.tfrecord(path='a', features={}, ranks=[1])": 'Unexpected keyword argument "ranks"',
    "fn.resize(1, mode='strech')": 'Argument "mode"',
    "fn.resize(1, resize_x='wide')": 'Argument "resize_x"',
    "fn.rotate(1)": 'Missing named argument "angle"',
    "ops.readers.File(file_rot='a')": 'Unexpected keyword argument "file_rot"',
    "ops.Resize()(1, sise=2)": 'Unexpected keyword argument "sise"',
}
MISSPELT = PIPELINE.replace("size=[", "sise=[")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """An installed package has its stubs. The source tree's is copied, and given them."""
    home = Path(stoker.__file__).parent
    if not home.is_relative_to(ROOT / "python"):
        return home
    copy = tmp_path_factory.mktemp("site") / "stoker"
    shutil.copytree(home, copy, ignore=shutil.ignore_patterns("*.so*", "__pycache__"))
    subprocess.run([sys.executable, ROOT / "scripts/stubs.py", _core.__file__, copy], check=True)
    return copy


@pytest.fixture(scope="module")
def complaints(tmp_path_factory, package):
    """By program, from one run of mypy, which sees the package as an installed one."""
    folder = tmp_path_factory.mktemp("programs")
    programs = [PIPELINE, MISSPELT, *(PRELUDE + line for line in [*ACCEPTED, *REFUSED])]
    for number, program in enumerate(programs):
        (folder / f"p{number}.py").write_text(program)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--check-untyped-defs", "--cache-dir", os.devnull, "."],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return {
        program.removeprefix(PRELUDE): "\n".join(re.findall(rf"(?m)^p{at}\.py:.*", done.stdout))
        for at, program in enumerate(programs)
    }


def test_the_pipeline_in_the_readme_is_accepted(complaints):
    assert complaints[PIPELINE] == ""


def test_it_is_refused_with_a_misspelt_argument(complaints):
    assert 'Unexpected keyword argument "sise" for "resize"' in complaints[MISSPELT]


@pytest.mark.parametrize("line", ACCEPTED)
def test_accepted(complaints, line):
    assert complaints[line] == ""


@pytest.mark.parametrize("line", REFUSED)
def test_refused(complaints, line):
    assert REFUSED[line] in complaints[line]

"""Conditionals run the code that was imported, whatever has become of its file."""

import ast
import importlib
import linecache
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from interpreter import run_script
from running import feed, make, samples

import stoker

NUMBERS = np.arange(-2, 2, dtype=np.int32)
EXPECTED = [7, 7, 0, 1]
FUNCTION = "def program(x):\n    return (7,)[0] if x < 0 else x\n"

FORMS = {
    "function": FUNCTION,
    "assert": "def program(x):\n    assert x is not None\n    return 7 if x < 0 else x\n",
    "lambda": "other, program = (lambda x: 3 if x < 0 else x), (lambda x: 7 if x < 0 else x)\n",
    "helper": "def low(x):\n    return 7 if x < 0 else x\ndef program(x):\n    return low(x)\n",
    "method": "class A:\n  def f(self, x):\n    return 7 if x < 0 else x\nprogram = A().f\n",
    "closure": "def of(n):\n  return lambda x: n + 7 if x < 0 else x\nprogram = of(0)\n",
    "inner": "import math\ndef program(x):\n  return (lambda: math.ceil(7) if x < 0 else x)()\n",
}
EDITS = {
    "constant": lambda text: text.replace("7", "8"),
    "operands": lambda text: text.replace("x < 0", "0 < x"),
    "moved": lambda text: "# A note.\n" + text,
    "broken": lambda text: text + "def (",
    "deleted": None,
}


def on_nodes(program):
    return samples(make(lambda: program(feed(NUMBERS)), enable_conditionals=True).run()[0])


def change(path, edit):
    if EDITS[edit]:
        path.write_text(EDITS[edit](path.read_text()))
    else:
        path.unlink()


@pytest.fixture
def job(tmp_path, monkeypatch):
    """The path of a module named "job", which can be imported once it is written."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path / "job.py"
    sys.modules.pop("job", None)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("form", FORMS)
def test_an_imported_module(job, form, edit):
    job.write_text(FORMS[form])
    program = importlib.import_module("job").program
    change(job, edit)
    assert on_nodes(program) == EXPECTED


def test_a_reloaded_module_has_both_versions(job):
    job.write_text(FUNCTION)
    old = importlib.import_module("job").program
    change(job, "constant")
    new = importlib.reload(sys.modules["job"]).program
    job.unlink()
    assert (on_nodes(old), on_nodes(new)) == (EXPECTED, [8, 8, 0, 1])


@pytest.mark.parametrize("edit", EDITS)
def test_a_decorated_function_in_a_file_that_was_not_imported(job, edit):
    job.write_text(f"{FUNCTION}pipe = define(lambda: program(feed(NUMBERS)), batch_size=4)\n")
    given = {"define": stoker.pipeline_def, "feed": feed, "NUMBERS": NUMBERS}
    pipe = runpy.run_path(str(job), given)["pipe"]
    change(job, edit)
    assert samples(pipe(enable_conditionals=True).run()[0]) == EXPECTED


def test_the_main_script(tmp_path):
    script = """
        def graph():
            x = fn.external_source(numbered)
            return 7 if x < 1 else x
        os.remove(__file__)
        print(first(make(graph, enable_conditionals=True).run()))
    """
    assert run_script(tmp_path, script) == ["[7]"]


def test_without_a_snapshot_a_function_that_only_moved_is_found(job):
    job.write_text(FUNCTION)
    program = runpy.run_path(str(job))["program"]
    change(job, "moved")
    assert on_nodes(program) == EXPECTED


@pytest.mark.parametrize("edit", ["constant", "operands", "broken", "deleted"])
@pytest.mark.parametrize("form", ["function", "assert", "lambda", "inner"])
def test_without_a_snapshot_a_changed_function_is_named(job, form, edit):
    job.write_text(FORMS[form])
    program = runpy.run_path(str(job))["program"]
    change(job, edit)
    with pytest.raises(TypeError, match=r"job\.py:\d runs without conditionals: .* has changed"):
        on_nodes(program)


def test_a_changed_function_with_no_conditionals_runs_as_it_was(job):
    job.write_text("def program(x):\n    return x + 7\n")
    program = runpy.run_path(str(job))["program"]
    change(job, "constant")
    assert on_nodes(program) == list(NUMBERS + 7)


def run_cell(monkeypatch, name, cell):
    """As IPython does: a statement at a time, with the text in linecache."""
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    namespace = {}
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    return namespace["program"]


def test_a_notebook_cell(monkeypatch):
    cell = "import math\ndef program(x):\n    return math.isqrt(49) if x < 0 else x\n"
    assert on_nodes(run_cell(monkeypatch, "<cell 1>", cell)) == EXPECTED


def test_a_cell_that_was_edited_and_run_again(monkeypatch):
    old = run_cell(monkeypatch, "<cell 2>", FUNCTION)
    stoker.pipeline_def(old)
    new = run_cell(monkeypatch, "<cell 2>", EDITS["constant"](FUNCTION))
    assert (on_nodes(old), on_nodes(new)) == (EXPECTED, [8, 8, 0, 1])


def test_a_test_whose_asserts_pytest_rewrote(tmp_path):
    (tmp_path / "test_job.py").write_text(
        f"import pathlib, stoker\n{FORMS['assert']}"
        "def test_it():\n"
        "    pathlib.Path(__file__).write_text('')\n"
        "    graph = lambda: program(stoker.fn.constant(idata=-1, shape=[]))\n"
        "    pipe = stoker.pipeline_def(graph, batch_size=1, enable_conditionals=True)()\n"
        "    assert pipe.run()[0].at(0) == 7\n"
    )
    paths = f"pythonpath={Path(stoker.__file__).parents[1]}"
    command = [sys.executable, "-m", "pytest", "-q", "-o", paths]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 passed" in done.stdout, done.stdout

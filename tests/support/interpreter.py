"""Running a program in an interpreter of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import stoker

ROOT = Path(__file__).parents[2]

PRELUDE = """\
import gc, os, signal, sys, threading, time, weakref
import numpy as np
from stoker import errors, fn, pipeline_def

def make(graph, **options):
    return pipeline_def(graph, **{"batch_size": 2, "num_threads": 2, **options})()

def numbered(i):
    return np.full(2, i)

def first(outputs):
    return [int(batch.at(0)) for batch in outputs]
"""


def run_script(folder, text, status=0):
    """Gives what it printed, once all of its processes are gone. None may write to stderr."""
    path = folder / "script.py"
    path.write_text(PRELUDE + textwrap.dedent(text))
    folders = f"{Path(stoker.__file__).parents[1]}:{Path(__file__).parent}"
    paths = {"PYTHONPATH": folders, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-W", "ignore:This process:DeprecationWarning", path],
        env={**os.environ, **paths},
        capture_output=True,
        text=True,
        timeout=60,
        start_new_session=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (status, ""), (done.returncode, done.stderr)
    return done.stdout.splitlines()


def run_file(path, *arguments):
    """What a script of the repository prints."""
    return _run_in_checkout(ROOT / path, *arguments)


def run_module(name, *arguments):
    return _run_in_checkout("-m", name, *arguments)


def _run_in_checkout(*arguments):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [ROOT / "python", ROOT]))}
    return subprocess.check_output([sys.executable, *arguments], text=True, env=environment)

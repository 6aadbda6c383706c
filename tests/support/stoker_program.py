"""Running the real `stoker` program."""

import json
import os
import subprocess
from pathlib import Path

from pictures import photo

import stoker

PROGRAM = Path(stoker.__file__).parent / "bin" / "stoker"
ROOT = Path(__file__).resolve().parents[2]


def call(*words, code=0, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    command = [PROGRAM, *map(str, words)]
    done = subprocess.run(command, env={**os.environ, **(env or {})}, check=False, **options)
    assert done.returncode == code, done.stderr
    return done


def report(*words, **options):
    return json.loads(call(*words, "--json", **options).stdout)


def make_photos(root):
    """Seven JPEGs of different sizes, in two classes."""
    for number in range(7):
        path = root / ("cats", "dogs")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        photo(40 + number, 50, number).save(path)
    return root


def saved(pipe, folder):
    pipe.serialize(filename=folder / "pipeline.json")
    return folder / "pipeline.json"

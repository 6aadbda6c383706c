"""Trying things in a process that has little memory, and limits of its own.

Each attempt takes the path of a file. As a script, this reads a list of them and prints the
outcomes.
"""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from running import collect, make

import stoker
from stoker import Loader, Pipeline, fn, tfrecord, types


def image(path):
    collect(lambda: fn.decoders.image(fn.readers.file(files=[path])[0]), batch_size=1)


def file(path):
    collect(lambda: fn.readers.file(files=[path])[0], batch_size=1)


def file_list(path):
    make(lambda: fn.readers.file(file_list=path)[0]).build()


def npy(path):
    collect(lambda: fn.readers.numpy(files=[path]), batch_size=1)


def fed_npy(path):
    collect(lambda: fn.decoders.numpy(fn.readers.file(files=[path])[0]), batch_size=1)


def tar(path):
    collect(lambda: fn.readers.webdataset(paths=path, ext=["jpg"]), batch_size=1)


def records(path):
    features = {"x": tfrecord.FixedLenFeature((), tfrecord.string, "")}
    collect(lambda: fn.readers.tfrecord(path=path, features=features)["x"], batch_size=1)


def coco(path):
    """Its images are named as the file itself is."""
    arguments = {"annotations_file": path, "file_root": os.path.dirname(path)}
    collect(lambda: fn.readers.coco(**arguments, pixelwise_masks=True)[3], batch_size=1)


def pipeline(path):
    Pipeline.deserialize(filename=path).run()


def chain(path):
    """Defines as many nodes as the file says."""

    def graph():
        node = fn.random.uniform()
        for _ in range(int(Path(path).read_text()) - 1):
            node = fn.copy(node)
        return node

    collect(graph)


def fed(path):
    collect(lambda: fn.external_source(lambda: [np.load(path)]), batch_size=1)


def constant(path):
    collect(lambda: types.Constant(np.load(path)))


def checkpoint(path):
    """The file holds what a real one gets as its "front", which only Python reads."""
    saved = json.loads(make(fn.random.uniform, enable_checkpointing=True).checkpoint())
    text = json.dumps(saved | {"front": 0}).replace('"front": 0', Path(path).read_text())
    make(fn.random.uniform, checkpoint=text).run()


def loader_state(path):
    loader = Loader(make(lambda: fn.readers.file(files=[path])[0]))
    loader.load_state_dict(loader.state_dict() | {"place": json.loads(Path(path).read_text())})


def profile(path):
    make(lambda: fn.copy(fn.random.uniform().gpu(), name="a"), profile=path).plan()


def outcome(attempt, path):
    try:
        globals()[attempt](path)
    except stoker.Error as error:
        return f"{type(error).__name__}: {error}"
    return "done"


def attempt_all(attempts, room=2**30, **variables):
    """For each pair of a function above and a path: "done", or the error's class and message.

    `room` is how many bytes of addresses there are beyond those that the interpreter has taken.
    """
    paths = os.pathsep.join([str(Path(stoker.__file__).parents[1]), str(Path(__file__).parent)])
    variables |= {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": 1, "MALLOC_ARENA_MAX": 1}
    done = subprocess.run(
        [sys.executable, "-W", "ignore", __file__, str(room)],
        input=json.dumps([[attempt.__name__, str(path)] for attempt, path in attempts]),
        env=os.environ | {"STOKER_DEVICE": "sim"} | {x: str(y) for x, y in variables.items()},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


if __name__ == "__main__":
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + int(sys.argv[1]),) * 2)
    json.dump([outcome(*pair) for pair in json.load(sys.stdin)], sys.stdout)

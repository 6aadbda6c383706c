"""Writes a file of each stored format into a new folder of stored/, named for this version.

Beside each, expected.json has what the run that saved it went on to give. It needs torchvision:

    PYTHONPATH=python:tests/support $TORCH_PYTHON tests/compatibility/store.py
"""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import stored_drop_in
import stored_programs as programs
from coco_files import random_annotations
from containers import example, write_records, write_tar
from pictures import photo
from stoker_program import call
from stored_programs import SAMPLES, make, runs, two_epochs

import stoker
from stoker._graph import builder


def write_data():
    names = [f"{number % 4}/{number}.jpg" for number in range(SAMPLES)]
    for number, name in enumerate(names):
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        photo(16 + number, 24 - number, number).save(f"photos/{name}", optimize=True)
    Path("list.txt").write_text("".join(f"photos/{x} {at}\n" for at, x in enumerate(names)))
    write_tar("shard.tar", [(f"{number}.cls", bytes([number])) for number in range(SAMPLES)])
    write_records(Path("shard.tfrecord"), [example(n=[number]) for number in range(SAMPLES)])
    Path("arrays").mkdir()
    for number in range(SAMPLES):
        np.save(f"arrays/{number}.npy", np.int16([number, -number]))
    annotations = random_annotations(SAMPLES)
    annotations["annotations"] = [x for x in annotations["annotations"] if x["id"] % 6 > 1][:6]
    for image, name in zip(annotations["images"], names, strict=True):
        image["file_name"] = name
    Path("coco.json").write_text(json.dumps(annotations))


def store_pipeline(name):
    pipe = make(getattr(programs, name), seed=1)
    pipe.serialize(filename=f"pipeline-{name}.json")
    return runs(pipe)


def store_checkpoint(name):
    pipe = make(getattr(programs, name), enable_checkpointing=True)  # with a seed of its own
    runs(pipe, 4)
    pipe.checkpoint(f"checkpoint-{name}.json")
    return runs(pipe)


def into_second_epoch(batches):
    list(batches)
    steps = iter(batches)
    next(steps)
    return steps


def rest_and_next(steps, batches):
    """The same as two_epochs() gives of a loader that was resumed here."""

    class Resumed:
        epochs = iter([steps, batches])

        def __iter__(self):
            return iter(next(self.epochs))

    return two_epochs(Resumed())


def store_state(file, loader):
    steps = into_second_epoch(loader)
    Path(file).write_text(json.dumps(loader.state_dict()))
    return rest_and_next(steps, loader)


def store_iterator():
    batches = programs.iterator()
    into_second_epoch(batches)
    for shard, saved in enumerate(batches.checkpoints()):
        Path(f"iterator-{shard}.json").write_bytes(saved)
    return two_epochs(batches)


def store_pickle():
    pipe = programs.Subclass(10)
    steps = runs(pipe)
    Path("pipeline.pickle").write_bytes(pickle.dumps(pipe))
    return steps


def store_coco():
    Path("preprocessed").mkdir()
    saving = {"save_preprocessed_annotations_dir": "preprocessed"}
    return programs.coco_outputs(
        annotations_file="coco.json", ltrb=True, save_preprocessed_annotations=True, **saving
    )


def store_profile():
    pipe = make(programs.on_gpu)
    with pipe.profile() as profile:
        for _ in range(10):
            pipe.run()
    profile.save("profile.json")


def store_index():
    """The files are wide enough to have several points in each row."""
    Path("indexed").mkdir()
    photo(24, 400, 0).save("indexed/444.jpg", quality=90, subsampling=0)
    photo(48, 400, 1).save("indexed/420.jpg", quality=90, subsampling=2)
    call("index", "indexed", "--index", "index", env={"STOKER_JPEG_INDEX_BYTES": "17000"})


def store_all():
    write_data()
    store_profile()
    store_index()
    graphs = ["plain", "conditionals", "arithmetic", "trivial"]
    return {
        "pipelines": {name: store_pipeline(name) for name in graphs},
        "checkpoints": {name: store_checkpoint(name) for name in ["plain", "sourced"]},
        "loaders": {
            name: store_state(f"loader-{name}.json", programs.loader(getattr(programs, name)))
            for name in [*graphs, "auto", "rand", "draws", "readers"]
        },
        "torchvision": store_state("torchvision-loader.json", stored_drop_in.loader()),
        "iterator": store_iterator(),
        "pickle": store_pickle(),
        "coco": store_coco(),
    }


def main():
    folder = programs.STORED / stoker.__version__
    if folder.exists():
        sys.exit(f"{folder} exists, and what a version has stored is never written again")
    folder.mkdir(parents=True)
    os.chdir(folder)
    os.environ["STOKER_DEVICE"] = "sim"
    users_line = builder.users_line
    builder.users_line = lambda: os.path.basename(users_line())  # No local path is stored.
    Path("expected.json").write_text(json.dumps(store_all(), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()

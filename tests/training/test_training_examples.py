import importlib
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from containers import write_tar
from PIL import Image

import stoker

torch = pytest.importorskip("torch")

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNT = 45

# Runs the example, noting what each step trains on. The second rank dies in its sixth step.
WATCHED = """\
import json, os, signal, sys
import train_distributed as example

train_step, steps = example.train_step, 0

def watched(model, optimizer, batch):
    global steps
    steps += 1
    rank = os.environ["RANK"]
    if (rank, steps) == ("1", 6):
        os.kill(os.getpid(), signal.SIGKILL)
    with open(f"{rank}-of-{os.environ['WORLD_SIZE']}.log", "a") as log:
        print(json.dumps([batch.epoch, batch.indices[batch.valid].tolist()]), file=log)
    return train_step(model, optimizer, batch)

example.train_step = watched
example.main()
"""


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        yield importlib.import_module


@pytest.fixture(scope="module")
def folder(example, tmp_path_factory):
    return example("gallery").generated_folder(tmp_path_factory.mktemp("gallery") / "all", COUNT)


def run_main(module, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["example", *map(str, arguments)])
        module.main()


def test_the_loss_falls(example, folder, capsys):
    run_main(example("train_classifier"), folder, "--epochs=15", "--batch-size=9")
    losses = [float(x) for x in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert len(losses) == 15
    assert losses[-1] < min(losses[0], 1.0986) * 0.6  # Guessing among three classes gives ln 3.


def test_an_image_text_model_learns_from_a_mix_in_buckets(example, tmp_path, capsys):
    pytest.importorskip("pyarrow")
    run_main(example("train_image_text"), "--folder", tmp_path, "--epochs=3")
    losses = [float(x) for x in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert len(losses) == 3
    assert losses[-1] < min(losses[0] / 2, 1.5)  # Guessing among 32 gives ln 32, which is 3.5.


def test_a_clip_classifier_learns_the_direction_of_motion(example, tmp_path, capsys):
    folder = example("moving_shapes").generated_videos(tmp_path / "videos", train=4, val=2)
    run_main(example("train_video"), "--data", folder, "--epochs=25")
    printed = capsys.readouterr().out
    losses = [float(x) for x in re.findall(r"loss (\S+),", printed)]
    assert len(losses) == 25
    assert losses[-1] < min(losses[0], 1.386) / 2  # Guessing among four classes gives ln 4.
    assert int(re.findall(r"accuracy (\d+)%", printed)[-1]) >= 75


def torchrun(processes, directory, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    place = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    paths = os.pathsep.join([str(Path(stoker.__file__).parents[1]), str(EXAMPLES)])
    return subprocess.run(
        [*launcher, *place, *arguments],
        cwd=directory,
        env={**os.environ, "PYTHONPATH": paths, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )


def upload_as_shards(folder, server):
    """Gives the lines with which the example reads those instead, by blocks."""
    paths = sorted(folder.glob("*/*"))
    classes = sorted({path.parent for path in paths})
    members = [
        (f"{path.stem}.{extension}", data)
        for path in paths
        for extension, data in [
            ("jpg", path.read_bytes()),
            ("cls", bytes([classes.index(path.parent)])),
        ]
    ]
    for shard in range(9):
        write_tar(server.root / f"{shard}.tar", members[10 * shard : 10 * shard + 10])
    return f"""\
import functools, stoker
stoker.fn.readers.file = lambda **_: stoker.fn.readers.webdataset(
    paths="{server.s3("{0..8}.tar")}", ext=["jpg", "cls"]
)
stoker.Loader = functools.partial(stoker.Loader, shuffle="blocks")
"""


@pytest.mark.parametrize("is_remote", [False, True])
def test_two_processes_are_killed_and_one_resumes(is_remote, folder, server, tmp_path):
    prelude = upload_as_shards(folder, server) if is_remote else ""
    (tmp_path / "watched.py").write_text(prelude + WATCHED)
    command = ["watched.py", folder, "run.pt", "--epochs=2", "--save-every=2"]
    killed = torchrun(2, tmp_path, *command, "--batch-size=3")
    assert "SIGKILL" in killed.stderr, killed.stderr
    assert torch.load(tmp_path / "run.pt")["optimizer"]["state"][0]["step"] == 4
    resumed = torchrun(1, tmp_path, *command, "--batch-size=5")
    assert resumed.returncode == 0, resumed.stderr

    def steps(name):
        return [json.loads(line) for line in (tmp_path / f"{name}.log").read_text().splitlines()]

    # What came after the checkpoint is lost to the model, and so has to come again.
    kept = steps("0-of-2")[:4] + steps("1-of-2")[:4] + steps("0-of-1")
    seen = sorted((epoch, index) for epoch, indices in kept for index in indices)
    assert seen == [(epoch, index) for epoch in range(2) for index in range(COUNT)]
    assert torch.load(tmp_path / "run.pt")["optimizer"]["state"][0]["step"] == len(kept) - 4
    assert ("blocks" in torch.load(tmp_path / "run.pt")["loader"]) == bool(server.log) == is_remote


def is_square(path):
    with Image.open(path) as image:
        return image.width == image.height


def test_both_loaders_give_the_same_predictions(example, folder, tmp_path, capsys):
    pytest.importorskip("timm")
    evaluate = example("evaluate")
    paths = [os.path.relpath(path, tmp_path) for path in sorted(folder.glob("*/*"))[::4]]

    def listed(labels):
        lines = [f"{path} {label}\n" for path, label in zip(paths, labels, strict=True)]
        (tmp_path / "list.txt").write_text("".join(lines))
        return tmp_path / "list.txt"

    ours, labels = evaluate.predict(evaluate.stoker_loader(listed(range(12)), 5))
    theirs, their_labels = evaluate.predict(evaluate.torchvision_loader(listed(range(12)), 5))
    assert labels.tolist() == their_labels.tolist() == list(range(12))
    distances = torch.cdist(ours, theirs)
    assert distances.argmin(1).tolist() == list(range(12))
    # The two round halves differently, which moves the crop of other shapes by a pixel.
    squares = [i for i, path in enumerate(paths) if is_square(tmp_path / path)]
    assert distances.diag()[squares].max() < 0.02 * theirs.norm(dim=1).min()
    agreeing = int((ours.argmax(1) == theirs.argmax(1)).sum())
    assert agreeing >= 10

    run_main(evaluate, listed(theirs.argmax(1).tolist()))
    assert f"top-1: {agreeing} of 12" in capsys.readouterr().out

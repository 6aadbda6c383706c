"""The loaders that are compared: where to find each, and how its work is not equal to Stoker's."""

import dataclasses
import functools
import json
import math
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import IO, Any

from bench.compare.work import list_files

ROOT = Path(__file__).resolve().parents[2]
PHOTOS = ("train", "val")
POLICIES = ("randaugment", "autoaugment", "trivialaugment")
SHORTEST_EPOCH = 2048

# The cloud clients inside DALI and TensorFlow are not to look for a metadata server.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}


@dataclasses.dataclass(frozen=True)
class Contender:
    name: str
    title: str
    runner: str  # its name in `program`
    module: str
    program: str = "bench.compare.runners"
    home: str = ""  # its environment's name in install_peers.sh
    variable: str = ""  # may name its interpreter
    workloads: tuple[str, ...] = (*PHOTOS, *POLICIES, "small", "ssd")
    gpu: bool = True
    cpu: bool = True
    needs_tar: bool = False
    needs_library_path: bool = False  # to find what is in its environment's lib/
    stretches_val: bool = False
    settings: dict[str, str] = dataclasses.field(default_factory=dict)
    unequal: dict[str, str] = dataclasses.field(default_factory=dict)  # by workload
    python: str = sys.executable
    version: str = ""

    def can_run(self, workload: str, gpu: bool) -> bool:
        return workload in self.workloads and (self.gpu if gpu else self.cpu)

    def call(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """The packages on our PYTHONPATH may not suit another interpreter, hence -E."""
        command = [self.python, *["-E"] * (self.python != sys.executable), *map(str, arguments)]
        settings = os.environ | OFFLINE | self.settings
        if self.needs_library_path:
            settings["LD_LIBRARY_PATH"] = str(Path(self.python).parents[1] / "lib")
        return subprocess.run(command, capture_output=True, text=True, env=settings, cwd=ROOT)

    def run(self, workload: str, data: Path, *arguments: object) -> Any:
        source = as_tar(data).name if self.needs_tar else data.resolve()
        result = self.call("-m", self.program, self.runner, workload, source, *arguments)
        if result.returncode:
            sys.exit(f"{' '.join(result.args)} failed:\n{result.stderr}")
        return json.loads(result.stdout.splitlines()[-1])


STOKER = Contender("stoker", "Stoker", "stoker", "stoker")
CONTENDERS = [
    STOKER,
    dataclasses.replace(
        STOKER,
        name="stoker-no-index",
        title="Stoker, no index (first epoch)",
        workloads=(*PHOTOS, *POLICIES, "ssd"),
        settings={"STOKER_JPEG_INDEX": "off"},
    ),
    Contender("dali", "DALI", "dali", "nvidia.dali", variable="DALI_PYTHON"),
    Contender("dali-newest", "DALI", "dali", "nvidia.dali", home="dali"),
    Contender(
        "torchvision",
        "PyTorch with torchvision",
        "torchvision",
        "torchvision",
        home="torch",
        variable="TORCH_PYTHON",
        workloads=(*PHOTOS, *POLICIES),
    ),
    Contender(
        "torchvision-gpu",
        "torchvision's GPU decoder",
        "torchvision-gpu",
        "torchvision",
        home="torch",
        variable="TORCH_PYTHON",
        workloads=PHOTOS,
        cpu=False,
    ),
    Contender(
        "opencv",
        "PyTorch with OpenCV",
        "opencv",
        "cv2",
        home="torch",
        variable="TORCH_PYTHON",
        workloads=PHOTOS,
        gpu=False,
        unequal=dict.fromkeys(PHOTOS, "shrinks with a box filter, having no antialiased bilinear"),
    ),
    Contender(
        "spdl",
        "SPDL",
        "spdl",
        "spdl.io",
        home="spdl",
        workloads=PHOTOS,
        gpu=False,
        needs_library_path=True,
    ),
    Contender(
        "tfdata", "tf.data", "tfdata", "tensorflow", home="tfdata", workloads=PHOTOS, gpu=False
    ),
    Contender(
        "turboloader",
        "TurboLoader",
        "turboloader",
        "turboloader",
        home="turboloader",
        workloads=PHOTOS,
        gpu=False,
        needs_tar=True,
        stretches_val=True,
        unequal={
            "train": "reads a tar file, and decodes at a reduced scale",
            "val": "reads a tar file, decodes at a reduced scale, and stretches, with no crop",
        },
    ),
]


@functools.cache
def as_tar(folder: Path) -> IO[bytes]:
    """A temporary copy. Few files are repeated, lest the start of each epoch be what is timed."""
    files = list_files(folder)
    copy = tempfile.NamedTemporaryFile(suffix=".tar")  # noqa: SIM115
    with tarfile.open(copy.name, "w", dereference=True) as archive:
        for i, (path, _) in enumerate(files * math.ceil(SHORTEST_EPOCH / len(files))):
            archive.add(path, f"{i:08}.jpg")
    return copy


def find_python(contender: Contender, peers: Path | None) -> str | None:
    if contender.variable in os.environ:
        return os.path.abspath(shutil.which(name := os.environ[contender.variable]) or name)
    if peers and contender.home and (python := peers / contender.home / "bin/python").exists():
        return os.path.abspath(python)
    return None if contender.home and not contender.variable else sys.executable


def find_version(contender: Contender) -> str | None:
    """None if it cannot be imported."""
    module = contender.module
    needs = f"torch, {module}" if contender.home == "torch" else module
    fallback = f"importlib.metadata.version('{module.partition('.')[0]}')"
    version = f"getattr({module}, '__version__', None) or {fallback}"
    result = contender.call("-c", f"import importlib.metadata, {needs}; print({version})")
    return None if result.returncode else result.stdout.splitlines()[-1]


def installed(
    peers: Path | None, names: list[str] | None = None, among: list[Contender] = CONTENDERS
) -> list[Contender]:
    """Stoker and the peers in `names`, or by default all that are there."""
    found, missing = [], []
    for contender in among:
        if names is not None and contender.name not in (STOKER.name, *names):
            continue
        python = find_python(contender, peers)
        if python and (version := find_version(dataclasses.replace(contender, python=python))):
            found.append(dataclasses.replace(contender, python=python, version=version))
        elif contender.name == STOKER.name:
            sys.exit("Stoker cannot be imported: run `make build`")
        elif names is not None:
            sys.exit(f"{contender.name} was asked for, but {contender.module} cannot be imported")
        else:
            missing.append(contender.name)
    if missing:
        print(f"Skipping {', '.join(missing)}: see --help to add them", file=sys.stderr)
    return found

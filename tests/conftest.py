import itertools
import os
import shutil
import tempfile

import pytest
from object_server import ObjectServer

from stoker import simulator

# `make gpu-check` runs the same tests with STOKER_DEVICE=cuda.
os.environ.setdefault("STOKER_DEVICE", "sim")
# Keeps the JPEG index apart from that of the user's other processes.
os.environ["STOKER_JPEG_INDEX_GROUP"] = f"tests-{os.getpid()}"
# And the disk cache. Each test has its own, which is made only if it is used.
CACHES = tempfile.mkdtemp(prefix="stoker-caches-")
CACHE_NUMBERS = itertools.count()
os.environ["STOKER_CACHE"] = os.path.join(CACHES, "fixtures")
os.environ.pop("STOKER_CACHE_BYTES", None)


def pytest_unconfigure():
    shutil.rmtree(CACHES, ignore_errors=True)


@pytest.fixture(autouse=True)
def own_cache():
    folder = os.path.join(CACHES, str(next(CACHE_NUMBERS)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STOKER_CACHE", folder)
        yield
    shutil.rmtree(folder, ignore_errors=True)


os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(autouse=True)
def no_hazards(request):
    before = simulator.report().hazards
    yield
    if not request.node.get_closest_marker("hazardous"):
        assert simulator.report().hazards == before


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    """An ObjectServer of an empty folder, which s3:// reaches without credentials. The disk cache
    is an empty folder too."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "objects").mkdir()
    for name in list(os.environ):
        if name.startswith(("AWS_", "STOKER_CACHE")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(folder / name.lower()))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("STOKER_CACHE", str(folder / "cache"))
    with ObjectServer(folder / "objects") as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.endpoint)
        yield running

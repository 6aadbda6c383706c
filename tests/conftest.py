import os

import pytest

from stoker import simulator

# `make gpu-check` runs the same tests with STOKER_DEVICE=cuda.
os.environ.setdefault("STOKER_DEVICE", "sim")
# Keeps the JPEG index apart from that of the user's other processes.
os.environ["STOKER_JPEG_INDEX_GROUP"] = f"tests-{os.getpid()}"


@pytest.fixture(autouse=True)
def no_hazards(request):
    before = simulator.report().hazards
    yield
    if not request.node.get_closest_marker("hazardous"):
        assert simulator.report().hazards == before

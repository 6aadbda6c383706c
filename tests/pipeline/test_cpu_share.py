"""The default number of threads, and where set_affinity puts them, in real processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import stoker

CPUS = sorted(os.sched_getaffinity(0))[:2]

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")

RANK = """
import json, os, sys
import numpy as np
from stoker import Pipeline, fn

os.sched_setaffinity(0, json.loads(sys.argv[1]))
masks = set()

def look():
    masks.add(tuple(sorted(os.sched_getaffinity(0))))
    return np.zeros(1)

with Pipeline(8, set_affinity=True) as pipe:
    pipe.set_outputs(fn.python_function(function=look))
pipe.run()
print(json.dumps([pipe.num_threads, sorted(masks), sorted(os.sched_getaffinity(0))]))
"""

LAUNCHERS = {
    "torchrun": {"LOCAL_RANK": "{rank}", "LOCAL_WORLD_SIZE": "{ranks}"},
    "mpirun": {"OMPI_COMM_WORLD_LOCAL_RANK": "{rank}", "OMPI_COMM_WORLD_LOCAL_SIZE": "{ranks}"},
    "srun": {
        "SLURM_LOCALID": "{rank}",
        "SLURM_NODEID": "2",
        "SLURM_STEP_TASKS_PER_NODE": "1(x2),{ranks}",
    },
}


@pytest.fixture(autouse=True)
def two_cpus():
    """This process is the launcher."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CPUS)
    yield
    os.sched_setaffinity(0, before)


def launch(variables, rank=0, ranks=1, bound_to=CPUS):
    """Gives the rank's number of threads, and the CPU of each worker that did something."""
    environment = {name: x.format(rank=rank, ranks=ranks) for name, x in variables.items()}
    environment["PYTHONPATH"] = str(Path(stoker.__file__).parents[1])
    command = [sys.executable, "-c", RANK, json.dumps(bound_to)]
    output = subprocess.check_output(command, env=environment, start_new_session=True, timeout=60)
    threads, masks, program_mask = json.loads(output)
    assert program_mask == bound_to
    return threads, [cpu for (cpu,) in masks]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_get_different_cpus(launcher):
    shares = [launch(LAUNCHERS[launcher], rank, 2) for rank in range(2)]
    assert sorted(shares) == [(1, [cpu]) for cpu in CPUS]


def test_a_lone_process_has_all_that_its_quota_allows():
    alone, _ = launch({})
    assert alone == launch(LAUNCHERS["torchrun"])[0]
    assert alone == 2 or has_a_quota()


def has_a_quota():
    files = [Path("/sys/fs/cgroup", name) for name in ("cpu.max", "cpu/cpu.cfs_quota_us")]
    return any(x.exists() and x.read_text()[0].isdigit() for x in files)


def test_a_bound_rank_keeps_its_cpu():
    assert launch(LAUNCHERS["srun"], 0, 2, bound_to=CPUS[1:]) == (1, CPUS[1:])


def test_more_ranks_than_cpus_get_one_each():
    shares = [launch(LAUNCHERS["torchrun"], rank, 5) for rank in (0, 4)]
    assert sorted(shares) == [(1, [cpu]) for cpu in CPUS]

import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import photo
from PIL import Image
from running import make

import stoker
from stoker import Pipeline, fn
from stoker.errors import ArgumentError, DataError
from stoker.plugin.ray import Stage


def encoded(index):
    file = io.BytesIO()
    photo(8, 8 + index // 3, index).save(file, "PNG")
    return file.getvalue()


def decoded(index):
    return np.asarray(Image.open(io.BytesIO(encoded(index))))


def columns(count):
    files = np.array([encoded(index) for index in range(count)], object)
    return {"file": files, "number": np.arange(count), "name": np.arange(count).astype(str)}


def graph():
    images = fn.decoders.image(fn.external_source(name="file"))
    return images, fn.external_source(name="number") * 2


@pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 11])
@pytest.mark.parametrize("saved", [False, True])
def test_a_stage_takes_any_number_of_rows(count, saved):
    pipe = Pipeline.deserialize(make(graph).serialize()) if saved else make(graph)
    result = Stage(pipe, ["image", "double"])(columns(count))
    assert list(result) == ["name", "image", "double"]
    assert result["double"].tolist() == list(range(0, 2 * count, 2))
    assert [x.tolist() for x in result["image"]] == [decoded(i).tolist() for i in range(count)]
    assert result["image"].dtype == (np.uint8 if 0 < count <= 3 else object)
    assert pipe.exec_pipelined


def test_a_stage_goes_on_after_a_bad_row():
    stage = Stage(make(graph), ["image", "double"])
    bad = columns(11)
    bad["file"][5] = b"no picture"
    with pytest.raises(stoker.Error, match=r"decoders\.image"):
        stage(bad)
    assert stage(columns(2))["double"].tolist() == [0, 2]


def test_mistakes_are_named():
    with pytest.raises(ArgumentError, match="each of the 2 outputs needs a name"):
        Stage(make(graph), ["image", "image"])
    with pytest.raises(ArgumentError, match="needs an external source"):
        Stage(make(lambda: fn.external_source(lambda: [1])), ["x"])
    with pytest.raises(DataError, match=r"feeds the source 'file'; there are \['number'\]"):
        Stage(make(graph), ["image", "double"])({"number": np.arange(2)})


JOB = """\
import os, pickle, sys
import numpy as np
import ray
from running import make
from stoker import fn
from stoker.plugin.ray import map_batches
from test_ray import columns, graph

def traced():
    images, doubles = graph()
    draws = fn.random.uniform(doubles, dtype=np.float64)
    return images, doubles, fn.python_function(draws, function=lambda x: np.append(os.getpid(), x))

ray.init("local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1",
         object_store_memory=2**28)
try:
    assert ray.util.get_node_ip_address() == "127.0.0.1"
    table = {name: column.tolist() for name, column in columns(23).items()}
    rows = [dict(zip(table, row)) for row in zip(*table.values())]
    dataset = ray.data.from_items(rows, override_num_blocks=6)
    pipe = make(traced, num_threads=1)
    pipe.build()
    results = [
        map_batches(dataset, pipe, ["image", "double", "trace"], **options).take_all()
        for options in ({"actors": 2}, {"batch_size": 10})
    ]
finally:
    ray.shutdown()
with open(sys.argv[1], "wb") as file:
    pickle.dump([[{k: np.array(x) for k, x in row.items()} for row in y] for y in results], file)
"""


def local_only(home):
    """An environment in which Ray stays on loopback and reports nothing."""
    # Unless this names a provider, Ray asks the clouds' metadata servers, even with telemetry off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    here = Path(__file__).parent
    paths = [Path(stoker.__file__).parents[1], here, here.parent / "support"]
    return os.environ | {
        "HOME": str(home),
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or 127.0.0.1 stands for the outward address.
    }


@pytest.mark.timeout(300)
def test_ray_data_runs_one_pipeline_in_each_actor(tmp_path):
    pytest.importorskip("ray")
    command = [sys.executable, "-c", JOB, tmp_path / "results"]
    done = subprocess.run(command, env=local_only(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    results = pickle.loads((tmp_path / "results").read_bytes())
    for actors, rows in zip((2, 1), results, strict=True):
        rows.sort(key=lambda row: int(row["name"]))
        assert [row["double"] for row in rows] == list(range(0, 46, 2))
        for index, row in enumerate(rows):
            np.testing.assert_array_equal(row["image"], decoded(index), strict=True)
        # A pipeline made anew for each batch would repeat its draws.
        traces = {tuple(row["trace"]) for row in rows}
        assert len(traces) == len(rows)
        assert len({process for process, _ in traces}) <= actors


def test_text_is_a_column_of_str():
    pipe = make(lambda: {"text": fn.decoders.text(fn.external_source(name="file")), "one": 1})
    result = Stage(pipe, ["text", "one"])({"file": np.array([b"007", "é".encode()], object)})
    assert result["text"].tolist() == ["007", "é"]
    with pytest.raises(ArgumentError, match="goes by position"):
        Stage(pipe, ["one", "text"])

"""CPU time and peak memory to build readers.coco, on a file like instances_train2017.json."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, TextIO

import numpy as np

IMAGES, ANNOTATIONS = 118_287, 860_001
MOST_SECONDS, MOST_MEGABYTES = 10, 500

# A process for each measurement, so that the peak is its own. Both figures include Python's.
CHILD = """
import json, sys, time
from stoker import fn, pipeline_def
graph = lambda: tuple(fn.readers.coco(**json.loads(sys.argv[1])))
pipeline_def(graph, batch_size=1, num_threads=1)().build()
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.process_time(), int(peak.split()[1]) * 1024 / 1e6)
"""


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ": "))


def image(number: int) -> dict[str, Any]:
    name = f"{5 * number:012}.jpg"
    return {
        "license": 3,
        "file_name": name,
        "coco_url": f"http://images.example/train2017/{name}",
        "height": 480,
        "width": 640,
        "date_captured": "2013-11-14 11:18:45",
        "flickr_url": "http://farm9.photos.example/8186/8119368305_4e622c8349_z.jpg",
        "id": 5 * number,
    }


def object_fields(rng: np.random.Generator, crowd: bool) -> str:
    segmentation: Any = [rng.uniform(0, 480, 2 * rng.integers(4, 47)).round(2).tolist()]
    if crowd:
        cuts = np.sort(rng.integers(0, 480 * 640, 500))
        segmentation = {"counts": np.diff([0, *cuts, 480 * 640]).tolist(), "size": [480, 640]}
    fields = {
        "segmentation": segmentation,
        "area": rng.uniform(1, 9999),
        "iscrowd": int(crowd),
        "bbox": rng.uniform(1, 240, 4).round(2).tolist(),
        "category_id": int(rng.integers(1, 81)),
    }
    return compact(fields)[1:-1]


def write_annotations(file: TextIO) -> None:
    rng = np.random.default_rng(0)
    objects = [object_fields(rng, crowd=number % 85 == 0) for number in range(5000)]
    file.write('{"images": [' + ",".join(compact(image(n)) for n in range(IMAGES)))
    file.write('],"annotations": [')
    for n, owner in enumerate(rng.integers(0, IMAGES, ANNOTATIONS).tolist()):
        file.write(f'{"," if n else ""}{{{objects[n % 5000]},"image_id": {5 * owner},"id": {n}}}')
    file.write('],"categories": ' + compact([{"id": n} for n in range(1, 81)]) + "}")


def measure(label: str, **arguments: Any) -> bool:
    command = [sys.executable, "-c", CHILD, json.dumps(arguments)]
    seconds, megabytes = map(float, subprocess.check_output(command).split())
    print(f"{label:24}{seconds:6.2f} s{megabytes:6.0f} MB")
    return seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="by default, one is generated")
    path = parser.parse_args().file
    with tempfile.TemporaryDirectory() as folder:
        if path is None:
            path = Path(folder, "instances.json")
            with path.open("w") as file:
                write_annotations(file)
        print(f"{path.stat().st_size / 1e6:.0f} MB of JSON")
        saving = {
            "save_preprocessed_annotations": True,
            "save_preprocessed_annotations_dir": folder,
        }
        within_bounds = [
            measure("boxes", annotations_file=str(path)),
            measure(
                "polygons, and saving", annotations_file=str(path), polygon_masks=True, **saving
            ),
            measure("polygons, preprocessed", preprocessed_annotations=folder, polygon_masks=True),
        ]
    return 0 if all(within_bounds) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Time to build readers.video on many tiny videos, which are in the page cache.

The first start counts each file's frames. The second finds the counts in the disk cache.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.compare.video_files import ffmpeg
from bench.compare.work import CORES

# A process for each start. They inherit this run's disk cache, which is empty at first.
CHILD = f"""
import sys, time
from stoker import fn, pipeline_def
graph = lambda: tuple(fn.readers.video(file_root=sys.argv[1], sequence_length=16, name="videos"))
pipe = pipeline_def(graph, batch_size=1, num_threads={CORES})()
start, cpu_start = time.perf_counter(), time.process_time()
pipe.build()
print(time.perf_counter() - start, time.process_time() - cpu_start, pipe.epoch_size("videos"))
"""


def write_videos(folder: Path, container: str, count: int) -> None:
    """Copies of one video of 32 frames."""
    folder.mkdir()
    first = folder / f"0.{container}"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=64x48", "-frames:v", 32, "-c:v", "libx264", first)
    for number in range(1, count):
        shutil.copyfile(first, first.with_stem(str(number)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=5000)
    count = parser.parse_args().videos

    print(f"{'container':11}{'start':8}{'clips':>8}{'seconds':>9}{'CPU s':>8}{'µs/video':>10}")
    for container in ("mp4", "mkv"):
        with tempfile.TemporaryDirectory() as root:
            write_videos(Path(root, "class"), container, count)
            for start in ("first", "second"):
                printed = subprocess.check_output([sys.executable, "-c", CHILD, root])
                seconds, cpu, clips = map(float, printed.split())
                figures = f"{clips:8.0f}{seconds:9.3f}{cpu:8.3f}{seconds / count * 1e6:10.1f}"
                print(f"{container:11}{start:8}{figures}", flush=True)


if __name__ == "__main__":
    main()

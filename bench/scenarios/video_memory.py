"""Peak memory to read the same number of clips from a video, and from one ten times as long.

It should follow the threads and the clip, and not the file. The figures include Python's own.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.compare.video_files import ffmpeg, generated_videos
from bench.compare.video_runners import BATCH_SIZE, FRAMES, STRIDE, list_videos
from bench.compare.work import CORES

# A process for each measurement, so that the peak is its own.
CHILD = f"""
import sys
from stoker import fn, pipeline_def
path, threads, batches = sys.argv[1], *map(int, sys.argv[2:])
graph = lambda: fn.readers.video_clips(filenames=path, sequence_length={FRAMES}, stride={STRIDE})
pipe = pipeline_def(graph, batch_size={BATCH_SIZE}, num_threads=threads, seed=1)()
for _ in range(batches):
    pipe.run()
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(peak.split()[1]) / 1024)
"""


def peak_mebibytes(video: Path, threads: int, batches: int) -> float:
    command = [sys.executable, "-c", CHILD, video, str(threads), str(batches)]
    return float(subprocess.check_output(list(map(str, command))))


def measure(source: Path, container: str, repeats: int, options: argparse.Namespace) -> None:
    """Prints a row for so many copies of the source, joined without encoding again."""
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, f"joined.{container}")
        ffmpeg("-stream_loop", repeats - 1, "-i", source, "-an", "-c", "copy", video)
        peaks = "".join(
            f"{peak_mebibytes(video, n, options.batches):18.1f}" for n in options.threads
        )
        print(f"{container:10}{repeats:8}{video.stat().st_size / 2**20:10.1f}{peaks}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, help="by default, a made-up one of 10 seconds")
    parser.add_argument("--repeats", type=int, default=12, help="of it, in the shorter file")
    parser.add_argument("--batches", type=int, default=50)
    parser.add_argument("--threads", type=int, nargs="+", default=[CORES, 2 * CORES])
    options = parser.parse_args()
    source = options.video or Path(list_videos(generated_videos())[0])

    titles = "".join(f"{f'MiB, {n} threads':>18}" for n in options.threads)
    print(f"{'container':10}{'repeats':>8}{'file MiB':>10}{titles}")
    for container in ("mp4", "mkv"):
        for repeats in (options.repeats, 10 * options.repeats):
            measure(source, container, repeats, options)


if __name__ == "__main__":
    main()

"""What a random two seconds of a long recording cost, beside decoding all of it."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import stoker
from bench.compare.video_files import ffmpeg
from stoker import fn

RATE = 16000


def cpu_milliseconds(path: Path, is_window: bool, count: int) -> float:
    def graph() -> Any:
        audio, _ = fn.decoders.audio(fn.readers.file(files=[str(path)])[0], downmix=True)
        return stoker.audio.random_window(audio, 2 * RATE) if is_window else audio

    pipe = stoker.pipeline_def(graph, batch_size=1, num_threads=1, prefetch_queue_depth=1)()
    pipe.run()
    start = time.process_time()
    for _ in range(count):
        pipe.run()
    return (time.process_time() - start) * 1000 / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--formats", nargs="+", default=["wav", "flac", "mp3", "ogg"])
    options = parser.parse_args()
    noise = f"anoisesrc=r={RATE}:d={options.minutes * 60}:c=pink"
    print(f"{'format':8}{'window':>9}{'whole':>9}  (CPU ms)")
    with tempfile.TemporaryDirectory() as folder:
        for form in options.formats:
            path = Path(folder, f"long.{form}")
            ffmpeg("-f", "lavfi", "-i", noise, *["-sample_fmt", "s16"] * (form == "flac"), path)
            window, whole = cpu_milliseconds(path, True, 50), cpu_milliseconds(path, False, 3)
            print(f"{form:8}{window:9.2f}{whole:9.1f}")


if __name__ == "__main__":
    main()

"""The program on videos."""

import json
import runpy
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from containers import example, write_folder, write_records, write_tar
from PIL import Image
from running import make
from stoker_program import PROGRAM, ROOT, call, make_photos, report, saved

from stoker import fn

recipes = runpy.run_path(str(ROOT / "scripts" / "recipes.py"))

# The frames and FFmpeg's options of each file. One run makes them all.
ENCODINGS = {
    "long.mp4": (300, "-c:v mpeg4 -g 50 -movflags faststart"),
    "usual.mkv": (75, "-c:v libx264 -preset ultrafast"),
    "short.webm": (10, "-c:v libvpx -s 64x48"),
    "codec.avi": (2, "-c:v huffyuv"),
    "large.ts": (5, "-c:v libx264 -preset ultrafast"),
    "small.ts": (5, "-c:v libx264 -preset ultrafast -s 64x48 -output_ts_offset 0.2"),
}
SOUND = ("long.mp4", "short.webm", "usual.mkv")


def ffmpeg(folder, words):
    subprocess.run(["ffmpeg", "-v", "error", *words.split()], cwd=folder, check=True)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    outputs = [f"-map 0 -frames:v {n} {more} {name}" for name, (n, more) in ENCODINGS.items()]
    inputs = "-f lavfi -i testsrc2=s=96x64:r=25:d=12 -f lavfi -i sine=d=0.1"
    ffmpeg(folder, f"{inputs} {' '.join(outputs)} -map 1 sound.mp4")
    ffmpeg(folder, "-i usual.mkv -frames:v 5 -c copy -metadata:s:v rotate=90 side.mp4")
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def root(server, videos):
    """The same three videos, in the same order, in each kind of container."""
    root = server.root
    files = {f"{i}/{name}": videos[name] for i, name in enumerate(SOUND)}
    write_folder(root / "classes", files)
    write_folder(root / "flat", {name: videos[name] for name in SOUND})
    (root / "list.txt").write_text("".join(f"classes/{name} {name[0]}\n" for name in files))
    with zipfile.ZipFile(root / "classes.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    (root / "tars").mkdir()
    write_tar(root / "tars" / "s-0.tar", list(files.items())[:1])
    write_tar(root / "tars" / "s-1.tar", list(files.items())[1:])
    return root


def run_epoch(folder, *words):
    call("run", *words, "--epoch", "--save", folder)
    return [np.load(path) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize("gpu", [False, True])
def test_the_recipe_equals_its_definition(gpu, root, tmp_path):
    words = ["--data", root / "classes", "--batch-size=1", "--batches=1", *["--gpu"] * gpu]
    found = report("run", "video", *words, "--save", tmp_path)["outputs"][0]
    assert (found["shape"], found["layout"]) == ([16, 3, 224, 224], "FCHW")
    assert found["device"] == ("gpu" if gpu else "cpu")
    expected = recipes["video"](str(root / "classes"), gpu, batch_size=1).run()[0]
    assert np.array_equal(np.load(tmp_path / "output0_000000.npy"), expected.as_cpu().as_array())


@pytest.mark.parametrize(
    ("scheme", "key"),
    [
        *(("local", key) for key in ("classes", "flat", "classes.zip", "tars")),
        *(("http", key) for key in ("list.txt", "tars/s-{0..1}.tar")),
        ("s3", "classes"),
    ],
)
def test_each_kind_of_data_is_checked_and_run(scheme, key, server, root):
    data = f"{root}/{key}" if scheme == "local" else getattr(server, scheme)(key)
    assert report("check", data)["videos"] == {
        "count": 3,
        "sizes": [{"width": 96, "height": 64, "count": 2}, {"width": 64, "height": 48, "count": 1}],
        "frames": {"min": 10, "median": 75, "max": 300, "total": 385},
        "seconds": {"min": 0.4, "median": 3, "max": 12, "total": 15.4},
        "fps": {"min": 25, "median": 25, "max": 25},
    }
    found = report("run", "video", "--data", data, "--epoch")
    assert (found["samples"], found["outputs"][0]["shape"]) == (3, [16, 3, 224, 224])
    assert len(found["outputs"]) == (1 if key.startswith("tars") else 2)


def test_one_short_video_is_padded_by_its_last_frame(root, tmp_path):
    path = root / "flat" / "short.webm"
    (clip,), _ = run_epoch(tmp_path / "out", "video", "--data", path)
    assert [np.array_equal(frame, clip[-1]) for frame in clip] == [False] * 3 + [True] * 13
    assert "1 video without faults:\n  sizes    64x48 (1)\n" in call("check", path).stdout


def test_a_list_has_starts_and_ends(root, tmp_path):
    (root / "parts.txt").write_text("flat/long.mp4 7 1 1.04\n")
    (clip,), labels = run_epoch(tmp_path / "out", "video", "--data", root / "parts.txt")
    assert labels.tolist() == [[7]]
    assert (clip == clip[0]).all()
    (root / "parts.txt").write_text("flat/long.mp4 7 1 3\nflat/short.webm 0 5 6\n")
    found = report("check", root / "parts.txt", code=3)
    assert found["videos"]["frames"]["total"] == 50
    assert [finding["kind"] for finding in found["findings"]] == ["empty"]


def test_shards_take_the_place_of_a_saved_clip_reader(videos, tmp_path):
    folder = write_folder(tmp_path / "videos", {"a/side.mp4": videos["side.mp4"]})
    shard = write_tar(tmp_path / "s.tar", [("side.mp4", videos["side.mp4"])])

    def define():
        clips, labels, times = fn.readers.video_clips(
            file_root=str(folder), sequence_length=2, sampling="center", enable_timestamps=True
        )
        return fn.flip(clips, horizontal=fn.random.coin_flip(probability=1)), labels, times

    path = saved(make(define, batch_size=1), tmp_path)
    clips, _, times = run_epoch(tmp_path / "files", path)
    assert clips.shape == (1, 2, 96, 64, 3)
    found = run_epoch(tmp_path / "shards", path, "--data", shard)
    for actual, expected in zip(found, (clips, times), strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_the_other_commands_take_videos(root, tmp_path):
    words = ["video", "--data", root / "classes", "--batch-size=1"]
    assert "a clip in each row" in call("preview", *words, "--save", tmp_path / "a.png").stdout
    with Image.open(tmp_path / "a.png") as sheet:
        assert (sheet.width // 224, sheet.height // 224) == (8, 1)
    assert "reader.decode_frames" in call("profile", *words, "--batches=1", "--warmup=0").stdout
    plan = call("graph", "video", "--data", root / "tars", "--gpu").stdout
    assert "decode_frames.to_gpu" in plan


@pytest.mark.parametrize("key", ["classes", "flat", "list.txt", "tars", "flat/long.mp4"])
def test_an_image_recipe_names_the_video_recipe(key, root):
    assert "use the recipe 'video'" in call("run", "val", "--data", root / key, code=3).stderr


def test_the_video_recipe_names_those_for_images(tmp_path):
    photos = make_photos(tmp_path / "photos")
    (tmp_path / "list.txt").write_text("photos/cats/0.jpg 0\n")
    for command, data in [("graph", photos), ("profile", tmp_path / "list.txt")]:
        assert "use 'train' or 'val'" in call(command, "video", "--data", data, code=3).stderr


def test_a_bad_video_keeps_its_own_error(tmp_path):
    folder = write_folder(tmp_path, {"page.mp4": b"<html></html>"})
    message = call("run", "video", "--data", folder, code=3).stderr
    assert "page.mp4" in message
    assert "is not a video" in message


def flawed_files(videos):
    """For each name, the content, the kind and some words of the cause."""
    long = videos["long.mp4"]
    frame_280 = len(b"\0\0\1\xb6".join(long.split(b"\0\0\1\xb6")[:281]))
    damaged = long[: frame_280 + 8] + bytes(60) + long[frame_280 + 68 :]
    return {
        "damaged.mp4": (damaged, "damaged", "damaged at frame 280"),
        "cut.mp4": (long[: len(long) // 2], "cut", "cut short"),
        "empty.mp4": (b"", "empty", "empty"),
        "sound.mp4": (videos["sound.mp4"], "broken", "only sound"),
        "list.ts": (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n", "broken", "playlist"),
        "codec.avi": (videos["codec.avi"], "broken", "huffyuv"),
        "sizes.ts": (videos["large.ts"] + videos["small.ts"], "damaged", "size changes"),
        "side.mp4": (videos["side.mp4"], "rotated", "on their side"),
    }


@pytest.mark.parametrize("in_shard", [False, True])
def test_check_gives_each_cause(in_shard, videos, tmp_path):
    flawed = flawed_files(videos)
    files = {name: data for name, (data, _, _) in flawed.items()} | {"ok.mkv": videos["usual.mkv"]}
    data = (
        write_tar(tmp_path / "s.tar", files.items()) if in_shard else write_folder(tmp_path, files)
    )
    found = report("check", data, code=3)
    assert (found["files"], found["faulty"], found["unusual"]) == (9, 7, 1)
    assert found["videos"]["count"] == 2
    for name, (_, kind, words) in flawed.items():
        (finding,) = [x for x in found["findings"] if x["file"].endswith(name)]
        assert finding["kind"] == kind, finding
        assert words in finding["cause"] or (in_shard and kind == "empty"), finding


def test_check_tells_the_unusual_from_the_faulty(videos, tmp_path):
    folder = write_folder(tmp_path / "videos", {"tour-of-rome.mp4": videos["side.mp4"]})
    assert report("check", folder / "tour-of-rome.mp4")["counts"]["rotated"] == 1
    assert "64x96 (1)" in call("check", folder).stdout
    assert "1 of 1 files failed" in call("check", folder, "--strict", code=3).stderr
    found = report("check", folder, env={"STOKER_MAX_PIXELS": "1000"}, code=3)
    assert (found["counts"]["oversized"], found["videos"]) == (1, None)
    (folder / "list.txt").write_text("gone.mp4 0\n")
    assert report("check", folder / "list.txt", code=3)["counts"]["unreadable"] == 1


def test_options_say_where_the_videos_are(videos, tmp_path):
    photo = (make_photos(tmp_path / "photos") / "cats" / "0.jpg").read_bytes()
    shard = write_tar(tmp_path / "s.tar", [("a.jpg", photo), ("a.webm", videos["short.webm"])])
    records = write_records(tmp_path / "s.tfrecord", [example(clip=videos["short.webm"])])
    assert "videos" not in report("check", shard)
    for words in [
        (shard, "--part=webm"),
        (shard, "--media=videos"),
        (records, "--media=videos", "--part=clip"),
    ]:
        assert report("check", *words)["videos"]["frames"]["total"] == 10


def test_a_stray_file_does_not_change_what_is_checked(videos, root, tmp_path):
    photos = make_photos(tmp_path / "photos")
    expected = call("check", photos, "--json").stdout
    write_folder(photos, {"cats/stray.mp4": videos["long.mp4"]})
    done = call("check", photos, "--json", env={"LD_DEBUG": "files"})
    assert done.stdout == expected
    assert "libstoker" in done.stderr
    assert "libavcodec" not in done.stderr
    shutil.copy(photos / "cats" / "0.jpg", root / "flat")
    done = call("check", root / "flat", "--json")
    assert json.loads(done.stdout)["videos"]["count"] == 3
    assert "--media images" in done.stderr


def test_a_build_without_the_media_module_says_so(root, tmp_path):
    for library in PROGRAM.parent.parent.glob("libstoker.so*"):
        shutil.copy(library, tmp_path)
    done = call("check", root / "flat", env={"LD_LIBRARY_PATH": str(tmp_path)}, code=1)
    assert "video needs libstoker_media.so" in done.stderr

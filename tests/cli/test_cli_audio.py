"""The program on audio."""

import runpy
import struct
import subprocess
import zipfile

import numpy as np
import pytest
from containers import example, write_folder, write_records, write_tar
from PIL import Image
from recordings import write_wav
from stoker_program import PROGRAM, ROOT, call, make_photos, report
from videos import ffmpeg

recipes = runpy.run_path(str(ROOT / "scripts" / "recipes.py"))

# FFmpeg's options for each file. One run makes them all.
ENCODINGS = {
    "a.flac": "-t 2",
    "b.WAV": "-t 1 -ar 8000 -ac 2",
    "c.aiff": "-t 0.5",
    "d.ogg": "-t 1",
    "e.oga": "-t 1",
    "f.Opus": "-t 1",
    "best-of-all.mp3": "-t 1",
    "h.m4a": "-t 1",
    "i.aac": "-t 1",
    "j.aif": "-t 1",
    "floats.wav": "-t 1 -c:a pcm_f32le",
}
THREE = ("a.flac", "b.WAV", "c.aiff")


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    outputs = " ".join(f"{options} {{}}" for options in ENCODINGS.values())
    ffmpeg(f"-f lavfi -i anoisesrc=r=16000:seed=1 {outputs}", *(folder / x for x in ENCODINGS))
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def root(server, sounds):
    """The same three recordings, in the same order, in each kind of container."""
    root = server.root
    files = {f"{i}/chapter/{name}": sounds[name] for i, name in enumerate(THREE)}
    flat = {name: sounds[name] for name in THREE}
    tree = files | {"0/chapter/0-chapter.trans.txt": b"a HELLO\n", "README.TXT": b"."}
    write_folder(root / "tree", tree)
    write_folder(root / "flat", flat)
    with zipfile.ZipFile(root / "tree.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in tree.items():
            archive.writestr(name, data)
    (root / "list.txt").write_text("".join(f"tree/{name} {name[0]}\n" for name in files))
    (root / "table.csv").write_text("path,label\n" + "".join(f"flat/{x},0\n" for x in THREE))
    (root / "tars").mkdir()
    write_tar(root / "tars" / "s-0.tar", [("a.txt", b"HELLO"), *list(flat.items())[:1]])
    write_tar(root / "tars" / "s-1.tar", list(flat.items())[1:])
    return root


@pytest.mark.parametrize("gpu", [False, True])
def test_the_recipe_equals_its_definition(gpu, root, tmp_path):
    words = ["--data", root / "tree", "--batch-size=1", "--batches=1", *["--gpu"] * gpu]
    found = report("run", "speech", *words, "--save", tmp_path)["outputs"][0]
    assert (found["shape"][0], found["device"]) == (80, "gpu" if gpu else "cpu")
    expected = recipes["speech"](str(root / "tree"), gpu, batch_size=1).run()[0]
    assert np.array_equal(np.load(tmp_path / "output0_000000.npy"), expected.as_cpu().as_array())


@pytest.mark.parametrize(
    ("scheme", "key"),
    [
        *(("local", key) for key in ("tree", "flat", "tree.zip", "table.csv", "tars")),
        *(("http", key) for key in ("list.txt", "tars/s-{0..1}.tar")),
        ("s3", "tree"),
    ],
)
def test_each_kind_of_data_is_checked_and_run(scheme, key, server, root):
    data = f"{root}/{key}" if scheme == "local" else getattr(server, scheme)(key)
    assert report("check", data)["audio"] == {
        "count": 3,
        "hours": pytest.approx(3.5 / 3600),
        "seconds": {"min": 0.5, "median": 1, "max": 2, "total": 3.5},
        "sample_rates": [{"sample_rate": 16000, "count": 2}, {"sample_rate": 8000, "count": 1}],
        "channels": [{"channels": 1, "count": 2}, {"channels": 2, "count": 1}],
    }
    found = report("run", "speech", "--data", data, "--epoch")
    assert (found["samples"], found["outputs"][0]["shape"]) == (3, [80, None])
    assert len(found["outputs"]) == (1 if key.startswith("tars") else 2)


def test_each_ending_is_taken(sounds, tmp_path):
    fields = ["sample_count -i 800", "channel_count -i 1", "sample_n_bytes -i 2"]
    fields += ["sample_rate -i 8000", "sample_byte_format -s2 01", "end_head\n"]
    header = "\n".join(["NIST_1A\n   1024", *fields]).encode().ljust(1024)
    files = sounds | {"k.SPH": header + sounds["b.WAV"][-1600:]}
    for data in write_folder(tmp_path / "all", files), write_tar(tmp_path / "s.tar", files.items()):
        assert report("check", data, "--strict")["audio"]["count"] == len(files)
        assert report("run", "speech", "--data", data, "--epoch")["samples"] == len(files)


def test_one_recording(sounds, tmp_path):
    path = write_folder(tmp_path, sounds) / "best-of-all.mp3"
    assert report("run", "speech", "--data", path, "--epoch")["samples"] == 1
    assert call("check", path).stdout.endswith(
        "1 recording without faults:\n"
        "  hours    0.00\n  seconds  1.00\n  Hz       16000 (1)\n  channels 1 (1)\n"
    )


def test_the_other_commands_take_audio(root, tmp_path):
    words = ["speech", "--data", root / "tree", "--batch-size=2"]
    caption = report("preview", *words, "--save", tmp_path / "a.png")["caption"]
    assert "spectrograms" in caption
    assert "0 dB pale yellow" in caption
    with Image.open(tmp_path / "a.png") as sheet:
        assert sheet.height // 160 == 2
    assert "log_mel_spectrogram" in call("profile", *words, "--batches=1", "--json").stdout


@pytest.mark.parametrize(
    ("recipe", "key"),
    [("val", key) for key in ("tree", "list.txt", "tars", "flat/a.flac")] + [("video", "flat")],
)
def test_other_recipes_name_the_one_for_speech(recipe, key, root):
    assert "use the recipe 'speech'" in call("run", recipe, "--data", root / key, code=3).stderr


def test_the_speech_recipe_names_the_others(tmp_path):
    photos = make_photos(tmp_path / "photos")
    (tmp_path / "list.txt").write_text("photos/cats/0.jpg 0\n")
    for data in photos, tmp_path / "list.txt", photos / "cats" / "0.jpg":
        assert "use 'train' or 'val'" in call("run", "speech", "--data", data, code=3).stderr
    films = write_folder(tmp_path / "films", {"a.mp4": b"."})
    assert "use the recipe 'video'" in call("graph", "speech", "--data", films, code=3).stderr


def flawed_files(sounds, folder):
    """For each name, the content, the kind and some words of the cause."""
    flac, floats = sounds["a.flac"], sounds["floats.wav"]
    wav = lambda samples: write_wav(folder / "made.wav", np.array(samples)).read_bytes()
    return {
        "damaged.flac": (flac[:-9000] + bytes(50) + flac[-8950:], "damaged", "near 1."),
        "nan.wav": (floats[:-4] + struct.pack("<f", np.nan), "damaged", "NaN"),
        "cut.flac": (flac[:-9000], "cut", "cut short"),
        "short.wav": (floats[:-9000], "cut", "promises 64000 bytes"),
        "page.mp3": (b"<html></html>", "broken", "expected audio"),
        "nothing.wav": (b"", "empty", "0 bytes"),
        "header.wav": (wav([]), "empty", "no samples"),
        "zeros.wav": (wav([0] * 8000), "silent", "0.50 s"),
        "dither.wav": (wav([-1, 0, 1] * 99), "silent", "no sound"),
        "click.wav": (wav([0] * 70000 + [3]), None, None),
    }


@pytest.mark.parametrize("in_shard", [False, True])
def test_check_gives_each_cause(in_shard, sounds, tmp_path):
    flawed = flawed_files(sounds, tmp_path)
    files = {name: data for name, (data, _, _) in flawed.items()}
    shard, folder = tmp_path / "s.tar", tmp_path / "flawed"
    data = write_tar(shard, files.items()) if in_shard else write_folder(folder, files)
    found = report("check", data, code=3)
    assert (found["files"], found["faulty"], found["unusual"]) == (10, 7, 2)
    assert found["audio"]["count"] == 3
    for finding in found["findings"]:
        ((_, kind, words),) = [x for name, x in flawed.items() if finding["file"].endswith(name)]
        assert finding["kind"] == kind, finding
        assert words in finding["cause"], finding


def test_a_recording_past_the_limit(root):
    found = report("check", root / "flat", env={"STOKER_MAX_AUDIO_SAMPLES": "100"}, code=3)
    assert (found["counts"]["oversized"], found["audio"]) == (3, None)


def test_an_hour_is_checked_in_little_memory(tmp_path):
    path, size = write_wav(tmp_path / "hour.wav", np.zeros(0)), 3600 * 16000 * 2
    with path.open("r+b") as file:
        file.seek(40)
        file.write(struct.pack("<I", size))
        file.truncate(44 + size)
    limited = ["sh", "-c", 'ulimit -d 65536 && exec "$@"', "sh"]
    output = subprocess.check_output([*limited, PROGRAM, "check", path, "--threads=1"], text=True)
    assert "hours    1.00" in output


def test_options_say_where_the_audio_is(sounds, tmp_path):
    photo = (make_photos(tmp_path / "photos") / "cats" / "0.jpg").read_bytes()
    shard = write_tar(tmp_path / "s.tar", [("a.jpg", photo), ("a.flac", sounds["a.flac"])])
    records = write_records(tmp_path / "s.tfrecord", [example(sound=sounds["a.flac"])])
    assert "audio" not in report("check", shard)
    for words in [
        (shard, "--part=flac"),
        (shard, "--media=audio"),
        (records, "--media=audio", "--part=sound"),
    ]:
        assert report("check", *words)["audio"]["seconds"]["total"] == 2
    assert "audio in tar shards" in call("run", "speech", "--data", records, code=2).stderr


def test_a_cover_does_not_change_what_is_checked(root):
    done = call("check", write_folder(root / "flat", {"cover.jpg": b"."}))
    assert "3 recordings" in done.stdout
    assert "--media images" in done.stderr

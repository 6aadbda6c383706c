"""The readers of video files: their samples, their lists, and what they open."""

import os
import shutil
import zipfile

import numpy as np
import pytest
from containers import write_tar
from running import assert_same, make, samples
from videos import base, decode, numbers_in, outputs_of, pattern, short, video, yuv_frames

from stoker import Loader, Pipeline, fn, types
from stoker.errors import ArgumentError, DataError

WINDOW_READERS = [fn.readers.video, fn.experimental.readers.video]


def epoch_of(reader, **arguments):
    """Each output's samples."""
    pipe = make(lambda: reader(name="videos", **arguments), batch_size=1)
    runs = [pipe.run() for _ in range(pipe.epoch_size("videos"))]
    return [[np.array(batch[0]) for batch in output] for output in zip(*runs, strict=True)]


def starts_of(reader, **arguments):
    return [int(x[0]) for x in epoch_of(reader, enable_frame_num=True, **arguments)[-1]]


def test_the_readers_differ_in_the_last_stride():
    arguments = {"filenames": [short()], "sequence_length": 3, "stride": 4, "step": 10}
    assert starts_of(fn.readers.video, **arguments) == [0, 10, 20]
    assert starts_of(fn.experimental.readers.video, **arguments) == [0, 10]


def test_padded_sequences():
    choice = {"sequence_length": 4, "stride": 3, "pad_sequences": True, "enable_timestamps": True}
    clips, times = epoch_of(fn.readers.video, filenames=[short()], image_type=types.YCbCr, **choice)
    assert numbers_in(np.concatenate(clips), short()) == [*range(0, 29, 3), -1, -1]
    assert not clips[-1][2:].any()
    np.testing.assert_allclose(times[-1], [0.96, 1.08, -1, -1])


def test_floats_and_resizing():
    def first(reader, **arguments):
        return outputs_of(lambda: reader(filenames=[base()], sequence_length=2, **arguments))[0]

    unit = decode(base(), end_frame=2, dtype=types.FLOAT)
    assert_same(first(fn.readers.video, dtype=types.FLOAT, normalized=True), unit)
    np.testing.assert_allclose(first(fn.readers.video, dtype=types.FLOAT), unit * 255, atol=1e-3)

    def resized(reader):
        size = {"resize_shorter": fn.random.uniform(range=(20, 40), seed=3), "antialias": False}
        files = {"filenames": [base()], "sequence_length": 2}
        return reader(**files, **size) if reader else fn.resize(fn.readers.video(**files), **size)

    ours, expected = (
        outputs_of(lambda x=x: resized(x))[0] for x in (fn.readers.video_resize, None)
    )
    assert_same(ours, expected)


@pytest.fixture
def classes(tmp_path):
    """Twelve videos of 29 frames in three classes."""
    for index in range(12):
        (tmp_path / "data" / "abc"[index // 4]).mkdir(parents=True, exist_ok=True)
        shutil.copy(short(), tmp_path / "data" / "abc"[index // 4] / f"{index:02}.mp4")
    (tmp_path / "data/a/notes.txt").write_text("not a video")
    return tmp_path / "data"


@pytest.mark.parametrize("reader", [*WINDOW_READERS, fn.readers.video_clips])
def test_labels(reader, classes):
    def labels(**arguments):
        return [x.item() for x in epoch_of(reader, sequence_length=20, **arguments)[1]]

    files = sorted(classes.glob("*/*.mp4"))[:2]
    assert labels(file_root=classes, file_list="") == [0] * 4 + [1] * 4 + [2] * 4
    assert labels(filenames=files, labels=[7, 5]) == [7, 5]
    assert labels(filenames=files, labels=[]) == [0, 1]
    assert labels(filenames=files, labels=["run", "jump"], label_kind="name") == [1, 0]
    assert len(epoch_of(reader, filenames=files, sequence_length=20)) == 1
    with pytest.raises(ArgumentError, match="as long as `filenames`"):
        labels(filenames=files, labels=[1])
    with pytest.raises(ArgumentError, match="one of `file_root`, `file_list` and `filenames`"):
        labels(filenames=[])


@pytest.fixture
def listed(tmp_path):
    shutil.copy(base(), tmp_path / "my clip 2.mp4")

    def write(text):
        (tmp_path / "list.txt").write_bytes(text.replace("@", "my clip 2.mp4").encode())
        return {"file_list": tmp_path / "list.txt", "sequence_length": 1}

    return write


@pytest.mark.parametrize(
    ("row", "arguments", "begin", "end"),
    [
        ("@ 3", {}, 0, 100),
        ("@ 3 3.5", {}, 88, 100),
        ("@ 3 1.01 1.19", {}, 26, 29),
        ("@ 3 1.01 1.19", {"file_list_include_preceding_frame": True}, 25, 30),
        ("@ 3 -0.4 -0.2", {}, 90, 95),
        ("@ 3 3.8 99", {}, 95, 100),
        ("@ 3 9.5 12.5", {"file_list_frame_num": True}, 10, 12),
        ("@ 3 -3 0", {"file_list_frame_num": True}, 97, 100),
    ],
)
def test_starts_and_ends(listed, row, arguments, begin, end):
    assert starts_of(fn.readers.video, **listed(row), **arguments) == list(range(begin, end))


@pytest.mark.parametrize(
    "text",
    [
        "@ 3 1 1.2\n",
        "\ufeff@\t3\t1\t1.2\r\n\r\n",
        "@, 3, 1.0, 1.2,,\n",
        '"@","3","1","1.2"\n',
        "file label start end\n@ 3 1 1.2\n",
        "Datei;Klasse;Von;Bis\n@;3;1,0;1,2\n",
        "label,time_end,video,time_start,split\n3,1.2,@,1,train\n",
    ],
)
def test_lists_as_people_save_them(listed, text):
    _, labels, starts = epoch_of(fn.readers.video, enable_frame_num=True, **listed(text))
    assert np.ravel(starts).tolist() == [25, 26, 27, 28, 29]
    assert np.ravel(labels).tolist() == [3] * 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label,start\n@,3,0:01\n", 'line 2: the start must be a number, but is "0:01"'),
        ("@ 3 0:01 5\n", "line 1: expected .* a start and an end as plain numbers"),
        ("@,3,,5\n", "line 1: expected .* a start and an end as plain numbers"),
        ("@ 3 1 2 4\n", "line 1: expected .* a start and an end as plain numbers"),
    ],
)
def test_a_start_that_is_no_number(listed, text, message):
    with pytest.raises(DataError, match=message):
        epoch_of(fn.readers.video, **listed(text))


def test_a_listed_range_stands_for_the_video(listed):
    arguments = listed("@ high jump 1 2\n@ sprint 100\n") | {"label_kind": "name"}
    pipe = make(lambda: fn.readers.video_clips(name="r", **arguments))
    assert pipe.class_names("r") == ["high jump", "sprint 100"]
    assert starts_of(fn.readers.video_clips, sampling="center", **arguments) == [37, 50]


@pytest.mark.parametrize("reader", WINDOW_READERS)
def test_short_videos_are_counted_in_a_warning(reader):
    with pytest.warns(UserWarning, match=r"2 of 3 videos give no clip.*50 frames.*short.mp4.*pad"):
        assert starts_of(reader, filenames=[short(), base(), short()], sequence_length=50) == [
            0,
            50,
        ]
    with pytest.raises(DataError, match="1 of 1 videos give no clip"):
        starts_of(reader, filenames=[short()], sequence_length=50)


def spoil_unseen(path):
    """Only opening it would tell."""
    facts = path.stat()
    path.write_bytes(bytes(facts.st_size))
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def count_windows(**files):
    return make(lambda: fn.readers.video(name="r", sequence_length=10, **files)).epoch_size("r")


def test_a_second_start_opens_only_what_has_changed(classes):
    files = sorted(classes.glob("*/*.mp4"))
    assert count_windows(file_root=classes) == 24
    for path in files[1:]:
        spoil_unseen(path)
    assert count_windows(filenames=files[::4]) == 6
    shutil.copy(base(), files[0])
    shutil.copy(base(), classes / "b/new.mp4")
    assert count_windows(file_root=classes) == 22 + 10 + 10
    assert count_windows(filenames=files[::4]) == 4 + 10


def test_a_video_that_changes_under_a_reader(classes):
    path = classes / "a/00.mp4"
    pipe = make(lambda: fn.readers.video(filenames=[path], sequence_length=10))
    pipe.build()
    shutil.copy(base(), path)
    with pytest.raises(DataError, match=r"00.mp4: .*has changed: it has 100 frames, and had 29"):
        pipe.run()


def training(reader, **arguments):
    def graph():
        clip, label, first = reader(sequence_length=4, enable_frame_num=True, **arguments)
        return fn.random_resized_crop(clip, size=16), label, first

    return make(graph, batch_size=5)


def contents(batches):
    return [[np.array(output).tolist() for output in batch] for batch in batches]


def test_each_epoch_has_each_video_once_with_a_new_clip(classes):
    files = sorted(classes.glob("*/*.mp4"))
    pipe = training(fn.readers.video_clips, filenames=files, labels=[])
    loader = Loader(pipe, shuffle=True, seed=1)
    epochs = [
        sorted(
            (x, y)
            for _, labels, firsts in contents(loader)
            for x, y in zip(labels, firsts, strict=True)
        )
        for _ in range(2)
    ]
    assert [np.ravel([label for label, _ in epoch]).tolist() for epoch in epochs] == [
        list(range(12))
    ] * 2
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("reader", [fn.readers.video, fn.readers.video_clips])
def test_resuming(reader, classes):
    def loader():
        return Loader(training(reader, file_root=classes), shuffle=True, seed=1)

    whole, first = contents(loader()), loader()
    next(iter(first))
    second = loader()
    second.load_state_dict(first.state_dict())
    assert contents(second) == whole[1:]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("reader", "count"), [(fn.readers.video, 72), (fn.readers.video_clips, 12)]
)
def test_bad_videos_are_replaced(reader, count, classes):
    (classes / "a/01.mp4").write_bytes(short().read_bytes()[:2000])
    (classes / "c/09.mp4").write_text("#EXTM3U\n")
    loader = Loader(training(reader, file_root=classes), on_error="replace")
    assert sum(len(labels) for _, labels, _ in loader) == count
    assert sorted(os.path.basename(error.source) for error in loader.errors) == ["01.mp4", "09.mp4"]


def test_unreadable_videos_are_counted_in_a_warning(classes):
    files = [classes / "a/00.mp4", classes / "a/notes.txt", classes / "gone.mp4"]
    for _ in range(2):
        pipe = make(
            lambda: fn.readers.video(name="r", filenames=files, sequence_length=10), batch_size=1
        )
        with pytest.warns(UserWarning, match=r"2 of 3 videos cannot be read.*notes.txt"):
            pipe.run()
        assert pipe.epoch_size("r") == 4


def test_a_replay_tells_which_frames_were_drawn(classes):
    loader = Loader(training(fn.readers.video_clips, file_root=classes))
    first = int(next(iter(loader))[2][1, 0])
    assert loader.replay(0, 1).draws["readers.video_clips#0"] == list(range(first, first + 4))


def test_archives(classes, tmp_path):
    write_tar(tmp_path / "0.tar", [("a.mp4", short().read_bytes()), ("b.mp4", base().read_bytes())])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(short(), "a/0.mp4")
        archive.write(base(), "b/0.mp4")
    choice = {"frames": [20, 3], "image_type": types.YCbCr}

    def graph():
        from_tar = fn.decoders.video(
            fn.readers.webdataset(paths=[tmp_path / "0.tar"], ext=["mp4"]), **choice
        )
        return from_tar, fn.readers.video_clips(file_root=tmp_path / "all.zip", **choice)[0]

    for batch in make(graph, batch_size=2).run():
        assert_same(
            np.array(samples(batch)), np.array([yuv_frames(x)[[20, 3]] for x in (short(), base())])
        )


def test_a_saved_pipeline_reads_the_same(classes):
    pipe = training(fn.readers.video_clips, file_root=classes)
    copy = Pipeline.deserialize(pipe.serialize())
    assert_same(np.array(samples(copy.run()[0])), np.array(samples(pipe.run()[0])))


def long_video(container):
    """Of 16 MB, which repeats itself every 25 frames."""
    second = video("second.mp4", "-vf noise=alls=60:allf=t -qp 10 -preset ultrafast", pattern(1))
    loops = 16_000_000 // second.stat().st_size
    return second, video(f"long.{container}", "-c copy", f"-stream_loop {loops} -i {second}")


@pytest.mark.parametrize("container", ["mp4", "mkv", "ts"])
def test_only_the_clips_bytes_are_fetched(container, server):
    second, path = long_video(container)
    server.objects[path.name] = path.read_bytes()

    def fetch(start):
        before, choice = server.sent, {"frames": [start, start + 2], "image_type": types.YCbCr}
        (clip,) = outputs_of(
            lambda: fn.readers.video_clips(filenames=[server.s3(path.name)], **choice)
        )
        assert numbers_in(clip, second) == [start % 25, start % 25 + 2]
        return (server.sent - before) / path.stat().st_size

    # Opening a file takes its first megabyte. Only MP4 lists its packets: for the others,
    # the index of a first pass is kept.
    assert fetch(1010) < (0.1 if container == "mp4" else 1.1)
    for cached in server.root.parent.glob("cache/**/*"):
        if cached.is_file() and cached.stat().st_size > 1_000_000:
            cached.unlink()
    assert 0 < fetch(510) < 0.1

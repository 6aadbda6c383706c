"""readers.sequence, against Pillow."""

import shutil

import numpy as np
import pytest
from pictures import photo
from PIL import Image
from running import assert_same, collect, make, samples

import stoker
from stoker import Loader, errors, fn, types


def write_stream(folder, count, name="{:02}.png", size=(9, 12)):
    folder.mkdir(parents=True)
    paths = [folder / name.format(index) for index in range(count)]
    for index, path in enumerate(paths):
        photo(*size, seed=index + count).save(path)
    return paths


def decoded(paths, mode="RGB"):
    return np.stack([np.atleast_3d(Image.open(path).convert(mode)) for path in paths])


def reader(root, sequence_length=2, **arguments):
    return lambda: fn.readers.sequence(
        file_root=root, sequence_length=sequence_length, name="frames", **arguments
    )


@pytest.mark.parametrize(("length", "step", "stride"), [(1, 1, 1), (5, 1, 1), (3, 2, 2), (2, 9, 4)])
def test_sequences_stay_within_their_streams(tmp_path, length, step, stride):
    streams = [
        write_stream(tmp_path / "a", 7),
        write_stream(tmp_path / "b/1", 5, "{}.jpg", (40, 33)),
        write_stream(tmp_path / "b/2", 6, "{}.bmp"),
    ]
    (tmp_path / "a/03.txt").write_text("no frame")
    span = (length - 1) * stride + 1
    clips = [x[i : i + span : stride] for x in streams for i in range(0, len(x) - span + 1, step)]
    pipe = make(reader(tmp_path, length, step=step, stride=stride), batch_size=len(clips))
    (batch,) = pipe.run()
    assert (pipe.epoch_size("frames"), batch.layout()) == (len(clips), "FHWC")
    for sample, paths in zip(batch, clips, strict=True):
        assert_same(np.array(sample), decoded(paths))
        assert tmp_path / sample.source_info() == paths[0]


def test_colour_spaces(tmp_path):
    paths = write_stream(tmp_path / "a", 2)
    for path in paths:
        Image.open(path).convert("RGBA").save(path)

    def read(image_type):
        return collect(reader(tmp_path, image_type=image_type), batch_size=1)[0]

    assert_same(read(types.BGR), decoded(paths)[..., ::-1])
    assert_same(read(types.ANY_DATA), decoded(paths, "RGBA"))
    np.testing.assert_allclose(read(types.GRAY), decoded(paths, "L").astype(int), atol=1)


def test_a_zip_archive_of_the_folder(tmp_path):
    paths = write_stream(tmp_path / "frames/a", 2)
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "frames")
    assert_same(samples(make(reader(archive)).run()[0])[0], decoded(paths))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"junk"), "expected an image"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:80]), "PNG"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: photo(5, 6).save(path), r'\(5, 6, 3\) and "a/04.png" has \(9, 12, 3\)'),
    ],
)
def test_a_bad_frame_makes_a_bad_sample(tmp_path, spoil, message):
    paths = write_stream(tmp_path / "a", 8)
    pipe = make(reader(tmp_path, step=2), batch_size=2)
    loader = Loader(pipe, on_error="replace")
    spoil(paths[5])
    with pytest.warns(errors.BadSampleWarning, match=message):
        batches = list(loader)
    (error,) = loader.errors
    assert error.index == 2
    assert "a/05.png" in str(error)
    for batch in batches:
        for clip, index in zip(batch[0], batch.indices, strict=True):
            assert_same(clip, decoded(paths[2 * index :][:2]))


def collect_with_one_warning(graph, message):
    with pytest.warns(UserWarning, match=message) as caught:
        clips = collect(graph)
    assert len(caught) == 1
    return clips


def test_short_streams_share_one_warning(tmp_path):
    for name, count in {"a": 2, "b": 3, "c": 1, "d": 0}.items():
        write_stream(tmp_path / name, count)
    clips = collect_with_one_warning(reader(tmp_path, stride=2), "too short .* and 2 more")
    assert_same(clips[0], decoded(sorted(tmp_path.glob("b/*"))[::2]))


def test_names_sort_as_text_with_one_warning(tmp_path):
    paths, _ = (write_stream(tmp_path / name, 11, "{}.png") for name in "ab")
    clips = collect_with_one_warning(reader(tmp_path, 11), '"a/10.png" comes before "a/2.png"')
    assert_same(clips[0], decoded(sorted(paths)))


@pytest.mark.parametrize(
    ("folder", "arguments", "message"),
    [
        ("", {"stride": 3}, "spans 4 frames, but the longest stream in .* has 3"),
        ("", {"sequence_length": 2**31 - 1, "stride": 2**31 - 1}, "the longest stream"),
        ("a", {}, 'such as "00.png", are not in a folder for each stream'),
        ("missing", {}, "missing"),
        *(("", {name: 0}, name) for name in ["sequence_length", "step", "stride"]),
    ],
)
def test_refusals(tmp_path, folder, arguments, message):
    write_stream(tmp_path / "a", 3)
    with pytest.raises(stoker.Error, match=message):
        make(reader(tmp_path / folder, **arguments)).build()

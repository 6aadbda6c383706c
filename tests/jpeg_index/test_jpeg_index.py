"""Where the JPEG index is kept, as users meet it."""

import gc
import io
import os
import warnings
from pathlib import Path

import numpy as np
import pytest
from interpreter import run_script
from pictures import photo
from PIL import Image
from running import apply, make, samples

from stoker import errors, fn, jpeg_index

FILES = 8
HEADER_BYTES = 16448


@pytest.fixture(autouse=True)
def own_index(monkeypatch, tmp_path):
    monkeypatch.delenv("STOKER_JPEG_INDEX", raising=False)
    monkeypatch.delenv("STOKER_JPEG_INDEX_BYTES", raising=False)
    monkeypatch.setenv("STOKER_JPEG_INDEX_GROUP", f"{os.getpid()} {tmp_path}")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Files like ImageNet's."""
    root = tmp_path_factory.mktemp("data")
    (root / "class").mkdir()
    for i in range(FILES):
        photo(375, 500, i).save(root / "class" / f"{i}.jpg", quality=92, subsampling=2 * (i % 2))
    return root


@pytest.fixture
def index_file(monkeypatch, tmp_path):
    monkeypatch.setenv("STOKER_JPEG_INDEX", str(tmp_path / "index"))
    return tmp_path / "index" / "jpeg-index-v1"


def files_in(root):
    return sorted(root.rglob("*.jpg"))


def cropping(root, **options):
    """Crops at the bottom right, which takes all of a file's index."""

    def graph():
        encoded, _ = fn.readers.file(file_root=str(root))
        return fn.decoders.image_crop(encoded, crop=(100, 100), crop_pos_x=1, crop_pos_y=1)

    return make(graph, batch_size=FILES, **options)


def check_epochs(pipe, root, epochs=2):
    expected = [np.asarray(Image.open(path))[-100:, -100:] for path in files_in(root)]
    for _ in range(epochs):
        np.testing.assert_array_equal(samples(pipe.run()[0]), expected)


def script_with(root, text):
    return f"""
        import multiprocessing
        from stoker import jpeg_index

        def decode(rank, ranks):
            def graph():
                encoded, _ = fn.readers.file(
                    file_root="{root}", shard_id=rank, num_shards=ranks, stick_to_shard=True)
                return fn.decoders.image_crop(encoded, crop=(9, 9), crop_pos_x=1, crop_pos_y=1)
            make(graph, batch_size={FILES} // ranks).run()
        {text}"""


def test_it_is_on_small_and_outlives_the_pipeline(data):
    listing = sorted(data.rglob("*"))
    assert jpeg_index.info()[:3] == ("shared", 0, HEADER_BYTES)
    check_epochs(cropping(data), data)
    gc.collect()

    info = jpeg_index.info()
    assert info.entries >= FILES
    per_entry = (info.bytes - HEADER_BYTES) / info.entries
    assert per_entry * FILES <= 0.015 * sum(path.stat().st_size for path in files_in(data))
    assert 0 < info.budget <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 8
    check_epochs(cropping(data), data)
    assert jpeg_index.info()[:3] == info[:3]
    assert sorted(data.rglob("*")) == listing


def test_off_is_read_when_a_pipeline_is_built(data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("STOKER_JPEG_INDEX", "off")
        assert jpeg_index.info() == ("off", 0, 0, 0)
        pipe = cropping(data)
        pipe.build()
    check_epochs(pipe, data)
    assert jpeg_index.info().entries == 0


def test_files_past_the_budget_are_decoded_without_it(data, monkeypatch):
    monkeypatch.setenv("STOKER_JPEG_INDEX_BYTES", "20000")
    check_epochs(cropping(data), data)
    info = jpeg_index.info()
    assert 0 < info.entries < FILES
    assert info.bytes <= info.budget == 20000


def test_pipelines_of_one_process_have_different_indexes(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STOKER_JPEG_INDEX", "off")
    options = [
        {},
        {"jpeg_index": True, "jpeg_index_bytes": 20000},
        {"jpeg_index": "on", "jpeg_index_group": str(tmp_path)},
        {"jpeg_index": Path("off")},
    ]
    pipes = [cropping(data, **x) for x in options]
    for pipe in pipes:
        check_epochs(pipe, data)

    off, small, grouped, stored = (pipe.jpeg_index_info() for pipe in pipes)
    assert off == ("off", 0, 0, 0)
    assert (small.place, small.budget, 0 < small.entries < FILES) == ("shared", 20000, True)
    assert (grouped.place, stored.place) == ("shared", "folder")
    assert min(grouped.entries, stored.entries) >= FILES
    assert (tmp_path / "off" / "jpeg-index-v1").is_file()

    monkeypatch.delenv("STOKER_JPEG_INDEX")
    check_epochs(cropping(data, jpeg_index=False), data)
    assert jpeg_index.info()[:2] == ("shared", 0)


@pytest.mark.parametrize("place", ["shared", "folder"])
def test_it_leaves_the_program_its_address_space(data, tmp_path, monkeypatch, place):
    if place == "folder":
        monkeypatch.setenv("STOKER_JPEG_INDEX", str(tmp_path / "index"))
    assert jpeg_index.info().place == place  # Another process has a large one.
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")  # Or each thread reserves 64 MiB.
    text = """
        import resource
        mapped = int(np.loadtxt("/proc/self/statm")[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (1 << 30),) * 2)
        decode(0, 1)
        array = np.empty(800 << 20, np.uint8)
        print(*jpeg_index.info()[:2])
    """
    (line,) = run_script(tmp_path, script_with(data, text))
    assert line.split()[0] == place
    assert int(line.split()[1]) >= FILES


def dithered(quality):
    dots = np.random.default_rng(0).integers(0, 2, (256, 256), np.uint8) * 255
    file = io.BytesIO()
    Image.fromarray(dots).save(file, "JPEG", quality=quality)
    return np.frombuffer(file.getvalue(), np.uint8).copy()


@pytest.mark.parametrize("quality", [30, 90, 100])
def test_the_harshest_contrast_is_indexed_too(quality):
    file = dithered(quality)
    expected = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
    for _ in range(2):
        np.testing.assert_array_equal(apply(fn.decoders.image, [file])[0], expected)
    assert jpeg_index.info().entries > 0


@pytest.mark.parametrize("places", [(0, 2, 3, 5), (1, 4, 6, 8)], ids=["even", "odd"])
def test_columns_that_overflow_the_transform_are_left_to_libjpeg(places):
    file = dithered(100)
    file[bytes(file).index(b"\xff\xdb") + 5 + np.array(places)] = 255
    apply(fn.decoders.image, [file])
    assert jpeg_index.info().entries == 0


def test_damaged_files_end_the_same_with_and_without_it(monkeypatch, recwarn):
    warnings.simplefilter("always")

    def outcome(file, y):
        recwarn.clear()
        pixels = apply(fn.decoders.image_crop, [file], crop=(40, 40), crop_pos_y=y)[0]
        return pixels.tobytes(), {str(warning.message) for warning in recwarn}

    def outcomes(file, index):
        monkeypatch.setenv("STOKER_JPEG_INDEX", index)
        return [outcome(file, y) for y in (0.1, 1.0, 0.5, 1.0, 0.0)]

    warned = 0
    for case in range(12):
        encoded = io.BytesIO()
        photo(200, 300, case).save(encoded, "JPEG", quality=98, restart_marker_rows=case % 2)
        file = np.frombuffer(encoded.getvalue(), np.uint8).copy()
        file[len(file) * (case + 1) // 13 :][:40] = 0
        expected = outcomes(file, "off")
        assert outcomes(file, "on") == expected
        warned += any(messages for _, messages in expected)
    assert warned > 0
    assert jpeg_index.info().entries > 0


def test_a_changed_file_gets_a_new_entry():
    def encode(seed):
        file = io.BytesIO()
        photo(375, 500, seed).save(file, "JPEG", quality=92)
        return file.getvalue().ljust(200_000, b"\0")

    for count, file in enumerate([encode(1), encode(2)], 1):
        encoded = [np.frombuffer(file, np.uint8)]
        expected = np.asarray(Image.open(io.BytesIO(file)))[-50:, -50:]
        for _ in range(2):
            got = apply(fn.decoders.image_crop, encoded, crop=(50, 50), crop_pos_x=1, crop_pos_y=1)
            np.testing.assert_array_equal(got, [expected])
        assert jpeg_index.info().entries >= count


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_ranks_share_one_index(data, tmp_path, method):
    script = f"""
        def rank(number, barrier):
            barrier.wait()
            decode(number, 2)
            barrier.wait()
            before = jpeg_index.info().entries
            decode(1 - number, 2)
            os.write(1, b"%d %d\\n" % (before >= {FILES}, jpeg_index.info().entries - before))

        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            barrier = context.Barrier(2)
            ranks = [context.Process(target=rank, args=(i, barrier)) for i in range(2)]
            [process.start() for process in ranks]
            [process.join() for process in ranks]
    """
    assert run_script(tmp_path, script_with(data, script)) == ["1 0", "1 0"]


KILLED = """
        decode(0, 1)
        print(os.getpid(), jpeg_index.info().entries, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_leaves_no_memory_behind(data, tmp_path):
    (line,) = run_script(tmp_path, script_with(data, KILLED), status=-9)
    pid, entries = line.split()
    assert int(entries) >= FILES
    creators = [row.split()[4] for row in Path("/proc/sysvipc/shm").read_text().splitlines()]
    assert pid not in creators
    assert jpeg_index.info().entries == 0


def test_a_folder_serves_later_runs(data, tmp_path, index_file):
    run_script(tmp_path, script_with(data, KILLED), status=-9)
    info = jpeg_index.info()
    assert info.place == "folder"
    assert info.entries >= FILES
    check_epochs(cropping(data), data)
    assert jpeg_index.info().entries == info.entries
    assert list(index_file.parent.iterdir()) == [index_file]


@pytest.mark.parametrize(("offset", "words"), [(0, "afresh"), (HEADER_BYTES + 32, "dropped")])
def test_damage_warns_once_and_is_mended(data, index_file, offset, words):
    check_epochs(cropping(data), data)
    gc.collect()
    with index_file.open("r+b") as file:
        file.seek(offset)
        file.write(b"damage")
    with pytest.warns(Warning, match=words) as caught:
        check_epochs(cropping(data), data)
    assert len(caught) == 1
    assert str(index_file) in str(caught[0].message)
    check_epochs(cropping(data), data)


def test_the_file_may_be_emptied_during_a_run(data, index_file):
    pipe = cropping(data)
    check_epochs(pipe, data)
    os.truncate(index_file, 0)
    with pytest.warns(Warning, match="the JPEG index") as caught:
        check_epochs(pipe, data, epochs=6)
    assert len(caught) == 1


@pytest.mark.parametrize("name", ["file", "file/index", "missing/index"])
def test_an_unusable_folder_fails_the_build(data, tmp_path, monkeypatch, name):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STOKER_JPEG_INDEX", str(tmp_path / name))
    with pytest.raises(errors.Error, match=f"STOKER_JPEG_INDEX: cannot .*{name}"):
        cropping(data).build()

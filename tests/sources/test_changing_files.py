"""Files that shrink or vanish under a running pipeline."""

import os

import pytest
import readers
from interpreter import run_script

import stoker

EPOCH = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def outcomes(take, steps):
    for _ in range(steps):
        try:
            yield readers.numbers(take())
        except stoker.Error as error:
            yield str(error)


@pytest.mark.parametrize("way", readers.WAYS)
@pytest.mark.parametrize("reader", readers.READERS)
def test_a_file_that_shrinks_is_named_until_it_is_whole_again(tmp_path, reader, way):
    graph, path = readers.write(tmp_path, reader)
    take, whole = readers.start(graph, way), path.read_bytes()
    assert list(outcomes(take, 3)) == EPOCH
    for size in (len(whole) // 2, 0):
        os.truncate(path, size)
        got = list(outcomes(take, 6))  # The first epoch may have been read ahead.
        assert str(path) in got[-1]
        assert all(x == right or str(path) in x for x, right in zip(got, EPOCH * 2, strict=True))
    path.write_bytes(whole)
    assert list(outcomes(take, 6))[3:] == EPOCH


@pytest.mark.parametrize("way", readers.WAYS)
@pytest.mark.parametrize("reader", readers.READERS)
def test_a_file_that_vanishes_is_named(tmp_path, reader, way):
    graph, path = readers.write(tmp_path, reader)
    pipe = readers.make(graph)
    pipe.build()
    path.unlink()
    got = list(outcomes(readers.WAYS[way](pipe), 3))
    assert f'cannot open "{path}"' in got[-1]
    assert all(x == right or str(path) in x for x, right in zip(got, EPOCH, strict=True))


def test_files_and_the_index_may_be_cut_at_any_moment(tmp_path):
    text = """
    import pathlib, random, readers, warnings
    from pictures import photo
    warnings.filterwarnings("ignore", ".*index")
    folder = pathlib.Path(__file__).parent
    os.environ["STOKER_JPEG_INDEX"] = str(folder)
    photo(200, 300).save(folder / "photo.jpg", quality=95)

    def indexed():
        return fn.decoders.image_crop(fn.readers.file(files=[folder / "photo.jpg"])[0], crop=(9, 9))

    def cut(path, done):
        whole, draw = path.read_bytes()[: 1 << 16], random.Random(0)
        with path.open("r+b", 0) as file:
            while not done:
                file.truncate(draw.randrange(len(whole)))
                time.sleep(0.0003)
                os.pwrite(file.fileno(), whole, 0)
                time.sleep(0.0003)

    def while_cut(path, work):
        done = []
        (cutter := threading.Thread(target=cut, args=(path, done))).start()
        try:
            work()
        finally:
            done.append(True)
            cutter.join()

    def read():
        step, failures = 0, 0
        while step < 100 or not failures:
            try:
                assert readers.numbers(take()) == [(4 * step + x) % 12 for x in range(4)]
            except errors.Error as error:
                assert str(path) in str(error)
                failures += 1
            step += 1

    for reader in readers.READERS:
        graph, path = readers.write(folder / reader, reader)
        (pipe := readers.make(graph)).build()
        take = readers.by_run(pipe)
        while_cut(path, read)
    takes = [readers.start(indexed, "run") for _ in range(10)]
    crops = {take().tobytes() for take in takes}
    work = lambda: crops.update(take().tobytes() for take in takes for _ in range(10))
    while_cut(next(folder.glob("jpeg-index-*")), work)
    print(len(crops))
    """
    assert run_script(tmp_path, text) == ["1"]

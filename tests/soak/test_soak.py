"""The soak at a tiny scale, and with each fault that it is there to find."""

import mmap
import os
import threading

import numpy as np
import pytest
import soak
import workloads
from interpreter import run_file

import stoker


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    return workloads.small_samples(tmp_path_factory.mktemp("soak"), 64)


def spoil_batches(monkeypatch, spoil):
    class Spoiled(stoker.Loader):
        def __iter__(self):
            for batch in super().__iter__():
                if self.rank == 0:
                    spoil(batch)
                yield batch

    monkeypatch.setattr(soak, "Loader", Spoiled)


def test_it_passes():
    lines = run_file("tests/soak/soak.py", "--scale", "0.0001").splitlines()
    assert [x.split(":")[0] for x in lines if "accounted for" in x] == ["small samples", "photos"]


def test_it_takes_photos_from_a_folder_and_knows_their_bad_ones(tmp_path):
    (data := tmp_path / "data").mkdir()
    for path in workloads.write_photos(data, 12, np.random.default_rng(0))[:6]:
        path.write_bytes(b"")
    photos = workloads.photos(tmp_path, 100, data)
    assert len(photos.expected) == 12
    assert 6 <= len(photos.bad) <= 10


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda batch: np.copyto(batch[0][0], batch[0][1]), "wrong content"),
        (lambda batch: np.bitwise_xor.at(batch[0], (0, 7, 7, 2), 1), "wrong content"),
        (lambda batch: batch.valid.fill(False), "too seldom"),
        (lambda batch: batch.valid.fill(True), "too often"),
    ],
)
def test_a_wrong_batch_fails_it(workload, monkeypatch, spoil, words):
    spoil_batches(monkeypatch, spoil)
    with pytest.raises(soak.SoakError, match=words):
        soak.soak("spoiled", workload, 0)


def test_an_untold_error_ends_it_with_a_failure(monkeypatch):
    monkeypatch.setattr(stoker.Loader, "errors", [])
    with pytest.raises(SystemExit, match="FAILED: epoch 0: `errors` is wrong"):
        soak.main(["--scale", "0"])


def test_leaks_fail_it(workload, monkeypatch):
    kept, descriptors, over = [], [], threading.Event()

    def leak(_):
        threading.Thread(target=over.wait).start()
        descriptors.append(os.open(os.devnull, os.O_RDONLY))
        kept.extend(bytearray(600) for _ in range(1000))
        for _ in range(12):
            kept.append(mmap.mmap(-1, 1 << 19))
            kept[-1].write(bytes(1 << 19))

    spoil_batches(monkeypatch, leak)
    try:
        with pytest.raises(soak.SoakError, match=", ".join(soak.MOST_GROWTH)):
            soak.soak("leaky", workload, 0)
    finally:
        over.set()
        for descriptor in descriptors:
            os.close(descriptor)


def test_12_bytes_for_each_photo_would_fail_it():
    flat = dict.fromkeys(["io_threads", *soak.MOST_GROWTH], 0)
    readings = [flat | {"heap kB": epoch * 2000 * 12 // 1024} for epoch in range(100)]
    with pytest.raises(soak.SoakError, match=r"grown: heap kB$"):
        soak.check_flat(readings)

import numpy as np
from running import make, samples

from stoker import fn


def test_the_reader_gives_the_same_on_the_gpu(tmp_path):
    rng = np.random.default_rng(0)
    arrays = [np.array(rng.random((5 + i, 6, 7)), order="CF"[i % 2]) for i in range(4)]
    for index, array in enumerate(arrays):
        np.save(tmp_path / f"{index}.npy", array)
    pipe = make(lambda: fn.readers.numpy(device="gpu", file_root=tmp_path, roi_start=[1, 2, 3]))
    for _ in range(3):
        (batch,) = pipe.run()
        assert type(batch).__name__ == "TensorListGPU"
        for got, array in zip(samples(batch.as_cpu()), arrays, strict=True):
            np.testing.assert_array_equal(got, array[1:, 2:, 3:], strict=True)

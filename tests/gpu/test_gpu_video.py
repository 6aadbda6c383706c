"""The GPU converts a clip's colours to the CPU's bits."""

import numpy as np
import pytest
from comparisons import close
from running import assert_same, make
from videos import encoded, needs_video, outputs_of, pattern, video, with_matrix

from stoker import fn, types

pytestmark = needs_video
FEW = pattern(0.2)


def check(path, then=lambda clip: clip, **arguments):
    def graph():
        data = encoded(path)
        return tuple(then(fn.decoders.video(data, device=x, **arguments)) for x in ("mixed", "cpu"))

    assert_same(*outputs_of(graph))


def window(clip):
    return fn.crop(clip, crop=(31, 37), crop_pos_x=0.22, crop_pos_y=0.1)


@pytest.mark.parametrize("dtype", [types.UINT8, types.UINT16, types.FLOAT])
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le", "yuv444p"])
def test_depths_and_types(pixels, dtype):
    path = video(f"{pixels}.mp4", f"-pix_fmt {pixels}", FEW)
    check(path, window, frames=[4, 9, 0, 4], fill_value=[1, 2, 3], dtype=dtype)


def test_odd_sizes_and_choices():
    path = video("odd.webm", "-vf scale=101:67 -c:v libvpx-vp9", FEW)
    check(path, end_frame=1)
    check(path, window, end_frame=1)
    check(path, frames=[50])
    check(path, lambda clip: clip[3], image_type=types.GRAY)
    check(path, lambda clip: clip[3:3])
    check(path, lambda clip: fn.element_extract(clip, element_map=[1, 2])[1], end_frame=3)


@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1)])
def test_turned_videos(matrix, tmp_path):
    check(
        with_matrix(tmp_path / "turned.mp4", *matrix), window, end_frame=2, adjust_orientation=True
    )


def test_a_reader_resizes_on_the_gpu():
    def graph(device):
        files = {"filenames": [video("yuv420p.mp4", "-pix_fmt yuv420p", FEW)], "labels": [7]}
        clip, label = fn.readers.video_resize(
            device=device, sequence_length=2, size=(40, 50), **files
        )
        return window(clip), label

    ours, expected = (make(lambda x=x: graph(x), batch_size=2).run() for x in ("gpu", "cpu"))
    assert [type(batch).__name__ for batch in ours] == ["TensorListGPU"] * 2
    for a, b in zip(ours, expected, strict=True):
        close([np.array(x) for x in a.as_cpu()], [np.array(x) for x in b])


def test_a_fed_video():
    path = video("yuv420p.mp4", "-pix_fmt yuv420p", FEW)

    def first_clip(device):
        def graph():
            return fn.experimental.inputs.video(name="in", sequence_length=2, device=device)

        pipe = make(graph, prefetch_queue_depth=1)
        pipe.feed_input("in", [np.fromfile(path, np.uint8)])
        return np.array(pipe.run()[0].as_cpu()[1])

    assert_same(first_clip("mixed"), first_clip("cpu"))

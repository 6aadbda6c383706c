"""A crop and a choice of frames move into the decoder, and change no result."""

import numpy as np
import pytest
from running import assert_same, feed, make
from videos import base, decode, encoded, outputs_of, pattern, video, with_matrix

from stoker import fn, types

FRAME_BYTES = 64 * 96 * 3


def order():
    return feed([np.array([70, 3, 3])])


# Each with the most bytes that the decoder may make.
USES = {
    "crop": (lambda x: fn.crop(x, crop=(21, 37), crop_pos_x=0.3), 100 * 21 * 37 * 3),
    "resized crop": (lambda x: fn.crop(fn.resize(x, size=(32, 48)), crop=(8, 8)), 100 * 1500),
    "slice": (lambda x: x[10:90:20], 4 * FRAME_BYTES),
    "backwards": (lambda x: x[::-33], 4 * FRAME_BYTES),
    "no frames": (lambda x: x[5:5], 0),
    "one frame": (lambda x: x[-1], FRAME_BYTES),
    "one frame's crop": (lambda x: fn.crop(x[7], crop=(5, 41)), 5 * 41 * 3),
    "order": (lambda x: fn.sequence_rearrange(x, new_order=order()), 3 * FRAME_BYTES),
    "elements": (lambda x: fn.element_extract(x, element_map=[50, 2]), 2 * FRAME_BYTES),
    "frames and a crop": (lambda x: fn.crop(x[::50], crop=(9, 50)), 2 * 9 * 50 * 3),
    "another axis": (lambda x: x[..., 0], 100 * FRAME_BYTES),
    "two readers": (lambda x: (x[0], x[1:3]), 100 * FRAME_BYTES),
}


@pytest.mark.parametrize("use", USES)
def test_the_decoder_makes_only_what_is_used(use, monkeypatch):
    operator, most_bytes = USES[use]

    def graph():
        return operator(fn.decoders.video(encoded(base()), name="video"))

    pipe = make(graph, batch_size=1, prefetch_queue_depth=1)
    ours = [np.array(batch[0]) for batch in pipe.run()]
    stage = next(x for x in pipe._stoker.engine.nodes() if x.name == "video.decode_frames")
    assert stage.bytes <= most_bytes * stage.samples
    monkeypatch.setenv("STOKER_OPTIMIZE", "0")
    for got, expected in zip(ours, outputs_of(graph), strict=True):
        assert_same(got, expected)


@pytest.mark.parametrize("matrix", [(1, 0, 0, 1), (0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1)])
def test_windows_of_a_turned_video(matrix, tmp_path):
    check_windows(with_matrix(tmp_path / "turned.mp4", *matrix))


@pytest.mark.parametrize(
    "options", ["-pix_fmt yuv420p10le", "-vf scale=101:67", "-vf scale=100:67"]
)
def test_windows_with_interpolated_chroma(options):
    check_windows(video("odd.webm", f"{options} -c:v libvpx-vp9", pattern(0.2)))


def check_windows(path):
    whole = decode(path, adjust_orientation=True)
    for top, bottom, left, right in [(0, 1, 0, 1), (3, 50, 7, 62), (8, 61, 2, 37)]:

        def graph(y=slice(top, bottom), x=slice(left, right)):
            return fn.decoders.video(encoded(path), adjust_orientation=True)[:, y, x]

        assert_same(outputs_of(graph)[0], whole[:, top:bottom, left:right])


def test_a_decoder_in_each_branch():
    paths = [base(), video("few.mp4", "", pattern(0.2))]

    def graph():
        data, label = fn.readers.file(files=paths)
        if label[0] == 0:
            clip = fn.decoders.video(data, image_type=types.BGR)[-2:]
        else:
            clip = fn.decoders.video(data, frames=[1])
        return clip

    clips = make(graph, enable_conditionals=True).run()[0]
    assert_same(np.array(clips[2]), decode(paths[0])[-2:, ..., ::-1])
    assert_same(np.array(clips[3]), decode(paths[1])[1:2])

"""Which frames a sample gets."""

import numpy as np
import pytest
from running import collect, make
from videos import base, decode_yuv, encoded, numbers_in, pattern, short, video

from stoker import fn, types
from stoker.errors import ArgumentError, DataError, LimitError


def chosen(path, **arguments):
    return numbers_in(decode_yuv(path, **arguments), path)


@pytest.mark.parametrize(
    ("arguments", "frames"),
    [
        ({"frames": [9, 0, 9, 99]}, [9, 0, 9, 99]),
        ({"times": [0.078, 0.08, 3.99, 0]}, [1, 2, 99, 0]),
        ({"start_frame": 90, "stride": 4}, [90, 94, 98]),
        ({"start_frame": 3, "end_frame": 9, "stride": 2}, [3, 5, 7]),
        ({"start_time": 1, "end_time": 1.12}, [25, 26, 27]),
        ({"start_time": 1, "fps": 10, "sequence_length": 4}, [25, 27, 30, 32]),
        ({"fps": 50, "sequence_length": 4}, [0, 0, 1, 1]),
        ({"fps": 1}, [0, 25, 50, 75]),
        ({"sequence_length": 2, "stride": 3, "num_clips": 2}, [0, 3, 6, 9]),
        ({"sampling": "center", "sequence_length": 2, "stride": 9}, [45, 54]),
        ({"sampling": "center", "sequence_length": 2, "fps": 0.5}, [25, 75]),
        ({"sampling": "center", "sequence_length": 1, "num_clips": 4}, [12, 37, 62, 87]),
        ({"sampling": "even", "sequence_length": 5}, [10, 30, 50, 70, 90]),
        ({"sampling": "even", "sequence_length": 2, "num_clips": 2}, [12, 62, 37, 87]),
        ({"sampling": "even", "sequence_length": 4, "start_frame": 98}, [98, 98, 99, 99]),
        ({"sampling": "even", "sequence_length": 2, "start_time": 1, "end_time": 3}, [37, 62]),
    ],
)
def test_fixed_choices(arguments, frames):
    assert chosen(base(), **arguments) == frames


def test_a_rate_follows_the_times_of_a_video_with_gaps():
    path = video("vfr.mp4", "-vf \"select='lt(mod(n,10),7)'\" -fps_mode vfr")
    assert chosen(path, start_time=0.2, fps=25, sequence_length=7) == [5, 6, 6, 6, 6, 7, 8]


@pytest.mark.parametrize(
    ("mode", "padding"),
    [
        (None, [-1, -1]),
        ("none", []),
        ("constant", [-1, -1]),
        ("edge", [28, 28]),
        ("repeat", [28, 28]),
        ("reflect", [27, 24]),
        ("reflect_101", [27, 24]),
        ("symmetric", [28, 25]),
        ("reflect_1001", [28, 25]),
    ],
)
def test_padding(mode, padding):
    frames = chosen(short(), start_frame=23, stride=3, sequence_length=4, pad_mode=mode)
    assert frames == [23, 26, *padding]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frames": [3, 29], "pad_mode": "none"}, "needs frames up to 29, but the last is 28"),
        ({"sampling": "random", "sequence_length": 40}, "too short.*up to 39.*set 'pad_mode'"),
        ({"start_frame": 29}, "starts at frame 29, but the video has 29 frames"),
    ],
)
def test_a_short_video_is_not_padded_unasked(arguments, message):
    with pytest.raises(DataError, match=f"short.mp4: .*{message}"):
        chosen(short(), **arguments)


def draws(count, **arguments):
    def graph():
        return fn.decoders.video(encoded(short()), enable_timestamps=True, **arguments)[1]

    return np.rint(np.array(collect(graph, batch_size=count)) * 25).astype(int)


@pytest.mark.parametrize("spacing", [{"stride": 5}, {"fps": 5}])
def test_a_random_clip_may_lie_wherever_it_fits(spacing):
    frames = draws(200, sampling="random", sequence_length=5, **spacing)
    assert set(frames[:, 0]) == set(range(9))
    assert (np.diff(frames) == 5).all()


def test_segments_give_one_frame_each():
    frames = draws(200, sampling="segments", sequence_length=4, end_frame=28)
    assert [set(column) for column in frames.T] == [set(range(n, n + 7)) for n in (0, 7, 14, 21)]


def test_several_clips_tell_where_they_are():
    choice = {"sampling": "random", "sequence_length": 3, "num_clips": 4}
    clip, firsts, times = decode_yuv(
        base(), enable_frame_num=True, enable_timestamps=True, **choice
    )
    frames = numbers_in(clip, base())
    assert frames == [first + n for first in firsts for n in range(3)]
    assert len(set(firsts)) > 1
    np.testing.assert_allclose(times, np.array(frames) / 25)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frames": [1], "stride": 2}, "cannot be combined"),
        ({"frames": [1], "times": [1]}, "'frames'.*'times'"),
        ({"frames": [-1]}, "'frames'"),
        ({"sequence_length": 2, "end_frame": 5}, "'sequence_length'.*'end_frame'"),
        ({"stride": 2, "fps": 5}, "'stride'.*'fps'"),
        ({"sampling": "random"}, "'sequence_length' is needed"),
        ({"sampling": "even", "sequence_length": 2, "stride": 2}, "cannot have a 'stride'"),
        ({"start_frame": 5, "end_frame": 5}, "must end after it starts"),
        ({"sample_rate": 8000}, "need enable_audio=True"),
        ({"fill_value": 256}, "fill_value"),
    ],
)
def test_arguments_that_make_no_sense(arguments, message):
    with pytest.raises(ArgumentError, match=message):
        chosen(base(), **arguments)


@pytest.mark.parametrize("path", [base, lambda: video("base.ts", "-c copy", base())])
@pytest.mark.parametrize(
    ("limit", "needed"),
    [("max_pixels", 64 * 96), ("max_video_frames", 100), ("max_clip_frames", 50)],
)
def test_limits(path, limit, needed):
    def run(amount):
        return collect(lambda: fn.decoders.video(encoded(path()), stride=2), **{limit: amount})

    assert len(run(needed)[0]) == 50
    with pytest.raises(LimitError, match=f"base.*limit of {needed - 1}; set {limit}"):
        run(needed - 1)


def fed_clips(paths, runs, **arguments):
    def graph():
        return fn.experimental.inputs.video(name="in", image_type=types.YCbCr, **arguments)

    pipe = make(graph, batch_size=3, prefetch_queue_depth=1)
    for path in paths:
        pipe.feed_input("in", np.fromfile(path, np.uint8)[None])
    return pipe, [[np.array(clip) for clip in pipe.run()[0]] for _ in range(runs)]


@pytest.mark.parametrize(("policy", "tail"), [("partial", []), ("pad", [-1, -1, -1])])
def test_a_fed_video_lasts_for_many_batches(policy, tail):
    pipe, batches = fed_clips(
        [short(), base()], 3 + 9, sequence_length=4, last_sequence_policy=policy
    )
    assert [len(batch) for batch in batches] == [3, 3, 2] + [3] * 8 + [1]
    clips = [clip for batch in batches for clip in batch]
    assert numbers_in(np.concatenate(clips[:8]), short()) == [*range(29), *tail]
    assert numbers_in(np.concatenate(clips[8:]), base()) == list(range(100))
    with pytest.raises(IndexError, match="no batch was fed"):
        pipe.run()


def test_what_is_fed_must_be_one_video():
    pipe, _ = fed_clips([], 0, sequence_length=4)
    with pytest.raises(DataError, match=r"(?s)not a video.*'in'"):
        pipe.feed_input("in", [np.zeros(100, np.uint8)])
    with pytest.raises(DataError, match=r"one file's bytes.*got 2 samples"):
        pipe.feed_input("in", np.zeros((2, 100), np.uint8))
    pipe.feed_input("in", [np.fromfile(video("one.mp4", "", pattern(0.04)), np.uint8)])
    assert pipe.run()[0].shape() == [(1, 64, 96, 3)]

"""Pipeline.preview(). Images of 96 pixels keep their size, so tiles can be compared with them."""

import io

import numpy as np
import pytest
from pictures import photo
from PIL import Image
from running import feed, make, samples

import stoker
from stoker import fn, types

GAP, SIDE = 4, 96
IMAGES = [np.asarray(photo(SIDE, SIDE, seed)) // 2 + 20 for seed in range(4)]
MEAN, STD = [120.0, 100.0, 80.0], [50.0, 60.0, 70.0]


def pixels(preview):
    return np.asarray(Image.open(io.BytesIO(preview._repr_png_())))


def tiles(preview):
    sheet = pixels(preview)
    rows = [GAP, GAP + (len(sheet) - GAP) // 2]
    return [sheet[y : y + SIDE, x : x + SIDE] for y in rows for x in (GAP, 2 * GAP + SIDE)]


def preview_of(transform, arrays=IMAGES, layout="HWC", **choices):
    pipe = make(lambda: transform(feed(arrays, layout)), batch_size=len(arrays))
    return pipe.preview(**choices)


def normalized(x, **arguments):
    return fn.crop_mirror_normalize(x, **{"mean": MEAN, "std": STD, **arguments})


def merged(x, second_mean):
    index = fn.external_source(lambda: [np.array(i % 2, np.int32) for i in range(4)])
    first, second = fn.split(x, index)
    return fn.merge(normalized(first), normalized(second, mean=second_mean), index=index)


def per_channel(numbers):
    return np.array(numbers, np.float32).reshape(1, 1, 3)


UNDONE = {
    "CHW": normalized,
    "HWC": lambda x: normalized(x, output_layout="HWC"),
    "padded": lambda x: normalized(x, pad_output=True, dtype=types.FLOAT16),
    "int8": lambda x: normalized(x, std=1.0, scale=-1, shift=7, dtype=types.INT8),
    "cast": lambda x: fn.cast(normalized(x), dtype=types.FLOAT64),
    "transposed": lambda x: fn.transpose(normalized(x), perm=[1, 2, 0]),
    "twice": lambda x: normalized(normalized(x, output_layout="HWC"), mean=[1, 2, 3], std=0.5),
    "from 0 to 1": lambda x: normalized(x / 255, mean=[0.5, 0.4, 0.3], std=0.2),
    "merged": lambda x: merged(x, MEAN),
    "made on the GPU": lambda x: normalized(x.gpu()),
    "uploaded": lambda x: normalized(x).gpu(),
    "downloaded": lambda x: normalized(x.gpu()).cpu(),
    "normalize": lambda x: fn.transpose(
        fn.normalize(x, mean=per_channel(MEAN), stddev=per_channel(STD), epsilon=900, shift=3),
        perm=[2, 0, 1],
    ),
}


@pytest.mark.parametrize("name", UNDONE)
def test_normalising_is_undone_exactly(name):
    preview = preview_of(UNDONE[name])
    assert "normalising undone" in preview.caption
    np.testing.assert_array_equal(tiles(preview), IMAGES)


@pytest.mark.parametrize(
    "transform",
    [
        fn.normalize,
        lambda x: normalized(x) * 3,
        lambda x: normalized(x, mean=fn.random.uniform(range=[90, 110])),
        lambda x: merged(x, [0.0, 1.0, 2.0]),
    ],
)
def test_what_cannot_be_undone_is_stretched_and_says_so(transform):
    preview = preview_of(transform)
    assert "stretched" in preview.caption
    assert "undone" not in preview.caption
    assert (np.min(tiles(preview)), np.max(tiles(preview))) == (0, 255)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint64, np.float16, np.float64])
@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        (None, lambda x: x),
        (None, lambda x: x.transpose(2, 0, 1)),
        ("WCH", lambda x: x.transpose(1, 2, 0)),
        ("DHWC", lambda x: np.stack([x * 0, x, x * 0])),
        (None, lambda x: np.stack([x * 0] * 3 + [x] + [x * 0] * 2).transpose(3, 0, 1, 2)),
    ],
)
def test_types_and_layouts(dtype, layout, arrange):
    arrays = [np.ascontiguousarray(arrange(x), dtype) for x in IMAGES]
    preview = preview_of(lambda x: x, arrays, layout)
    assert ("middle slice" in preview.caption) == (arrays[0].ndim == 4)
    np.testing.assert_array_equal(tiles(preview), IMAGES)


def test_grey_images_and_masks():
    grey = [x[..., 0].copy() for x in IMAGES]
    np.testing.assert_array_equal(
        np.array(tiles(preview_of(lambda x: x, grey, None)))[..., 2], grey
    )
    masks = [(x > 80).astype(np.uint8) * 2 for x in grey]
    shown = np.array(tiles(preview_of(lambda x: x, masks, None)))[..., 1]
    np.testing.assert_array_equal(shown, np.array(masks) // 2 * 255)


@pytest.mark.parametrize("place", [lambda x: x, lambda x: x.gpu()])
def test_a_ragged_batch_is_shrunk_to_fit(place):
    large = np.asarray(photo(320, 320))
    arrays = [large.repeat(2, 0).repeat(2, 1), np.zeros((0, 5, 3), np.uint8), IMAGES[0]]
    sheet = pixels(preview_of(place, arrays))
    np.testing.assert_array_equal(sheet[GAP : GAP + 320, GAP : GAP + 320], large)
    np.testing.assert_array_equal(sheet[-GAP - SIDE : -GAP, 116 : 116 + SIDE], IMAGES[0])


def test_small_images_are_enlarged_and_nan_is_black():
    image = np.array([[np.nan, 1], [np.inf, 0.2]], np.float32)
    tile = pixels(preview_of(lambda x: x, [image], None))[GAP:-GAP, GAP:-GAP, 0]
    np.testing.assert_array_equal(tile, np.kron([[0, 255], [255, 51]], np.ones((48, 48))))


def test_labels_are_written_under_the_tiles():
    labels = [np.array([label]) for label in (7, -10, 7, 2**62)]
    preview = preview_of(lambda x: (feed(labels).gpu(), x), count=2)
    assert preview.caption.startswith("2 samples of output 1")
    dots = pixels(preview)[2 * GAP + SIDE :][:10:2, ::2, 0] == 255
    rows = ["".join("#" if dot else " " for dot in row) for row in dots]
    assert [row[25:28] for row in rows] == ["###", "  #", " # ", " # ", " # "]
    assert rows[2][71:82] == "###  #  # #"
    assert (pixels(preview_of(lambda x: (x, feed(labels))))[-18:, -SIDE:] == 255).any()


def noise():
    yield from ([np.full((2, 2), i + j, np.uint8) for j in range(4)] for i in range(5))


def noisy(depth):
    def graph():
        return fn.external_source(noise) + fn.random.uniform(range=[0, 99], shape=[2, 2])

    return make(graph, prefetch_queue_depth=depth)


@pytest.mark.parametrize("depth", [1, 3])
def test_it_shows_the_next_batch_and_leaves_it(depth):
    plain, watched = noisy(depth), noisy(depth)
    for _ in range(5):
        preview = watched.preview()
        assert watched.preview() == preview
        expected = samples(plain.run()[0])
        np.testing.assert_array_equal(samples(watched.run()[0]), expected)
        assert tiles(preview)[3][0, 0, 0] == round(expected[3][0, 0])
    with pytest.raises(stoker.errors.StateError, match="run out"):
        watched.preview()
    with pytest.raises(StopIteration):
        watched.run()


@pytest.mark.parametrize("depth", [1, 3])
def test_scheduling_by_hand_gets_as_many_batches(depth):
    def drain(pipe, look):
        counts = []
        for _ in range(2):
            look(pipe)
            pipe.schedule_run()
            counts.append(0)
            while not pipe.empty():
                pipe.outputs()
                counts[-1] += 1
        return counts

    assert drain(noisy(depth), stoker.Pipeline.preview) == drain(noisy(depth), lambda _: None)


def test_an_input_that_was_not_fed_costs_no_iteration():
    pipe = make(lambda: fn.external_source(name="x"), prefetch_queue_depth=1)
    with pytest.raises(stoker.Error):
        pipe.preview()
    np.testing.assert_array_equal(samples(pipe.run(x=IMAGES)[0]), IMAGES)


def test_a_failed_iteration_is_left_too():
    pipe = make(lambda: fn.decoders.image(feed([np.zeros(9, np.uint8)] * 4)))
    for call in (pipe.preview, pipe.run):
        with pytest.raises(stoker.Error, match="expected an image"):
            call()


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"output": 2}, "no output 2"),
        ({"output": -1}, "negative"),
        ({"output": 1}, "needs images, but output 1 is"),
        ({"count": 0}, "from 1 to 1024"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(stoker.Error, match=message):
        preview_of(lambda x: (x, fn.random.coin_flip()), **choices)


def captioned(*captions, device="cpu"):
    """The sheet's caption, and where there is ink under the first picture."""
    images = np.zeros((len(captions), SIDE, SIDE, 3), np.uint8)

    def graph():
        text, image = fn.readers.indexed((list(captions), images))
        return {"text": getattr(text, device)(), "image": image}

    preview = make(graph, batch_size=len(captions)).preview(output="image")
    return preview.caption, pixels(preview)[GAP + SIDE :, :, 0] == 255


def ink(caption):
    return captioned(caption)[1]


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_text_is_written_under_its_picture(device):
    caption, written = captioned("T", " ", device=device)
    assert caption.endswith("white; text from output 0")
    rows, columns = np.nonzero(written)
    letter = written[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert letter.tolist() == [[1] * 5] + [[0, 0, 1, 0, 0]] * 6
    assert abs(columns.mean() - written.shape[1] / 4) < GAP


def test_each_letter_of_ascii_is_its_own():
    assert len({ink(f"|{chr(code)}|").tobytes() for code in range(32, 128)}) == 96


@pytest.mark.parametrize(
    ("caption", "shown"),
    [
        (" a\r\n\tb\0c\n", "a b c"),
        ("Łódź e\u0301 \u201cà\u201d", 'Lodz e "a"'),
        ("a猫ß🐈\ufe0fb", "a\x7f\x7f\x7fb"),
        ("x" * 5000, "x" * 97 + "..."),
    ],
    ids=["spaces", "accents", "boxes", "cut"],
)
def test_what_the_font_lacks_or_the_room(caption, shown):
    np.testing.assert_array_equal(ink(caption), ink(shown))


def test_captions_wrap_between_words():
    both, first, second = ink("a" * 20 + " " + "b" * 20), ink("a" * 20), ink("b" * 20)
    np.testing.assert_array_equal(both[:15], first[:15])
    np.testing.assert_array_equal(both[15:], second[4:])


def clip_of(count):
    return np.stack([np.roll(IMAGES[0], 5 * frame, axis=1) for frame in range(count)])


def strips(preview):
    """The sheet's cells, by row and column."""
    sheet, pitch = pixels(preview)[GAP:, GAP:], SIDE + GAP
    cells = sheet.reshape(len(sheet) // pitch, pitch, -1, pitch, 3)
    return cells[:, :SIDE, :, :SIDE].swapaxes(1, 2)


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: x,
        lambda x: fn.transpose(x, perm=[3, 0, 1, 2]).gpu(),
        lambda x: normalized(x, output_layout="FCHW"),
        lambda x: normalized(x, output_layout="CFHW"),
        lambda x: fn.sequence_rearrange(normalized(x, output_layout="FCHW"), new_order=[0, 1, 2]),
        lambda x: fn.per_frame(fn.reshape(x, layout="")),
    ],
)
def test_a_clip_is_a_row_of_frames(transform):
    clips = [clip_of(3), clip_of(3)[::-1].copy()]
    preview = preview_of(transform, clips, "FHWC")
    assert preview.caption.startswith("2 samples of output 0; a clip in each row;")
    assert "slice" not in preview.caption
    np.testing.assert_array_equal(strips(preview), clips)


def test_long_clips_are_thinned_out_and_short_ones_leave_room():
    clips = [clip_of(2), clip_of(16), clip_of(1)[:0]]
    preview = preview_of(lambda x: x, clips, "FHWC")
    assert "with 8 of up to 16 frames" in preview.caption
    short, long, empty = strips(preview)
    np.testing.assert_array_equal(long, clips[1][[0, 2, 4, 6, 9, 11, 13, 15]])
    np.testing.assert_array_equal(short[:2], clips[0])
    assert np.ptp([*short[2:], *empty]) == 0


def test_an_extracted_frame_keeps_its_normalising():
    def second(x):
        return fn.element_extract(normalized(x, output_layout="FCHW"), element_map=[0, 1])[1]

    preview = preview_of(second, [np.stack([x // 2, x]) for x in IMAGES], "FHWC")
    np.testing.assert_array_equal(tiles(preview), IMAGES)


def test_a_clip_has_one_label_under_its_middle():
    preview = preview_of(lambda x: (x, feed([np.array(7)])), [clip_of(4)], "FHWC")
    written = pixels(preview)[GAP + SIDE :, :, 0] == 255
    assert np.abs(np.nonzero(written)[1] - written.shape[1] / 2).max() <= GAP

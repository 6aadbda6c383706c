"""The image decoders and peek_image_shape, against Pillow."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import photo
from PIL import Image
from running import apply, collect, feed, make, samples

from stoker import fn, types

END_MARKER = b"\xff\xd9"


def encode(picture, kind="JPEG", **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def pillow(data, mode="RGB"):
    return np.atleast_3d(Image.open(io.BytesIO(data)).convert(mode))


def arrays(files):
    return [np.frombuffer(data, np.uint8) for data in files]


def decode(data, operator=fn.decoders.image, **arguments):
    return apply(operator, arrays([data]), **arguments)[0]


def peek(data, **arguments):
    return decode(data, fn.peek_image_shape, **arguments)


def corner(data):
    return decode(data, fn.decoders.image_slice, start=[0, 0], shape=[2, 2])


def assert_same(ours, expected):
    np.testing.assert_array_equal(ours, np.asarray(expected, np.uint8), strict=True)


def with_frame(data, height, width, sampling=None):
    """A baseline JPEG under a new frame header. With as many blocks as before, it stays valid."""
    changed = bytearray(data)
    frame = data.index(b"\xff\xc0")
    struct.pack_into(">HH", changed, frame + 5, height, width)
    if sampling:
        changed[frame + 11] = sampling
    return bytes(changed)


def with_segment(data, marker, payload):
    return data[:2] + struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload + data[2:]


def with_thumbnail(data):
    return with_segment(data, 0xE2, b"Preview\0" + encode(photo(16, 24)))


def four_channels(height, width, mode):
    pixels = np.dstack([photo(height, width), photo(height, width, seed=1).convert("L")])
    return Image.frombytes(mode, (width, height), pixels.tobytes())


def png(height, width, depth, color_type, rows, interlaced=False):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


def adam7(pixels):
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    return [row for y, dy, x, dx in [*passes, (1, 2, 0, 1)] for row in pixels[y::dy, x::dx]]


PHOTO = photo(75, 101)
CMYK = encode(four_channels(75, 101, "CMYK"))
ADOBE_TRANSFORM = CMYK.index(b"Adobe") + 11
JPEGS = {
    "4:4:4": encode(PHOTO, subsampling=0, quality=95),
    "4:2:2": encode(PHOTO, subsampling=1),
    "4:2:0": encode(PHOTO, subsampling=2, optimize=True),
    "4:4:0": with_frame(encode(photo(96, 80), subsampling=1), 77, 91, 0x12),
    "4:1:1": with_frame(encode(photo(96, 80), subsampling=2), 77, 91, 0x41),
    "grey": encode(PHOTO.convert("L")),
    "stored as RGB": encode(PHOTO, keep_rgb=True),
    "progressive": encode(PHOTO, progressive=True),
    "restart markers": encode(PHOTO, restart_marker_blocks=3),
    "thumbnail": with_thumbnail(encode(PHOTO)),
    "CMYK": CMYK,
    "YCCK": CMYK[:ADOBE_TRANSFORM] + b"\2" + CMYK[ADOBE_TRANSFORM + 1 :],
}
PNGS = {
    "RGB PNG": encode(PHOTO, "PNG"),
    "RGBA PNG": encode(four_channels(75, 101, "RGBA"), "PNG"),
    "grey PNG": encode(PHOTO.convert("L"), "PNG"),
    "1-bit PNG": encode(PHOTO.convert("1"), "PNG"),
    "palette PNG": encode(PHOTO.quantize(13), "PNG"),
    "interlaced PNG": png(75, 101, 8, 2, adam7(np.asarray(PHOTO)), interlaced=True),
}
FILES = JPEGS | PNGS


@pytest.mark.parametrize("name", FILES)
def test_pixels_are_pillows(name):
    assert_same(decode(FILES[name]), pillow(FILES[name]))


@pytest.mark.parametrize("name", FILES)
def test_windows_are_parts_of_pillows_image(name):
    whole = pillow(FILES[name])
    rng = np.random.default_rng(0)
    starts = rng.integers(0, whole.shape[:2], (60, 2), np.int32)
    ends = rng.integers(starts, whole.shape[:2], dtype=np.int32) + 1

    def graph():
        files = feed(arrays([FILES[name]] * len(starts)))
        return fn.decoders.image_slice(
            files, start=feed(list(starts)), end=feed(list(ends)), axis_names="HW"
        )

    windows = collect(graph, batch_size=len(starts))
    for ours, (top, left), (bottom, right) in zip(windows, starts, ends, strict=True):
        assert_same(ours, whole[top:bottom, left:right])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.data(), st.integers(1, 70), st.integers(1, 70), st.integers(0, 2), st.booleans())
def test_any_window_of_any_jpeg(data, height, width, subsampling, progressive):
    options = {"subsampling": subsampling, "progressive": progressive}
    file = encode(photo(height, width), quality=data.draw(st.integers(1, 100)), **options)
    top, left = data.draw(st.integers(0, height - 1)), data.draw(st.integers(0, width - 1))
    bottom, right = data.draw(st.integers(top + 1, height)), data.draw(st.integers(left + 1, width))
    ours = decode(file, fn.decoders.image_slice, start=[left, top], end=[right, bottom])
    assert_same(ours, pillow(file)[top:bottom, left:right])


def test_crop_is_placed_by_position():
    file = JPEGS["4:2:0"]
    assert_same(decode(file, fn.decoders.image_crop, crop=[30, 41]), pillow(file)[23:53, 30:71])
    ours = decode(file, fn.decoders.image_crop, crop_h=30, crop_w=41, crop_pos_x=1, crop_pos_y=0)
    assert_same(ours, pillow(file)[:30, -41:])


def test_slice_takes_anchor_and_shape_as_inputs():
    def graph():
        anchor, shape = feed([np.int32([7, 20])]), feed([np.int32([50, 9])])
        return fn.decoders.image_slice(feed(arrays([JPEGS["4:2:0"]])), anchor, shape)

    assert_same(collect(graph, batch_size=1)[0], pillow(JPEGS["4:2:0"])[20:29, 7:57])


def test_empty_window():
    ours = decode(JPEGS["4:2:0"], fn.decoders.image_slice, start=[3, 3], shape=[0, 5])
    assert ours.shape == (5, 0, 3)


def test_random_crops_are_windows_of_the_image():
    """A PNG of coordinates and a JPEG of its size get the same windows from the same seed."""
    rows, columns = np.indices((75, 101), np.uint8)
    coordinates = encode(Image.fromarray(np.dstack([rows, columns, rows])), "PNG")
    places, crops = (
        apply(fn.decoders.image_random_crop, arrays([file] * 30), seed=5, random_area=[0.2, 0.5])
        for file in (coordinates, JPEGS["4:2:0"])
    )
    for place, crop in zip(places, crops, strict=True):
        assert 0.18 < place[..., 0].size / (75 * 101) < 0.52
        assert_same(crop, pillow(JPEGS["4:2:0"])[place[..., 0], place[..., 1]])
    assert len({place[0, 0].tobytes() for place in places}) > 20


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_random_crops_of_tiny_and_thin_images(kind):
    sizes = [(1, 1), (3, 3), (1, 500), (500, 1)]
    files = [encode(Image.new("RGB", size, (200, 90, 30)), kind) for size in sizes]
    for file, crop in zip(files, apply(fn.decoders.image_random_crop, arrays(files)), strict=True):
        assert crop.size > 0
        assert (crop == pillow(file)[0, 0]).all()


@pytest.mark.parametrize("name", ["4:2:0", "progressive", "interlaced PNG"])
def test_later_crop_is_relative_to_the_decoders_window(name):
    def graph():
        images = fn.decoders.image_slice(feed(arrays([FILES[name]])), start=[9, 5], shape=[80, 60])
        return fn.crop(images, crop=[20, 30])

    assert_same(collect(graph, batch_size=1)[0], pillow(FILES[name])[25:45, 34:64])


def test_window_outside_the_image():
    with pytest.raises(RuntimeError, match=r"out of bounds.* 76 .* 75"):
        decode(JPEGS["4:2:0"], fn.decoders.image_crop, crop=[76, 10])


@pytest.mark.parametrize("name", FILES)
def test_output_types(name):
    file = FILES[name]
    window = {"operator": fn.decoders.image_slice, "start": [30, 22], "end": [71, 53]}
    rgb = pillow(file)[22:53, 30:71]
    assert_same(decode(file, output_type=types.BGR, **window), rgb[..., ::-1])

    luma = rgb @ [0.299, 0.587, 0.114]
    blue, red = (rgb[..., 2] - luma) / 1.772, (rgb[..., 0] - luma) / 1.402
    studio = np.dstack([luma * 219, blue * 224, red * 224]) / 255 + [16, 128, 128]
    np.testing.assert_allclose(decode(file, output_type=types.YCbCr, **window), studio, atol=0.51)

    grey = decode(file, output_type=types.GRAY, **window)
    source = Image.open(io.BytesIO(file))
    if name in JPEGS and source.mode != "CMYK":
        source.draft("L", None)  # the stored luma
        assert_same(grey, np.atleast_3d(source)[22:53, 30:71])
    else:
        np.testing.assert_allclose(grey, luma[..., None], atol=0.51)


@pytest.mark.parametrize(
    ("file", "mode"),
    [
        (JPEGS["grey"], "L"),
        (JPEGS["4:2:0"], "RGB"),
        (JPEGS["CMYK"], "RGB"),
        (PNGS["1-bit PNG"], "L"),
        (PNGS["palette PNG"], "RGB"),
        (PNGS["RGBA PNG"], "RGBA"),
        (encode(four_channels(9, 7, "RGBA").convert("LA"), "PNG"), "LA"),
        (encode(PHOTO.quantize(13), "PNG", transparency=bytes(range(0, 200, 20))), "RGBA"),
        (encode(PHOTO, "PNG", transparency=PHOTO.getpixel((0, 0))), "RGB"),
        (encode(PHOTO.convert("L"), "PNG", transparency=128), "L"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_data_keeps_channels_and_rgb_drops_alpha(file, mode):
    expected = pillow(file, mode)
    assert_same(decode(file, output_type=types.ANY_DATA), expected)
    assert_same(decode(file), pillow(file, "RGBA")[..., :3])
    assert tuple(peek(file)) == expected.shape


def test_16_bits_keep_their_high_byte():
    file = png(1, 4, 16, 0, np.array([[0, 256, 32768, 65535]], ">u2"))
    assert decode(file, output_type=types.GRAY).ravel().tolist() == [0, 1, 128, 255]


@pytest.mark.parametrize("interlaced", [False, True])
def test_1_bit_png_13_pixels_wide(interlaced):
    bits = np.random.default_rng(0).integers(0, 2, (9, 13, 1), np.uint8)
    rows = [np.packbits(row) for row in (adam7(bits) if interlaced else bits)]
    assert_same(decode(png(9, 13, 1, 0, rows, interlaced), output_type=types.GRAY), bits * 255)


def test_exif_orientation_is_not_applied():
    exif = Image.Exif()
    for orientation in range(9):
        exif[0x0112] = orientation
        assert_same(decode(encode(PHOTO, exif=exif)), pillow(encode(PHOTO)))


@pytest.mark.parametrize("name", FILES)
def test_cut_file_is_an_error_wherever_the_window_is(name):
    cut = FILES[name][: len(FILES[name]) * 6 // 10]
    for attempt in (decode, corner):
        with pytest.raises(RuntimeError, match=f"cut short: it ends after {len(cut)} bytes"):
            attempt(cut)
    assert tuple(peek(cut)) == tuple(peek(FILES[name]))


def test_cut_file_that_seems_to_end_properly():
    file, progressive = JPEGS["thumbnail"], JPEGS["progressive"]
    last_scan = progressive.rindex(b"\xff\xda")
    comment = b"\xff\xfe\0\4" + END_MARKER
    for cut in (
        file[: file.index(END_MARKER) + 2],
        progressive[:last_scan] + comment,
        file[:-500] + bytes(100_000),
    ):
        with pytest.raises(RuntimeError, match="cut short"):
            corner(cut)


@pytest.mark.parametrize("name", JPEGS)
def test_end_marker_may_be_missing_or_followed(name):
    file = JPEGS[name]
    for variant in (file[:-2], file + bytes(1000), file + file[:900]):
        assert_same(decode(variant), pillow(file))
        assert_same(corner(variant), pillow(file)[:2, :2])


def test_sloppy_header_is_no_cause_for_a_warning():
    file = JPEGS["4:2:0"]
    frame = file.index(b"\xff\xc0")
    assert_same(decode(file[:frame] + b"junk\xff\xff" + file[frame:]), pillow(file))


@pytest.mark.parametrize("name", ["4:4:4", "4:2:0", "restart markers"])
@pytest.mark.parametrize("damage", ["gap", "early end"])
def test_damaged_jpeg_decodes_like_pillow_with_a_warning(name, damage):
    """After a small gap, the codes can fall back into step and leave no sign of it."""
    file, quarter = JPEGS[name], len(JPEGS[name]) // 4
    damaged = file[: 2 * quarter] + (file[3 * quarter :] if damage == "gap" else END_MARKER)
    with pytest.warns(UserWarning, match="damaged"):
        whole = decode(damaged)
    with pytest.warns(UserWarning, match="damaged"):
        part = decode(damaged, fn.decoders.image_slice, start=[20, 40], end=[70, 75])
    assert_same(whole, pillow(damaged))
    assert_same(part, whole[40:, 20:70])


def test_damaged_png():
    file = bytearray(PNGS["RGB PNG"])
    file[len(file) // 2] ^= 0xFF
    with pytest.raises(RuntimeError, match="PNG file cannot be decoded"):
        decode(bytes(file))


def test_endless_scans_are_refused():
    file = JPEGS["progressive"]
    last_scan = file[file.rindex(b"\xff\xda") : -2]
    with pytest.raises(RuntimeError, match=r"501 scans .* limit of 500"):
        decode(file[:-2] + last_scan * 500 + END_MARKER)


@pytest.mark.parametrize(
    ("found", "file"),
    [
        ("an empty file", b""),
        ("an HTML page", b"\xef\xbb\xbf\n<!DOCTYPE HTML><title>404</title>"),
        ('text that starts "Access denied', "Access denied (accès refusé)".encode()),
        ("Git LFS pointer", b"version https://git-lfs.github.com/spec/v1\n"),
        ("300 unknown bytes that start 00 00", bytes(300)),
        ("a JPEG 2000 image", encode(PHOTO, "JPEG2000")),
        ("no frame header", b"\xff\xd8" + END_MARKER + bytes(20)),
        ("height or width of 0", with_frame(JPEGS["grey"], 0, 101)),
        (
            "8 bits per sample, but got 12",
            JPEGS["grey"].replace(b"\xc0\0\x0b\x08", b"\xc1\0\x0b\x0c"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_says_what_was_found(found, file):
    for attempt in (decode, peek):
        with pytest.raises(RuntimeError, match=found):
            attempt(file)


def test_content_decides_and_errors_name_the_file(tmp_path):
    files = {"page.jpg": b"<html>", "cut.jpg": JPEGS["4:2:0"][:-500], "png.JPEG": PNGS["RGB PNG"]}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    def graph():
        encoded, _ = fn.readers.file(file_root=str(tmp_path), files=list(files))
        return fn.decoders.image_crop(encoded, crop=[8, 8], crop_pos_x=0, crop_pos_y=0)

    pipe = make(graph, batch_size=1)
    for name, cause in [("page.jpg", "HTML"), ("cut.jpg", "cut short")]:
        with pytest.raises(RuntimeError, match=f"{name}.*{cause}"):
            pipe.run()
    assert_same(samples(pipe.run()[0])[0], np.asarray(PHOTO)[:8, :8])


@pytest.mark.parametrize(
    "file",
    [with_frame(JPEGS["4:2:0"], 60000, 60000), png(60000, 60000, 8, 2, [])],
    ids=["JPEG", "PNG"],
)
def test_huge_header_is_refused_but_can_be_peeked_at(file):
    for attempt in (decode, corner):
        with pytest.raises(RuntimeError, match=r"60000x60000.*STOKER_MAX_PIXELS"):
            attempt(file)
    assert peek(file).tolist() == [60000, 60000, 3]


@pytest.mark.parametrize("operator", [fn.decoders.image, fn.peek_image_shape])
@pytest.mark.parametrize("sample", [np.zeros((4, 4, 3), np.uint8), np.zeros(9, np.float32)])
def test_input_must_be_bytes(operator, sample):
    with pytest.raises(RuntimeError, match="expected the bytes of a file"):
        apply(operator, [sample])


def test_peek_types():
    file = JPEGS["4:2:0"]
    np.testing.assert_array_equal(peek(file), np.int64([75, 101, 3]), strict=True)
    np.testing.assert_array_equal(
        peek(file, dtype=types.FLOAT), np.float32([75, 101, 3]), strict=True
    )
    with pytest.raises(RuntimeError, match="32 or 64 bits, but got uint8"):
        peek(file, dtype=types.UINT8)


def test_hints_do_not_change_pixels():
    hints = {"use_fast_idct": True, "jpeg_fancy_upsampling": False, "hw_decoder_load": 0.7}
    assert_same(decode(JPEGS["4:2:0"], **hints), pillow(JPEGS["4:2:0"]))

"""The decoders' types, orientation, truncated files and palette indices, on either device."""

import io
import struct
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import photo
from PIL import Image, ImageFile, ImageOps
from running import feed, make, samples
from test_decoders import (
    FILES,
    JPEGS,
    PHOTO,
    PNGS,
    adam7,
    arrays,
    encode,
    pillow,
    png,
    with_segment,
)

from stoker import fn, types

ORIENTATION = 0x0112
NOISE = np.random.default_rng(0).integers(0, 65536, (21, 300, 4), np.uint16)
both_devices = pytest.mark.parametrize("device", ["cpu", "mixed"])
examples = settings(derandomize=True, deadline=None, max_examples=60)


def run(files, operator=fn.decoders.image, **arguments):
    pipe = make(lambda: operator(feed(arrays(files)), **arguments), batch_size=len(files))
    return samples(pipe.run()[0].as_cpu())


def decode(file, operator=fn.decoders.image, **arguments):
    return run([file], operator, **arguments)[0]


def assert_same(ours, expected):
    np.testing.assert_array_equal(ours, expected, strict=True)


def deep_png(pixels, interlaced=False):
    height, width, channels = pixels.shape
    stored = pixels.astype(">u2")
    color_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    return png(height, width, 16, color_type, adam7(stored) if interlaced else stored, interlaced)


def exif(orientation):
    data = Image.Exif()
    data[ORIENTATION] = orientation
    return data


def upright(file):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB"))


def draw_window(data, shape):
    start = [data.draw(st.integers(0, extent - 1)) for extent in shape[:2]]
    end = [data.draw(st.integers(at + 1, extent)) for at, extent in zip(start, shape, strict=False)]
    window = {"operator": fn.decoders.image_slice, "start": start, "end": end, "axis_names": "HW"}
    return window, tuple(map(slice, start, end))


# Types.


@both_devices
@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bits_are_kept_or_lose_their_low_byte(channels, interlaced, device):
    pixels = NOISE[..., :channels]
    file = deep_png(pixels, interlaced)
    rgb = pixels[..., [0, 1, 2] if channels > 2 else [0, 0, 0]]
    for color, expected in [
        (types.ANY_DATA, pixels),
        (types.RGB, rgb),
        (types.BGR, rgb[..., ::-1]),
    ]:
        assert_same(decode(file, output_type=color, dtype=types.UINT16, device=device), expected)
        assert_same(decode(file, output_type=color, device=device), np.uint8(expected >> 8))


def test_16_bits_in_grey_and_ycbcr():
    rgb = NOISE[..., :3]
    luma = rgb @ [0.299, 0.587, 0.114]
    blue, red = (rgb[..., 2] - luma) / 1.772, (rgb[..., 0] - luma) / 1.402
    studio = np.dstack([luma * 219, blue * 224, red * 224]) / 255 + [4096, 32768, 32768]
    for color, expected in [(types.GRAY, luma[..., None]), (types.YCbCr, studio)]:
        ours = decode(deep_png(rgb), output_type=color, dtype=types.UINT16)
        np.testing.assert_allclose(ours, expected, atol=0.6)


@both_devices
@pytest.mark.parametrize(
    ("dtype", "expected", "white"),
    [
        (types.UINT16, np.uint16, 65535),
        (types.INT16, np.int16, 32767),
        (types.INT32, np.int32, 2**31 - 1),
        (types.FLOAT, np.float32, 1),
    ],
)
def test_white_is_the_top_of_the_type(dtype, expected, white, device):
    files = [JPEGS["4:2:0"], PNGS["palette PNG"], deep_png(NOISE[..., :3])]
    shares = [pillow(files[0]) / 255, pillow(files[1]) / 255, NOISE[..., :3] / 65535]
    for ours, share in zip(run(files, dtype=dtype, device=device), shares, strict=True):
        assert ours.dtype == expected
        np.testing.assert_allclose(ours, share * white, rtol=0, atol=0.501 if white > 1 else 1e-7)


@pytest.mark.parametrize(
    ("dtype", "black"), [(types.UINT16, [4096, 32768, 32768]), (types.FLOAT, [0.0625, 0.5, 0.5])]
)
def test_black_in_ycbcr_does_not_depend_on_the_files_depth(dtype, black):
    files = [encode(Image.new("RGB", (1, 1)), "PNG"), deep_png(np.zeros((1, 1, 3)))]
    for ours in run(files, output_type=types.YCbCr, dtype=dtype):
        np.testing.assert_allclose(ours.ravel(), black, rtol=1e-6)


# Orientation.


@both_devices
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_every_orientation(kind, device):
    files = [encode(PHOTO, kind, exif=exif(number)) for number in range(10)]
    stored, turned = [pillow(encode(PHOTO, kind))] * len(files), list(map(upright, files))
    assert len({image.tobytes() for image in turned}) == 8
    for space, arguments, expected in [
        (fn, {}, stored),
        (fn, {"adjust_orientation": True}, turned),
        (fn.experimental, {}, turned),
        (fn.experimental, {"adjust_orientation": False}, stored),
    ]:
        images = run(files, space.decoders.image, device=device, **arguments)
        shapes = run(files, space.peek_image_shape, **arguments)
        for image, shape, wanted in zip(images, shapes, expected, strict=True):
            assert_same(image, wanted)
            assert tuple(shape) == wanted.shape


@examples
@given(st.data(), st.integers(1, 8), st.sampled_from(["JPEG", "PNG"]))
def test_windows_are_upright(data, orientation, kind):
    file = encode(PHOTO, kind, exif=exif(orientation))
    window, part = draw_window(data, upright(file).shape)
    options = {"device": data.draw(st.sampled_from(["cpu", "mixed"])), "adjust_orientation": True}
    assert_same(decode(file, **window, **options), upright(file)[part])
    deep = decode(file, dtype=types.UINT16, **window, **options)
    assert_same(deep, upright(file)[part] * np.uint16(257))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_crops_and_later_crops_are_upright(orientation):
    file = encode(PHOTO, exif=exif(orientation))
    plain = encode(Image.fromarray(upright(file)), "PNG")

    def crop_twice(files):
        window = fn.experimental.decoders.image_crop(files, crop=[60, 50], crop_pos_x=0.2)
        return fn.crop(window, crop=[20, 30], crop_pos_x=1.0, crop_pos_y=0.1)

    def crop_at_random(files):
        return fn.experimental.decoders.image_random_crop(files, seed=3)

    def slice_off(files):
        return fn.experimental.decoders.image_slice(files, start=[3, 9], shape=[40, 7])

    for operator in (crop_twice, crop_at_random, slice_off):
        assert_same(decode(file, operator), decode(plain, operator))


def directory(order, *entries):
    packed = b"".join(struct.pack(order + "HHIHH", *entry, 0) for entry in entries)
    header = {"<": b"II", ">": b"MM"}[order] + struct.pack(order + "HIH", 42, 8, len(entries))
    return b"Exif\0\0" + header + packed


@pytest.mark.parametrize("order", "<>")
def test_exif_is_found_among_other_data_and_ignored_if_cut(order):
    whole = directory(order, (0x100, 3, 1, 7), (ORIENTATION, 3, 1, 6))
    segments = [whole[:size] for size in range(len(whole) + 1)]
    files = [with_segment(JPEGS["4:2:0"], 0xE1, segment) for segment in segments]
    files = [with_segment(file, 0xE1, b"http://ns.adobe.com/xap/1.0/\0") for file in files]
    heights = [shape[0] for shape in run(files, fn.experimental.peek_image_shape)]
    assert heights == [75] * (len(whole) - 2) + [101] * 3  # The last two bytes are padding.


def test_peek_counts_the_channels_of_image_type():
    files = [JPEGS["grey"], PNGS["RGBA PNG"]]
    for operator, arguments, channels in [
        (fn.peek_image_shape, {}, [1, 4]),
        (fn.experimental.peek_image_shape, {}, [3, 3]),
        (fn.experimental.peek_image_shape, {"image_type": types.GRAY}, [1, 1]),
        (fn.experimental.peek_image_shape, {"image_type": types.ANY_DATA}, [1, 4]),
    ]:
        assert [shape[2] for shape in run(files, operator, **arguments)] == channels


# Files that are cut short.


def decode_cut(file, **arguments):
    with pytest.warns(UserWarning, match=f"cut short: it ends after {len(file)} bytes"):
        return decode(file, allow_truncated=True, **arguments)


@both_devices
@pytest.mark.parametrize("name", JPEGS)
def test_cut_jpeg_is_pillows(name, device, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    file = JPEGS[name]
    cut = file[: (file.rindex(b"\xff\xda") + len(file)) // 2]  # in the middle of the last scan
    assert_same(decode_cut(cut, device=device), pillow(cut))


@both_devices
def test_cut_png_has_its_first_rows(device):
    file = PNGS["RGB PNG"]
    ours = decode_cut(file[: len(file) * 6 // 10], device=device)
    rows = int(ours.any(axis=(1, 2)).sum())
    assert 40 <= rows <= 50
    assert_same(ours[:rows], pillow(file)[:rows])
    assert ours.shape == pillow(file).shape


def test_cut_interlaced_png_is_coarse():
    file = PNGS["interlaced PNG"]
    ours = decode_cut(file[: len(file) * 6 // 10])
    assert_same(ours[::2], pillow(file)[::2])
    assert_same(ours[-2], ours[-3])


def test_progressive_jpeg_cut_between_scans_keeps_those_before():
    file = JPEGS["progressive"]
    last_table, last_scan = file.rindex(b"\xff\xc4"), file.rindex(b"\xff\xda")
    expected = decode(file[:last_table] + b"\xff\xd9")
    for size in (last_table + 1, last_table + 3, last_table + 9, last_scan + 5):
        assert_same(decode_cut(file[:size]), expected)


@examples
@given(st.data(), st.sampled_from(list(FILES)), st.integers(45, 95))
def test_windows_of_a_cut_file_agree_and_warn(data, name, percent):
    cut = FILES[name][: len(FILES[name]) * percent // 100]
    whole = decode_cut(cut)
    window, part = draw_window(data, whole.shape)
    assert_same(decode_cut(cut, **window), whole[part])


def test_allow_truncated_leaves_whole_files_alone():
    files = [*FILES.values(), JPEGS["4:2:0"][:-2], JPEGS["progressive"][:-2]]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for ours, expected in zip(run(files, allow_truncated=True), run(files), strict=True):
            assert_same(ours, expected)


@pytest.mark.parametrize("name", ["4:2:0", "RGB PNG"])
def test_cut_file_errors(name):
    with pytest.raises(RuntimeError, match="allow_truncated=True"):
        decode(FILES[name][:-200])
    with pytest.raises(RuntimeError, match="cut short"):
        decode(FILES[name][:30], allow_truncated=True)


# Masks.


def mask(labels, **options):
    picture = Image.fromarray(labels)
    picture.putpalette(photo(16, 16).tobytes())
    return encode(picture, "PNG", **options)


@both_devices
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_palette_indices(bits, device):
    labels = np.uint8(NOISE[..., 0] % 2**bits)
    file = mask(labels, bits=bits, transparency=0, exif=exif(8))
    options = {"palette_indices": True, "device": device}
    assert_same(decode(file, **options), labels[..., None])
    ours = decode(file, fn.experimental.decoders.image, dtype=types.INT64, **options)
    assert_same(ours, np.int64(np.rot90(labels))[..., None])


def test_grey_masks_give_their_values():
    files = [PNGS["grey PNG"], deep_png(NOISE[..., :1])]
    shallow, deep = run(files, palette_indices=True, dtype=types.INT32)
    assert_same(shallow, np.int32(pillow(files[0], "L")))
    assert_same(deep, np.int32(NOISE[..., :1]))


@pytest.mark.parametrize("size", [[8, 41], [50, 333]])
def test_nearest_resizing_invents_no_labels(size):
    def resized(files):
        labels = fn.decoders.image(files, palette_indices=True)
        return fn.resize(labels, size=size, interp_type=types.INTERP_NN)

    file = mask(np.uint8([0, 7, 20, 255])[NOISE[..., 0] % 4])
    assert np.unique(decode(file, resized)).tolist() == [0, 7, 20, 255]


@pytest.mark.parametrize(
    ("file", "arguments", "cause"),
    [
        (PNGS["RGB PNG"], {}, "palette or a grey one, but got a PNG file in colour"),
        (deep_png(NOISE[..., :1]), {}, "16 bits, which a 'dtype' of uint8"),
        (deep_png(NOISE[..., :1]), {"dtype": types.FLOAT16}, "16 bits.* float16"),
        (PNGS["palette PNG"], {"dtype": types.INT8}, "8 bits.* int8"),
        (PNGS["palette PNG"], {"dtype": types.BOOL}, "but got bool"),
        (PNGS["palette PNG"], {"output_type": types.BGR}, "one channel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_masks_that_would_lose_labels_are_refused(file, arguments, cause):
    with pytest.raises(RuntimeError, match=cause):
        decode(file, palette_indices=True, **arguments)


@both_devices
@pytest.mark.parametrize("size", [(1, 1), (3, 3), (1, 500), (500, 1)])
def test_tiny_and_thin_images_through_resize(size, device):
    def resized(files):
        crops = fn.decoders.image_random_crop(files, device=device)
        return fn.random_resized_crop(fn.resize(crops, size=[37, 20]), size=[24, 32])

    files = [encode(Image.new("RGB", size, (200, 90, 30)), kind) for kind in ("JPEG", "PNG")]
    for file, ours in zip(files, run(files, resized), strict=True):
        assert_same(ours, np.broadcast_to(pillow(file)[0, 0], (24, 32, 3)))


# The same in the other formats.


@both_devices
@pytest.mark.parametrize("kind", ["WEBP", "TIFF"])
def test_other_formats_are_turned_as_png_is(kind, device):
    numbers, options = range(1, 9), {"start": [3, 9], "shape": [40, 57]}
    files = [encode(PHOTO, kind, exif=exif(number), lossless=True) for number in numbers]
    turned = run(files, fn.experimental.decoders.image_slice, device=device, **options)
    stored = run(files, device=device)
    for number, window, image in zip(numbers, turned, stored, strict=True):
        assert_same(window, upright(encode(PHOTO, "PNG", exif=exif(number)))[9:66, 3:43])
        assert_same(image, np.asarray(PHOTO))


@pytest.mark.parametrize("kind", ["GIF", "BMP", "TIFF"])
def test_other_formats_give_indices(kind):
    file = encode(PHOTO.quantize(13), kind)
    indices = np.atleast_3d(Image.open(io.BytesIO(file)))
    assert_same(decode(file, palette_indices=True, dtype=types.UINT16), np.uint16(indices))


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_cropping_decoders_go_by_content(kind, tmp_path):
    (tmp_path / "x.JPEG").write_bytes(encode(PHOTO, kind, lossless=True))

    def graph():
        files, _ = fn.readers.file(file_root=str(tmp_path), files=["x.JPEG"])
        return (
            fn.decoders.image_crop(files, crop=[8, 9], crop_pos_x=0, crop_pos_y=0),
            fn.decoders.image_slice(files, start=[0, 0], shape=[9, 8]),
            fn.decoders.image_random_crop(files, random_area=[1, 1], random_aspect_ratio=[0.1, 9]),
        )

    crop, window, whole = (samples(batch)[0] for batch in make(graph, batch_size=1).run())
    assert_same(whole, np.asarray(PHOTO))
    assert_same(crop, whole[:8, :9])
    assert_same(window, whole[:8, :9])

"""WebP, TIFF, GIF, BMP and PNM files, against Pillow and against the samples that were written."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from image_files import bmp, bmp_of, encode, pnm, run_length_bmp, tiff
from pictures import photo
from PIL import Image
from running import apply

from stoker import fn, types

HEIGHT, WIDTH = 37, 45
PHOTO = photo(HEIGHT, WIDTH)
GREY = PHOTO.convert("L")
RGBA = Image.merge("RGBA", [*PHOTO.split(), GREY.rotate(180)])
CMYK = Image.merge("CMYK", RGBA.split())
PALETTED = PHOTO.quantize(50)


def noise(bits, *channels):
    return np.random.default_rng(bits).integers(0, 2**bits, (HEIGHT, WIDTH, *channels))


def palette(count):
    return np.random.default_rng(count).integers(0, 256, (count, 3)).tolist()


def on_a_larger_screen(gif, left=5, top=3):
    changed = bytearray(gif)
    struct.pack_into("<HH", changed, 6, WIDTH + 8, HEIGHT + 4)
    frame = gif.index(b"," + struct.pack("<4H", 0, 0, WIDTH, HEIGHT))
    struct.pack_into("<HH", changed, frame + 1, left, top)
    return bytes(changed)


def animation(kind, first, **options):
    return encode(first, kind, save_all=True, append_images=[first.rotate(90)], **options)


def on_a_larger_canvas(webp):
    changed = bytearray(webp)
    changed[24], changed[27] = WIDTH + 8, HEIGHT + 8
    frame = webp.index(b"ANMF") + 8
    changed[frame], changed[frame + 3] = 3, 2
    return bytes(changed)


def bit_fields(bits, masks, **options):
    return bmp_of(noise(bits), bits, compression=3, masks=masks, **options)


BGRA = [0xFF0000, 0xFF00, 0xFF, 0xFF000000]
WEBPS = {
    "lossy": encode(PHOTO, "WEBP"),
    "lossless": encode(PHOTO, "WEBP", lossless=True),
    "lossy with alpha": encode(RGBA, "WEBP"),
    "lossless with alpha": encode(RGBA, "WEBP", lossless=True),
    "animated": animation("WEBP", PHOTO),
    "animated with alpha": animation("WEBP", RGBA),
    "small frame": on_a_larger_canvas(animation("WEBP", RGBA)),
    "small lossless frame": on_a_larger_canvas(animation("WEBP", RGBA, lossless=True)),
}
TIFFS = {
    **{mode: encode(RGBA.convert(mode), "TIFF") for mode in ["1", "L", "LA", "RGB", "RGBA"]},
    **{
        name: encode(PHOTO, "TIFF", compression=name, strip_size=2000)
        for name in ["tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"]
    },
    "palette": encode(PALETTED, "TIFF"),
    "CMYK": encode(CMYK, "TIFF"),
    "fax": encode(PHOTO.convert("1"), "TIFF", compression="group4"),
    "JPEG in YCbCr": encode(PHOTO.convert("YCbCr"), "TIFF", compression="jpeg"),
    "YCbCr": encode(PHOTO.convert("YCbCr"), "TIFF", compression="tiff_lzw"),
    "tiles": tiff(noise(8, 3), 8, 2, tile=16),
    "planes": tiff(noise(8, 3), 8, 2, planar=True),
    "BigTIFF": tiff(noise(8, 3), 8, 2, big=True),
    "premultiplied": tiff(np.asarray(RGBA.convert("RGBa")), 8, 2, tags={338: [1]}),
    "4-bit palette": tiff(noise(4), 4, 3, tags={320: list(np.ravel(palette(16)) * 257)}),
    **{f"{bits}-bit min-is-white": tiff(noise(bits), bits, 0) for bits in [1, 2, 4, 8]},
}
GIFS = {
    "plain": encode(PALETTED, "GIF", interlace=False),
    "interlaced": encode(PALETTED, "GIF", interlace=True),
    "transparent": encode(PALETTED, "GIF", transparency=7, comment="a comment"),
    "animated": animation("GIF", PALETTED),
    "small frame": on_a_larger_screen(encode(PALETTED, "GIF")),
    "small transparent frame": on_a_larger_screen(encode(PALETTED, "GIF", transparency=7)),
    "frame beyond the screen": on_a_larger_screen(encode(PALETTED, "GIF"), 20, 9),
}
BMPS = {
    **{mode: encode(PHOTO.convert(mode), "BMP") for mode in ["1", "L", "P", "RGB"]},
    **{f"header {size}": bmp_of(noise(8, 3), 24, header_size=size) for size in [12, 64, 108, 124]},
    "OS/2 palette": bmp_of(noise(8), 8, header_size=12, palette=palette(256)),
    "1-bit": bmp_of(noise(1), 1, palette=palette(2)),
    "4-bit": bmp_of(noise(4), 4, palette=palette(16)),
    "top-down": bmp_of(noise(8, 3), 24, top_down=True),
    "16-bit": bmp_of(noise(16), 16),
    "32-bit": bmp_of(noise(32), 32),
    "5:6:5": bit_fields(16, [0xF800, 0x7E0, 0x1F]),
    "BGRA": bit_fields(32, BGRA, header_size=124),
    "ABGR": bit_fields(32, [0xFF000000, 0xFF0000, 0xFF00, 0xFF], header_size=56),
    "RLE8": run_length_bmp(np.asarray(GREY) // 32, 8, palette(9)),
    "RLE4": run_length_bmp(np.asarray(GREY) // 32, 4, palette(9)),
}
PNMS = {
    **{f"P{kind}": pnm(kind, noise(1)) for kind in [1, 4]},
    **{f"P{kind}": pnm(kind, noise(8), 255) for kind in [2, 5]},
    **{f"P{kind}": pnm(kind, noise(8, 3), 255) for kind in [3, 6]},
    **{f"P{kind} up to 70": pnm(kind, noise(6, 3), 70) for kind in [3, 6]},
    "P1 without spaces": b"P1 45 37 " + b"011" * 15 * 37,
}
FORMATS = {"WebP": WEBPS, "TIFF": TIFFS, "GIF": GIFS, "BMP": BMPS, "PNM": PNMS}
FILES = {f"{kind} {name}": data for kind in FORMATS for name, data in FORMATS[kind].items()}
each_file = pytest.mark.parametrize("data", FILES.values(), ids=FILES)


def decode(data, operator=fn.decoders.image, **arguments):
    return apply(operator, [np.frombuffer(data, np.uint8)], **arguments)[0]


def stored(data, **arguments):
    return decode(data, output_type=types.ANY_DATA, **arguments)


def corner(data):
    return decode(data, fn.decoders.image_slice, start=[0, 0], shape=[2, 2])


def pillow(data, mode=None):
    picture = Image.open(io.BytesIO(data))
    own = "RGBA" if "transparency" in picture.info else picture.mode
    mode = mode or {"1": "L", "P": "RGB", "CMYK": "RGB", "YCbCr": "RGB"}.get(own, own)
    return np.atleast_3d(picture.convert(mode))


def assert_same(ours, expected, dtype=np.uint8):
    np.testing.assert_array_equal(ours, np.atleast_3d(expected).astype(dtype), strict=True)


@pytest.fixture(autouse=True)
def prints_nothing(capfd):
    yield
    assert capfd.readouterr() == ("", "")


@each_file
def test_pixels_and_shape_are_pillows(data):
    assert_same(decode(data), pillow(data, "RGB"))
    assert_same(decode(data, output_type=types.BGR), pillow(data, "RGB")[..., ::-1])
    assert_same(stored(data), pillow(data))
    assert tuple(decode(data, fn.peek_image_shape)) == pillow(data).shape


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, WIDTH - 1), st.integers(0, HEIGHT - 1), st.data())
def test_a_window_is_that_part_of_the_image(left, top, choices):
    right = choices.draw(st.integers(left + 1, WIDTH))
    bottom = choices.draw(st.integers(top + 1, HEIGHT))
    windows = apply(
        fn.decoders.image_slice,
        [np.frombuffer(data, np.uint8) for data in FILES.values()],
        start=[left, top],
        end=[right, bottom],
        output_type=types.ANY_DATA,
    )
    for (name, data), window in zip(FILES.items(), windows, strict=True):
        np.testing.assert_array_equal(window, pillow(data)[top:bottom, left:right], name)


def test_the_mixed_decoder_takes_every_format():
    files = [np.frombuffer(data, np.uint8) for data in FILES.values()]
    decoded = apply(lambda node: fn.decoders.image(node, device="mixed").cpu(), files)
    for data, ours in zip(FILES.values(), decoded, strict=True):
        assert_same(ours, pillow(data, "RGB"))


def test_a_window_of_webp_alpha_that_is_filtered_along_rows():
    file = animation("WEBP", RGBA).replace(b"ANMF", b"JUNK", 1)  # The second frame is of that kind.
    window = {"start": [4, 20], "end": [30, 30], "output_type": types.ANY_DATA}
    assert_same(decode(file, fn.decoders.image_slice, **window), pillow(file)[20:30, 4:30])


def test_runs_may_jump_and_end_early():
    body = bytes([2, 1, 0, 2, 1, 1, 9, 2, 0, 1])
    colors = np.array(palette(3))
    file = bmp(3, 5, 8, body, compression=1, palette=palette(3))
    assert_same(decode(file), colors[[[0, 0, 0, 0, 0], [0, 0, 0, 2, 2], [1, 1, 0, 0, 0]]])


def test_bit_fields_may_have_any_width():
    fields = [(0, 10), (10, 3), (13, 17), (30, 2)]
    file = bit_fields(32, [2**bits - 1 << shift for shift, bits in fields], header_size=108)
    channels = [(noise(32) >> shift) % 2**bits * 255 // (2**bits - 1) for shift, bits in fields]
    assert_same(stored(file), np.dstack(channels))


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_fails_wherever_the_window_lies(name):
    with pytest.raises(RuntimeError, match=f"the {name.split()[0]} file is cut short"):
        corner(FILES[name][: len(FILES[name]) * 2 // 5])


@pytest.mark.parametrize(
    ("name", "first_rows"),
    [
        *[(name, slice(8)) for name in ["WebP lossless", "GIF plain", "PNM P3", "PNM P6"]],
        *[(name, slice(8)) for name in ["TIFF BigTIFF", "TIFF tiles", "BMP top-down"]],
        *[(name, slice(-8, None)) for name in ["BMP RGB", "BMP RLE8"]],
    ],
)
def test_a_cut_file_may_give_what_it_has(name, first_rows):
    whole = pillow(FILES[name], "RGB")
    with pytest.warns(match="cut short"):
        ours = decode(FILES[name][: len(FILES[name]) * 4 // 5], allow_truncated=True)
    assert ours.shape == whole.shape
    assert_same(ours[first_rows], whole[first_rows])
    assert (ours != whole).any()


DEEP = {
    "P2": (pnm(2, noise(16), 65535), noise(16)),
    "P6": (pnm(6, noise(16, 3), 65535), noise(16, 3)),
    "P5 up to 1023": (pnm(5, noise(10), 1023), np.rint(noise(10) / 1023 * 65535)),
    "TIFF": (encode(Image.fromarray(noise(16).astype(np.uint16)), "TIFF"), noise(16)),
    "big-endian TIFF": (tiff(noise(16, 3), 16, 2, order=">"), noise(16, 3)),
    "planar tiles": (tiff(noise(16, 4), 16, 2, 16, planar=True, tags={338: [2]}), noise(16, 4)),
    "12-bit TIFF": (tiff(noise(12, 3), 12, 2, tile=16), np.rint(noise(12, 3) / 4095 * 65535)),
    "min-is-white": (tiff(noise(16), 16, 0), 65535 - noise(16)),
}


@pytest.mark.parametrize(("data", "samples"), DEEP.values(), ids=DEEP)
def test_deep_samples_are_kept_or_give_their_high_byte(data, samples):
    assert_same(stored(data, dtype=types.UINT16), samples, np.uint16)
    assert_same(stored(data), samples // 256)


@pytest.mark.parametrize(
    "name", ["TIFF palette", "TIFF 4-bit palette", "GIF small frame", "BMP 4-bit", "BMP RLE8"]
)
def test_palette_indices(name):
    assert_same(decode(FILES[name], palette_indices=True), pillow(FILES[name], "P"))


@pytest.mark.parametrize("file", [b"P5 3 1 20\n\0\1\x14", b"P2 3 1 20\n0 1 20\n"])
def test_the_labels_of_a_pgm_mask_are_not_stretched(file):
    assert decode(file, palette_indices=True).ravel().tolist() == [0, 1, 20]


@pytest.mark.parametrize(("kind", "mode"), [("WEBP", "RGB"), ("TIFF", "RGB"), ("TIFF", "YCbCr")])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1)])
def test_orientation_applies_only_on_request(kind, mode, orientation, turns):
    exif = Image.Exif()
    exif[0x112] = orientation
    picture = PHOTO.convert(mode)
    plain, tagged = decode(encode(picture, kind)), encode(picture, kind, exif=exif)
    assert_same(decode(tagged), plain)
    assert_same(decode(tagged, adjust_orientation=True), np.rot90(plain, turns))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"P5 60000 60000 255 ", "PNM header claims 60000x60000.*STOKER_MAX"),
        (bmp(60000, 60000, 24, b""), "BMP header claims 60000x60000"),
        (b"GIF89a\x60\xea\x60\xea" + GIFS["plain"][10:], "GIF header claims 60000x60000"),
        (WEBPS["animated"][:24] + b"\x5f\xea\0" * 2 + WEBPS["animated"][30:], "WebP header claims"),
        (tiff(noise(8), 8, 1, tags={256: [10**8]}), "TIFF header claims 100000000x37"),
        (tiff(noise(8), 8, 1, tile=48, tags={322: [2**16], 323: [2**16]}), "tile.*too large"),
        (tiff(noise(32), 32, 1, tags={339: [3]}), "floating-point"),
        (tiff(noise(32), 32, 1), "BitsPerSample 32"),
        (tiff(noise(8, 5), 8, 1), "SamplesPerPixel 5"),
        (tiff(noise(8, 3), 8, 8), "PhotometricInterpretation 8"),
        (tiff(noise(8), 8, 1, tags={259: [34712]}), "Compression 34712"),
        (tiff(noise(8), 8, 1, tags={259: [5]}), "TIFF file cannot be decoded"),
        (bmp(2, 2, 24, bytes(16), compression=4), "compression 4 with 24 bits"),
        (bmp(2, -2, 24, bytes(16)), "its size is -2x2"),
        (b"P2 2 2 9 3 10\n", "from 0 to 9 at offset 11"),
        (b"P5 2 1 65536 ", "from 1 to 65535 at offset 7"),
        (b"P6 0 1 255 ", "from 1 to 2147483647 at offset 3"),
        (b"GIF89a\1\0\1\0\0\0\0;", "no frame"),
        (WEBPS["lossy"][:23] + bytes(len(WEBPS["lossy"])), "WebP file cannot be decoded"),
        (b"\0\0\0\x1cftypavif", "an AVIF image, which this build cannot decode"),
        (b"\0\0\0\x1cftypheic", "a HEIC image, which this build cannot decode"),
        (b"\xff\x0a\0\0", "a JPEG XL image, which this build cannot decode"),
        (b"\xff\x4f\xff\x51", "a JPEG 2000 image, which this build cannot decode"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause(data, message):
    with pytest.raises(RuntimeError, match=message):
        corner(data)

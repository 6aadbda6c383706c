"""Writers for the kinds of BMP, PNM and TIFF file that Pillow cannot write."""

import io
import itertools
import struct
import zlib

import numpy as np


def encode(picture, kind, **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def pack_rows(samples, bits, order=">"):
    """A bytes object for each row, of numbers that are `bits` wide."""
    rows = np.asarray(samples, np.uint32).reshape(len(samples), -1)
    if bits % 8 == 0:
        return [row.astype(f"{order}u{bits // 8}").tobytes() for row in rows]
    digits = rows[..., None] >> np.arange(bits)[::-1] & 1
    return [np.packbits(row.astype(np.uint8)).tobytes() for row in digits]


def pnm(kind, samples, maximum=None):
    height, width = samples.shape[:2]
    header = f"P{kind} # a comment\n{width}\t{height}" + (f"\r\n{maximum}\n" if maximum else "\n")
    if kind <= 3:
        return (header + " ".join(map(str, samples.flat)) + "\n").encode()
    bits = 1 if kind == 4 else 8 if maximum < 256 else 16
    return header.encode() + b"".join(pack_rows(samples, bits))


def bmp(height, width, bits, body, header_size=40, compression=0, palette=(), masks=()):
    """A negative height puts the top row first."""
    if header_size == 12:
        header = struct.pack("<IHHHH", 12, width, height, 1, bits)
    else:
        fields = header_size, width, height, 1, bits, compression, len(body), len(palette)
        header = struct.pack(f"<IiiHHII8xI4x{len(masks)}I", *fields, *masks)
    header = header.ljust(header_size, b"\0")
    header += b"".join(bytes(color[::-1]) + bytes(header_size > 12) for color in palette)
    start = 14 + len(header)
    return b"BM" + struct.pack("<I4xI", start + len(body), start) + header + body


def bmp_of(samples, bits, top_down=False, **options):
    height, width = samples.shape[:2]
    rows = pack_rows(samples if top_down else samples[::-1], 8 if bits == 24 else bits, "<")
    body = b"".join(row + bytes(-len(row) % 4) for row in rows)
    return bmp(-height if top_down else height, width, bits, body, **options)


def run_length_bmp(indices, bits, palette):
    """Each row begins with six literal indices, and goes on in runs."""
    body = b""
    for row in indices[::-1]:
        literal = pack_rows([row[:6]], bits)[0]
        body += b"\0\6" + literal + bytes(len(literal) % 2)
        for index, run in itertools.groupby(row[6:]):
            body += bytes([len(list(run)), index * (17 if bits == 4 else 1)])
        body += b"\0\0"
    body = body[:-1] + b"\1"
    return bmp(*indices.shape, bits, body, compression=8 // bits, palette=palette)


def tiff(samples, bits, photometric, tile=None, planar=False, order="<", big=False, tags=None):
    """Deflated, in strips of five rows or in square tiles, with the directory first."""
    samples = np.atleast_3d(samples)
    height, width, count = samples.shape
    rows, columns = (tile, tile) if tile else (5, width)
    if tile:
        samples = np.pad(samples, [(0, -height % tile), (0, -width % tile), (0, 0)])
    blocks = [
        zlib.compress(b"".join(pack_rows(plane[y : y + rows, x : x + columns], bits, order)))
        for plane in (np.dsplit(samples, count) if planar else [samples])
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    fields = {256: [width], 257: [height], 258: [bits] * count, 259: [8], 262: [photometric]}
    fields |= {277: [count], 284: [1 + planar]}
    fields |= {322: [tile], 323: [tile]} if tile else {278: [rows]}
    fields |= tags or {}
    offsets, sizes = (324, 325) if tile else (273, 279)
    fields[sizes] = fields[offsets] = [len(block) for block in blocks]
    start = len(tiff_head(fields, order, big))
    fields[offsets] = list(itertools.accumulate(fields[sizes][:-1], initial=start))
    return tiff_head(fields, order, big) + b"".join(blocks)


def tiff_head(fields, order, big):
    """All fields are of the type LONG."""
    word, size = ("Q", 8) if big else ("I", 4)
    head = b"II" if order == "<" else b"MM"
    if big:
        head += struct.pack(f"{order}HHHQQ", 43, 8, 0, 16, len(fields))
    else:
        head += struct.pack(f"{order}HIH", 42, 8, len(fields))
    spill_start, spill = len(head) + len(fields) * (4 + 2 * size) + size, b""
    for tag, values in sorted(fields.items()):
        packed = struct.pack(f"{order}{len(values)}I", *values)
        if len(packed) > size:
            packed, spill = struct.pack(order + word, spill_start + len(spill)), spill + packed
        head += struct.pack(f"{order}HH{word}", tag, 4, len(values)) + packed.ljust(size, b"\0")
    return head + bytes(size) + spill

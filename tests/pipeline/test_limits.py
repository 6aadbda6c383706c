"""The limits of docs/environment.md, and files that claim too much. Most of this runs under a cap
on memory, where a refusal that came after the allocation would be an OutOfMemoryError."""

import json
import os
import re
import struct
import tarfile
import zlib

import capped
import numpy as np
import pytest
from containers import with_checksum
from image_files import bmp, encode, tiff_head
from PIL import Image
from running import collect, feed

from stoker import Error, fn, newaxis, tfrecord

PICTURE = Image.new("RGB", (16, 16))
HUGE = 60000


def jpeg(side, **options):
    file = bytearray(encode(PICTURE, "JPEG", **options))
    struct.pack_into(">HH", file, re.search(b"\xff[\xc0\xc2]", file).start() + 5, side, side)
    return file


def with_scans(count):
    file = encode(PICTURE, "JPEG", progressive=True)
    last_scan = file[file.rindex(b"\xff\xda") : -2]
    return file[:-2] + last_scan * (count - file.count(b"\xff\xda")) + file[-2:]


def png(side):
    file = bytearray(encode(PICTURE, "PNG"))
    struct.pack_into(">II", file, 16, side, side)
    struct.pack_into(">I", file, 29, zlib.crc32(file[12:29]))
    return file


def gif(side):
    file = bytearray(encode(PICTURE, "GIF"))
    struct.pack_into("<HH", file, 6, side, side)
    return file


def webp(side):
    """Only an animation's canvas can be wider than 16,383."""
    frames = {"save_all": True, "append_images": [Image.new("RGB", (16, 16), "red")]}
    file = bytearray(encode(PICTURE, "WEBP", **frames))
    file[24:30] = (side - 1).to_bytes(3, "little") * 2
    return file


def tiff(side, tile=None):
    fields = {256: [side], 257: [side], 258: [8], 259: [8], 262: [1], 277: [1]}
    fields |= {322: [tile], 323: [tile], 324: [8], 325: [8]} if tile else {273: [8], 279: [8]}
    return tiff_head(fields, "<", False)


def npy(shape, data=b"\0"):
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + data


def tar_header(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("a.jpg")
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


def coco(side=4, extra="0", **annotation):
    image = {"id": 1, "file_name": "file", "width": side, "height": side}
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], **annotation}
    text = json.dumps({"images": [image], "annotations": [box], "categories": [{"id": 1}]})
    return f'{text[:-1]}, "info": {extra}}}'


def saved(*nodes, **options):
    options = {"batch_size": 1, "num_threads": 1, **options}
    head = {"format": "stoker-pipeline", "version": 1, "options": options}
    return json.dumps(head | {"nodes": nodes, "outputs": [{"from": [len(nodes) - 1, 0]}]})


def node(op, *inputs, **args):
    return {"op": op, "inputs": [[x, 0] for x in inputs], "args": args}


def tensor(shape, **args):
    return node("constant", value={"type": "uint8", "shape": shape, "data": [0]}, **args)


def nested(depth):
    return "[" * depth + "]" * depth


class Sparse:
    """A file that starts with these bytes, and takes no room on the disk for the rest."""

    def __init__(self, start, size):
        self.start, self.size = start, size


def check(folder, cases, **settings):
    """A case is what to try, a file's content, and a pattern for the outcome."""
    attempts = []
    for number, (attempt, content, _) in enumerate(cases):
        path = folder / str(number) / "file"
        path.parent.mkdir()
        start = content.start if isinstance(content, Sparse) else content
        path.write_bytes(start.encode() if isinstance(start, str) else start)
        if isinstance(content, Sparse):
            os.truncate(path, content.size)
        attempts.append((attempt, path))
    outcomes = capped.attempt_all(attempts, **settings)
    pairs = zip(outcomes, attempts, cases, strict=True)
    wrong = [f"{path}: {got}" for got, (_, path), case in pairs if not re.match(case[2], got)]
    assert not wrong, "\n".join(wrong)


def past(name, limit=""):
    return rf"LimitError: .*above the limit(?=.* {limit}).* STOKER_MAX_{name} "


def around_pixels(limit, within):
    return [
        (capped.image, f"P5 {limit} 1 255 ", within),
        (capped.image, f"P5 {limit + 1} 1 255 ", past("PIXELS", limit)),
    ]


def around_bytes(limit, within):
    return [
        (capped.pipeline, saved(node("zeros", shape=[size], dtype="uint8")), outcome)
        for size, outcome in [(limit, within), (limit + 1, past("SAMPLE_BYTES", limit))]
    ]


def around_scans(limit):
    return [
        (capped.image, with_scans(limit), "done"),
        (capped.image, with_scans(limit + 1), past("JPEG_SCANS", limit)),
    ]


def around_depth(limit):
    """A saved pipeline or a state has no place for such a list, and says so."""
    profile = '{"format": "stoker-profile", "version": 1, "x": %s, "nodes": [%s]}'
    row = '{"name": "a", "seconds_per_batch": 1}'
    cases = []
    for depth, refusal in [(limit, None), (limit + 1, past("JSON_DEPTH", limit))]:
        inner = nested(depth - 1)
        cases += [
            (capped.coco, coco(extra=inner), refusal or "done"),
            (capped.profile, profile % (inner, row), refusal or "done"),
            (capped.checkpoint, f'"front": {{"x": {nested(depth - 2)}}}', refusal or "done"),
            (capped.loader_state, inner, refusal or "DataError: .*'place': expected a whole"),
            (capped.pipeline, nested(depth), refusal or 'DataError: .*lacks "format"'),
        ]
    return cases


def around_nodes(limit):
    return [
        (capped.pipeline, saved(*[0] * limit), "DataError: .*node 0: "),
        (capped.pipeline, saved(*[0] * (limit + 1)), past("NODES", limit)),
    ]


def around_rank(limit):
    return [
        case
        for rank, outcome in [(limit, "done"), (limit + 1, past("RANK", limit))]
        for case in [
            *[
                (attempt, npy((1,) * rank), outcome)
                for attempt in (capped.npy, capped.fed_npy, capped.fed, capped.constant)
            ],
            (capped.pipeline, saved(tensor([1] * rank)), outcome),
            (capped.pipeline, saved(tensor([]), node("reshape", 0, shape=[1] * rank)), outcome),
            (
                capped.pipeline,
                saved(tensor([1] * (rank - 1)), node("expand_dims", 0, axes=0)),
                outcome,
            ),
        ]
    ]


NO_MEMORY = "OutOfMemoryError: "


def test_defaults(tmp_path):
    cases = around_pixels(2**29, f"DataError: .*cut short|{NO_MEMORY}")
    cases += around_bytes(2**33, NO_MEMORY) + around_scans(500) + around_depth(64)
    check(tmp_path, cases + around_nodes(100_000) + around_rank(8))


def test_raised(tmp_path):
    limits = {"PIXELS": 2**30, "SAMPLE_BYTES": 2**34, "JPEG_SCANS": 600}
    limits |= {"JSON_DEPTH": 512, "NODES": 100_100}
    cases = around_pixels(2**30, f"DataError: .*cut short|{NO_MEMORY}")
    cases += around_bytes(2**34, NO_MEMORY) + around_scans(600) + around_depth(512)
    cases += around_nodes(100_100)
    check(tmp_path, cases, **{f"STOKER_MAX_{name}": x for name, x in limits.items()})


def test_lowered(tmp_path):
    limits = {"PIXELS": 300, "SAMPLE_BYTES": 5000, "JPEG_SCANS": 12}
    limits |= {"JSON_DEPTH": 8, "NODES": 9, "RANK": 3}
    cases = around_pixels(300, "DataError: .*cut short") + around_bytes(5000, "done")
    cases += around_scans(12) + around_depth(8) + around_nodes(9) + around_rank(3)
    cases += [(capped.chain, "9", "done"), (capped.chain, "10", past("NODES", 9))]
    check(tmp_path, cases, **{f"STOKER_MAX_{name}": x for name, x in limits.items()})


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("PIXELS", "1e9", ""),
        ("SAMPLE_BYTES", "8G", ""),
        ("JPEG_SCANS", "0", ""),
        ("JSON_DEPTH", "513", ", at most 512"),
        ("NODES", "-1", ""),
        ("RANK", "9", ", at most 8"),
    ],
)
def test_a_bad_value_fails_any_pipeline(tmp_path, name, value, advice):
    refusal = f"ArgumentError: .*STOKER_MAX_{name} must be a positive whole number{advice}"
    check(tmp_path, [(capped.chain, "1", refusal)], **{f"STOKER_MAX_{name}": value})


@pytest.mark.parametrize(
    "graph",
    [
        lambda x: fn.reshape(x, feed([np.ones(9, int)])),
        lambda x: fn.reshape(x, shape=feed([np.ones(9, int)])),
        lambda x: fn.stack(x, x),
        lambda x: fn.one_hot(x, num_classes=2, axis=0),
        lambda x: x[newaxis],
        lambda x: fn.random.choice(x, shape=[1, 1]),
        lambda _: fn.random.uniform(shape=[1] * 9),
        lambda _: fn.external_source(name="x", ndim=9),
        lambda _: fn.external_source(name="x", layout="ABCDEFGHI"),
        lambda x: fn.python_function(x, function=lambda sample: sample[None]),
        lambda _: fn.readers.tfrecord(
            path="x", features={"x": tfrecord.FixedLenFeature([1] * 9, tfrecord.int64, 0)}
        )["x"],
    ],
)
def test_every_way_to_a_ninth_axis_names_the_limit(graph):
    with pytest.raises(Error, match=r"9 dimensions.*STOKER_MAX_RANK cannot be raised above 8"):
        collect(lambda: graph(feed([np.zeros((2,) * 8, np.uint8)])), batch_size=1)


def test_lying_images_are_refused_at_once(tmp_path):
    files = [jpeg(HUGE), jpeg(HUGE, progressive=True), png(HUGE), gif(HUGE), webp(HUGE), tiff(HUGE)]
    files += [bmp(HUGE, HUGE, 24, b""), bmp(HUGE, HUGE, 8, b"\0\1", 40, 1, [(0, 0, 0)])]
    files += [f"P{kind} {HUGE} {HUGE} 255 " for kind in (2, 6)]
    cases = [(capped.image, x, f"LimitError: .*{HUGE}x{HUGE}.*STOKER_MAX_PIXELS") for x in files]
    check(tmp_path, [*cases, (capped.image, tiff(16, tile=HUGE), past("PIXELS"))])


def test_lying_containers_are_refused_at_once(tmp_path):
    cut_short, too_large, size = "DataError: .*cut short", past("SAMPLE_BYTES"), 2**34
    length = with_checksum(struct.pack("<Q", size))
    run = {"size": [HUGE, HUGE], "counts": [0, HUGE * HUGE]}
    cases = [
        (capped.file, Sparse(b"", size), too_large),
        (capped.file_list, Sparse(tar_header(size), 2**32), "DataError: .*is not text"),
        (capped.npy, npy((HUGE, HUGE)), cut_short),
        (capped.fed_npy, npy((HUGE, HUGE)), cut_short),
        (capped.npy, Sparse(npy((size,)), size + 100), too_large),
        (capped.npy, Sparse(b"\x93NUMPY\2\0\xff\xff\xff\xff", size), "DataError: .*it claims"),
        (capped.tar, tar_header(size), cut_short),
        (capped.tar, Sparse(tar_header(size), size + 1536), too_large),
        (capped.tar, Sparse(tar_header(2**32, tarfile.XHDTYPE), size), "DataError: .*damaged"),
        (
            capped.tar,
            Sparse(tar_header(2**32, tarfile.GNUTYPE_LONGNAME), size),
            "DataError: .*damaged",
        ),
        (capped.records, length, cut_short),
        (capped.records, Sparse(length, size + 16), too_large),
        (capped.coco, coco(HUGE), past("PIXELS")),
        (capped.coco, coco(HUGE, segmentation=run), past("PIXELS")),
        (capped.coco, coco(segmentation=run), "DataError: .*its image is 4 high"),
        (capped.coco, coco(segmentation=run | {"size": [4, 4]}), "DataError: .*covers 3600000000"),
        (capped.coco, coco(segmentation=[[0, 0, 2e9, 1, -2e9, 2e9]]), "done"),
        (capped.coco, coco(extra=nested(10**6)), past("JSON_DEPTH")),
    ]
    check(tmp_path, cases)


def test_wild_saved_pipelines_are_refused_at_once(tmp_path):
    too_large, picture = past("SAMPLE_BYTES"), tensor([1, 1, 1], layout="HWC")
    shards = "x" * 4000 + "{0..999}{0..1000}"
    cases = [
        (saved(tensor([HUGE, HUGE])), "DataError: .*1 numbers do not make"),
        (saved(tensor([2**40])), too_large),
        (saved(tensor([2**40, 2**40])), "DataError: .*not a possible shape"),
        (saved(node("ones", shape=[10**6, 10**6])), too_large),
        (saved(node("random.uniform", shape=[2**40])), too_large),
        (saved(picture, node("resize", 0, size=[10**6, 10**6])), too_large),
        (saved(picture, node("pad", 0, axes=0, shape=2**40)), too_large),
        (saved(tensor([]), node("one_hot", 0, num_classes=2**31 - 1, dtype="int64")), too_large),
        (saved(node("readers.webdataset", paths=shards, ext="jpg")), ".*more than 1000000 paths"),
        (saved(tensor([]), batch_size=2**31 - 1), "ArgumentError: .*batch_size"),
        (saved(tensor([]), num_threads=2**31 - 1), "ArgumentError: .*num_threads"),
        (saved(tensor([]), cpu_queue_depth=2**31 - 1), "ArgumentError: .*depth"),
        (nested(10**6), past("JSON_DEPTH")),
    ]
    check(tmp_path, [(capped.pipeline, *case) for case in cases])


def test_the_process_goes_on_when_memory_runs_out_below_the_limits(tmp_path):
    side, size = 23000, 2**32
    files = [jpeg(side), jpeg(side, progressive=True), png(side), gif(side), webp(side), tiff(side)]
    picture = tensor([1, 1, 1], layout="HWC")
    too_much = [(capped.image, file) for file in files] + [
        (capped.file, Sparse(b"", size)),
        (capped.npy, Sparse(npy((size,)), size + 100)),
        (capped.tar, Sparse(tar_header(size), size + 1536)),
        (capped.records, Sparse(with_checksum(struct.pack("<Q", size)), size + 16)),
        (capped.file_list, Sparse(b"a.jpg 1\n" * 1000, size)),
        (capped.coco, coco(side)),
        (capped.pipeline, saved(picture, node("resize", 0, size=[HUGE, HUGE]))),
        (capped.pipeline, saved(node("random.uniform", shape=[2**20]), batch_size=1000)),
        (capped.pipeline, saved(node("random.uniform"), batch_size=2**24)),
    ]
    sound = (capped.image, jpeg(16), "done")
    check(tmp_path, [case for pair in too_much for case in [(*pair, NO_MEMORY), sound]])


def test_the_json_parser_survives_running_out_of_memory(tmp_path):
    long, too_long = (coco(extra=f'"{"a" * (size << 20)}"') for size in (3, 64))
    cases = [
        (capped.coco, too_long, NO_MEMORY + ".*in the JSON parser"),
        (capped.coco, long, "done"),
    ]
    check(tmp_path, cases, room=60 << 20)

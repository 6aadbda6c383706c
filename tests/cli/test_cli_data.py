"""stoker check, index and preview."""

import io
import json
import os

import numpy as np
import pytest
from containers import example, write_folder, write_records, write_tar
from image_files import encode
from pictures import photo
from PIL import Image
from running import make
from stoker_program import call, report

from stoker import fn


def jpeg(seed=0, size=(200, 300), **options):
    return bytes(encode(photo(*size, seed), "JPEG", quality=95, **options))


def flawed_files():
    """For each name, the content and the kinds that it earns."""
    good, png = jpeg(), bytes(encode(photo(40, 40), "PNG"))
    exif = Image.Exif()
    exif[0x0112] = 6
    return {
        "good.jpg": (good, []),
        "good.png": (png, []),
        "page.jpg": (b"<!DOCTYPE html><html></html>", ["broken"]),
        "cut.jpg": (good[:9000], ["cut"]),
        "head.jpg": (good[:100], ["cut"]),
        "cut.png": (png[:900], ["cut"]),
        "both.jpg": (png[:900], ["cut", "misnamed"]),
        "empty.jpg": (b"", ["empty"]),
        "gap.jpg": (good[:5000] + good[9000:], ["damaged"]),
        "png.JPEG": (png, ["misnamed"]),
        "side.jpg": (jpeg(exif=exif), ["rotated"]),
        "print.jpg": (bytes(encode(photo(40, 40).convert("CMYK"), "JPEG")), ["cmyk"]),
        "large.png": (bytes(encode(Image.new("L", (1001, 1000)), "PNG")), ["huge"]),
        "bomb.pgm": (b"P5 60000 60000 255\n", ["oversized"]),
    }


FILES = flawed_files()
KINDS = {name: kinds for name, (_, kinds) in FILES.items() if kinds}


def kinds_by_name(found):
    kinds = {}
    for finding in found["findings"]:
        name = finding["file"].replace(":", "/").rpartition("/")[2]
        kinds.setdefault(name, []).append(finding["kind"])
    return kinds


def as_flat(root, files):
    return write_folder(root, files)


def as_classes(root, files):
    return write_folder(root, {f"{i % 3}/{name}": files[name] for i, name in enumerate(files)})


def as_list(root, files):
    (write_folder(root, files) / "list.txt").write_text("".join(f"{name} 0\n" for name in files))
    return root / "list.txt"


def as_folder_of_tars(root, files):
    members = [(f"{i}/{name}", files[name]) for i, name in enumerate(files)]
    write_tar(root / "s-0.tar", members[:2])
    write_tar(root / "s-1.tar", members[2:])
    return root


def as_tar_glob(root, files):
    return as_folder_of_tars(root, files) / "s-*.tar"


def as_tar_range(root, files):
    return as_folder_of_tars(root, files) / "s-{0..1}.tar"


def as_records(root, files):
    records = [example(**{"image/encoded": data}) for data in files.values()]
    return write_records(root / "train-00000-of-00001", records)


@pytest.mark.parametrize(
    "store", [as_flat, as_classes, as_list, as_folder_of_tars, as_tar_glob, as_tar_range]
)
def test_check_finds_each_flaw_and_no_other(store, tmp_path):
    data = store(tmp_path, {name: data for name, (data, _) in FILES.items()})
    found = report("check", data, "--huge", 1, code=3)
    assert kinds_by_name(found) == KINDS
    assert (found["files"], found["faulty"], found["unusual"]) == (14, 8, 4)
    assert found["counts"]["cut"] == 4


def test_check_goes_on_after_a_damaged_record(tmp_path):
    path = as_records(tmp_path, {x: FILES[x][0] for x in ("good.png", "page.jpg", "print.jpg")})
    data = bytearray(path.read_bytes())
    data[500] ^= 1
    path.write_bytes(data)
    first, *others = report("check", path, code=3)["findings"]
    assert (first["kind"], first["file"]) == ("unreadable", f"{path} at index 0")
    assert "checksum" in first["cause"]
    assert [x["kind"] for x in others] == ["broken", "cmyk"]


def test_check_goes_on_after_a_cut_shard(tmp_path):
    for shard, name in enumerate(["good.png", "good.png", "side.jpg"]):
        write_tar(tmp_path / f"{shard}.tar", [(name, FILES[name][0])])
    os.truncate(tmp_path / "1.tar", 1000)
    found = report("check", tmp_path, code=3)
    assert kinds_by_name(found) == {"1.tar": ["incomplete"], "side.jpg": ["rotated"]}
    assert "cut short" in found["findings"][0]["cause"]
    assert found["files"] == 2


@pytest.mark.parametrize("data", ["set [1]", "set [1]/part[0].tar"])
def test_a_name_that_exists_is_no_pattern(data, tmp_path):
    for path, count in [("set [1]/part[0].tar", 3), ("set 1/part0.tar", 1)]:
        (tmp_path / path).parent.mkdir()
        write_tar(tmp_path / path, [(f"{i}.jpg", jpeg(size=(8, 8))) for i in range(count)])
    assert report("check", tmp_path / data)["files"] == 3


def test_check_prints_causes_and_keeps_names_text(tmp_path):
    write_folder(tmp_path, {"a\n\x1b[0m.jpg": FILES["page.jpg"][0], "b.jpg": FILES["side.jpg"][0]})
    (tmp_path / "c.jpg").symlink_to("nowhere")
    broken, rotated, lost, _, summary, *_ = call("check", tmp_path, code=3).stdout.splitlines()
    assert "a\\x0a\\x1b[0m.jpg" in broken
    assert "HTML" in broken
    assert "orientation is 6" in rotated
    assert lost.startswith("unreadable")
    assert "No such file" in lost
    assert summary == "Checked 3: 0 fine, 2 faulty, 1 unusual"


def test_unusual_files_fail_only_a_strict_check(tmp_path):
    write_folder(tmp_path, {"side.jpg": FILES["side.jpg"][0]})
    call("check", tmp_path)
    call("check", tmp_path, "--strict", code=3)


def test_check_warns_of_images_with_rare_endings(tmp_path):
    done = call(
        "check", write_folder(tmp_path, dict.fromkeys(["0.jpg", "1.jfif", "2.mpo"], jpeg()))
    )
    assert done.stderr.count("2 images in") == 1
    assert "Checked 1: 1 fine" in done.stdout


def test_check_takes_a_list_of_names(tmp_path):
    write_folder(tmp_path, {"0.jpg": jpeg(), "list.csv": b"0.jpg,tabby cat"})
    assert "label_kind" in call("check", tmp_path / "list.csv", code=3).stderr
    assert report("check", tmp_path / "list.csv", "--label-kind", "name")["files"] == 1


def test_bad_files_cost_the_good_ones_no_second_decoding(tmp_path):
    files = {f"{i:03}.png": FILES["good.png"][0] if i % 3 else b"" for i in range(600)}
    trace = tmp_path / "trace.json"
    found = report("check", write_folder(tmp_path, files), code=3, env={"STOKER_TRACE": str(trace)})
    assert list(kinds_by_name(found)) == [name for name, data in files.items() if not data]
    events = json.loads(trace.read_text())["traceEvents"]
    tasks = [x for x in events if x["ph"] == "X" and "check_image" in x["name"]]
    assert len(tasks) == len(files)


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["check", "{}"], 3, "holds no files"),
        (["check", "{}/gone"], 4, "No such file"),
        (["check", "{}/gone-*.tar"], 4, "No such file"),
        (["check", "{}/other"], 2, "--format"),
        (["check", "{}", "--format", "tar"], 3, "no such shards"),
        (["check", "{}", "--root", "x"], 2, "--root"),
        (["index", "{}"], 2, "--index"),
    ],
)
def test_refusals(words, code, message, tmp_path):
    (tmp_path / "other").touch()
    assert (
        message
        in call(
            *(x.format(tmp_path) for x in words), code=code, env={"STOKER_JPEG_INDEX": "on"}
        ).stderr
    )


def test_one_image(tmp_path):
    page = tmp_path / "page.PNG"
    page.write_text("<html>")
    found = report("check", page, code=3)
    assert (found["files"], kinds_by_name(found)) == (1, {"page.PNG": ["broken"]})
    assert "--part" in call("check", page, "--part", "png", code=2).stderr
    assert "--format" in call("check", page.rename(tmp_path / "page.pn"), code=2).stderr


def test_index_leaves_nothing_for_the_decoders_to_add(tmp_path):
    data = write_folder(tmp_path / "data", {f"a/{i}.jpg": jpeg(i) for i in range(3)})
    first = report("index", data, "--index", tmp_path / "ours")
    assert (first["indexed"], first["entries"], first["new_entries"]) == (3, 3, 3)
    again = report("index", data, env={"STOKER_JPEG_INDEX": str(tmp_path / "ours")})
    assert again == first | {"new_entries": 0, "budget": again["budget"]}

    report("index", data, "--index", tmp_path / "ahead", "--threads", 1)
    index = tmp_path / "ahead" / "jpeg-index-v1"
    before = index.read_bytes()
    pipeline = tmp_path / "whole.json"
    make(lambda: fn.decoders.image(fn.readers.file(file_root=data)[0])).serialize(filename=pipeline)
    for folder in ("ahead", "decoded"):
        sheet = tmp_path / f"{folder}.png"
        call(
            "preview", pipeline, "--save", sheet, env={"STOKER_JPEG_INDEX": str(tmp_path / folder)}
        )
    assert index.read_bytes() == before
    assert (tmp_path / "ahead.png").read_bytes() == (tmp_path / "decoded.png").read_bytes()


@pytest.mark.parametrize("store", [as_flat, as_tar_glob, as_records])
def test_index_says_what_got_no_entry(store, tmp_path):
    files = {
        "a.jpg": jpeg(size=(32, 400)),
        "b.png": FILES["good.png"][0],
        "c.jpg": jpeg(size=(32, 32), progressive=True),
        "d.jpg": jpeg(size=(32, 32)),
        "e.jpg": b"",
    }
    found = report("index", store(tmp_path, files), "--index", tmp_path / "index", "--list")
    assert [x["kind"] for x in found["findings"]] == ["not_jpeg", "not_plain", "small", "empty"]
    assert (found["indexed"], found["entries"]) == (1, 1)


def test_a_full_index_fails(tmp_path):
    data = write_folder(tmp_path / "data", {f"{i}.jpg": jpeg(i) for i in range(8)})
    found = report(
        "index", data, "--index", tmp_path, code=5, env={"STOKER_JPEG_INDEX_BYTES": "18000"}
    )
    assert 0 < found["entries"] == 8 - found["counts"]["not_stored"] < 8


def test_preview_draws_what_the_method_does(tmp_path):
    data = write_folder(tmp_path / "data", {f"{i % 2}/{i}.jpg": jpeg(i) for i in range(4)})

    def graph():
        files, labels = fn.readers.file(file_root=data)
        return fn.crop_mirror_normalize(fn.decoders.image(files), mean=99, std=7), labels

    pipe, sheet = make(graph), tmp_path / "sheet.png"
    pipe.serialize(filename=tmp_path / "pipe.json")
    found = report("preview", tmp_path / "pipe.json", "--save", sheet, "--count", 3)
    expected = pipe.preview(count=3)
    assert (sheet.read_bytes(), found["caption"]) == (expected.png, expected.caption)
    corner = np.asarray(Image.open(sheet))[4:204, 4:304]
    np.testing.assert_array_equal(corner, Image.open(io.BytesIO(jpeg(0))))
    assert (
        "undone"
        in call(
            "preview", "train", "--data", data, "--gpu", "--batch-size", 2, "--save", sheet
        ).stdout
    )

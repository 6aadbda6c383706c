"""The files that parity cases read."""

import json
import shutil

import numpy as np
from coco_files import random_annotations, write_coco
from pictures import photo
from PIL import Image
from recordings import write_wav
from videos import ffmpeg, video


def write_all(folder):
    write_classes(folder / "classes")
    write_coco(folder / "coco", random_annotations())
    photos = [photo(50 + 13 * index, 120 - 19 * index, seed=index) for index in range(4)]
    write_class(folder / "grey", [picture.convert("L") for picture in photos], "jpg")
    write_class(folder / "progressive", photos, "jpg", progressive=True)
    write_class(folder / "cmyk", map(in_four_inks, photos), "jpg")
    write_class(folder / "pngs", in_each_png_mode(photos[0]), "png")
    write_arrays(folder / "arrays")
    write_streams(folder / "streams")
    write_videos(folder / "videos")
    write_formats(folder / "formats", photos[0])
    write_audio(folder / "audio")
    write_manifests(folder / "audio")


def write_formats(root, picture):
    """Twelve files: WebP, TIFF, BMP and PNM."""
    (root / "a").mkdir(parents=True)
    picture.save(root / "a" / "lossy.webp")
    picture.save(root / "a" / "lossless.webp", lossless=True)
    picture.save(root / "a" / "lzw.tif", compression="tiff_lzw", strip_size=4000)
    picture.convert("L").save(root / "a" / "grey.tif")
    for mode in ["1", "L", "RGB"]:
        for extension in ["bmp", "pnm"]:
            picture.convert(mode).save(root / "a" / f"{mode}.{extension}")
    for extension in ["bmp", "tif"]:
        picture.convert("P").save(root / "a" / f"palette.{extension}")


def write_streams(root):
    for stream, count, extension in [("a-b", 7, "jpg"), ("a", 6, "png"), ("Z", 5, "jpg")]:
        (root / stream).mkdir(parents=True)
        for index in range(count):
            photo(16 + count, 24, seed=index).save(root / stream / f"{index:02}.{extension}")


def write_arrays(root):
    """Volumes in either order, in the root and in folders, and a list of them."""
    names = ["m.npy", "z.npy", "Z/z.npy", "a/x.npy", "a/y.npy"]
    for index, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        volume = np.random.default_rng(index).normal(0, 200, (10 + index, 13, 9 + 3 * index))
        np.save(root / name, np.array(volume, np.float32, order="CF"[index % 2]))
    (root / "list.txt").write_text("".join(f"{name}\n" for name in names[::-1]))


def in_four_inks(picture):
    """Pillow's own conversion would leave black empty."""
    return Image.merge("CMYK", [*picture.split(), picture.convert("L").rotate(180)])


def in_each_png_mode(picture):
    with_alpha = Image.merge("RGBA", in_four_inks(picture).split())
    deep_grey = Image.fromarray(np.asarray(picture)[..., :2].copy().view(np.uint16)[..., 0])
    return [*map(picture.convert, ["1", "L", "P", "RGB"]), with_alpha, deep_grey]


def write_class(root, pictures, extension, **options):
    (root / "a").mkdir(parents=True)
    for index, picture in enumerate(pictures):
        picture.save(root / "a" / f"{index}.{extension}", **options)


def write_classes(root):
    """Ten JPEGs in three classes, and a list of them."""
    lines = []
    for index in range(10):
        path = root / "abc"[index % 3] / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = photo(90 + 23 * index, 260 - 17 * index, seed=index)
        picture.save(path, quality=90, subsampling=index % 3)
        lines.append(f"{path.relative_to(root)} {100 - index}\n")
    (root / "list.txt").write_text("".join(lines))


def write_videos(root):
    """H.264, which conda-forge's DALI decodes. They are grey, since DALI interpolates chroma."""
    base = video("base.mp4", "-vf hue=s=0 -g 25 -bf 3")
    short = video("short.mp4", "-vf hue=s=0 -frames:v 29")
    gaps = video("vfr.mp4", "-vf \"hue=s=0,select='lt(mod(n,10),7)'\" -fps_mode vfr")
    late = video("late.ts", "-c copy -output_ts_offset 10", base)
    cut = video("cut.mp4", "-c copy", f"-ss 0.3 -i {base}")
    for folder, paths in {"b": [base, gaps], "a": [short, late, cut]}.items():
        (root / folder).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, root / folder)
    for name, rows in {
        "times": ["3 1.01 1.99", "4 2 3"],
        "frames": ["3 10.5 20.5", "4 -10 -2"],
    }.items():
        lines = [f"{root / 'b/base.mp4'} {row}\n" for row in rows]
        (root.parent / f"{name}.txt").write_text("".join(lines))


def write_audio(root):
    """Half a second of a sweep in noise, in each format."""
    root.mkdir()
    time = np.arange(11025)[:, None] / 22050
    sweeps = np.sin(time**2 * [9000, 14000]) * 20000
    stereo = sweeps + np.random.default_rng(0).normal(0, 1500, sweeps.shape)
    write_wav(root / "mono.wav", stereo[:, 0], 16000)
    source = write_wav(root / "stereo.wav", stereo, 22050)
    finer = "-af volume=0.9:precision=double"  # which fills the low bits
    encodings = {
        "24.wav": f"{finer} -c:a pcm_s24le",
        "float.wav": f"{finer} -c:a pcm_f32le",
        "16.flac": "-ac 1",
        "24.flac": f"{finer} -sample_fmt s32",
        "vorbis.ogg": "-c:a libvorbis",
        "a.opus": "-ar 48000",
        "a.mp3": "",
    }
    outputs = " ".join(f"{options} {{}}" for options in encodings.values())
    ffmpeg(f"-i {{}} {outputs}", source, *(root / name for name in encodings))


def write_manifests(root):
    manifests = {
        "first.json": [
            ("mono.wav", {"text": "no duration"}),
            ("stereo.wav", {"duration": 0.51, "text": "d\u00e9j\u00e0 vu "}),
            ("16.flac", {"offset": 0.1234, "duration": 0.2001, "text": "", "speaker": [{}]}),
            ("24.wav", {"offset": 0.3}),
            ("mono.wav", {"offset": 0.5, "duration": 0.125, "text": "short"}),
        ],
        "second.json": [
            ("24.flac", {"offset": 0.4, "duration": 0.3, "text": "runs past the end"}),
            ("mono.wav", {"offset": -1, "duration": 0.25, "text": "starts before it"}),
        ],
    }
    for name, entries in manifests.items():
        lines = [json.dumps({"audio_filepath": str(root / file), **rest}) for file, rest in entries]
        (root / name).write_text("\n".join(lines) + "\n")

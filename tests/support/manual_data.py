"""The files that the manual's examples speak of."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from coco_files import random_annotations
from containers import example, write_records, write_tar
from manual import ROOT
from pictures import photo
from recordings import recording
from videos import pattern, video


def write_photos(folder):
    for index in range(70):
        path = folder / ("cats", "dogs")[index % 2] / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        photo(48, 64, index).save(path)


def write_masks_and_scans(folder):
    (folder / "masks/all").mkdir(parents=True)
    photo(20, 30).quantize(5).save(folder / "masks/all/0.png")
    (folder / "scans").mkdir()
    np.save(folder / "scans/0.npy", np.zeros((80, 80, 80), np.uint8))


def write_frames(folder):
    folder.mkdir(parents=True)
    for index in range(12):
        photo(16, 24, index).save(folder / f"{index:03}.jpg")


def write_videos(folder):
    clip = video("clip.mp4", "", f"{pattern(1, '64x48')} -f lavfi -i sine=d=1")
    for name in ["run/0.mp4", "run/1.mp4", "walk/0.mp4"]:
        (folder / "videos" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, folder / "videos" / name)
    write_tar(folder / "videos.tar", [("0.mp4", clip.read_bytes())])


def write_speech(folder):
    folder.mkdir()
    for index in range(4):
        shutil.copy(recording("a.flac"), folder / f"{index}.flac")


def write_shards(folder):
    jpeg = (folder / "photos/cats/0.jpg").read_bytes()
    features = {"image/encoded": jpeg, "image/class/label": [1], "boxes": [0.1, 0.1, 0.5, 0.5]}
    for shard in range(4):
        write_tar(folder / f"train-{shard:04}.tar", [("0.jpg", jpeg), ("0.cls", b"1")])
        write_records(folder / f"train-{shard:05}-of-00004", [example(**features)])


def write_tables(folder):
    paths = sorted((folder / "photos").glob("*/*.jpg"))
    rows = {"caption": [f"a photo of {x.parent.name}" for x in paths], "score": range(len(paths))}
    images = [{"bytes": x.read_bytes(), "path": x.name} for x in paths]
    (folder / "pairs").mkdir()
    pq.write_table(pa.table({"image": images, **rows}), folder / "pairs/train-0.parquet")
    lines = [f"{x.relative_to(folder)},{i % 2}" for i, x in enumerate(paths)]
    (folder / "photos.csv").write_text("\n".join(["path,label", *lines]))


def write_coco(folder):
    annotations = random_annotations()
    (folder / "instances_val2017.json").write_text(json.dumps(annotations))
    (folder / "val2017").mkdir()
    for image in annotations["images"]:
        photo(image["height"], image["width"]).save(folder / "val2017" / image["file_name"])


def write_data(folder):
    write_photos(folder / "photos")
    write_masks_and_scans(folder)
    write_frames(folder / "frames/walk")
    write_videos(folder)
    write_speech(folder / "speech")
    write_shards(folder)
    write_tables(folder)
    write_coco(folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(ROOT / "examples/plugins/walkthrough", folder, dirs_exist_ok=True)
    return folder

import copy
import gzip
import json

import numpy as np
import pytest
from coco_files import random_annotations, rle, write_coco
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from running import make

from stoker import Loader, fn

CROWD = np.zeros((6, 8), bool)
CROWD[1:3, 5:] = True
SMALL = {
    "images": [
        {"id": 9, "file_name": "é/empty 猫.jpg", "width": 4, "height": 2},
        {"id": 5, "file_name": "a.jpg", "width": 8, "height": 6},
    ],
    "annotations": [
        {
            "image_id": 5,
            "category_id": 20,
            "bbox": [1, 2, 3, 2.5],
            "segmentation": [[1, 2, 4, 2, 4, 5, 1, 5]],
        },
        {
            "image_id": 5,
            "category_id": 24,
            "bbox": [5, 1, 3, 2],
            "iscrowd": 1,
            "segmentation": rle(CROWD),
        },
    ],
    "categories": [{"id": 11}, {"id": 20}, {"id": 24}],
}
TEXT = json.dumps(SMALL, ensure_ascii=False)


def build(pipeline=None, **arguments):
    options = {"batch_size": 1, **(pipeline or {})}
    pipe = make(lambda: tuple(fn.readers.coco(name="reader", **arguments)), **options)
    pipe.build()
    return pipe


def read(**arguments):
    """For each sample, its name and then its other outputs."""
    pipe = build(**arguments)
    runs = [pipe.run() for _ in range(pipe.reader_meta("reader")["epoch_size"])]
    return [
        (np.array(content[0]).tobytes().decode(), *(np.array(batch[0]) for batch in others))
        for content, *others in runs
    ]


def changed(section, index, **fields):
    """SMALL, with other fields in one entry. `...` removes a field."""
    annotations = copy.deepcopy(SMALL)
    entry = {**annotations[section][index], **fields}
    annotations[section][index] = {key: value for key, value in entry.items() if value is not ...}
    return annotations


def check_small(files):
    full, empty = read(**files, pixelwise_masks=True, image_ids=True, category_ids=True)
    name, boxes, labels, mask, image_id, category_ids = full
    expected = 3 * CROWD
    expected[2:5, 1:4] = 2
    assert (name, image_id.tolist(), image_id.dtype) == ("a.jpg", [5], np.int32)
    assert boxes.tolist() == [[1, 2, 3, 2.5], [5, 1, 3, 2]]
    assert labels.tolist() == [2, 3]
    assert category_ids.tolist() == [-1, 11, 20, 24]
    assert mask[..., 0].tolist() == expected.tolist()
    assert empty[0] == "é/empty 猫.jpg"
    assert [output.shape for output in empty[1:4]] == [(0, 4), (0,), (2, 4, 1)]


def respelled(form):
    return json.dumps(json.loads(TEXT, parse_int=form, parse_float=form))


def with_polygon(segmentation):
    return json.dumps(changed("annotations", 0, segmentation=segmentation))


UNKNOWN = {"x": [float("nan"), -float("inf"), {"id": 1, "images": [], "bbox": 'NaN \\"I'}]}
FORMS = {
    "clean": TEXT,
    "escapes": json.dumps(SMALL),
    "sorted and indented": json.dumps(SMALL, sort_keys=True, indent="\t").replace("\n", "\r\n"),
    "reversed": json.dumps(json.loads(TEXT, object_pairs_hook=lambda pairs: dict(pairs[::-1]))),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be unmarked": TEXT.encode("utf-16-be"),
    "floats": respelled(float),
    "strings": respelled(str),
    "exponents": respelled(lambda number: f"{float(number):.17e}"),
    "unknown fields": json.dumps(json.loads(TEXT, object_hook=lambda x: {**UNKNOWN, **x})),
    "latin-1 in a note": b'{"note": "caf\xe9", ' + TEXT[1:].encode(),
    "true": json.dumps(changed("annotations", 1, iscrowd=True)),
    "packed rle": json.dumps(changed("annotations", 1, segmentation=rle(CROWD, pack=True))),
    "flat polygon": with_polygon([1, 2, 4, 2, 4, 5, 1, 5]),
    "points": with_polygon([[1, 2], [4, 2], [4, 5], [1, 5]]),
    "polygons of points": with_polygon([[], [[1, 2], [4, 2], [4, 5], [1, 5]]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_spelling_gives_the_same_samples(tmp_path, form):
    check_small(write_coco(tmp_path, SMALL, FORMS[form]))


def test_tokens_may_straddle_the_chunks_that_are_read(tmp_path):
    awkward = r'"x": [NaN, -Infinity, "\\\"N"], '
    for shift in range(len(awkward) + 1):
        content = "{" + " " * (2**18 - 1 - shift) + awkward + TEXT[1:]
        check_small(write_coco(tmp_path, SMALL, content))


def with_image_id(image_id):
    annotations = changed("images", 1, id=image_id)
    for annotation in annotations["annotations"]:
        annotation["image_id"] = image_id
    return annotations


@pytest.mark.parametrize("spell", [int, str])
def test_long_ids_keep_every_bit(tmp_path, spell):
    annotations = with_image_id(spell(2**62 + 1))
    annotations["images"][0]["id"] = 2**62
    found = read(**write_coco(tmp_path, annotations), image_ids=True)
    assert [(x[3].item(), len(x[1])) for x in found] == [(2**62, 0), (2**62 + 1, 2)]


@pytest.mark.parametrize("image_id", ["frame-0001", 2**100])
def test_ids_may_be_names(tmp_path, image_id):
    files = write_coco(tmp_path, with_image_id(image_id))
    assert [x[2].tolist() for x in read(**files)] == [[], [2, 3]]
    with pytest.raises(RuntimeError, match="`image_ids` needs ids that are integers"):
        build(**files, image_ids=True)


def test_a_crowd_has_a_box_but_no_polygon(tmp_path):
    files = write_coco(tmp_path, {**SMALL, "annotations": SMALL["annotations"][::-1]})
    _, _, labels, polygons, vertices = read(**files, polygon_masks=True, ratio=True)[0]
    assert (labels.tolist(), polygons.tolist()) == ([3, 2], [[1, 0, 4]])
    np.testing.assert_allclose(vertices * [8, 6], [[1, 2], [4, 2], [4, 5], [1, 5]], rtol=1e-6)
    found = read(**files, include_iscrowd=False, avoid_class_remapping=True, skip_empty=True)
    assert [x[2].tolist() for x in found] == [[20]]


def test_only_a_box_a_hair_outside_is_clipped(tmp_path):
    annotations = changed("annotations", 0, bbox=[-7e-18, 3, 8 * 1.003, 3])
    annotations["annotations"][1]["bbox"] = [-2, 3, 4, 6]
    files = write_coco(tmp_path, annotations)
    assert read(**files)[0][1].tolist() == [[0, 3, 8, 3], [-2, 3, 4, 6]]
    boxes = read(**files, ratio=True, ltrb=True)[0][1]
    assert boxes.tolist() == [[0, 0.5, 1, 1], [-0.25, 0.5, 0.25, 1.5]]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)), st.booleans())
def test_masks_of_one_class_add_up(tmp_path_factory, mask, pack):
    parts = [mask, mask[::-1], mask[:, ::-1]]
    annotations = changed("images", 1, height=mask.shape[0], width=mask.shape[1])
    annotations["annotations"] = [
        {**SMALL["annotations"][0], "segmentation": rle(part, pack)} for part in parts
    ]
    files = write_coco(tmp_path_factory.mktemp("coco"), annotations)
    found = read(**files, pixelwise_masks=True)[0][3]
    assert np.array_equal(found[..., 0], 2 * np.any(parts, axis=0))


def test_a_vast_polygon_covers_the_image(tmp_path):
    content = with_polygon([[-2e9, -2e9, 2e9, -2e9, 0, 2e9]])
    mask = read(**write_coco(tmp_path, SMALL, content), pixelwise_masks=True)[0][3]
    assert np.array_equal(mask[..., 0], 2 + CROWD)


@pytest.mark.parametrize(
    ("annotations", "message", "labels"),
    [
        (changed("annotations", 1, image_id=6), r"not list .* 1 in all, .*annotations\[1\]", [2]),
        (changed("annotations", 0, bbox=[4, 2, 0, 2]), r"size_threshold.*annotations\[0\]", [3]),
        (changed("annotations", 0, segmentation=...), "1 of 2 objects have no `segm", [2, 3]),
        ({**SMALL, "images": SMALL["images"] * 2}, "listed again", [2, 3]),
        ({"images": SMALL["images"]}, "has no `annotations`", []),
    ],
)
def test_what_is_left_out_is_told(tmp_path, annotations, message, labels):
    with pytest.warns(UserWarning, match=message):
        found = read(**write_coco(tmp_path, annotations), pixelwise_masks=True)
    assert [x[2].tolist() for x in found] == [labels, []]


@pytest.mark.parametrize("arguments", [{}, {"size_threshold": 0}])
def test_a_negative_box_is_told_of_at_any_threshold(tmp_path, arguments):
    files = write_coco(tmp_path, changed("annotations", 0, bbox=[4, 2, -3, 2]))
    with pytest.warns(UserWarning, match=r"negative width .*annotations\[0\]"):
        assert read(**files, **arguments)[0][2].tolist() == [3]


def bad_rle(**fields):
    return {"segmentation": {"size": [6, 8], **fields}}


@pytest.mark.parametrize(
    ("section", "fields", "message"),
    [
        ("images", {"id": 9}, r"has the id 9, as images\[0\] does"),
        ("images", {"id": 1.5}, "`id` must be an integer or a name, but is 1.5"),
        ("images", {"width": -1}, "`width` must be a number of pixels"),
        ("categories", {"id": 11}, r"has the id 11, as categories\[0\] does"),
        ("annotations", {"category_id": 7}, "7, which is not among the `categories`"),
        ("annotations", {"category_id": None}, "but is null"),
        ("annotations", {"bbox": ...}, "`bbox` is missing"),
        ("annotations", {"bbox": [1, 2, 3]}, "has 3 numbers"),
        ("annotations", {"bbox": [1, 2, 3, 4, 5]}, "is longer"),
        ("annotations", {"bbox": [1, 2, 3, float("nan")]}, 'finite number, but is "NaN"'),
        ("annotations", {"bbox": [1, 2, 3, float("inf")]}, "finite number"),
        ("annotations", {"bbox": [1, 2, 3, "4,5"]}, 'but is "4,5"'),
        ("annotations", {"iscrowd": 2}, "0 or 1"),
        ("annotations", {"segmentation": [[1, 2, 3]]}, "has 3 numbers"),
        ("annotations", bad_rle(counts=[40, 9]), "covers 49 pixels"),
        ("annotations", bad_rle(counts=[49, -1]), "a run of -1"),
        ("annotations", bad_rle(counts="0 0"), "damaged at its character 2"),
        ("annotations", bad_rle(counts="0o"), "ends within a number"),
        ("annotations", bad_rle(counts=[48], size=[8, 6]), "its image is 6 high and 8 wide"),
    ],
)
def test_a_bad_entry_is_an_error_with_its_line(tmp_path, section, fields, message):
    annotations = changed(section, 1, **fields)
    entry = json.dumps(annotations[section][1])
    before, _, after = json.dumps(annotations).rpartition(entry)
    content = f"{before}\n\n{entry}\n{after}"
    where = rf'annotations\.json", line 3, column \d+: {section}\[1\]'
    with pytest.raises(RuntimeError, match=f"{where}.*{message}"):
        build(**write_coco(tmp_path, annotations, content), pixelwise_masks=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (TEXT[:-9], "line 1, column .*cut short"),
        (TEXT + "\n" + TEXT, "line 2, column .*not JSON"),
        ('{\n"images": [None]}', "line 2, column 12: this is not JSON"),
        (json.dumps(SMALL["annotations"]), "must be an object with `images`.*but is a list"),
        ('{"images": {}}', "images must be a list"),
        ('{"images": [], "images": []}', "`images` is given twice"),
        ("{}", "lists no `images`"),
        (gzip.compress(b"{}"), "is compressed"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named(tmp_path, content, message):
    with pytest.raises(RuntimeError, match=rf'annotations\.json".*{message}'):
        build(**write_coco(tmp_path, SMALL, content))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"annotations_file": ""}, "one of `annotations_file` and"),
        ({"polygon_masks": True, "pixelwise_masks": True}, "cannot be combined"),
        ({"category_ids": True, "avoid_class_remapping": True}, "cannot be combined"),
        ({"save_preprocessed_annotations": True}, "needs `save_preprocessed_annotations_dir`"),
        ({"images": ["b.jpg"]}, '`images` has "b.jpg", but'),
        ({"skip_empty": True, "size_threshold": 9}, "leaves none"),
        ({"ratio": True}, '`ratio` needs the `width` and `height` of "a.jpg"'),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    files = write_coco(tmp_path, changed("images", 1, width=...))
    with pytest.raises((RuntimeError, ValueError), match=message):
        build(**{**files, **arguments})


def save(folder, **arguments):
    files = write_coco(folder, random_annotations())
    saved = str(folder / "saved")
    found = read(
        **files,
        **arguments,
        save_preprocessed_annotations=True,
        save_preprocessed_annotations_dir=saved,
    )
    return found, {"file_root": files["file_root"], "preprocessed_annotations": saved}


@pytest.mark.parametrize("masks", ["polygon_masks", "pixelwise_masks"])
def test_preprocessed_annotations_keep_their_arguments(tmp_path, masks):
    outputs = {masks: True, "image_ids": True, "category_ids": True}
    expected, saved = save(tmp_path, ratio=True, ltrb=True, skip_empty=True, **outputs)
    np.testing.assert_equal(read(**saved, **outputs, ltrb=True), expected)
    with pytest.raises(RuntimeError, match="saved with another `ratio`"):
        build(**saved, ratio=False)


def test_unfit_preprocessed_annotations_are_refused(tmp_path):
    _, saved = save(tmp_path)
    with pytest.raises(RuntimeError, match="saved without masks"):
        build(**saved, polygon_masks=True)
    (path,) = (tmp_path / "saved").iterdir()
    good = path.read_bytes()
    for content, message in [
        (good[:-1], "is cut short"),
        (good[:8] + b"\2" + good[9:], "another version"),
        (good[:-3] + b"?" + good[-2:], "is damaged"),
        (b"{}", "does not hold"),
    ]:
        path.write_bytes(content)
        with pytest.raises(RuntimeError, match=f"{message}.*save it again"):
            build(**saved)


def test_ranks_share_the_samples_and_replace_a_missing_one(tmp_path):
    files = write_coco(tmp_path, random_annotations())
    (tmp_path / "3.jpg").unlink()

    def ids(rank):
        pipe = make(lambda: fn.readers.coco(**files, image_ids=True)[3])
        loader = Loader(pipe, shuffle=True, seed=0, rank=rank, world_size=2, on_error="replace")
        return [int(image_id) for batch in loader for image_id in batch[0][batch.valid, 0]]

    with pytest.warns(UserWarning, match=r"3\.jpg"):
        found = ids(0) + ids(1)
    assert sorted(found) == [7 * n for n in range(12) if n != 3]


def test_a_checkpoint_resumes_only_on_the_same_annotations(tmp_path):
    annotations = random_annotations()
    arguments = {**write_coco(tmp_path, annotations), "random_shuffle": True, "image_ids": True}
    options = {"batch_size": 5, "enable_checkpointing": True}
    pipe = build(options, **arguments)
    pipe.run()
    options["checkpoint"] = pipe.checkpoint()
    moved = build(options, **{**arguments, **write_coco(tmp_path / "moved", annotations)})
    assert np.array_equal(moved.run()[3].as_array(), pipe.run()[3].as_array())
    annotations["annotations"][0]["category_id"] = 11
    write_coco(tmp_path, annotations)
    with pytest.raises(RuntimeError, match="data set"):
        build(options, **arguments)

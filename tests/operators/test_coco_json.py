"""The JSON parser, against Python's on seeded documents."""

import json
import random

import numpy as np
import pytest
from coco_files import write_coco
from running import make

from stoker import fn

CHUNK = 2**18  # what the parser reads at a time
LETTERS = 'a0 "\\\b\f\n\r\t\x01\x7fé猫\uffff🐈\U0010ffff'
TYPOS = [*'{}[]:,"\\/ \t\n\0\x01-+.0019eEutfnNI', "\\u", "\\ud83d", "é", ""]
IMAGES = {"images": [{"id": 1, "file_name": "a.jpg"}]}

pytestmark = pytest.mark.filterwarnings("ignore:.*has no `annotations`")


def random_text(rng):
    return "".join(rng.choices(LETTERS, k=rng.randrange(8)))


def random_value(rng, depth):
    scalars = [None, True, False, float("nan"), float("inf"), -float("inf"), 0, -(2**70)]
    scalars += [rng.randrange(999), rng.uniform(-9, 9) * 10.0 ** rng.randrange(-30, 30)]
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return random_text(rng) if kind else rng.choice(scalars)
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {random_text(rng): item for item in items}


def spell(rng, value):
    return json.dumps(value, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1, "\t"]))


def with_typo(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(TYPOS) + text[at + rng.randrange(2) :]


def across_chunks(rng, text):
    return " " * (CHUNK - rng.randrange(len(text.encode()))) + text


def reader(files, **options):
    return make(lambda: tuple(fn.readers.coco(**files)), **options)


def accepts(parse, *arguments):
    try:
        parse(*arguments)
    except (json.JSONDecodeError, RuntimeError):
        return False
    return True


@pytest.mark.parametrize("seed", range(4))
def test_it_accepts_what_python_accepts(tmp_path, seed):
    rng, verdicts = random.Random(seed), []
    for _ in range(250):
        note = with_typo(rng, spell(rng, [random_value(rng, 3)]))
        text = across_chunks(rng, f'{{"note": {note}, ') + json.dumps(IMAGES)[1:]
        verdicts.append(accepts(json.loads, text))
        assert accepts(reader(write_coco(tmp_path, IMAGES, text)).build) == verdicts[-1], note
    assert 40 < sum(verdicts) < 210


@pytest.mark.parametrize("seed", range(20))
def test_names_and_numbers_are_read_as_python_reads_them(tmp_path, seed):
    rng = random.Random(seed)
    names = [f"{number}{random_text(rng)}" for number in range(8)]
    boxes = [[round(10 ** rng.uniform(-7, 7), rng.randrange(17)) for _ in "xy"] for _ in names]
    annotations = {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": [*box, 1, 1]} for n, box in enumerate(boxes)
        ],
        "categories": [{"id": 1}],
    }
    files = write_coco(tmp_path, annotations, across_chunks(rng, spell(rng, annotations)))
    contents, found, _ = reader(files, batch_size=len(names)).run()
    assert [np.array(content).tobytes().decode() for content in contents] == names
    assert np.array_equal(found.as_array()[:, 0, :2], np.float32(boxes))


def test_a_token_may_be_longer_than_a_chunk(tmp_path):
    text = json.dumps({"a": '"é' * CHUNK, "b": 0, **IMAGES}).replace(": 0", ": " + "9" * 3 * CHUNK)
    content = reader(write_coco(tmp_path, IMAGES, text)).run()[0][0]
    assert np.array(content).tobytes() == b"a.jpg"


def test_a_file_that_ends_anywhere_is_cut_short(tmp_path):
    text = json.dumps({"note": [-1.5e-9, True, None, -float("inf"), '🐈"'], **IMAGES})
    for length in range(1, len(text)):
        with pytest.raises(RuntimeError, match="the file is cut short"):
            reader(write_coco(tmp_path, IMAGES, text[:length])).build()


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ('{"a": [1, 2,]}', 13, "expected a value, but found `]`"),
        ('{"a": [1 2]}', 10, "expected `,` or `]`, but found `2`"),
        ('{"a": 1 "b": 2}', 9, 'expected `,` or `}`, but found `"`'),
        ("{'a': 1}", 2, "expected a key in double quotes, but found `'`"),
        ('{"a" = 1}', 6, "expected `:`, but found `=`"),
        ('{"a": 007}', 7, "expected a value, but found `007`"),
        ('{"a": "b\n"}', 9, "closing quote, but found the byte 0x0a"),
        (r'{"a": "C:\data"}', 7, r"bad escape `\d`"),
        (r'{"a": "C:\users"}', 7, r"bad escape `\users`"),
        ("{} x", 4, "expected the end of the text, but found `x`"),
        ("  ", 2, "it is blank"),
    ],
)
def test_a_mistake_is_explained(tmp_path, text, column, message):
    with pytest.raises(RuntimeError, match=f"line 1, column {column}: ") as caught:
        reader(write_coco(tmp_path, IMAGES, text)).build()
    assert message in str(caught.value)

"""Columns that have a list of strings or of binary values in each row."""

import random

import pytest
from running import make

import stoker
from stoker import Loader, errors, fn

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pl = pytest.importorskip("polars")


def random_rows(seed, least=0):
    generator = random.Random(seed)
    text = lambda: "".join(generator.choices("aé猫 \n", k=generator.choice([0, 3, 40])))
    return [[text() for _ in range(generator.randint(least, 4))] for _ in range(30)]


def read(graph):
    return [row for (rows,) in Loader(make(graph, batch_size=7)) for row in rows]


@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.string()),
        pa.large_list(pa.large_string()),
        pa.list_(pa.dictionary(pa.int8(), pa.string())),
    ],
    ids=str,
)
def test_a_loader_gives_them_as_they_are_stored(kind, tmp_path):
    rows = random_rows(1)
    table = pa.table({"x": pa.array(rows, kind)})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=8)
    assert read(lambda: fn.readers.arrow(table.slice(3), "x")) == rows[3:]
    assert read(lambda: fn.readers.arrow(pl.DataFrame({"x": rows}), "x")) == rows
    assert read(lambda: fn.readers.parquet(tmp_path / "a.parquet", "x")) == rows


def test_dots_reach_the_strings_of_a_list_of_structs():
    rows = random_rows(2)
    table = pa.table({"turns": [[{"n": 1, "text": x} for x in row] for row in rows]})
    source = lambda: fn.readers.arrow(table, "turns.text")
    assert read(lambda: stoker.mix([source, source])) == [x for x in rows for _ in range(2)]


@pytest.mark.parametrize("kind", [pa.string(), pa.binary()], ids=str)
def test_a_graph_can_pick_one_at_random(kind):
    rows = random_rows(3, least=1)
    table = pa.table({"x": pa.array(rows).cast(pa.list_(kind))})

    def graph():
        captions = fn.readers.arrow(table, "x")
        item = fn.cast(fn.random.uniform(range=[0, 999]), dtype=stoker.types.INT64)
        item = item - item // captions.shape()[0] * captions.shape()[0]
        return fn.decoders.text(captions[item]), item

    picked = [x for texts, items in Loader(make(graph)) for x in zip(texts, items, strict=True)]
    assert [text for text, _ in picked] == [r[i] for r, (_, i) in zip(rows, picked, strict=True)]
    assert len({item for _, item in picked}) > 2


@pytest.mark.parametrize(
    ("row", "words"),
    [(None, "is null"), ([b"a", None], "has a null in it"), ([b"a", b"\xff"], "item 1: .*UTF-8")],
)
def test_a_bad_item_makes_a_bad_sample(row, words):
    table = pa.table({"x": pa.array([[b"a"], row]).view(pa.list_(pa.string()))})
    with pytest.raises(errors.DataError, match=f'row 1, column "x": .*{words}'):
        read(lambda: fn.readers.arrow(table, "x"))

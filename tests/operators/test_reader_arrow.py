import datetime
import decimal
import gc
import pickle
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from interpreter import run_script
from pictures import photo
from running import make
from tables import (
    BAD,
    BLOBS,
    expected,
    first_outputs,
    loader,
    random_array,
    random_column,
    read_all,
)

from stoker import errors, fn


def column(table, name, blobs=False, **arguments):
    return read_all(lambda: fn.readers.arrow(table, name, **arguments), blobs)


def refusal(table, columns, **arguments):
    with pytest.raises(errors.Error) as caught:
        make(lambda: fn.readers.arrow(table, columns, **arguments)).build()
    return caught.value.cause


@pytest.mark.parametrize("seed", range(120))
def test_cells_are_those_of_pyarrow(seed):
    random = Random(seed)
    kind, name, leaf = random_column(random)
    nulls = random.choice([0, 0.05])
    chunks = [
        random_array(random, kind, 12, nulls).slice(random.randrange(10), length)
        for length in [9, 0, *random.choices(range(9), k=2)]
    ]
    table = pa.table({"x": pa.chunked_array(chunks)})
    wanted = [expected(value, name, leaf) for value in table["x"].to_pylist()]
    assert column(table, f"x{name}", leaf in BLOBS) == wanted


def test_outputs_have_the_columns_types_and_shapes():
    boxes = pa.array([[], [[1, 2, 3, 4]]], pa.list_(pa.list_(pa.float32(), 4)))
    table = pa.table({"boxes": boxes, "n": pa.array([1, 2], pa.uint16()), "t": ["a", "bc"]})
    boxes, n, t = make(
        lambda: tuple(fn.readers.arrow(table, ["boxes", "n", "t"])), batch_size=2
    ).run()
    assert [(boxes.at(i).dtype, boxes.at(i).shape) for i in (0, 1)] == [
        ("f4", (0, 4)),
        ("f4", (1, 4)),
    ]
    assert (n.at(1).dtype, n.at(1).shape) == ("u2", ())
    assert t[1].source_info() == 'row 1, column "t"'


def test_times_are_counts_of_their_unit():
    moment = datetime.datetime(1970, 1, 3, 0, 0, 1)
    for value, kind, count in [
        (moment, pa.timestamp("ms", "UTC"), 172_801_000),
        (moment.date(), pa.date32(), 2),
        (moment.date(), pa.date64(), 172_800_000),
        (moment.time(), pa.time32("s"), 1),
        (moment.time(), pa.time64("us"), 10**6),
        (datetime.timedelta(seconds=3), pa.duration("ns"), 3 * 10**9),
    ]:
        assert column(pa.table({"t": pa.array([value] * 2, kind)}), "t") == [count] * 2


def test_an_extension_type_gives_its_storage():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8).reshape(2, 2, 2))
    assert column(pa.table({"x": tensors}), "x") == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_numbers_that_are_not_aligned_are_read():
    numbers = np.arange(600.0)
    values = pa.Array.from_buffers(
        pa.float64(), 600, [None, pa.py_buffer(b"." + numbers.tobytes())[1:]]
    )
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(values, 300)})
    assert read_all(lambda: fn.readers.arrow(table, "x") + 0) == numbers.reshape(2, 300).tolist()


def test_names_with_dots():
    table = pa.table({"a": [{"b": 1, "c.d": 2}], "a.b": [3], "a.c": [{"e": 4}]})
    assert [column(table, x) for x in ("a.b", "a.c.d", "a.c.e")] == [[3], [2], [4]]


def test_a_number_picks_an_item_of_a_list():
    table = pa.table({"texts": [["a", None], [], ["b", "c"]], "people": [[{"age": 3}]] * 3})
    assert column(table, "texts.0") == ["a", BAD, "b"]
    assert column(table, "texts.1") == [BAD, BAD, "c"]
    assert column(table, "people.0.age") == [3] * 3


ROWS = {
    "text": ["short", "longer than twelve bytes"],
    "list": [[1.5], []],
    "s": [{"n": 1}, {"n": 2}],
}


@pytest.mark.parametrize("kind", [pa.table, pa.record_batch, pd.DataFrame, pl.DataFrame])
def test_tables_of_each_library(kind):
    table = kind(ROWS)
    assert [column(table, x) for x in ("text", "list", "s.n")] == [
        ROWS["text"],
        ROWS["list"],
        [1, 2],
    ]


def test_an_array_of_structs_is_a_table_and_no_other_is():
    assert column(pa.array(ROWS["s"]).slice(1), "n") == [2]
    assert "expected a table" in refusal(pa.array([1]), "x")
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        fn.readers.arrow(ROWS, "text")


def test_a_stream_that_fails():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise ValueError("no more")

    with pytest.raises(errors.DataError, match="no more"):
        fn.readers.arrow(
            pa.RecordBatchReader.from_batches(pa.schema({"x": "int64"}), batches()), "x"
        )


def test_polars_needs_no_pyarrow(tmp_path):
    script = """
        sys.modules["pyarrow"] = None
        import polars as pl
        classes = pl.Series(["b", "a"], dtype=pl.Categorical)
        table = pl.DataFrame({"c": classes, "x": [b"1", b"2" * 20]})
        outputs = make(lambda: tuple(fn.readers.arrow(table, ["c", "x"]))).run()
        print([x.at(1).tobytes() for x in outputs])
        try:
            fn.readers.parquet("a.parquet", "x")
        except ImportError as error:
            print(error)
    """
    assert run_script(tmp_path, script) == [
        str([b"a", b"2" * 20]),
        "readers.parquet needs pyarrow: pip install 'stoker[parquet]'",
    ]


def test_an_unread_column_does_not_matter():
    frame = pd.DataFrame({"x": [1, 2], "objects": [object(), 3], 7: [8, 9]}, index=[object(), 3])
    assert (column(frame, "x"), column(frame, "7")) == ([1, 2], [8, 9])
    with pytest.raises(errors.ArgumentError, match='the columns are "x", "objects", "7"'):
        fn.readers.arrow(frame, "y")
    assert column(pa.table({"x": [1], "price": [decimal.Decimal(1)]}), "x") == [1]


def test_cells_are_read_in_place_and_the_table_is_kept_alive():
    values = np.zeros(4000, np.uint8)
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(pa.array(values), 2000)})
    pipe = make(lambda table=table: fn.readers.arrow(table, "x"))
    pipe.build()
    values[:] = 7
    del table, values
    gc.collect()
    assert pipe.run()[0].at(0).tolist() == [7] * 2000


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (pa.array([decimal.Decimal(1)]), "its type is decimal"),
        (pa.array([(1, 2, 3)], pa.month_day_nano_interval()), "its type is interval"),
        (pa.RunEndEncodedArray.from_arrays([1], [1]), "its type is run-end encoded"),
        (pa.array([None]), "its type is null"),
        (pa.array([[["a"]]]), "lists of lists of strings"),
        (pa.array([{"a": 1, "b": {"c": 2}}]), 'name one of its fields: "x.a", "x.b.c"'),
        (pa.array([np.zeros((1,) * 9).tolist()]), "nested too deeply"),
    ],
)
def test_a_type_that_cannot_be_read_is_refused_by_name(array, words):
    cause = refusal(pa.table({"x": array}), "x")
    assert cause.startswith('the column "x": ')
    assert words in cause


def test_other_refusals():
    table = pa.table(ROWS)
    assert (
        refusal(table, "s.m") == 'there is no column "s.m"; the columns are "text", "list", "s.n"'
    )
    assert refusal(pa.table({f"column {i}": [1] for i in range(999)}), "x").endswith('", ...')
    assert "two columns" in refusal(pa.table([[1], [2]], names=["x", "x"]), "x")
    assert refusal(table.slice(0, 0), "text") == "the table has no rows"
    for columns in ([], [0], None):
        with pytest.raises(errors.ArgumentError, match="one or more names"):
            fn.readers.arrow(table, columns)


def test_bad_cells_are_named_by_their_true_row_and_column():
    text = pa.array([b"a", b"b", b"\xff", b"d", b"e", b"f"]).view(pa.string())
    table = pa.table({"id": range(6), "label": [0, 0, 0, None, 0, 0], "text": text})
    batches = loader(
        lambda: tuple(fn.readers.arrow(table, ["id", "label", "text"], select=[1, 2, 3, 4, 5])),
        on_error="replace",
    )
    with pytest.warns(errors.BadSampleWarning):
        assert first_outputs(batches) == [1, 4, 5]
    assert [x.source for x in batches.errors] == ['row 2, column "text"', 'row 3, column "label"']
    assert "not UTF-8" in batches.errors[0].message
    assert "null" in batches.errors[1].message


def test_a_decoder_names_the_cell():
    def graph():
        label, image = fn.readers.arrow(
            pa.table({"label": [1], "image": [b"junk"]}), ["label", "image"]
        )
        return label, fn.decoders.image(image)

    with pytest.raises(errors.DataError) as caught:
        make(graph).run()
    assert caught.value.source == 'row 0, column "image"'


MASK = [True, False, False, True]


@pytest.mark.parametrize(
    "select",
    [
        *(
            kind(x)
            for kind in (list, np.array, pa.array, pd.Series, pl.Series)
            for x in (MASK, [0, 3])
        ),
        range(0, 4, 3),
        np.array([0, 3], np.uint8),
        pa.chunked_array([MASK[:2], MASK[2:]]),
        pd.Series(MASK, dtype="boolean"),
    ],
)
def test_selecting(select):
    assert column(pa.table({"x": [10, 11, 12, 13]}), "x", select=select) == [10, 13]


def test_bad_selections():
    table = pa.table({"x": [1, 2]})
    assert "has 3 bools, but there are 2 rows" in refusal(table, "x", select=[True] * 3)
    assert "the index 2, but the rows are 0 to 1" in refusal(table, "x", select=[2])
    assert "the index -1" in refusal(table, "x", select=[-1])
    for nothing in ([], [False, False]):
        assert "leaves no rows" in refusal(table, "x", select=nothing)
    for select in ([0.5], [[0]], 1, ["a"], pl.Series([True, None])):
        with pytest.raises(errors.ArgumentError, match="indices or a mask of bools"):
            fn.readers.arrow(table, "x", select=select)


def test_a_csv_of_paths_is_a_data_set(tmp_path):
    for side in (8, 9):
        photo(side, side).save(tmp_path / f"a, {side}.png")
    (tmp_path / "list.csv").write_text(
        f'label,path\n0.5,"{tmp_path}/a, 8.png"\n1.75,"{tmp_path}/a, 9.png"\n'
    )

    def graph(table):
        path, label = fn.readers.arrow(table, ["path", "label"])
        return fn.decoders.image(fn.io.file.read(path)), label

    for read_csv in (pa.csv.read_csv, pd.read_csv, pl.read_csv):
        table = read_csv(tmp_path / "list.csv")
        ((images, labels),) = loader(lambda table=table: graph(table), batch_size=2)
        assert ([len(x) for x in images], labels.tolist()) == ([8, 9], [0.5, 1.75])


def test_a_struct_of_bytes_and_path_gives_the_file(tmp_path):
    (tmp_path / "a").write_bytes(b"from the file")
    cells = [(b"own", "missing"), (None, str(tmp_path / "a")), (None, None)]
    table = pa.table({"image": [{"bytes": x, "path": y} for x, y in cells] + [None]})
    assert column(table, "image", blobs=True) == [b"own", b"from the file", BAD, BAD]
    with pytest.raises(errors.DataError, match='only a path, name the column "image"'):
        make(lambda: fn.readers.arrow(table, "image.bytes")).run()


def test_a_state_knows_the_table():
    def over(values, **arguments):
        table = pa.table({"x": values})
        return loader(lambda: fn.readers.arrow(table, "x", **arguments), shuffle=True)

    one = over(pa.chunked_array([range(5), range(5, 12)]))
    batches = iter(one)
    next(batches)
    other = over(range(12))
    other.load_state_dict(state := one.state_dict())
    assert first_outputs(other) == first_outputs(batches)
    for changed in (over(range(1, 13)), over(range(13), select=range(1, 13))):
        with pytest.raises(errors.DataError, match="another data set"):
            changed.load_state_dict(state)


def test_shards_and_pickles():
    pipe = make(
        lambda: fn.readers.arrow(pl.DataFrame({"x": range(8)}), "x", num_shards=2, shard_id=1),
        batch_size=4,
    )
    pipe.build()
    assert pickle.loads(pickle.dumps(pipe)).run()[0].as_array().tolist() == [4, 5, 6, 7]

import os
import pickle
import shutil
import time
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from interpreter import run_script
from object_server import Fault, first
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

import stoker
from stoker import errors, fn
from stoker._tables import parquet

BLOB_BYTES = 2000
SMALL = {"memory_bytes": 1 << 20}  # Groups of more than 16 blobs are then read in runs.


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def blob(number):
    return Random(number).randbytes(BLOB_BYTES)


def write_numbered(path, ids, rows_in_group, **options):
    columns = {"id": ids, "blob": [blob(i) for i in ids]}
    return write(
        path,
        columns,
        row_group_size=rows_in_group,
        write_batch_size=8,
        data_page_size=1 << 14,
        use_dictionary=False,
        **options,
    )


def numbered(paths, **arguments):
    return lambda: tuple(fn.readers.parquet(paths, ["id", "blob"], **arguments))


def checked_ids(batches):
    batches = list(batches)
    for ids, blobs in batches:
        assert [x.tobytes() for x in blobs] == [blob(i) for i in ids.tolist()]
    return first_outputs(batches)


def column(paths, name, blobs=False, **arguments):
    return read_all(lambda: fn.readers.parquet(paths, name, **arguments), blobs)


def refusal(paths, columns="x"):
    with pytest.raises(errors.Error) as caught:
        make(lambda: fn.readers.parquet(paths, columns)).build()
    return caught.value.cause


@pytest.fixture
def opened(monkeypatch):
    """The number of each row group that is opened."""
    log, read_runs = [], parquet.ParquetDecoder.read_runs

    def counting(self, pointer, size, fingerprint, group, rows):
        log.append(group)
        return read_runs(self, pointer, size, fingerprint, group, rows)

    monkeypatch.setattr(parquet.ParquetDecoder, "read_runs", counting)
    return log


# Cells and columns.


@pytest.mark.parametrize("seed", range(60))
def test_cells_are_those_of_pyarrow(tmp_path, seed):
    random = Random(seed)
    kind, name, leaf = random_column(random, views=False)
    nulls = 0 if "fixed_size_list" in str(kind) else random.choice([0, 0.05])  # beyond pyarrow
    paths = [
        write(
            tmp_path / f"{i}.parquet",
            {"unread": [[1]] * rows, "x": random_array(random, kind, rows, nulls)},
            row_group_size=random.choice([1, 5, 99]) if "view" not in str(kind) else 99,
            compression=random.choice(["none", "snappy", "zstd"]),
        )
        for i, rows in enumerate([11, 0, 6])
    ]
    wanted = [
        expected(x, name, leaf) for path in paths for x in pq.read_table(path)["x"].to_pylist()
    ]
    memory_bytes = random.choice([1, 3000, None])
    assert column(paths, f"x{name}", leaf in BLOBS, memory_bytes=memory_bytes) == wanted


ROWS = {
    "image": [{"bytes": b"one", "path": "1.jpg"}, {"bytes": b"two" * 999, "path": None}],
    "objects": [[{"box": [1.0, 2.0], "name": "a"}, {"box": [3.0, 4.0], "name": "b"}], []],
    "texts": [["first", "second"], ["third"]],
    "a.b": [1, 2],
}


@pytest.mark.parametrize(
    "save",
    [
        lambda path: write(path, ROWS),
        lambda path: pl.DataFrame(ROWS).write_parquet(path),
        lambda path: pd.DataFrame(ROWS, index=[7, 3]).to_parquet(path),
    ],
    ids=["pyarrow", "polars", "pandas"],
)
def test_files_of_each_library(tmp_path, save):
    save(path := tmp_path / "a.parquet")
    for name in ("image", "image.bytes"):
        assert column(path, name, blobs=True) == [b"one", b"two" * 999]
    assert column(path, "image.path") == ["1.jpg", BAD]
    assert column(path, "objects.box") == [[[1, 2], [3, 4]], []]
    assert column(path, "objects.1.name") == ["b", BAD]
    assert column(path, "texts.0") == ["first", "third"]
    assert column(path, "a.b") == [1, 2]


def test_columns_are_matched_by_name_and_may_differ_harmlessly(tmp_path):
    write(tmp_path / "0.parquet", {"n": [0], "t": pa.array([None]), "l": [[]]})
    write(tmp_path / "1.parquet", {"n": [1], "t": ["a"], "l": [[1.5]]})
    write(
        tmp_path / "2.parquet",
        {"extra": [[]], "l": [[]], "t": pa.array(["b"], pa.large_string()), "n": [2]},
    )
    write(
        tmp_path / "3.parquet", {"t": pa.array(["c"]).dictionary_encode(), "l": [[2.5]], "n": [3]}
    )
    write(tmp_path / "4.parquet", {"nothing": pa.array([], pa.int8())})
    assert column(tmp_path, "n") == [0, 1, 2, 3]
    assert column(tmp_path, "t") == [BAD, "a", "b", "c"]
    assert column(tmp_path, "l") == [[], [1.5], [], [2.5]]


def test_empty_row_groups(tmp_path):
    with pq.ParquetWriter(tmp_path / "a.parquet", pa.schema({"x": "int64"})) as writer:
        for values in ([], [1, 2], [], [3], []):
            writer.write_table(pa.table({"x": pa.array(values, pa.int64())}))
    assert pq.read_metadata(tmp_path / "a.parquet").num_row_groups == 5
    assert column(tmp_path, "x") == [1, 2, 3]


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        ([1], [1.5], "float64, but int64"),
        (["a"], [b"a"], "bytes, but text"),
        ([1], [[1]], "lists of int64, but int64"),
        (
            pa.array([1], pa.timestamp("ms")),
            pa.array([1], pa.timestamp("us")),
            "in us, but int64 times in ms",
        ),
    ],
)
def test_other_types_are_refused_with_the_file(tmp_path, one, other, words):
    write(tmp_path / "a.parquet", {"x": one})
    write(tmp_path / "b.parquet", {"x": other})
    assert refusal(tmp_path).startswith(f'"{tmp_path}/b.parquet": the column "x": it holds ')
    assert words in refusal(tmp_path)


def test_a_missing_column_lists_those_of_its_file(tmp_path):
    write(tmp_path / "a.parquet", {"x": [1]})
    write(tmp_path / "b.parquet", {"y": [{"z": 1}]})
    assert (
        refusal(tmp_path)
        == f'"{tmp_path}/b.parquet": there is no column "x"; the columns are "y.z"'
    )


def test_nulls_are_bad_samples_and_later_rows_stay_aligned(tmp_path):
    write_numbered(tmp_path / "a.parquet", [0, 1], 2)
    columns = {"id": [2, None, 4, 5, 6], "blob": [blob(2), blob(3), blob(4), None, blob(6)]}
    path = write(tmp_path / "b.parquet", columns, row_group_size=2)
    batches = loader(numbered(tmp_path, select=range(1, 7)), on_error="replace")
    with pytest.warns(errors.BadSampleWarning, match="null"):
        assert checked_ids(batches) == [1, 2, 4, 6]
    assert [x.source for x in batches.errors] == [
        f'{path} at row 1, column "id"',
        f'{path} at row 3, column "blob"',
    ]


# Paths.


def test_paths_patterns_and_folders(tmp_path, monkeypatch):
    names = ["a-0", "a-1", "b-0", "part/c", "part/d.parquet/e", "_temporary/f", ".g"]
    for number, name in enumerate(names):
        write(tmp_path / "data" / f"{name}.parquet", {"x": [number]})
    (tmp_path / "data/README.md").write_text("not a table")
    monkeypatch.chdir(tmp_path)
    for paths, numbers in [
        (["data/b-0.parquet", tmp_path / "data/a-0.parquet"], [2, 0]),
        ("data/a-{1..0}.parquet", [1, 0]),
        ("data/{b,a}-*.parquet", [2, 0, 1]),
        ("*/*-0.parquet", [0, 2]),
        ("data/**/[c-g].parquet", [3, 4]),
        ("data/p*", [3, 4]),
        ("data", [0, 1, 2, 3, 4]),
    ]:
        assert column(paths, "x") == numbers, paths
    assert refusal("data/z*") == 'no file matches "data/z*"'
    assert "No such file" in refusal("data/z.parquet")


def test_files_that_are_not_parquet(tmp_path):
    whole = write(path := tmp_path / "a.parquet", {"x": range(99)}).read_bytes()
    for content, words in [
        (b"", "cut short or of another format"),
        (whole[:-20], "cut short or of another format"),
        (b"version https://git-lfs.example/spec/v1\n", "Git LFS"),
        (whole[:-8] + b"\xff\xff\xff\x0fPAR1", "footer"),
        (bytes(len(whole) - 8) + whole[-8:], "thrift"),
    ]:
        path.write_bytes(content)
        assert refusal(path).startswith(f'"{path}": ')
        assert words in refusal(path)
    assert "there are no rows" in refusal(write(path, {"x": pa.array([], pa.int8())}))


def test_a_long_footer(tmp_path):
    path = write(tmp_path / "a.parquet", pa.table({"x": [1]}, metadata={"note": "long" * 50_000}))
    assert column(path, "x") == [1]


# Orders, and the cache.


@pytest.mark.filterwarnings("ignore:.*decoded again and again")
@pytest.mark.parametrize("seed", range(12))
def test_any_order_gives_exact_epochs(tmp_path, seed):
    random = Random(seed)
    write_numbered(tmp_path / "a.parquet", range(70), random.choice([3, 25, 70]))
    write_numbered(tmp_path / "b.parquet", range(70, 120), random.choice([3, 50]))
    select = random.choice(
        [None, sorted(random.sample(range(120), 50)), random.choices(range(120), k=50)]
    )
    reader = numbered(
        tmp_path, select=select, memory_bytes=random.choice([1, 1 << 17, 1 << 20, None])
    )
    rows, world = select or list(range(120)), random.choice([1, 3])
    assert checked_ids(loader(reader)) == rows
    for shuffle in (True, "blocks"):
        ranks = [
            loader(
                reader, num_threads=4, shuffle=shuffle, rank=i, world_size=world, last_batch="pad"
            )
            for i in range(world)
        ]
        batches = [batch for rank in ranks for batch in rank]
        assert sorted(checked_ids(batches)) == sorted(rows)
        assert all(x[0].tolist() == [rows[i] for i in x.indices] for x in batches)


@pytest.mark.parametrize("shuffle", [False, "blocks"])
@pytest.mark.parametrize("rows_in_group", [10, 400, 2000])
def test_an_epoch_decodes_each_group_once(tmp_path, opened, shuffle, rows_in_group):
    write_numbered(tmp_path / "a.parquet", range(2000), rows_in_group)
    batches = loader(numbered(tmp_path, **SMALL), shuffle=shuffle)
    ids = checked_ids(batches)
    assert sorted(ids) == list(range(2000))
    assert (ids != sorted(ids)) == bool(shuffle)
    groups = 2000 // rows_in_group
    assert groups <= len(opened) <= groups + min(groups, 80)  # The next epoch has begun.


def test_any_shuffle_of_data_that_does_not_fit_goes_by_blocks(tmp_path, opened):
    write_numbered(tmp_path / "a.parquet", range(2000), 500)
    batches = loader(numbered(tmp_path, **SMALL), shuffle=True)
    assert sorted(checked_ids(batches)) == list(range(2000))
    pipe = make(numbered(tmp_path, random_shuffle=True, **SMALL), batch_size=20)
    ids = [x for _ in range(100) for x in pipe.run()[0].as_array().tolist()]
    assert ids != sorted(ids) == list(range(2000))
    assert len(opened) <= 2 * 2 * 4  # Each has begun its next epoch.


@pytest.mark.parametrize(
    "order",
    [
        {"random_shuffle": True},
        {"random_shuffle": True, "stick_to_shard": True},
        {"shuffle_after_epoch": True},
    ],
    ids=str,
)
def test_shards_by_blocks_are_exact_and_partners_stay_in_step(tmp_path, order):
    write_numbered(tmp_path / "a.parquet", range(1200), 150)

    def two_epochs(shard):
        reader = {"shard_id": shard, "num_shards": 3, "seed": shard, **order}
        table = numbered(tmp_path, **reader, **SMALL)
        pipe = make(
            lambda: (fn.readers.indexed(np.arange(1200), **reader), *table()), batch_size=20
        )
        ids, partners = np.hstack([[x.as_array() for x in pipe.run()[:2]] for _ in range(40)])
        assert np.array_equal(ids, partners)
        return ids.reshape(2, 400)

    shards = [two_epochs(shard) for shard in range(3)]
    assert all(sorted(epoch) == list(range(1200)) for epoch in np.hstack(shards))
    assert not np.array_equal(*shards[0])
    assert (set(shards[0][0]) == set(shards[0][1])) == ("stick_to_shard" in order)


@pytest.mark.parametrize("rows_in_group", [10, 500])
def test_a_mix_in_buckets_decodes_each_group_about_once(tmp_path, opened, rows_in_group):
    """A rare bucket takes much longer to fill than a run stays in the cache."""
    write_numbered(tmp_path / "a.parquet", range(4000), rows_in_group)
    others = [(i, blob(i)) for i in range(4000, 4100)]
    sources = [numbered(tmp_path, **SMALL), lambda: tuple(fn.readers.indexed(others))]
    keys = np.random.default_rng(0).geometric(0.4, 4100)
    batches = loader(lambda: stoker.mix(sources), 16, shuffle=True, buckets=keys)
    assert sorted(checked_ids(batches)) == list(range(4100))
    assert len(opened) <= 1.25 * 4000 / rows_in_group


@pytest.mark.filterwarnings("ignore::stoker.errors.BadSampleWarning")
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("has_buckets", [False, True])
def test_substitutes_for_nulls_come_from_what_is_decoded_anyway(
    tmp_path, opened, shuffle, has_buckets
):
    generator = np.random.default_rng(0)
    is_null = generator.random(4000) < 0.05
    columns = {"id": range(4000), "blob": [None if x else blob(i) for i, x in enumerate(is_null)]}
    write(tmp_path / "a.parquet", columns, row_group_size=200, use_dictionary=False)
    options = {"buckets": generator.integers(0, 4, 4000)} if has_buckets else {}
    batches = loader(
        numbered(tmp_path, memory_bytes=4 << 20),
        16,
        shuffle=shuffle,
        on_error="replace",
        max_errors=400,
        **options,
    )
    assert sorted(checked_ids(batches)) == np.flatnonzero(~is_null).tolist()
    assert len(opened) <= 1.5 * 20


def test_text_stays_text_in_a_mix_and_types_are_checked_at_build(tmp_path):
    path = write(tmp_path / "a.parquet", {"caption": ["é", "b"], "score": [0.5, 1.5]})

    def mixed(name, others):
        sources = [lambda: fn.readers.parquet(path, name), lambda: fn.readers.indexed(others)]
        return loader(lambda: stoker.mix(sources))

    assert sorted(next(iter(mixed("caption", ["c", "d"])))[0]) == ["b", "c", "d", "é"]
    with pytest.raises(errors.Error, match=r"float64.*int64|int64.*float64"):
        mixed("score", np.arange(2))


def test_data_that_fits_is_decoded_once_and_shuffled_fully(tmp_path, opened):
    write_numbered(tmp_path / "a.parquet", range(300), 100)
    batches = loader(numbered(tmp_path, **SMALL), shuffle=True)
    in_memory = loader(lambda: fn.readers.indexed(np.arange(300)), shuffle=True)
    for _ in range(3):
        assert checked_ids(batches) == first_outputs(in_memory)
    assert sorted(opened) == [0, 1, 2]


def test_a_random_order_that_does_not_fit_is_warned_of(tmp_path):
    write(tmp_path / "a.parquet", {"x": range(10_000)}, row_group_size=200)
    rows = Random(0).sample(range(10_000), 1000)
    batches = loader(lambda: fn.readers.parquet(tmp_path, "x", memory_bytes=1 << 16), sampler=rows)
    with pytest.warns(UserWarning, match="decoded again and again"):
        assert first_outputs(batches) == rows


@pytest.mark.parametrize("repeats", [False, True])
def test_memory_is_bounded_in_a_large_group(tmp_path, repeats):
    """Repeated values make a group that the footer takes for a tiny one."""
    blobs = [Random(i % 4 if repeats else i).randbytes(20_000) for i in range(2000)]
    kinds = pa.array(["a"] * 2000).dictionary_encode()
    write(tmp_path / "a.parquet", {"blob": blobs, "kind": kinds}, write_batch_size=16)
    del blobs
    reader = lambda: fn.readers.parquet(tmp_path, ["blob", "kind"], memory_bytes=4 << 20)[0]
    before, peak = pa.total_allocated_bytes(), 0
    for _ in loader(reader, shuffle=True):
        peak = max(peak, pa.total_allocated_bytes() - before)
    assert 1 << 20 < peak < 24 << 20


def test_a_batch_does_not_share_memory_with_the_cache(tmp_path):
    write(tmp_path / "a.parquet", {"blob": [blob(0), blob(1) * 2]})
    batches = loader(lambda: fn.readers.parquet(tmp_path, "blob"), batch_size=2)
    for _ in range(5):
        ((blobs,),) = batches
        assert blobs[0].tobytes() == blob(0)
        blobs[0][:] = 0


def test_a_state_knows_the_data_and_not_its_place_or_the_cache(tmp_path):
    write_numbered(tmp_path / "here/a.parquet", range(200), 50)
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    write_numbered(tmp_path / "other/a.parquet", range(1, 201), 50)
    one = loader(numbered(tmp_path / "here", memory_bytes=1 << 18), shuffle="blocks")
    batches = iter(one)
    for _ in range(20):
        next(batches)
    moved = loader(numbered(tmp_path / "there"), shuffle="blocks")
    moved.load_state_dict(state := one.state_dict())
    assert checked_ids(moved) == checked_ids(batches)
    with pytest.raises(errors.DataError, match="another data set"):
        loader(numbered(tmp_path / "other"), shuffle="blocks").load_state_dict(state)


# Failures.


@pytest.mark.parametrize("memory_bytes", [None, 1 << 18])
def test_a_damaged_group_costs_its_rows_and_is_tried_once(tmp_path, opened, memory_bytes):
    path = write_numbered(tmp_path / "a.parquet", range(60), 20, write_page_checksum=True)
    content = bytearray(path.read_bytes())
    content[content.index(blob(20)) + 9] ^= 1
    path.write_bytes(content)
    batches = loader(numbered(path, memory_bytes=memory_bytes), on_error="replace")
    with pytest.warns(
        errors.BadSampleWarning, match="row group 1 is damaged, so rows 20 to 39"
    ) as seen:
        assert checked_ids(batches) == [*range(20), *range(40, 60)]
    assert len(seen) == 1
    assert {x.source for x in batches.errors} == {str(path)}
    assert opened.count(1) == 1


def test_the_read_that_finds_damage_reports_it(tmp_path):
    path = write(tmp_path / "a.parquet", {"x": range(99)})
    path.write_bytes(bytes(40) + path.read_bytes()[40:])
    with pytest.raises(errors.DataError, match="row group 0 is damaged, so rows 0 to 98"):
        make(lambda: fn.readers.parquet(path, "x"), num_threads=1).run()


@pytest.mark.parametrize("seed", range(10))
def test_random_damage_gives_errors_and_no_crash(tmp_path, seed):
    random = Random(seed)
    whole = write(path := tmp_path / "a.parquet", ROWS, compression="none").read_bytes()
    outcomes = set()
    for _ in range(30):
        content = bytearray(whole)
        for _ in range(3):
            content[random.choice([random.randrange(200), -random.randrange(1500)])] = (
                random.randrange(256)
            )
        path.write_bytes(content)
        try:
            make(lambda: tuple(fn.readers.parquet(path, ["image", "objects.box", "texts.0"]))).run()
        except errors.Error as error:
            outcomes.add(str(path) in str(error))
    assert outcomes == {True}


@pytest.mark.parametrize("in_place", [False, True])
def test_a_replaced_file_is_an_error(tmp_path, in_place):
    path = write(tmp_path / "a.parquet", {"x": [1]})
    batches = loader(lambda: fn.readers.parquet(path, "x"), on_error="replace")
    os.replace(write(path if in_place else tmp_path / "new", {"x": [2]}), path)
    os.utime(path, (1, 1))  # The clock of files is coarse.
    with pytest.raises(errors.ReadError, match="has changed since the pipeline was built"):
        next(iter(batches))


# Remote files.


def test_remote_files_are_fetched_once_and_then_cached(server):
    paths = [
        write_numbered(server.root / f"data/{i}.parquet", range(i * 200, i * 200 + 200), 100)
        for i in range(3)
    ]
    size = sum(path.stat().st_size for path in paths)
    for address in (server.s3("data"), server.s3("data/"), server.s3("data/*.parquet")):
        assert sorted(checked_ids(loader(numbered(address), shuffle=True))) == list(range(600))
    assert size <= sum(x.sent for x in server.log if not x.is_listing) < 1.2 * size
    assert checked_ids(loader(numbered(server.http("data/") + "{0..2}.parquet"))) == list(
        range(600)
    )


def test_reading_in_order_fetches_several_groups_at_once(server):
    write_numbered(server.root / "a.parquet", range(3000), 100)
    pipe = make(lambda: fn.readers.parquet(server.http("a.parquet"), "blob"), cache_bytes=0)
    waiting, counts = [], []

    def delay(request):
        waiting.append(request)
        counts.append(len(waiting))
        time.sleep(0.02)
        waiting.pop()

    server.misbehave = delay
    assert sum(len(blobs) for (blobs,) in stoker.Loader(pipe)) == 3000
    assert max(counts) > 1


def test_only_the_wanted_columns_are_fetched(server):
    path = write(server.root / "a.parquet", {"s": [{"n": i, "blob": blob(i)} for i in range(999)]})
    assert first_outputs(
        loader(lambda: fn.readers.parquet(server.http("a.parquet"), "s.n"))
    ) == list(range(999))
    assert sum(x.sent for x in server.log) < path.stat().st_size / 5


def test_an_outage_is_no_damage(server):
    write_numbered(server.root / "a.parquet", range(200), 100)
    pipe = make(
        numbered(server.http("a.parquet") + "?key=secret"),
        batch_size=4,
        retry_seconds=0.2,
        cache_bytes=0,
    )
    batches = stoker.Loader(pipe, on_error="replace")
    server.misbehave = lambda request: Fault(status=503)
    with pytest.raises(errors.ReadError, match="503") as caught:
        next(iter(batches))
    assert "secret" not in str(caught.value)
    server.misbehave = first(1, Fault(end_at=100))
    assert checked_ids(batches) == list(range(200))


def test_a_replaced_object_is_an_error(server):
    write_numbered(server.root / "a.parquet", range(200), 100)
    batches = loader(numbered(server.s3("a.parquet")), on_error="replace")
    write_numbered(server.root / "a.parquet", range(1, 201), 100)
    os.utime(server.root / "a.parquet", (1, 1))
    with pytest.raises(errors.ReadError, match="has changed"):
        list(batches)


# The life cycle.


def test_pickling(tmp_path):
    pipe = make(
        numbered(write_numbered(tmp_path / "a.parquet", range(9), 4), select=[5, 7]), batch_size=2
    )
    pipe.build()
    assert pickle.loads(pickle.dumps(pipe)).run()[0].as_array().tolist() == [5, 7]


def test_forking_dropping_and_exiting_with_open_cursors(tmp_path):
    path = write_numbered(tmp_path / "a.parquet", range(900), 900)
    script = f"""
        import pyarrow as pa
        def start():
            small = dict(columns=["id", "blob"], memory_bytes=1 << 18)
            pipe = make(lambda: tuple(fn.readers.parquet("{path}", **small)))
            return pipe, first(pipe.run()[:1]) + first(pipe.run()[:1])
        start()
        gc.collect()
        print(pa.total_allocated_bytes(), flush=True)
        kept, _ = start()
        if os.fork() == 0:
            print(start()[1])
            sys.exit()
        os.wait()
        print(first(kept.run()[:1]))
    """
    assert run_script(tmp_path, script) == ["0", "[0, 2]", "[4]"]

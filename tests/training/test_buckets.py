"""Loader(buckets=, select=, batch_sampler=), and the helpers that make keys."""

import itertools
import json
import random

import numpy as np
import pytest
from mixed_sources import STRIDE, all_samples, make_world, mixed_pipeline, run_world
from numbered_shards import write_shards
from running import make

from stoker import Loader, buckets, errors, fn, types


def numbers(length=20, batch_size=4, **bucket):
    def graph():
        return fn.readers.indexed(np.arange(length)), fn.bucket(**bucket)

    return make(graph, batch_size=batch_size, seed=None)


def plain(length=20, batch_size=4):
    return make(lambda: fn.readers.indexed(np.arange(length)), batch_size=batch_size, seed=None)


def listed(batches):
    return [x.indices[x.valid].tolist() for x in batches]


# All together.


@pytest.fixture(scope="module")
def shard_sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")

    def source(number, counts):
        paths = (
            folder / str(number) / write_shards(folder / str(number), counts, 9, number * STRIDE)
        )
        return lambda: fn.readers.webdataset(paths=paths, ext=["n"], dtypes=[types.INT64])

    return [source(0, [40, 3, 57, 20]), 25, source(2, [9, 30, 11])], [120, 25, 50]


@pytest.mark.parametrize("shuffle", [False, True, "blocks"])
@pytest.mark.parametrize("seed", range(6))
def test_any_worlds_give_the_epochs_of_one_rank_with_the_same_draws(shard_sources, shuffle, seed):
    sources, lengths = shard_sources
    generator, arrays = random.Random(seed), np.random.default_rng(seed)
    weights, size = [generator.uniform(0.1, 1) for _ in lengths], generator.randint(30, 300)
    keys = [arrays.geometric(0.5, x) for x in lengths] if seed % 3 else None
    masks = [arrays.random(x) < 0.7 for x in lengths] if seed % 2 else None

    def world(ranks, state=None):
        most = generator.randint(2, 9)
        sizes = {key: generator.randint(1, most) for key in range(99)} if keys else None
        options = {"buckets": keys, "batch_sizes": sizes, "select": masks, "shuffle": shuffle}
        options["last_batch"] = generator.choice(["keep", "pad"])
        pipeline = lambda: mixed_pipeline(sources, weights, size, most, num_threads=1)
        return make_world(pipeline, ranks, state, **options)

    alone, state = world(1), None
    for _ in range(2):
        batches = []
        for part in range(3):
            loaders = world(generator.randint(1, 4), state)
            batches += run_world(loaders, len(loaders[0]) // 3 if part < 2 else None)
            state = json.loads(json.dumps(loaders[0].state_dict()))
        samples = sorted(all_samples(batches))
        assert len(samples) == size
        assert samples == sorted(all_samples(run_world(alone)))
        assert not masks or all(masks[source][index] for source, index, _ in samples)
        for batch in batches if keys else ():
            own = zip(batch.sources, batch.indices, strict=True)
            assert {keys[source][index] for source, index in own} == {batch.bucket}


# Buckets.

KEYS = [7, -2, 7, 7, 7, -2, 7, 512, -2, 7]


def test_a_batch_is_made_when_its_bucket_is_full_and_the_graph_sees_its_key():
    loader = Loader(numbers(10), buckets=KEYS, batch_sizes={-2: 2, 512: 1})
    assert len(loader) == 5
    batches = list(loader)
    assert listed(batches) == [[0, 2, 3, 4], [1, 5], [7], [8], [6, 9]]
    assert [x.bucket for x in batches] == [7, -2, 512, -2, 7]
    assert all((x[1] == x.bucket).all() for x in batches)


@pytest.mark.parametrize(
    ("last_batch", "valid", "sizes"),
    [
        ("keep", [[0, 2, 3], [1, 5, 8], [4, 6, 9], [7], [], []], [3, 3, 3, 1, 1, 1]),
        ("pad", [[0, 2, 3], [1, 5, 8], [4, 6, 9], [7], [], []], [3] * 6),
        ("drop", [[0, 2, 3], [1, 5, 8], [4, 6, 9]], [3] * 3),
    ],
)
def test_all_ranks_take_as_many_steps(last_batch, valid, sizes):
    batches = run_world(make_world(lambda: numbers(10, 3), 3, buckets=KEYS, last_batch=last_batch))
    assert (listed(batches), [len(x[0]) for x in batches]) == (valid, sizes)
    assert all({KEYS[i] for i in x.indices} == {x.bucket} for x in batches)


@pytest.mark.parametrize(
    "keys", [["wide", "tall", "wide"], [(64, 32), (32, 64), (64, 32)], [1.5, 0.5, 1.5]]
)
def test_other_keys_are_numbered_for_the_graph(keys):
    batches = list(Loader(numbers(3), buckets=keys, batch_sizes=dict.fromkeys(keys, 2)))
    assert [(x.bucket, x[1].tolist()) for x in batches] == [(keys[0], [1, 1]), (keys[1], [0])]


def test_pictures_are_resized_to_their_buckets_shape():
    generator = np.random.default_rng(0)
    heights, widths = generator.integers(8, 40, (2, 50))
    pictures = [np.zeros((h, w, 3), np.uint8) for h, w in zip(heights, widths, strict=True)]
    shapes = buckets.aspect_shapes(16, step=4)
    keys = buckets.by_aspect_ratio(heights=heights, widths=widths, shapes=shapes)

    def graph():
        images = fn.readers.indexed(pictures, num_outputs=1, layouts="HWC")
        shape = fn.bucket(values=shapes)
        return fn.resize_crop_mirror(images, size=shape, mode="not_smaller", crop=shape)

    batches = list(Loader(make(graph, batch_size=6, seed=None), shuffle=True, buckets=keys))
    assert len({x.bucket for x in batches}) > 2
    assert all(x[0].shape == (len(x.indices), *shapes[x.bucket], 3) for x in batches)


def test_without_buckets_the_graph_needs_a_default():
    with pytest.raises(errors.ArgumentError, match=r"Loader\(buckets=...\), or give `default_key`"):
        numbers().run()
    assert numbers(values=[4.5, 5.5], default_key=1).run()[1].as_array().tolist() == [5.5] * 4
    with pytest.raises(IndexError, match="the key is 7, and `values` has 2 rows"):
        next(iter(Loader(numbers(10, values=[1, 2]), buckets=KEYS)))


def test_a_substitute_is_selected_and_of_the_same_bucket(tmp_path):
    for i in set(range(40)) - {3, 20}:
        (tmp_path / str(i)).write_text("x")
    files = [str(i) for i in range(40)]
    pipe = make(lambda: fn.readers.file(file_root=tmp_path, files=files), batch_size=3, seed=None)
    keys = np.arange(40) % 8
    loader = Loader(pipe, True, on_error="replace", buckets=keys, select=range(24))
    with pytest.warns(errors.BadSampleWarning):
        batches = [batch for _ in range(10) for batch in loader]
    assert sum((~x.valid).sum() for x in batches) == 20
    assert all(x.indices.max() < 24 and set(keys[x.indices]) == {x.bucket} for x in batches)


@pytest.mark.parametrize(
    ("saved", "now", "words"),
    [
        ({"buckets": KEYS}, {}, "saved with `buckets`"),
        ({}, {"buckets": KEYS}, "saved without `buckets`"),
        ({"buckets": KEYS}, {"buckets": KEYS[::-1]}, "another `buckets`"),
        ({"select": range(8)}, {"select": range(1, 9)}, "another `select`"),
    ],
)
def test_a_state_of_other_samples_is_refused_or_starts_its_epoch_again(saved, now, words):
    loader, other = Loader(plain(10), **saved), Loader(plain(10), **now)
    whole = listed(other)
    next(iter(loader))
    with pytest.raises(errors.DataError, match=words):
        other.load_state_dict(loader.state_dict())
    with pytest.warns(UserWarning, match="starts its epoch again"):
        other.load_state_dict(loader.state_dict(), strict=False)
    assert listed(other) == whole


def test_a_resumed_run_has_the_very_batches_of_one_that_went_on():
    options = {"shuffle": True, "buckets": np.arange(99) % 7, "batch_sizes": lambda x: 1 + x % 4}
    loader, resumed = Loader(plain(99), **options), Loader(plain(99), **options)
    steps = iter(loader)
    list(itertools.islice(steps, 11))
    resumed.load_state_dict(loader.state_dict())
    assert len(resumed) == len(loader) - 11
    assert listed(resumed) + listed(resumed) == listed(steps) + listed(loader)


# Selections.


def test_indices_keep_their_order_and_a_mask_may_come_from_a_table():
    pyarrow, polars = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    assert listed(Loader(plain(), select=[9, 2, 9, 0, 5])) == [[9, 2, 9, 0], [5]]
    mask = [i % 7 == 1 for i in range(20)]
    for select in (mask, np.array(mask), pyarrow.chunked_array([mask]), polars.Series(mask)):
        assert listed(Loader(plain(), select=select)) == [[1, 8, 15]]


def test_a_mix_without_weights_follows_the_selections_lengths():
    loader = Loader(mixed_pipeline([9, 3, 5]), select=[[8, 1], None, []])
    assert sorted(x[:2] for x in all_samples(loader)) == [(0, 1), (0, 8), (1, 0), (1, 1), (1, 2)]
    with pytest.raises(errors.ArgumentError, match="no sample of source 2"):
        Loader(mixed_pipeline([9, 3, 5], [1, 1, 1]), select=[[8, 1], None, []])


# Batch samplers.

BATCHES = [[3, 1], np.array([7]), (0, 2, 4, 6), range(5, 8)]


def test_a_batch_sampler_gives_each_step_and_resumes():
    loader, resumed = (Loader(plain(), batch_sampler=BATCHES) for _ in range(2))
    expected = [list(x) for x in BATCHES]
    assert (len(loader), listed(loader)) == (4, expected)
    list(itertools.islice(loader, 2))
    resumed.load_state_dict(loader.state_dict())
    assert (len(resumed), listed(resumed)) == (2, expected[2:])
    assert (len(resumed), listed(resumed), resumed.epoch) == (4, expected, 3)
    resumed = Loader(plain(), batch_sampler=BATCHES[2:])
    resumed.load_state_dict(loader.state_dict())
    with pytest.raises(errors.DataError, match="other batches"):
        iter(resumed)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"buckets": [1, 2]}, "a key for each of the 20 samples, but has 2 keys"),
        ({"buckets": [None] * 20}, "none missing"),
        ({"buckets": [np.nan] * 20}, "none missing"),
        ({"buckets": [1] * 20, "batch_sizes": {2: 1}}, r"none of the keys .* \[1\]"),
        ({"buckets": [1] * 20, "batch_sizes": [2]}, "no size for the key 1"),
        ({"select": [0, 1] * 10}, "a mask must be of bools"),
        ({"buckets": [1] * 20, "batch_sizes": {1: 5}}, "gives 5 for the key 1.*which is 4"),
        ({"batch_sizes": {1: 1}}, "needs buckets"),
        ({"buckets": [1] * 20, "sampler": [0]}, "cannot go with `buckets`"),
        ({"select": [1], "batch_sampler": [[0]]}, "cannot go with `select`"),
        ({"select": [False] * 20}, "leaves no sample"),
        ({"select": [True]}, "20"),
        ({"select": [20]}, "20"),
        ({"select": [0.5]}, "indices or a mask"),
        ({"batch_sampler": [[0]], "sampler": [0]}, "cannot go with a sampler"),
        ({"batch_sampler": [[0]], "shuffle": True}, "cannot be shuffled"),
        ({"batch_sampler": [[]]}, "an empty batch"),
        ({"batch_sampler": [range(9)]}, "the batch size is 4"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, words):
    with pytest.raises(errors.Error, match=words):
        list(Loader(plain(), **options))


# The helpers.


@pytest.mark.parametrize(("size", "step", "ratio"), [(512, 64, 2), (1024, 64, 4), (100, 16, 1)])
def test_aspect_shapes_keep_to_the_area_and_the_ratio(size, step, ratio):
    shapes = buckets.aspect_shapes(size, step, ratio)
    assert [size // step * step] * 2 in shapes.tolist()
    assert np.array_equal(shapes, shapes[::-1, ::-1])
    assert not (shapes % step).any()
    assert (0.7 * size**2 < shapes.prod(1)).all()
    assert (shapes.prod(1) <= size**2).all()
    assert (shapes.max(1) <= ratio * shapes.min(1)).all()


def test_a_picture_gets_the_shape_that_crops_least():
    generator = np.random.default_rng(1)
    shapes = generator.permutation(buckets.aspect_shapes())
    heights, widths = generator.integers(1, 3000, (2, 500))
    distances = abs(np.log(widths / heights)[:, None] - np.log(shapes[:, 1] / shapes[:, 0]))
    keys = buckets.by_aspect_ratio(heights=heights, widths=widths, shapes=shapes)
    assert np.array_equal(keys, distances.argmin(1))
    with pytest.raises(errors.ArgumentError, match=r"heights\[1\] is 0"):
        buckets.by_aspect_ratio(heights=[1, 0], widths=[1, 1], shapes=shapes)


def test_a_length_gets_the_least_limit_that_holds_it():
    assert buckets.by_length([0, 8, 9, 30], [32, 8, 16]).tolist() == [8, 8, 16, 32]
    assert buckets.by_length([4, 1, 3, 2, 6, 5], 3).tolist() == [4, 2, 4, 2, 6, 6]
    with pytest.raises(errors.ArgumentError, match=r"lengths\[1\] is 33, and the last limit is 32"):
        buckets.by_length([1, 33], [8, 32])

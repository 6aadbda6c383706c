"""stoker.mix. tests/c/order has the order's own properties."""

import itertools
import pickle
import random
import sys

import numpy as np
import pytest
from mixed_sources import (
    STRIDE,
    all_samples,
    array_source,
    make_world,
    mixed_pipeline,
    run_world,
    samples_of,
)
from running import make

import stoker
from stoker import Loader, Pipeline, errors, fn, mix


def worst_run(sources, weights):
    """How far any source is from its share, over any run of samples."""
    shares = np.array(weights) / sum(weights)
    ahead = np.cumsum(np.equal.outer(sources, range(len(weights))) - shares, axis=0)
    return np.ptp(np.vstack([0 * shares, ahead]), axis=0).max()


def check_passes(indices, length):
    for at in range(0, len(indices), length):
        one_pass = indices[at : at + length]
        assert len(set(one_pass)) == len(one_pass)


@pytest.mark.parametrize("seed", range(12))
def test_shares_hold_over_any_run_and_no_source_repeats_early(seed):
    generator = random.Random(seed)
    lengths = [generator.randint(1, 90) for _ in range(generator.randint(1, 7))]
    weights = [generator.random() ** 3 + 0.002 for _ in lengths]
    size = generator.randint(1, 300)
    loaders = make_world(lambda: mixed_pipeline(lengths, weights, size), 3, shuffle=True)
    samples = [x for _ in range(4) for x in all_samples(run_world(loaders))]
    assert len(samples) == 4 * size
    assert worst_run([x[0] for x in samples], weights) < 2
    for source, length in enumerate(lengths):
        check_passes([x[1] for x in samples if x[0] == source], length)


def test_each_pass_of_each_source_has_its_own_permutation():
    samples = all_samples(Loader(mixed_pipeline([30, 30], [1, 1], 180), shuffle=True))
    passes = np.array([x[1] for x in samples]).reshape(3, 30, 2).transpose(0, 2, 1).reshape(6, 30)
    assert len({tuple(x) for x in passes}) == 6


def test_without_weights_an_epoch_has_every_sample_once():
    loader = Loader(mixed_pipeline([17, 5, 31]), shuffle=True)
    everything = [(s, i) for s, length in enumerate([17, 5, 31]) for i in range(length)]
    for _ in range(3):
        assert sorted(x[:2] for x in all_samples(loader)) == everything


def test_a_source_without_weight_is_left_out_and_the_others_go_in_order():
    samples = all_samples(Loader(mixed_pipeline([4, 9, 2], [0.75, 0, 0.25])))
    assert [x[:2] for x in samples] == [(0, 0), (0, 1), (0, 2), (2, 0), (0, 3), (0, 0)]


def test_a_late_epoch_goes_on_where_the_one_before_ended():
    loader = Loader(mixed_pipeline([50, 7], [2**0.5, 1e-3], 1001))
    loader.epoch = 10_000_000
    indices = [x[1] for _ in range(2) for x in all_samples(loader) if x[0] == 0]
    assert set(np.diff(indices) % 50) == {1}


def test_run_mixes_too_and_the_readers_keep_their_own_orders():
    sources = [array_source(0, 10, random_shuffle=True), array_source(1, 10, num_shards=2)]
    pipe = mixed_pipeline(sources, [3, 1], enable_checkpointing=True, seed=1)
    names = np.concatenate([pipe.run()[0].as_array() for _ in range(10)]).ravel()
    assert worst_run(names // STRIDE, [3, 1]) < 2
    assert (names[names >= STRIDE] - STRIDE).tolist() == 2 * list(range(10))
    check_passes(names[names < STRIDE].tolist(), 10)
    assert names[names < STRIDE][:10].tolist() != list(range(10))
    resumed = mixed_pipeline(sources, [3, 1], checkpoint=pipe.checkpoint())
    assert np.array_equal(resumed.run()[0].as_array(), pipe.run()[0].as_array())


def test_a_source_may_have_several_readers_and_branches_of_its_own():
    def pair():
        first = fn.readers.indexed(np.arange(6))
        second = stoker.cond(first > 2, lambda: fn.readers.indexed(np.arange(6) * 2), lambda: first)
        return {"a": first, "b": second}

    def items():
        return dict(
            zip("ab", fn.readers.indexed([(i + 10, i + 20) for i in range(3)]), strict=True)
        )

    (batch,) = Loader(make(lambda: mix([pair, items]), batch_size=9, seed=None), shuffle=True)
    assert sorted(zip(batch["a"].tolist(), batch["b"].tolist(), strict=True)) == [
        *[(0, 0), (1, 1), (2, 2), (3, 6), (4, 8), (5, 10)],
        *[(10, 20), (11, 21), (12, 22)],
    ]


def test_a_readers_list_goes_with_a_tuple():
    def pairs():
        return fn.readers.indexed([(1, 2), (3, 4)])

    def swapped():
        first, second = pairs()
        return second, first

    batch = next(iter(Loader(make(lambda: mix([pairs, swapped]), batch_size=4))))
    assert [x.tolist() for x in batch] == [[1, 2, 3, 4], [2, 1, 4, 3]]


@pytest.mark.parametrize("constant", ["", "a photo, é"])
def test_a_str_can_stand_in_for_a_caption(constant):
    def graph():
        caption, keeps = fn.readers.indexed([("cat", True), ("dog", False)])
        return stoker.cond(keeps, lambda: caption, lambda: constant)

    assert next(iter(Loader(make(graph))))[0] == ["cat", constant]


def test_a_mix_can_be_saved_and_pickled(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name)

    def source(names):
        return lambda: fn.readers.file(file_root=tmp_path, files=list(names))[0]

    pipe = make(lambda: mix([source("ab"), source("c")], [0.1, 0.2], 6), batch_size=6, seed=None)
    for each in (pipe, Pipeline.deserialize(pipe.serialize()), pickle.loads(pickle.dumps(pipe))):
        assert [x[0].tobytes() for x in Loader(each)] == [b"caccbc"]


def test_a_bad_sample_is_replaced_from_its_own_source(tmp_path):
    for name in ("a0", "a2", "b1", "b2"):
        (tmp_path / name).write_text(name)

    def source(letter):
        return lambda: fn.readers.file(file_root=tmp_path, files=[f"{letter}{i}" for i in range(3)])

    loader = Loader(
        make(lambda: mix([source("a"), source("b")]), batch_size=6, seed=None), on_error="replace"
    )
    with pytest.warns(errors.BadSampleWarning):
        (batch,) = loader
    names = [f"{'ab'[s]}{i}" for s, i in zip(batch.sources, batch.indices, strict=True)]
    assert [x.tobytes().decode() for x in batch[0]] == names
    assert batch.sources.tolist() == [0, 1, 0, 1, 0, 1]
    assert batch.valid.tolist() == [True, False, False, True, True, True]
    assert [(x.source[-2:], x.index) for x in loader.errors] == [("b0", 0), ("a1", 1)]


def test_a_source_of_which_nothing_loads_is_an_error(tmp_path):
    (tmp_path / "a").write_text("a")

    def source(*names):
        return lambda: fn.readers.file(file_root=tmp_path, files=list(names))

    pipe = make(lambda: mix([source("a"), source("x", "y")]), batch_size=3, seed=None)
    with pytest.raises(errors.Error, match="no sample can be loaded"):
        next(iter(Loader(pipe, on_error="replace")))


def test_a_sample_can_be_replayed():
    loader = Loader(mixed_pipeline([40, 30], [1, 1], 20), shuffle=True)
    samples = [all_samples(loader) for _ in range(2)][1]
    for source, index, draw in samples:
        outputs = loader.replay(1, index, source=source).outputs
        assert (outputs[0].item(), outputs[1].item()) == (source * STRIDE + index, draw)
    absent = min(set(range(30)) - {x[1] for x in samples if x[0] == 1})
    with pytest.raises(IndexError, match="epoch 1 does not have that sample"):
        loader.replay(1, absent, source=1)


def test_a_sampler_counts_through_the_sources_in_a_row():
    (batch,) = Loader(mixed_pipeline([3, 4]), sampler=[6, 0, 3])
    assert [x[:2] for x in samples_of(batch)] == [(1, 3), (0, 0), (1, 0)]
    with pytest.raises(errors.ArgumentError, match="cannot have weights"):
        Loader(mixed_pipeline([3, 4], [1, 1]), sampler=[0])


def test_a_state_of_other_weights_is_refused():
    loader = Loader(mixed_pipeline([30, 40], [1, 2]))
    list(itertools.islice(loader, 2))
    with pytest.raises(errors.DataError, match="mix, had other arguments"):
        Loader(mixed_pipeline([30, 40], [1, 3])).load_state_dict(loader.state_dict())


class Endless:
    def __len__(self):
        return sys.maxsize

    def __getitem__(self, index):
        return np.array([index])


def endless(**reader):
    return fn.readers.indexed(Endless(), num_outputs=1, **reader)


A, B = array_source(0, 3), array_source(1, 4)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (lambda: mix([]), "list of functions"),
        (lambda: mix([A(), B()]), "list of functions"),
        (lambda: mix([A, B], [1]), "2 sources and 1 weights"),
        (lambda: mix([A, B], [1, -1]), "not negative"),
        (lambda: mix([A, B], [0, 0]), "not all zero"),
        (lambda: mix([A, B], [1, float("nan")]), "finite"),
        (lambda: mix([A, B], [1, 1e-12]), "less than one part"),
        (lambda: mix([A, endless], [1, 1]), "too many samples"),
        (lambda: mix([lambda: endless(num_shards=2, pad_last_batch=True)]), "too many to pad"),
        (lambda: mix([A, B], epoch_size=0), "epoch_size"),
        (
            lambda: mix([A, lambda: fn.cast([7], dtype=stoker.types.INT64)]),
            "source 1 has no reader",
        ),
        (lambda: mix([lambda: A() + B(), B]), "cannot be read in step"),
        (lambda: (mix([A, B]), A()), "outside the mix"),
        (lambda: mix([A, lambda: mix([A, B])]), "can have one mix"),
        (lambda: mix([A, lambda: (B(), B())]), "a node and a tuple of 2"),
    ],
)
def test_a_mix_that_makes_no_sense_is_refused(graph, words):
    with pytest.raises(errors.Error, match=words):
        Loader(make(graph))

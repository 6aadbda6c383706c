"""random.choice, random.beta, batch_permutation and permute_batch. Each statistical check would
fail by chance for about one seed in 100,000."""

import collections
import itertools

import numpy as np
import pytest
from running import apply, collect, feed, make, samples

import stoker
from stoker import fn, types

DRAWS = 100_000


def draws(operator, *inputs, **arguments):
    return np.concatenate(collect(lambda: operator(*inputs, shape=[DRAWS // 4], **arguments)))


def assert_frequencies(outcomes, probabilities):
    """Pearson's test, with Wilson and Hilferty's bound."""
    counts = collections.Counter(outcomes)
    assert set(counts) == set(probabilities)
    expected = {key: p * len(outcomes) for key, p in probabilities.items()}
    statistic = sum((counts[key] - count) ** 2 / count for key, count in expected.items())
    freedom = len(expected) - 1
    assert statistic < freedom * (1 - 2 / (9 * freedom) + 4.3 * (2 / (9 * freedom)) ** 0.5) ** 3


@pytest.mark.parametrize(
    ("alpha", "beta"), [(1, 1), (0.2, 0.2), (0.5, 3), (2, 5), (1, 0.9), (300, 100), (0.01, 4)]
)
def test_beta_is_distributed_as_numpys(alpha, beta):
    ours = np.sort(draws(fn.random.beta, alpha=alpha, beta=beta, dtype=types.FLOAT64))
    theirs = np.sort(np.random.default_rng(0).beta(alpha, beta, DRAWS))
    below = [np.searchsorted(side, theirs, side="right") / DRAWS for side in (ours, theirs)]
    assert np.abs(below[0] - below[1]).max() < 2.47 * np.sqrt(2 / DRAWS)


def test_beta_at_the_ends_of_its_range():
    tiny = draws(fn.random.beta, alpha=1e-30, beta=3e-30)
    assert_frequencies(tiny.tolist(), {0: 0.75, 1: 0.25})
    np.testing.assert_allclose(draws(fn.random.beta, alpha=1e38, beta=3e38), 0.25, rtol=1e-6)


def test_choice_of_numbers():
    assert_frequencies(draws(fn.random.choice, 7).tolist(), dict.fromkeys(range(7), 1 / 7))
    weighted = draws(fn.random.choice, 6, p=[0, 0.01, 0.6, 0, 0.39, 0])
    assert weighted.dtype == np.int32
    assert_frequencies(weighted.tolist(), {1: 0.01, 2: 0.6, 4: 0.39})


def test_choice_reaches_all_64_bits():
    (got,) = apply(fn.random.choice, [np.array(2**64 - 1, np.uint64)], shape=[4000])
    assert_frequencies((got >> np.uint64(62)).tolist(), dict.fromkeys(range(4), 0.25))


def test_choice_of_rows():
    rows = np.float16([[1, 2], [3, 4], [5, 6]])
    like = [np.zeros((50, 80))]
    (got,) = apply(lambda x: fn.random.choice(x, feed(like), p=[0.5, 0.2, 0.3]), [rows])
    assert (got.dtype, got.shape) == (np.float16, (50, 80, 2))
    pairs = [tuple(row) for row in got.reshape(-1, 2).tolist()]
    assert_frequencies(pairs, {(1, 2): 0.5, (3, 4): 0.2, (5, 6): 0.3})
    assert apply(fn.random.choice, [rows[:, :0]], shape=[4])[0].shape == (4, 0)


def permutations(iterations, arguments, **options):
    pipe = make(lambda: fn.batch_permutation(**arguments), **options)
    return [tuple(int(index) for index in samples(pipe.run()[0])) for _ in range(iterations)]


@pytest.mark.parametrize("no_fixed_points", [False, True])
@pytest.mark.parametrize(("allow_repetitions", "size"), [(False, 4), (True, 3)])
def test_every_allowed_permutation_is_equally_likely(allow_repetitions, size, no_fixed_points):
    allowed = [
        indices
        for indices in itertools.product(range(size), repeat=size)
        if (allow_repetitions or len(set(indices)) == size)
        and not (no_fixed_points and any(i == index for i, index in enumerate(indices)))
    ]
    arguments = {"allow_repetitions": allow_repetitions, "no_fixed_points": no_fixed_points}
    got = permutations(3000, arguments, batch_size=size)
    assert_frequencies(got, dict.fromkeys(allowed, 1 / len(allowed)))


@pytest.mark.parametrize("allow_repetitions", [False, True])
def test_a_lone_sample_keeps_its_place(allow_repetitions):
    arguments = {"allow_repetitions": allow_repetitions, "no_fixed_points": True}
    assert permutations(2, arguments, batch_size=1) == [(0,), (0,)]


def test_permutations_follow_from_the_seed_alone():
    first = permutations(5, {}, batch_size=20, num_threads=1)
    assert first == permutations(5, {}, batch_size=20, num_threads=3, prefetch_queue_depth=4)
    assert first != permutations(5, {}, batch_size=20, seed=2)


def test_permute_batch_moves_ragged_samples_of_a_short_batch():
    arrays = [np.arange(6 * i, dtype=np.int16).reshape(i, 2, 3) for i in range(1, 6)]

    def graph():
        data, indices = feed(arrays, "HWC"), fn.batch_permutation(no_fixed_points=True)
        return indices, fn.permute_batch(fn.flip(data), indices=indices)

    indices, moved = make(graph, batch_size=8).run()
    assert moved.layout() == "HWC"
    assert sorted(samples(indices)) == list(range(5))
    for index, sample in zip(samples(indices), samples(moved), strict=True):
        np.testing.assert_array_equal(sample, arrays[index][:, ::-1], strict=True)


def test_permute_batch_takes_a_list():
    arrays = [np.full(i, i) for i in range(3)]
    got = apply(fn.permute_batch, arrays, indices=[2, 0, 2])
    assert [sample.tolist() for sample in got] == [[2, 2], [], [2, 2]]


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (lambda: fn.random.beta(alpha=0), "'alpha' must be positive and finite, not 0"),
        (lambda: fn.random.beta(beta=np.inf), "'beta' must be positive and finite, not inf"),
        (lambda: fn.random.beta(beta=feed([np.array(np.nan)] * 4)), "finite, not nan"),
        (lambda: fn.random.choice(-2), "an item to choose from, but got -2"),
        (lambda: fn.random.choice(np.zeros((0, 2))), "an item to choose from, but got 0"),
        (lambda: fn.random.choice(2.0), "must be an integer, not float32"),
        (lambda: fn.random.choice(3, p=[0.5, 0.5]), "each of the 3 items; got 2"),
        (lambda: fn.random.choice(2, p=[0.5, 0.25]), "add up to 1, not 0.75"),
        (lambda: fn.random.choice(3, p=0.5), "add up to 1, not 1.5"),
        (lambda: fn.random.choice(2, p=[-1, 2]), "between 0 and 1, not -1"),
        (lambda: fn.random.choice(2, 0, shape=[1]), "not both"),
        (lambda: fn.random.choice(np.ones((1, 1)), shape=[1] * 8), "9 dimensions .* limit"),
        (lambda: fn.permute_batch(1, indices=[0, 1]), "each of the 4 samples; got 2"),
        (lambda: fn.permute_batch(1, indices=[0, 1, 2, 4]), "no sample 4 in a batch of 4"),
        (lambda: fn.permute_batch(1, indices=[0, 1, 2, -1]), "at least 0, not -1"),
        (lambda: fn.permute_batch(1, indices=feed([np.arange(4)] * 4)), "sample 0 got 4"),
    ],
)
def test_errors(graph, words):
    with pytest.raises(stoker.Error, match=words):
        collect(graph)


def test_permuted_samples_keep_their_files(tmp_path):
    for name in "xy":
        (tmp_path / name).write_text(name)

    def graph():
        files, _ = fn.readers.file(file_root=tmp_path, files=["x", "y"])
        return fn.permute_batch(files, indices=[1, 0])

    assert [x.source_info() for x in make(graph, batch_size=2).run()[0]] == ["y", "x"]

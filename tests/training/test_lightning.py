"""A Loader under Lightning's Trainer."""

import numpy as np
import pytest
from running import make

from stoker import Loader, fn, mix

pytest.importorskip("lightning")
from lightning_runs import fit, lightning_advises

pytestmark = lightning_advises


def numbers(begin, end):
    return lambda: fn.readers.indexed(np.arange(begin, end, dtype=np.float32))


def loader(graph, **options):
    return Loader(make(graph, batch_size=4, seed=None), shuffle=True, output="torch", **options)


def values(run):
    return [batch[0].tolist() for batch in run[0]]


@pytest.mark.parametrize("options", [{}, {"buckets": np.arange(22) % 3}])
@pytest.mark.parametrize("steps", [2, 9])
def test_a_resumed_run_has_whole_epochs(tmp_path, options, steps):
    unbroken = values(fit(loader(numbers(0, 22), **options), tmp_path))
    assert sorted(x for batch in unbroken for x in batch) == sorted([*range(22)] * 3)
    resumed = values(fit(loader(numbers(0, 22), **options), tmp_path, f"step={steps}"))
    assert resumed == unbroken[steps:]


def uneven_epochs():
    """The first has one key, and so two batches. The second has three."""

    def graph():
        return mix([numbers(0, 24)], epoch_size=8)

    pipe = make(graph, batch_size=4, seed=None)
    return Loader(pipe, output="torch", buckets=[0] * 15 + [1] * 9)


@pytest.mark.filterwarnings("ignore:.*LeafSpec")  # Caught and issued again, in this module
def test_epochs_that_differ_in_length_need_the_trainer_to_ask_again(tmp_path):
    with pytest.warns(UserWarning, match="after 2 steps.*reload_dataloaders_every_n_epochs=1"):
        fit(uneven_epochs(), tmp_path)
    batches = values(fit(uneven_epochs(), tmp_path, reload_dataloaders_every_n_epochs=1))
    assert sorted(x for batch in batches for x in batch) == [*range(24)]

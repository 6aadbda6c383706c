"""Pickles of released versions go on working, and new ones name nothing private."""

import copy
import pickle

import pytest
from stored_pickles import CASES, private_names, stored
from stored_programs import STORED

from stoker._graph.schema import Kind

each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture(autouse=True)
def among_the_data(monkeypatch):
    monkeypatch.chdir(STORED / "0.1.0")


@each_case
def test_a_released_pickle_behaves_as_a_new_object(name):
    make, observe = CASES[name]
    pickles = stored(name)
    assert [observe(pickle.loads(x)) for x in pickles] == [observe(make())] * max(len(pickles), 1)


@each_case
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_new_one_does_too(name, duplicate):
    make, observe = CASES[name]
    assert observe(duplicate(make())) == observe(make())


@each_case
def test_a_new_one_names_nothing_private(name):
    for value in CASES[name][0](), *map(pickle.loads, stored(name)):
        assert private_names(value) == set()


def test_a_private_name_would_be_seen():
    assert private_names([Kind.INT]) == {"stoker._graph.schema Kind"}

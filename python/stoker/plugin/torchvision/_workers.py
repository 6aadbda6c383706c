"""What PyTorch's worker processes do, when there is Python to run for each sample."""

import os
import random
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from stoker._operators.indexed import is_resource_error
from stoker.errors import BadSampleWarning
from stoker.loader import LoadError
from stoker.plugin.torchvision._recipe import Recipe
from stoker.plugin.torchvision._runner import Runner

_MAX_SUBSTITUTES = 100


class Report(NamedTuple):
    """What a worker found in a batch."""

    errors: list[LoadError]
    loaded: list[int]


Fetched = tuple[list[Any], Report]


def draw_seed(generator: torch.Generator | None = None) -> int:
    return int(torch.empty((), dtype=torch.int64).random_(generator=generator).item())


class Batches:
    """A data set that makes a batch at a time, natively where it can, and reports its errors."""

    def __init__(self, recipe: Recipe, on_error: str) -> None:
        self._recipe = recipe
        self._replaces = on_error == "replace"
        self._runners: dict[int, Runner] = {}  # by process

    def __getattr__(self, name: str) -> Any:
        """For a worker_init_fn that looks at get_worker_info().dataset."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._recipe.dataset, name)

    def __len__(self) -> int:
        return len(self._recipe.dataset)

    def __getitems__(self, indices: Sequence[int]) -> Fetched:
        if self._recipe.picture and len(indices):
            return self._run(indices)
        report = Report([], [])
        return [self._item_or_substitute(index, report) for index in indices], report

    def _run(self, indices: Sequence[int]) -> Fetched:
        if os.getpid() not in self._runners:
            settings = {"batch_size": len(indices), "num_threads": 1}
            policy = {"on_error": "replace", "max_errors": len(self)} if self._replaces else {}
            self._runners[os.getpid()] = Runner(self._recipe, settings, policy)
        runner = self._runners[os.getpid()]
        known = set(runner.loader.errors)
        with warnings.catch_warnings():  # The main process warns of these, once.
            warnings.simplefilter("ignore", BadSampleWarning)
            (made,) = runner.run(iter([indices]), draw_seed())
        if isinstance(made, Exception):
            raise made
        errors = [x for x in runner.loader.errors if x not in known]
        return self._recipe.samples(*made), Report(errors, made[1].tolist())

    def _item_or_substitute(self, index: int, report: Report) -> Any:
        substitutes = random.Random(int(index))
        for _ in range(_MAX_SUBSTITUTES):
            try:
                item = self._recipe.dataset[index]
            except Exception as error:
                if is_resource_error(error):
                    raise
                message = f"{type(error).__name__}: {error}"
                report.errors.append(LoadError(f"index {index}", int(index), message))
                index = substitutes.randrange(len(self))
            else:
                report.loaded.append(int(index))
                return item
        return self._recipe.dataset[index]


def collate_with(collate: Callable[[Any], Any], fetched: Fetched) -> tuple[Any, Report]:
    return collate(fetched[0]), fetched[1]

"""What PyTorch's worker processes do, when there is Python to run for each sample."""

import os
import random
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch

from stoker._operators.indexed import is_resource_error
from stoker.loader import LoadError
from stoker.plugin.torchvision._recipe import Recipe
from stoker.plugin.torchvision._runner import Runner

Fetched = tuple[list[Any], list[LoadError]]

_MAX_SUBSTITUTES = 100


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
        errors: list[LoadError] = []
        return [self._item_or_substitute(index, errors) for index in indices], errors

    def _run(self, indices: Sequence[int]) -> Fetched:
        if os.getpid() not in self._runners:
            settings = {"batch_size": len(indices), "num_threads": 1}
            errors = {"on_error": "replace", "max_errors": len(self)} if self._replaces else {}
            self._runners[os.getpid()] = Runner(self._recipe, settings, errors)
        runner = self._runners[os.getpid()]
        known = len(runner.loader.errors)
        with warnings.catch_warnings():  # The main process warns of these, once.
            warnings.filterwarnings("ignore", r"sample \d+ is replaced")
            (made,) = runner.run(iter([indices]), draw_seed())
        if isinstance(made, Exception):
            raise made
        return self._recipe.samples(*made), runner.loader.errors[known:]

    def _item_or_substitute(self, index: int, errors: list[LoadError]) -> Any:
        substitutes = random.Random(int(index))
        for _ in range(_MAX_SUBSTITUTES):
            try:
                return self._recipe.dataset[index]
            except Exception as error:
                if is_resource_error(error):
                    raise
                message = f"{type(error).__name__}: {error}"
                errors.append(LoadError(f"index {index}", int(index), message))
                index = substitutes.randrange(len(self))
        return self._recipe.dataset[index]


def collate_with(collate: Callable[[Any], Any], fetched: Fetched) -> tuple[Any, list[LoadError]]:
    return collate(fetched[0]), fetched[1]

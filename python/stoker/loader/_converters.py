"""An output in the arrays of each framework."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stoker._tensors import frameworks
from stoker._tensors.arrays import Array


class Converter(NamedTuple):
    whole: Callable[[Any], Any]  # of a tensor
    listed: Callable[[Any], list[Any]]  # of a batch
    padded: Callable[[Any, Any], Any]  # of a batch and a fill value


def _to_numpy(tensor: Any) -> Array:
    return np.asarray(tensor.as_cpu())


def _to_numpy_list(batch: Any) -> list[Array]:
    return [np.asarray(sample) for sample in batch.as_cpu()]


CONVERTERS = {
    "numpy": Converter(_to_numpy, _to_numpy_list, frameworks.to_padded_numpy),
    "torch": Converter(frameworks.to_torch, frameworks.to_torch_list, frameworks.to_padded_torch),
    "jax": Converter(frameworks.to_jax, frameworks.to_jax_list, frameworks.to_padded_jax),
}

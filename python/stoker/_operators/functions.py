"""The functions in `fn`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stoker._graph.schema import schema_of
from stoker._operators.calling import call
from stoker._operators.external_source import external_source
from stoker._operators.indexed import indexed
from stoker._operators.nodes import constant_node
from stoker._operators.python_function import python_function
from stoker._operators.table_readers import arrow, parquet
from stoker._operators.tfrecord_reader import tfrecord
from stoker.errors import ArgumentError


def constant(
    *, fdata: Any = None, idata: Any = None, shape: Any = None, dtype: Any = None, **arguments: Any
) -> Any:
    """The older form of `types.Constant`: floats or integers, as a vector or in `shape`."""
    if (fdata is None) == (idata is None):
        raise ArgumentError("constant: give either 'fdata' or 'idata'")
    values = np.array(idata, np.int32) if fdata is None else np.array(fdata, np.float32)
    node = constant_node(values.ravel(), None, shape, **arguments)
    return node if dtype is None else call("cast", [node], {"dtype": dtype})


# These need more than their descriptors say.
HAND_WRITTEN: dict[str, Callable[..., Any]] = {
    "constant": constant,
    "external_source": external_source,
    "python_function": python_function,
    "readers.arrow": arrow,
    "readers.indexed": indexed,
    "readers.parquet": parquet,
    "readers.tfrecord": tfrecord,
}


def make_function(operator: str, name: str) -> Callable[..., Any]:
    if operator in HAND_WRITTEN:
        return HAND_WRITTEN[operator]

    def function(*inputs: Any, **arguments: Any) -> Any:
        return call(operator, inputs, arguments)

    schema = schema_of(operator)
    function.__name__ = function.__qualname__ = name
    function.__doc__ = schema.docstring()
    vars(function)["__signature__"] = schema.signature()
    return function

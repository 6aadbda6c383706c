"""Sending each sample through one operation of many."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from stoker._conditionals.functional import switch
from stoker.data_node import DataNode


def select(
    ops: Sequence[Callable[..., Any]], selected_op_idx: DataNode, *op_args: Any, **op_kwargs: Any
) -> Any:
    """For each sample, `ops[selected_op_idx](*op_args, **op_kwargs)`. The others do not run."""
    return switch(selected_op_idx, [functools.partial(op, *op_args, **op_kwargs) for op in ops])

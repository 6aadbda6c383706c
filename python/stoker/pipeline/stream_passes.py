"""Stream passes: functions of `(graph, streams)` that say which nodes share a GPU stream."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from stoker import _core
from stoker._base.records import pickled_as
from stoker.errors import ArgumentError

__all__ = ["Graph", "Node", "StreamPass", "Streams", "balance_streams"]


@dataclass(frozen=True, eq=False)
class Node:
    index: int  # In `Graph.nodes`.
    name: str
    operator: str
    backend: str  # "cpu", "mixed" or "gpu": where it does run.
    cost: float | None  # Seconds per batch, if the pipeline's `profile` has them.
    inputs: tuple[Node, ...] = field(repr=False)
    _consumers: list[Node] = field(repr=False, default_factory=list)

    @property
    def consumers(self) -> tuple[Node, ...]:
        return tuple(self._consumers)


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]  # Each comes after its inputs. A stream keeps this order.


class Streams:
    """Which stream each node has. It can be used only until the pass returns."""

    def __init__(self, handle: object, graph: Graph) -> None:
        self._handle, self._nodes = handle, graph.nodes

    def _index(self, node: Node) -> int:
        if isinstance(node, Node) and node in self._nodes[node.index : node.index + 1]:
            return node.index
        raise ArgumentError(f"{node!r} is not one of the graph.nodes that this pass was given")

    def get(self, node: Node) -> int | None:
        """The id of the node's stream, or None if it runs on the CPU."""
        stream = _core.streams_get(self._handle, self._index(node))
        return None if stream < 0 else stream

    def set(self, node: Node, stream: int) -> None:
        """Moves the node. An unknown id, or a node with no stream, fails the pass."""
        _core.streams_set(self._handle, self._index(node), operator.index(stream))

    def allocate(self) -> int:
        """A new id. Those that end up unused are dropped."""
        return _core.streams_allocate(self._handle)

    @property
    def highest(self) -> int:
        """The highest id so far, or -1."""
        return _core.streams_bounds(self._handle)[0]

    @property
    def limit(self) -> int:
        """How many streams may be in use when the pass returns: the pipeline's `max_streams`."""
        return _core.streams_bounds(self._handle)[1]


StreamPass: TypeAlias = Callable[[Graph, Streams], object]


@pickled_as("balance streams", "count")
@dataclass(frozen=True)
class _Balance:
    """Unlike a closure, it can be pickled with its pipeline."""

    count: int | None
    __name__ = "balance_streams"

    def __call__(self, graph: Graph, streams: Streams) -> None:
        most = streams.limit if self.count is None else operator.index(self.count)
        _core.streams_balance(streams._handle, most)


def balance_streams(count: int | None = None) -> StreamPass:
    """A pass that spreads all nodes over at most `count` streams, by cost and critical path.

    Costs come from the pipeline's `profile`; with none, all nodes count the same.
    """
    return _Balance(count)

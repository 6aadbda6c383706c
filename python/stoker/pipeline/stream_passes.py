"""Stream passes: functions of `(graph, streams)` that say which nodes share a GPU stream."""

from __future__ import annotations

import contextlib
import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeAlias

from stoker import _core
from stoker._progress import ProgressLine
from stoker.errors import ArgumentError, CallbackError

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


class _Savable(Protocol):
    def to_json(self) -> str: ...


ProfileSource: TypeAlias = str | os.PathLike[str] | _Savable


def _profile_json(profile: ProfileSource) -> str:
    if isinstance(profile, str | os.PathLike):
        return Path(profile).read_text("utf-8", "replace")
    if not hasattr(profile, "to_json"):
        raise ArgumentError(f"profile must be a profile or the path of one, not {profile!r}")
    return profile.to_json()


def _graph_of(handle: object) -> Graph:
    nodes: list[Node] = []
    for index, (name, op, backend, cost, inputs) in enumerate(_core.pass_nodes(handle)):
        where, producers = ("cpu", "mixed", "gpu")[backend], tuple(nodes[i] for i in inputs)
        nodes.append(Node(index, name, op, where, None if cost < 0 else cost, producers))
        for producer in producers:
            producer._consumers.append(nodes[-1])
    return Graph(tuple(nodes))


def _adapt(
    function: StreamPass, raised: list[BaseException]
) -> tuple[str, Callable[[object], bytes | None]]:
    def run(handle: object) -> bytes | None:
        try:
            graph = _graph_of(handle)
            function(graph, Streams(handle, graph))
        except BaseException as error:
            raised.append(error)
            return f"{type(error).__name__}: {error}".encode(errors="backslashreplace")
        return None

    return getattr(function, "__name__", type(function).__name__), run


def _build(
    graph: _core.Graph,
    options: _core.Options,
    will_run: bool,
    passes: Sequence[StreamPass],
    profile: ProfileSource | None,
) -> _core.Pipeline:
    raised: list[BaseException] = []
    adapted = tuple(_adapt(function, raised) for function in passes)
    json = None if profile is None else _profile_json(profile)
    try:
        with contextlib.closing(ProgressLine()) as progress:
            return _core.Pipeline(graph, options, will_run, adapted, json, progress)
    except CallbackError as error:
        if not raised:
            raise
        if not isinstance(raised[0], Exception):  # Such as KeyboardInterrupt.
            raise raised.pop() from None
        raise error from raised.pop()

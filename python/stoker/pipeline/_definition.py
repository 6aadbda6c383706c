"""A pipeline's graph, as it is collected or loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stoker import _core
from stoker._graph.lowering import lower
from stoker._graph.operation import Operation
from stoker._graph.scope import check_in_scope
from stoker._operators.calling import as_node
from stoker.data_node import DataNode
from stoker.errors import StateError


@dataclass
class Definition:
    operations: list[Operation] = field(default_factory=list)
    outputs: list[DataNode] | None = None
    loaded: _core.Graph | None = None  # instead of the above
    is_built: bool = False
    names: tuple[str, ...] | None = None  # of the outputs

    def _check_open(self) -> None:
        if self.is_built or self.loaded:
            raise StateError("the pipeline is built or loaded, so its graph cannot change")

    def load(self, graph: _core.Graph) -> None:
        self._check_open()
        names = [graph.output_name(i) for i in range(graph.output_count())]
        if any(name is not None for name in names):  # A program in C may have named only some.
            self.names = tuple(str(i) if name is None else name for i, name in enumerate(names))
        self.loaded = graph

    def add_sink(self, node: DataNode) -> None:
        self._check_open()
        node.source.preserve()
        self.operations.append(node.source)

    def set_outputs(self, values: Sequence[object]) -> None:
        """A mapping by itself gives the outputs and their names."""
        self._check_open()
        names = None
        if len(values) == 1 and isinstance(named := values[0], Mapping):
            names, values = tuple(named), list(named.values())
            if others := [name for name in names if not isinstance(name, str)]:
                raise TypeError(f"an output's name must be a str, not {others[0]!r:.80}")
        check_in_scope(values)
        keys = names or range(len(values))
        self.outputs = [as_node(x, f"output {key!r}") for key, x in zip(keys, values, strict=True)]
        self.names = names

    def set_returned(self, returned: object) -> None:
        """Takes the outputs from what a function that defines the graph returned."""
        if isinstance(returned, tuple) or (
            isinstance(returned, list) and any(isinstance(x, DataNode) for x in returned)
        ):
            self.set_outputs(returned)
        elif returned is not None:
            self.set_outputs([returned])

    @property
    def is_complete(self) -> bool:
        return self.loaded is not None or self.outputs is not None

    def output_count(self) -> int:
        return self.loaded.output_count() if self.loaded else len(self.outputs or ())

    def lower(self) -> tuple[_core.Graph, list[Operation]]:
        if self.loaded:
            return self.loaded, []
        graph, operations = lower(self.operations, self.outputs or ())
        for index, name in enumerate(self.names or ()):
            graph.name_output(index, name)
        return graph, operations

"""A pipeline's graph, as it is collected or loaded."""

from collections.abc import Sequence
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

    def _check_open(self) -> None:
        if self.is_built or self.loaded:
            raise StateError("the pipeline is built or loaded, so its graph cannot change")

    def load(self, graph: _core.Graph) -> None:
        self._check_open()
        self.loaded = graph

    def add_sink(self, node: DataNode) -> None:
        self._check_open()
        node.source.preserve()
        self.operations.append(node.source)

    def set_outputs(self, values: Sequence[object]) -> None:
        self._check_open()
        check_in_scope(values)
        self.outputs = [as_node(x, f"output {i}") for i, x in enumerate(values)]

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
        return lower(self.operations, self.outputs or ())

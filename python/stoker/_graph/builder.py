"""Adding an operation to the graph that is being defined."""

from collections.abc import Mapping, Sequence

from stoker import _core
from stoker._graph.arguments import convert_arguments
from stoker._graph.lowering import wire
from stoker._graph.operation import Branch, Operation, Output
from stoker._graph.scope import check_in_scope, scopes, users_line


def _branch_for(operator: str, inputs: Sequence[Output]) -> Branch | None:
    """As in DALI, a source of the user's is asked for every sample, so that what it gives does not
    depend on a predicate. Readers and random operators need no such care."""
    sources = ("constant", "experimental.inputs.video", "external_source", "python_function")
    whole = not inputs and operator in sources
    return None if whole else scopes.branch


def add_operation(
    operator: str,
    inputs: Sequence[Output],
    arguments: Mapping[str, object],
    original: Operation | None = None,
) -> Operation:
    """Checks a call, and adds it to the pipeline that is being defined, if there is one."""
    converted = convert_arguments(operator, arguments)
    check_in_scope([*(() if operator == "merge" else inputs), *converted.values()])
    if any(x.device == "gpu" for x in inputs):
        converted.setdefault("device", [b"gpu"])
    if branch := _branch_for(operator, inputs):
        converted.setdefault("only_for", branch.token)
    count = _core.check_node(operator, *wire(inputs, converted, {}))
    operation = Operation(operator, tuple(inputs), converted, count, users_line(), original, branch)
    if scope := scopes.current:
        scope.operations.append(operation)
    return operation

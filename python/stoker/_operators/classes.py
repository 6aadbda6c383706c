"""The classes in `ops`."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from stoker._operators.functions import make_function
from stoker.errors import ArgumentError

_CAPITALS = {
    "bbox": "BBox",
    "coco": "COCO",
    "mfcc": "MFCC",
    "roi": "ROI",
    "tfrecord": "TFRecord",
}


def class_name(function_name: str) -> str:
    return "".join(_CAPITALS.get(word, word.capitalize()) for word in function_name.split("_"))


class Operator:
    """Holds arguments. Each call adds a node, with these and any more."""

    _operator: ClassVar[str]
    _function: ClassVar[Callable[..., Any]]

    def __init__(self, *positional: Any, **arguments: Any) -> None:
        # Only what takes Python code has positional arguments: the source, or the function.
        signature = inspect.signature(type(self)._function)
        names = [name for name in signature.parameters if name != "inputs"]
        if positional and names[0] not in ("source", "function"):
            raise TypeError(f"{type(self).__name__} takes its arguments by name")
        self._arguments = {**dict(zip(names, positional, strict=False)), **arguments}

    @property
    def device(self) -> str:
        return str(self._arguments.get("device") or "cpu")

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        arguments = {name: value for name, value in arguments.items() if value is not None}
        for name in arguments:
            if name != "name" and self._arguments.get(name) is not None:
                raise ArgumentError(
                    f"{self._operator}: '{name}' is given both to the constructor and to the call"
                )
        arguments = {**self._arguments, **arguments}
        if self._operator == "external_source" and arguments.get("batch") is None:
            arguments["batch"] = not arguments.get("parallel")  # As in DALI, unlike the function.
        return type(self)._function(*inputs, **arguments)


def make_class(operator: str, name: str) -> type[Operator]:
    function = make_function(operator, name)
    members = {"_operator": operator, "_function": function, "__doc__": function.__doc__}
    return type(name, (Operator,), members)


class Compose:
    """Calls operators in turn, each on the outputs of the one before."""

    def __init__(self, op_list: Iterable[Callable[..., Any]]) -> None:
        self._steps = list(op_list)

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        """Keyword arguments go to the first operator."""
        for step in self._steps:
            outputs = step(*inputs, **arguments)
            inputs = tuple(outputs) if isinstance(outputs, list | tuple) else (outputs,)
            arguments = {}
        return inputs[0] if len(inputs) == 1 else list(inputs)

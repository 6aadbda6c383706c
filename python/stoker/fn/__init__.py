"""The operators, as functions: `fn.resize(images, size=[224, 224])`."""

import typing as _typing

from stoker._operators.functions import make_function as _make_function
from stoker._operators.namespace import Namespace as _Namespace

_Namespace(__name__, str, _make_function)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...

"""The operators, as classes: `ops.Resize(size=[224, 224])(images)`."""

import typing as _typing

from stoker._base.exports import set_module as _set_module
from stoker._operators.classes import Compose as Compose
from stoker._operators.classes import class_name as _class_name
from stoker._operators.classes import make_class as _make_class
from stoker._operators.namespace import Namespace as _Namespace

_Namespace(__name__, _class_name, _make_class)
_set_module(__name__, Compose)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...

"""Classes that pass for their parents where code looks a type up, and does not ask isinstance."""

from typing import Any


class StandIn(type):
    """The class equals `real`, so that `{tv_tensors.Image: fill}[type(x)]` finds what it would."""

    stands_for: type

    def __new__(
        cls, name: str, bases: tuple[type, ...], members: dict[str, Any], real: type
    ) -> "StandIn":
        members |= {"stands_for": real, "__module__": real.__module__}
        members["__qualname__"] = real.__qualname__
        return super().__new__(cls, real.__name__, bases, members)

    def __init__(cls, *arguments: Any, real: type) -> None:
        super().__init__(*arguments)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.stands_for

    def __ne__(cls, other: object) -> bool:
        return not cls == other

    def __hash__(cls) -> int:
        return hash(cls.stands_for)

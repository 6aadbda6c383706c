"""Tensors of images, with their elements left for later.

An operation that has a native twin records a step. Any other makes the elements, and the object
turns into a plain tensor in place, so that every reference to it sees later changes.
"""

from __future__ import annotations

import enum
import functools
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_map_only
from torchvision import tv_tensors

from stoker._tensors.arrays import Array
from stoker.plugin.torchvision._deferred.hooks import DECLINED
from stoker.plugin.torchvision._deferred.stand_in import StandIn
from stoker.plugin.torchvision._picture import NotNative, Picture
from stoker.plugin.torchvision._recording import count, realizing

_WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
# These read no element.
_METADATA = {"__len__", "dim", "element_size", "is_floating_point", "ndimension", "numel", "size"}
_METADATA |= {"device", "is_cpu", "is_cuda", "is_nested", "is_sparse", "layout", "requires_grad"}

# By the name of a function or a method. A twin gets that function, and then its arguments.
twins: dict[str, Callable[..., Any]] = {}


@functools.cache
def _all_levels(channels: int) -> torch.Tensor:
    return torch.arange(256, device="cpu").byte().repeat(channels, 1, 1)


def as_words(tensor: torch.Tensor) -> Array:
    """Its memory, as an array. The type does not matter to a look-up, and NumPy has no bfloat16."""
    is_usual = tensor.dtype is torch.float32
    return (tensor if is_usual else tensor.view(_WORDS[tensor.element_size()])).numpy()  # type: ignore[no-any-return]


class Frame(NamedTuple):
    """One image. Its bytes stay bytes: arithmetic is done to `table`, which has the element that
    each level stands for, in the shape (channels, 1, 256). PyTorch does that, so it is exact."""

    picture: Picture
    table: torch.Tensor | None = None

    def levels(self) -> torch.Tensor:
        return _all_levels(self.picture.channels) if self.table is None else self.table

    def as_bytes(self) -> Picture:
        if self.table is None:
            return self.picture
        if self.table.dtype != torch.uint8:
            raise NotNative
        return self.picture.then("map_levels", {}, self.table.numpy()[:, 0])

    def write(self, out: Array) -> None:
        tables = {"tables": as_words(self.levels())}
        self.picture.node.then("look_up_planes", tables, (), out.shape).write(out)


class Layout(enum.Enum):
    """How PyTorch would have laid the elements out. That decides which of them `randn_like` draws
    first, and whether a write to one channel shows in the others."""

    PLANAR = enum.auto()
    INTERLEAVED = enum.auto()
    CROPPED = enum.auto()  # interleaved, with gaps between the rows
    REPEATED = enum.auto()  # one channel, expanded

    def of_copy(self) -> Layout:
        return Layout.PLANAR if self in (Layout.PLANAR, Layout.REPEATED) else Layout.INTERLEAVED


class Contents(NamedTuple):
    frames: tuple[Frame, ...]
    shape: torch.Size  # The last three axes are a frame's.
    dtype: torch.dtype
    layout: Layout

    def write(self, out: Array) -> None:
        """To the words of a contiguous tensor."""
        places = (out,) if out.ndim == 3 else out.reshape(-1, *self.shape[-3:])
        for frame, place in zip(self.frames, places, strict=True):
            frame.write(place)

    def make(self) -> torch.Tensor:
        made = torch.empty(self.shape, dtype=self.dtype, device="cpu")
        self.write(as_words(made))
        if self.layout is Layout.REPEATED:
            return made[..., :1, :, :].expand(self.shape)
        if self.layout is Layout.PLANAR:
            return made
        *outer, channels, height, width = self.shape
        room = [x for x in outer if x > 1] + [height, width + (self.layout is Layout.CROPPED)]
        laid_out = made.new_empty(*room, channels)[..., :width, :].movedim(-1, -3)
        return laid_out.view(self.shape).copy_(made)


class _Storage(NamedTuple):
    """Deferred tensors that would share memory. All become real together, as views of one."""

    root: Contents
    members: list[weakref.ref[DeferredTensor]]


class _TensorStandIn(StandIn, type(torch.Tensor)):  # type: ignore[misc]
    pass


class DeferredTensor(torch.Tensor, metaclass=_TensorStandIn, real=torch.Tensor):  # type: ignore[misc]
    stands_for: type
    _contents: Contents | None = None
    _storage: _Storage | None = None
    _path: tuple[Callable[[torch.Tensor], torch.Tensor], ...] = ()  # from the root to this view
    _successor: torch.Tensor | None = None

    # These are asked for all the time, and the way through __torch_function__ is long.
    shape = property(lambda self: (self._contents or realize(self)).shape)
    dtype = property(lambda self: (self._contents or realize(self)).dtype)
    ndim = property(lambda self: len(self.shape))

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        name, named = getattr(function, "__name__", "a function"), named or {}
        if name == "__get__":
            name = getattr(function.__self__, "__name__", name)
        if name in _METADATA:
            with torch._C.DisableTorchFunctionSubclass():
                return function(*arguments, **named)
        if name in twins and _is_pytorchs(function, name):
            try:
                return twins[name](function, *arguments, **named)
            except DECLINED:
                pass
        return _call_on_real(name, function, arguments, named)

    @classmethod
    def __torch_dispatch__(
        cls, function: Any, types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        """For what passes the other by, such as `torch.tensor(x)` and TorchScript."""
        return _call_on_real(function.__name__, function, arguments, named or {})

    def as_subclass(self, kind: type) -> torch.Tensor:
        kind = getattr(kind, "stands_for", kind)
        if self._contents and (kind is torch.Tensor or kind is tv_tensors.Image):
            return view_of(self, self._contents, lambda x: x, kind)
        return realize(self).as_subclass(kind)


class DeferredImageTensor(DeferredTensor, tv_tensors.Image, real=tv_tensors.Image):  # type: ignore[misc]
    @classmethod
    def wrap(cls, tensor: torch.Tensor, like: Any, **_: Any) -> torch.Tensor:
        return tensor.as_subclass(tv_tensors.Image)


def _is_pytorchs(function: Any, name: str) -> bool:
    owners = (torch.Tensor, torch, torch.nn.functional)
    return any(getattr(owner, name, None) is function for owner in owners)


def _call_on_real(name: str, function: Any, arguments: Any, named: Any) -> Any:
    count(f"python PyTorch's {name} needed the pixels")
    arguments, named = tree_map_only(DeferredTensor, realize, (arguments, named))
    return function(*arguments, **named)


def deferred_tensor(contents: Contents, kind: type = torch.Tensor) -> DeferredTensor:
    cls = DeferredTensor if kind is torch.Tensor else DeferredImageTensor
    tensor = torch.Tensor._make_wrapper_subclass(cls, contents.shape, dtype=contents.dtype)
    tensor._contents = contents
    return tensor  # type: ignore[no-any-return]


def contents_of(tensor: object) -> Contents:
    """Of a deferred tensor that is no tv_tensor, whose operations have rules of their own."""
    if type(tensor) is not DeferredTensor or tensor._contents is None:
        raise NotNative
    return tensor._contents


def view_of(
    base: DeferredTensor,
    contents: Contents,
    remake: Callable[[torch.Tensor], torch.Tensor],
    kind: type = torch.Tensor,
) -> DeferredTensor:
    """A result that may share the memory of `base`. `remake` gives it from a real one."""
    assert base._contents
    if base._storage is None:
        base._storage = _Storage(base._contents, [weakref.ref(base)])
    view = deferred_tensor(contents, kind)
    view._storage, view._path = base._storage, (*base._path, remake)
    base._storage.members.append(weakref.ref(view))
    return view


def _sharers(tensor: DeferredTensor) -> list[DeferredTensor]:
    members = tensor._storage.members if tensor._storage else []
    return [x for member in members if (x := member()) is not None]


def is_alone(tensor: DeferredTensor) -> bool:
    return tensor._contents is not None and len(_sharers(tensor)) <= 1


def change(tensor: DeferredTensor, contents: Contents) -> None:
    """In place, for one that is alone."""
    tensor._contents, tensor._storage, tensor._path = contents, None, ()


def become(tensor: DeferredTensor, real: torch.Tensor) -> None:
    """The two objects exchange their insides, so `real` must be nobody else's."""
    torch._C._swap_tensor_impl(tensor, real)
    for name in ("_contents", "_storage", "_path"):
        tensor.__dict__.pop(name, None)
    tensor.__class__ = tensor.stands_for
    real.__class__ = DeferredTensor  # C++ code that is under way may still come back with it.
    real._successor = tensor


def realize(tensor: DeferredTensor) -> torch.Tensor:
    with realizing.current():  # It may have become real along with another view.
        return _realize(tensor) if isinstance(tensor, DeferredTensor) else tensor


def _realize(tensor: DeferredTensor) -> torch.Tensor:
    if tensor._successor is not None:
        return tensor._successor
    if tensor._contents is None:  # Some code has given real elements this class.
        with torch._C.DisableTorchFunctionSubclass(), torch._C._DisableTorchDispatch():
            real = torch.empty(0, dtype=torch.Tensor.dtype.__get__(tensor)).set_(tensor)
        become(tensor, real)
    elif tensor._storage is None or is_alone(tensor):
        become(tensor, tensor._contents.make())
    else:
        root = tensor._storage.root.make()
        for member in _sharers(tensor):
            view = root
            for remake in member._path:
                view = remake(view)
            become(member, view.detach())
    return tensor

"""The twins of PyTorch's own operations: arithmetic, crops, flips, pads and stacking."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from stoker.plugin.torchvision._deferred.hooks import Function
from stoker.plugin.torchvision._deferred.images import need
from stoker.plugin.torchvision._deferred.tensors import (
    Contents,
    Frame,
    Layout,
    change,
    contents_of,
    deferred_tensor,
    is_alone,
    twins,
    view_of,
)
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._transforms.cropping import flip
from stoker.plugin.torchvision._transforms.padding import pad, window

_ARITHMETIC = "add sub mul div true_divide neg clamp clip round floor bitwise_not bitwise_and"
_OPERATORS = "__rsub__ __and__ __invert__"
_CONVERSIONS = "to type float half bfloat16 double byte clone"
_PADDING_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge"}
_WHOLE = slice(None)


def _twin_of(names: str) -> Callable[[Function], Function]:
    def register(twin: Function) -> Function:
        twins.update(dict.fromkeys(names.split(), twin))
        return twin

    return register


def with_frames(contents: Contents, frames: Sequence[Frame], layout: Layout) -> Contents:
    picture, table = frames[0]
    assert picture.size
    shape = torch.Size((*contents.shape[:-3], picture.channels, *picture.size))
    dtype = torch.uint8 if table is None else table.dtype
    return Contents(tuple(frames), shape, dtype, layout)


def _moved(contents: Contents, move: Callable[[Picture], Picture], layout: Layout) -> Contents:
    """For a step that only picks pixels, and so does not care what their levels stand for."""
    frames = [Frame(move(picture), table) for picture, table in contents.frames]
    return with_frames(contents, frames, layout)


def _is_per_channel(value: Any) -> bool:
    if not isinstance(value, torch.Tensor):
        return True
    is_plain = type(value) is torch.Tensor and not value.requires_grad
    return is_plain and value.ndim <= 3 and math.prod(value.shape[-2:]) == 1


def _tables(function: Any, contents: Contents, arguments: Any, named: Any, copy: bool) -> Any:
    need(all(map(_is_per_channel, (*arguments, *named.values()))))
    need("out" not in named and "memory_format" not in named)
    tables = []
    for frame in contents.frames:
        levels = frame.levels()
        try:
            table = function(levels.clone() if copy else levels, *arguments, **named)
        except RuntimeError:
            table = None  # It fails again on the real tensor, with the right shapes in the message.
        need(type(table) is torch.Tensor and table.shape == levels.shape and table.is_cpu)
        need(not table.is_complex())
        tables.append(Frame(frame.picture, table))
    return tables


@_twin_of(f"{_ARITHMETIC} {_OPERATORS} {_CONVERSIONS}")
def _pointwise(function: Any, tensor: Any, *arguments: Any, **named: Any) -> Any:
    contents = contents_of(tensor)
    frames = _tables(function, contents, arguments, named, copy=False)
    if frames[0].table is contents.frames[0].levels():  # It has that type already.
        return tensor
    return deferred_tensor(with_frames(contents, frames, contents.layout.of_copy()))


@_twin_of(" ".join(f"{name}_" for name in _ARITHMETIC.split()) + " __idiv__")
def _pointwise_in_place(function: Any, tensor: Any, *arguments: Any, **named: Any) -> Any:
    contents = contents_of(tensor)
    need(is_alone(tensor) and contents.layout is not Layout.REPEATED)
    frames = _tables(function, contents, arguments, named, copy=True)
    change(tensor, contents._replace(frames=tuple(frames)))
    return tensor


@_twin_of("contiguous")
def _contiguous(function: Any, tensor: Any) -> Any:
    return view_of(tensor, contents_of(tensor)._replace(layout=Layout.PLANAR), function)


@_twin_of("detach")
def _detach(function: Any, tensor: Any) -> Any:
    return view_of(tensor, contents_of(tensor), function)


def _outline(contents: Contents) -> Any:
    """An array of this shape that takes no memory."""
    return np.empty(contents.shape, [])


def _regrouped(tensor: Any, shape: Sequence[int], remake: Callable[[Any], Any]) -> Any:
    """With other axes before those of a frame."""
    contents = contents_of(tensor)
    need(tuple(shape[-3:]) == contents.shape[-3:])
    return view_of(tensor, contents._replace(shape=torch.Size(shape)), remake)


@_twin_of("reshape view")
def _reshape(function: Any, tensor: Any, *shape: Any) -> Any:
    resolved = _outline(contents_of(tensor)).reshape(*shape).shape
    return _regrouped(tensor, resolved, lambda x: function(x, resolved))


@_twin_of("unsqueeze")
def _unsqueeze(function: Any, tensor: Any, dim: int) -> Any:
    need(dim == 0)
    return _regrouped(tensor, (1, *tensor.shape), lambda x: function(x, 0))


@_twin_of("squeeze")
def _squeeze(function: Any, tensor: Any, dim: int = 0) -> Any:
    need(dim == 0 and tensor.ndim == 4 and tensor.shape[0] == 1 and min(tensor.shape[1:]) > 1)
    return _regrouped(tensor, tensor.shape[1:], lambda x: function(x, 0))


def _subscripts(key: Any, ndim: int) -> list[Any]:
    """One for each axis."""
    given = list(key) if isinstance(key, tuple) else [key]
    need(all(type(x) in (slice, int) or x is Ellipsis for x in given))
    at = given.index(Ellipsis) if Ellipsis in given else len(given)
    before, after = given[:at], given[at + 1 :]
    need(len(before) + len(after) <= ndim and Ellipsis not in after)
    return [*before, *[_WHOLE] * (ndim - len(before) - len(after)), *after]


@_twin_of("__getitem__")
def _subscript(function: Any, tensor: Any, key: Any) -> Any:
    contents = contents_of(tensor)
    *outer, rows, columns = _subscripts(key, len(contents.shape))
    if len(outer) == 2 and isinstance(outer[0], int):
        need(-len(contents.frames) <= outer[0] < len(contents.frames))
        frame = contents.frames[outer.pop(0)]
        contents = contents._replace(frames=(frame,), shape=contents.shape[1:])
    need(all(x == _WHOLE for x in outer) and type(rows) is type(columns) is slice)
    down, across = range(contents.shape[-2])[rows], range(contents.shape[-1])[columns]
    need(down.step == across.step == 1)
    if (size := (len(down), len(across))) != contents.shape[-2:]:
        has_gaps = contents.layout is Layout.INTERLEAVED and size[1] < contents.shape[-1]
        layout = Layout.CROPPED if has_gaps else contents.layout
        contents = _moved(contents, lambda x: window(x, down.start, across.start, *size), layout)
    return view_of(tensor, contents, lambda x: function(x, key))


@_twin_of("flip")
def _flip(_: Any, tensor: Any, *given: Any, dims: Any = None) -> Any:
    contents = contents_of(tensor)
    dims = dims if dims is not None else given[0] if len(given) == 1 else given
    dims = [operator.index(x) for x in (dims if isinstance(dims, Sequence) else [dims])]
    axes = [x - len(contents.shape) if x >= 0 else x for x in dims]
    need(sorted(axes) in ([-1], [-2], [-2, -1]))
    layout = contents.layout.of_copy()
    return deferred_tensor(_moved(contents, lambda x: flip(x, -1 in axes, -2 in axes), layout))


@_twin_of("pad")
def _pad(_: Any, tensor: Any, margins: Any, mode: str = "constant", value: Any = None) -> Any:
    contents = contents_of(tensor)
    left, right, top, bottom = map(operator.index, margins)
    height, width = contents.shape[-2:]
    need(min(margins) >= 0 and mode in _PADDING_MODES and len(contents.shape) <= 4)
    fill = value or 0
    if mode != "constant":
        need(not fill and max(left, right) < width and max(top, bottom) < height)
    elif any(frame.table is not None for frame in contents.frames):
        need(all((frame.levels()[..., 0] == fill).all() for frame in contents.frames))
        fill = 0
    sides = [left, top, right, bottom]
    padded = _moved(contents, lambda x: pad(x, sides, fill, _PADDING_MODES[mode]), Layout.PLANAR)
    return deferred_tensor(padded)


@_twin_of("stack")
def _stack(_: Any, tensors: Any, dim: int = 0) -> Any:
    parts = [contents_of(x) for x in tensors]
    first = parts[0]
    need(dim == 0 and all((x.shape, x.dtype) == (first.shape, first.dtype) for x in parts))
    frames = tuple(frame for part in parts for frame in part.frames)
    shape = torch.Size((len(parts), *first.shape))
    return deferred_tensor(Contents(frames, shape, first.dtype, layout=Layout.PLANAR))

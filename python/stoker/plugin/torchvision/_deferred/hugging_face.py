"""The hooks in the image processors of Hugging Face's transformers, if the program uses them.

A processor works out its sizes with its own code. On its torchvision back end, it only has to be
kept from turning an image into an array. Its Pillow back end works on arrays, and there a deferred
tensor stands in for one, through the four functions that the usual processors call.
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from stoker.plugin.torchvision._deferred.conversions import as_tensor
from stoker.plugin.torchvision._deferred.hooks import Patch, hooked, hooks
from stoker.plugin.torchvision._deferred.images import deferred_image, need, pending, picture_from
from stoker.plugin.torchvision._deferred.tensors import Frame, Layout, contents_of
from stoker.plugin.torchvision._transforms.color import with_channels
from stoker.plugin.torchvision._transforms.padding import window

_MODULE = "transformers.image_processing_backends"
_ARRAY_METHODS = (
    *("process_image", "_prepare_image_like_inputs", "_preprocess"),
    *("resize", "center_crop", "rescale", "normalize"),
)


def _to_tensor(_: Any, image: Any, do_convert_rgb: Any = None, **options: Any) -> Any:
    picture = pending(image)
    need("transparency" not in image.info and options.get("device") in (None, "cpu"))
    return as_tensor(Frame(with_channels(picture, 3) if do_convert_rgb else picture), Layout.PLANAR)


def _frame_of(image: Any) -> Frame:
    (frame,) = contents_of(image).frames
    return frame


def _resize(image: Any, size: Any, resample: Any, reducing_gap: Any = None, **named: Any) -> Any:
    """A processor with code of its own has made an array, and gets one back."""
    need(reducing_gap is None and set(named.values()) == {"channels_first"})
    if is_array := isinstance(image, np.ndarray):
        need(image.dtype == np.uint8 and len(image) in (1, 3))
    picture = picture_from(image.transpose(1, 2, 0)) if is_array else _frame_of(image).as_bytes()
    resized = pending(deferred_image(picture).resize(size[::-1], resample))
    if is_array:
        return np.array(resized.node.pixels()).transpose(2, 0, 1)
    return as_tensor(Frame(resized), Layout.PLANAR)


def _center_crop(image: Any, size: Any, **_: Any) -> Any:
    frame = _frame_of(image)
    top, left = ((x - int(y)) // 2 for x, y in zip(image.shape[1:], size, strict=True))
    return as_tensor(Frame(window(frame.as_bytes(), top, left, *map(int, size))), Layout.PLANAR)


def _on_levels(original: Any, image: Any, **named: Any) -> Any:
    frame = _frame_of(image)
    table = torch.from_numpy(original(frame.levels().numpy(), **named)).contiguous()
    return as_tensor(Frame(frame.picture, table), Layout.PLANAR)


def _preprocess(backend: type, processor: Any, images: Any, **options: Any) -> Any:
    """For a processor that has settings of its own, and no code."""
    need(all(getattr(type(processor), x) is getattr(backend, x, None) for x in _ARRAY_METHODS))
    need(options.get("return_tensors") == "pt" and not options.get("do_pad"))
    need(options.get("resample") in (None, 0, 1, 2, 3))
    listed = processor._prepare_images_structure(images)
    return processor._preprocess([_to_tensor(processor, x, **options) for x in listed], **options)


@hooks.finder
def _patches() -> Iterator[Patch]:
    members = vars(sys.modules[_MODULE]) if _MODULE in sys.modules else {}
    if backend := members.get("TorchvisionBackend"):
        yield Patch.of(backend, "process_image", hooked(backend.process_image, _to_tensor))
    functions = ("np_resize", "np_center_crop", "np_rescale", "np_normalize")
    if (backend := members.get("PilBackend")) and all(x in members for x in functions):
        entry = hooked(backend._preprocess_image_like_inputs, partial(_preprocess, backend))
        yield Patch.of(backend, "_preprocess_image_like_inputs", entry)
        for name, twin in zip(functions, (_resize, _center_crop, None, None), strict=True):
            original = members[name]
            yield Patch.of(members, name, hooked(original, twin or partial(_on_levels, original)))

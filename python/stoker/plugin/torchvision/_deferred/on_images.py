"""The twins of torchvision's functions on Pillow's images. An image whose pixels exist is copied,
for the steps that are worth it."""

import math
from collections.abc import Callable
from typing import Any

from PIL import Image
from torchvision.transforms import _functional_pil
from torchvision.transforms.v2.functional import _geometry

from stoker.plugin.torchvision._deferred.images import Deferred, deferred_image, need, picture_of
from stoker.plugin.torchvision._deferred.torchvision import twin_of, twins_around
from stoker.plugin.torchvision._transforms import color
from stoker.plugin.torchvision._transforms.padding import pad


def _on_a_copy(original: Callable[..., Any], image: Any, *arguments: Any, **named: Any) -> Any:
    need(not isinstance(image, Deferred))
    copy = deferred_image(picture_of(image), image.info)
    result = original(copy, *arguments, **named)
    return image if result is copy else result


twins_around(_functional_pil, "resize affine rotate perspective", _on_a_copy)
twins_around(_functional_pil, "adjust_contrast adjust_saturation", _on_a_copy)
twins_around(_geometry, "_resize_image_pil", _on_a_copy)


def safe_turns(hue_factor: float) -> float:
    """The middle of its 255th of a turn, from which rounding to a float32 cannot move it."""
    return (int(hue_factor * 255) + math.copysign(0.5, hue_factor)) / 255


@twin_of(_functional_pil, "adjust_hue")
def _hue_of_image(img: Any, hue_factor: float) -> Any:
    need(-0.5 <= hue_factor <= 0.5 and isinstance(img, Image.Image) and img.mode == "RGB")
    return deferred_image(color.hue(picture_of(img), safe_turns(hue_factor)))


@twin_of(_functional_pil, "to_grayscale")
def _grey_image(img: Any, num_output_channels: int) -> Any:
    need(num_output_channels == 3)
    return deferred_image(color.grayscale(picture_of(img), 3))


@twin_of(_functional_pil, "pad")
def _pad_image(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    need(isinstance(img, Deferred) and isinstance(padding, int | tuple | list))
    margins = [padding] if isinstance(padding, int) else list(padding)
    reach = math.inf if padding_mode == "constant" else min(img.size)
    need(padding_mode in ("constant", "edge", "reflect", "symmetric"))
    need(0 <= min(margins) <= max(margins) < reach)
    return deferred_image(pad(picture_of(img), margins, fill, padding_mode))

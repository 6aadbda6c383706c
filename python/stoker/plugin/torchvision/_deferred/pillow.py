"""The hooks in Pillow: opening a JPEG file, and the helpers that would read all the pixels."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from PIL import Image, ImageEnhance, ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from stoker.plugin.torchvision._deferred.hooks import DECLINED, Patch, hooked, hooks, is_deferring
from stoker.plugin.torchvision._deferred.images import (
    Deferred,
    DeferredJpeg,
    deferred_image,
    need,
    pending,
)
from stoker.plugin.torchvision._picture import Picture
from stoker.plugin.torchvision._transforms import color

MAX_FACTOR = 1e6


def _opener(factory: Callable[..., Any]) -> Callable[..., Any]:
    def open_jpeg(*arguments: Any) -> Any:
        image = factory(*arguments)
        if is_deferring() and type(image) is JpegImageFile:
            image.__class__ = DeferredJpeg
        return image

    return open_jpeg


def _enhancer(stock: Any, step: Callable[[Picture, float], Picture], keeps_info: bool) -> type:
    class Enhancer(stock):  # type: ignore[misc]
        """It makes the image that Pillow blends with only if something asks for that."""

        def __init__(self, image: Image.Image) -> None:
            if isinstance(image, Deferred) and "transparency" not in image.info:
                self.image, self._original = image, image.copy()
            else:
                stock.__init__(self, image)

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            self.__dict__.update(vars(stock(self._original)) | vars(self))
            return object.__getattribute__(self, name)

        def enhance(self, factor: float) -> Any:
            try:
                need("degenerate" not in vars(self) and 0 <= factor <= MAX_FACTOR)
                need((picture := pending(self.image)) is pending(self._original))
                info = self._original.info if keeps_info else None
                return deferred_image(step(picture, float(factor)), info)
            except DECLINED:
                return stock.enhance(self, factor)

    return Enhancer


_ENHANCERS = {
    "Brightness": (color.brightness, False),
    "Color": (color.saturation, True),
    "Contrast": (color.contrast, False),
    "Sharpness": (color.sharpness, True),
}


def _autocontrast(image: Any) -> Any:
    return deferred_image(color.autocontrast(pending(image)), image.info)


def _equalize(image: Any) -> Any:
    return deferred_image(color.equalize(pending(image)), image.info)


def _solarize(image: Any, threshold: float = 128) -> Any:
    need(math.isfinite(threshold))
    return deferred_image(color.solarize(pending(image), threshold), image.info)


@hooks.finder
def _patches() -> Iterator[Patch]:
    factory, accepts = Image.OPEN["JPEG"]
    yield Patch.of(Image.OPEN, "JPEG", (_opener(factory), accepts))
    for name, how in _ENHANCERS.items():
        yield Patch.of(vars(ImageEnhance), name, _enhancer(getattr(ImageEnhance, name), *how))
    for twin in (_autocontrast, _equalize, _solarize):
        name = twin.__name__.lstrip("_")
        yield Patch.of(vars(ImageOps), name, hooked(getattr(ImageOps, name), twin))

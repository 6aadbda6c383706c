"""Pillow's images, with their pixels left for later.

A method that has an exact native twin records a step. All others reach the pixels through `im`,
which makes them and turns the object into an image of Pillow's own class.
"""

from __future__ import annotations

import functools
import io
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from PIL.JpegImagePlugin import JpegImageFile

from stoker.plugin.torchvision._deferred.hooks import DECLINED
from stoker.plugin.torchvision._deferred.stand_in import StandIn
from stoker.plugin.torchvision._picture import NotNative, Picture
from stoker.plugin.torchvision._recording import DECODER, Step, count, is_intact_jpeg, realizing
from stoker.plugin.torchvision._transforms.color import with_channels
from stoker.plugin.torchvision._transforms.cropping import flip
from stoker.plugin.torchvision._transforms.padding import window
from stoker.plugin.torchvision._transforms.resizing import FILTERS, as_pillow, resize

CHANNELS = {"L": 1, "RGB": 3}
MIN_ADOPTED_PIXELS = 96 * 96  # Below that, recording costs as much as it saves.
_CORE = "_im" if "im" in vars(Image.Image) else "im"  # Pillow 11 made `im` a property.
_MAX_EXTENT = 1 << 16
_MAX_BLUR = 100
_FILTER_NAMES = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}
# By Image.Transpose: whether the axes change places, and then the flips across and down.
_TURNS = [(0, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 0), (1, 0, 0), (1, 1, 1)]


def need(condition: object) -> None:
    if not condition:
        raise NotNative


def picture_from(pixels: Any) -> Picture:
    """Of HWC bytes that nothing will change."""
    height, width, channels = pixels.shape
    return Picture(Step.source(pixels), channels, (height, width))


def _height_and_width(size: Any) -> tuple[int, int]:
    width, height = map(operator.index, size)
    need(0 < width <= _MAX_EXTENT and 0 < height <= _MAX_EXTENT)
    return height, width


def _recorded(twin: Callable[..., Picture]) -> Callable[..., Image.Image]:
    """A method from a function of the picture. What that declines is left to Pillow."""

    def method(self: Deferred, *arguments: Any, **named: Any) -> Image.Image:
        try:
            return deferred_image(twin(pending(self), *arguments, **named), self.info)
        except DECLINED:
            pass
        return getattr(Image.Image, name)(self, *arguments, **named)  # type: ignore[no-any-return]

    name = twin.__name__.lstrip("_")
    return functools.update_wrapper(method, getattr(Image.Image, name))


def _copy(picture: Picture) -> Picture:
    return picture


def _convert(picture: Picture, mode: str | None = None) -> Picture:
    need(mode is None or mode in CHANNELS)
    return with_channels(picture, CHANNELS[mode]) if mode else picture


def _crop(picture: Picture, box: Any = None) -> Picture:
    if box is None:
        return picture
    left, top, right, bottom = (int(round(x)) for x in box)  # noqa: RUF046
    height, width = _height_and_width((right - left, bottom - top))
    need(height * width <= (Image.MAX_IMAGE_PIXELS or math.inf))
    return window(picture, top, left, height, width)


def _resize(
    picture: Picture, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None
) -> Picture:
    resample = Image.Resampling.BICUBIC if resample is None else resample
    need(box is None and reducing_gap is None and resample in _FILTER_NAMES)
    size = _height_and_width(size)
    if size == picture.size:
        return picture
    return resize(picture, size, **as_pillow(_FILTER_NAMES[resample]))


def _transpose(picture: Picture, method: Any) -> Picture:
    need(0 <= operator.index(method) < len(_TURNS))
    swaps, across, down = _TURNS[method]
    if swaps:
        assert picture.size
        arguments = {"perm": (1, 0, 2), "output_layout": "HWC"}
        picture = picture.then("transpose", arguments, size=picture.size[::-1])
    return flip(picture, across, down) if across or down else picture


def _transform(
    picture: Picture,
    size: Any,
    method: Any,
    data: Any = None,
    resample: Any = 0,
    fill: Any = 1,
    fillcolor: Any = None,
) -> Picture:
    need(method in (Image.Transform.AFFINE, Image.Transform.PERSPECTIVE) and resample in (0, 2, 3))
    is_affine = method == Image.Transform.AFFINE
    need(isinstance(size, tuple) and len(data) >= (length := 6 if is_affine else 8))
    matrix = tuple(x + 0.0 for x in data[:length])
    need(math.isfinite(sum(matrix)))
    color = Image.new("L" if picture.channels == 1 else "RGB", (1, 1), fillcolor or 0).tobytes()
    size = _height_and_width(size)
    arguments: dict[str, Any] = {"matrix": matrix, "size": size, "fill_value": tuple(color)}
    arguments["interp_type"] = FILTERS[_FILTER_NAMES[resample]]
    if is_affine:
        return picture.then("warp_affine", {"compat": "pillow", **arguments}, size=size)
    return picture.then("project", arguments, size=size)


def _point(picture: Picture, lut: Any, mode: str | None = None) -> Picture:
    need(mode is None and isinstance(lut, list | tuple) and len(lut) == 256 * picture.channels)
    try:
        levels = bytes(lut)
    except (TypeError, ValueError):
        levels = bytes([min(max(round(x), 0), 255) for x in lut])
    return picture.then("map_levels", {}, np.frombuffer(levels, np.uint8).reshape(-1, 256))


def _filter(picture: Picture, filter: Any) -> Picture:
    need(type(filter) is ImageFilter.GaussianBlur and type(filter.radius) in (int, float))
    need(0 < filter.radius <= _MAX_BLUR)
    return picture.then("box_blur", {"sigma": filter.radius})


class _PixelAccess:
    """What `load()` gives, which most callers drop."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image

    @functools.cached_property
    def _real(self) -> Any:
        return self._image.im.pixel_access(0)

    def __getitem__(self, position: Any) -> Any:
        return self._real[position]

    def __setitem__(self, position: Any, color: Any) -> None:
        self._real[position] = color


class Deferred(Image.Image):
    """`_picture` is None in a file that has not been loaded."""

    stands_for: type[Image.Image]
    _picture: Picture | None = None

    copy = __copy__ = _recorded(_copy)
    crop = _recorded(_crop)
    filter = _recorded(_filter)
    resize = _recorded(_resize)
    transform = _recorded(_transform)
    transpose = _recorded(_transpose)
    _recorded_convert = _recorded(_convert)
    _recorded_point = _recorded(_point)

    def convert(self, *arguments: Any, **named: Any) -> Image.Image:
        method = Image.Image.convert if "transparency" in self.info else Deferred._recorded_convert
        return method(self, *arguments, **named)

    def point(self, lut: Any, mode: str | None = None) -> Image.Image:
        if callable(lut) and not isinstance(lut, Image.ImagePointHandler):
            self.load()
            lut = [lut(level) for level in range(256)] * len(self.getbands())
        return Deferred._recorded_point(self, lut, mode)

    def load(self) -> Any:
        return _PixelAccess(self)

    @property
    def im(self) -> Any:
        if vars(self).get("_picture"):
            caller = sys._getframe(1).f_code
            count(f"python {caller.co_qualname} needed the pixels")
        return realize(self).im

    @im.setter
    def im(self, core: Any) -> None:
        _become_plain(self).im = core

    @property
    def __array_interface__(self) -> Any:
        try:
            pixels = pending(self).node.pixels()
        except NotNative:
            return self.__array_interface__  # It is plain by now.
        count("python NumPy needed the pixels")
        shape = pixels.shape[:2] if self.mode == "L" else pixels.shape
        return {"version": 3, "shape": shape, "typestr": "|u1", "data": pixels.tobytes()}

    def close(self) -> None:
        _become_plain(self).close()

    def __eq__(self, other: object) -> bool:
        return realize(self) == (realize(other) if isinstance(other, Deferred) else other)

    __hash__ = None  # type: ignore[assignment]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return realize(self).__reduce_ex__(protocol)


class DeferredImage(Deferred, metaclass=StandIn, real=Image.Image):
    def __new__(cls) -> Any:
        return Image.Image()  # For code that makes another of an image's class.


class _FileStandIn(StandIn, type(JpegImageFile)):  # type: ignore[misc]
    """In Pillow 13, the class of files is abstract."""


class DeferredJpeg(Deferred, JpegImageFile, metaclass=_FileStandIn, real=JpegImageFile):  # type: ignore[call-arg,metaclass]
    def load(self) -> Any:
        """Stock code expects a bad file to raise here. So the pixels wait only if the file is sure
        to decode, and Pillow loads all others now."""
        if self._picture is None and not self._read():
            count("python Pillow decoded a JPEG that is not plain and whole")
            try:
                return _become_plain(self).load()
            except OSError as error:
                error.add_note(
                    f"The file is {self.filename or getattr(self.fp, 'name', 'in memory')!r}."
                )
                raise
        return _PixelAccess(self)

    def _read(self) -> bool:
        if self.fp is None or self.mode not in CHANNELS or len(self.tile) != 1:
            return False
        self.fp.seek(0)
        file = self.fp.read()
        if not is_intact_jpeg(file):
            return False
        encoded = Picture(Step.source(np.frombuffer(file, np.uint8)), CHANNELS[self.mode])
        self._picture = encoded.then(DECODER, {"is_grey": self.mode == "L"}, size=self.size[::-1])
        if self._exclusive_fp:
            self.fp.close()
        self._tile, self.fp, self.tile, self.readonly = self.tile, None, [], 0
        return True

    def draft(self, *arguments: Any, **named: Any) -> Any:
        """Pillow decodes a draft, and makes none of an image that is loaded."""
        return None if self._picture else _become_plain(self).draft(*arguments, **named)


def unload(image: Deferred) -> bool:
    """Hands a file back to Pillow, which decodes it if anything asks, where that is unlikely: it
    comes with what was made from it, as in a row of a Hugging Face data set."""
    step = image._picture.node if type(image) is DeferredJpeg and image._picture else None
    if not (step and step.uses and step.parent):
        return False
    state = {"fp": io.BytesIO(step.parent.data.base), "tile": vars(image)["_tile"]}
    vars(_become_plain(image)).update(state, decoderconfig=(1, 0))  # That rules out a draft.
    return True


def _become_plain(image: Deferred) -> Image.Image:
    image.__class__ = image.stands_for  # type: ignore[assignment]
    for name in ("_picture", "_tile"):
        vars(image).pop(name, None)
    return image


def realize(image: Deferred) -> Image.Image:
    """Makes the pixels, unless Pillow would not have loaded them yet either."""
    with realizing.current():
        if picture := vars(image).get("_picture"):
            pixels = np.ascontiguousarray(picture.node.pixels())
            core = Image.frombytes(image.mode, image.size, pixels.data).im
            vars(image)[_CORE] = core
        return _become_plain(image) if isinstance(image, Deferred) else image


def deferred_image(picture: Picture, info: dict[Any, Any] | None = None) -> Image.Image:
    assert picture.size
    image = Image.Image()
    image._mode, image._size = "L" if picture.channels == 1 else "RGB", picture.size[::-1]
    image.info = dict(info or ())
    image.__class__ = DeferredImage
    image._picture = picture  # type: ignore[attr-defined]
    return image


def pending(image: object) -> Picture:
    """The picture of a deferred image."""
    if isinstance(image, Deferred):
        if image._picture is None:
            image.load()
        if picture := vars(image).get("_picture"):
            return picture  # type: ignore[no-any-return]
    raise NotNative


def picture_of(image: Any) -> Picture:
    """The same, or else a copy of the pixels of one of Pillow's images."""
    try:
        return pending(image)
    except NotNative:
        need(isinstance(image, Image.Image) and type(image).__module__.startswith("PIL."))
    need(image.width * image.height >= MIN_ADOPTED_PIXELS)
    image.load()
    need(image.mode in CHANNELS and "transparency" not in image.info)
    pixels = np.frombuffer(image.tobytes(), np.uint8)
    return picture_from(pixels.reshape(image.height, image.width, -1))

"""The operations of the policies, for uint8 images (HWC) and clips (FHWC).

Each is an Augmentation: `rotate(images, magnitude_bin=3, num_magnitude_bins=11)`. The geometric
ones take `fill_value`, which may be None to repeat the border, and `interp_type`, linear by
default. Statistics are those of each frame.
"""

from typing import Any

import numpy as np

from stoker import fn, math, types
from stoker._operators.calling import call
from stoker._tensors.arrays import Array
from stoker.auto_aug.core import augmentation
from stoker.data_node import DataNode, newaxis
from stoker.errors import ArgumentError

__all__ = [
    "auto_contrast",
    "brightness",
    "color",
    "contrast",
    "equalize",
    "identity",
    "invert",
    "poster_mask_uint8",
    "posterize",
    "rotate",
    "sharpness",
    "sharpness_kernel",
    "sharpness_kernel_shifted",
    "shear_x",
    "shear_y",
    "shift_enhance_range",
    "solarize",
    "solarize_add",
    "solarize_add_shift",
    "translate_x",
    "translate_x_no_shape",
    "translate_y",
    "translate_y_no_shape",
    "warp_x_param",
    "warp_y_param",
]

_Fill = int | None
_Interp = types.DALIInterpType | None

_ALL_BITS = np.uint8(255)
_LEVELS = np.arange(256, dtype=np.float32)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_HEIGHT_AND_WIDTH = (-3, -2)
_KEEP = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]], np.float32)
_BLUR = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / 13


# From magnitudes to parameters.


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    """A factor, so that a magnitude of 0 changes nothing."""
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> Array:
    """Blurs at -1, changes nothing at 0, and sharpens above."""
    return (1 + magnitude) * _KEEP - magnitude * _BLUR


def sharpness_kernel_shifted(magnitude: float) -> Array:
    """Blurs at 0, changes nothing at 1, and sharpens above."""
    return sharpness_kernel(magnitude - 1)


def poster_mask_uint8(magnitude: float) -> Array:
    """Keeps that many of the top bits, and at least one. A negative number keeps all."""
    bits = round(magnitude)
    dropped = 8 - max(bits, 1) if 0 <= bits <= 8 else 0
    return np.array(0xFF >> dropped << dropped, np.uint8)


def solarize_add_shift(shift: float) -> np.uint8:
    if not 0 <= shift < 128:
        raise ArgumentError(f"solarize_add: the shift must be from 0 to 127, not {shift}")
    return np.uint8(shift)


# Geometry.


def _warp(data: DataNode, matrix: DataNode, fill_value: _Fill, interp_type: _Interp) -> Any:
    return fn.warp_affine(
        data, matrix=matrix, inverse_map=False, fill_value=fill_value, interp_type=interp_type
    )


def _shear(
    data: DataNode, shear: DataNode, fill_value: _Fill = 128, interp_type: _Interp = None
) -> Any:
    """Shears about the top left corner."""
    return _warp(data, fn.transforms.shear(shear=shear), fill_value, interp_type)


def _translate(
    data: DataNode, offset: DataNode, fill_value: _Fill = 128, interp_type: _Interp = None
) -> Any:
    """Shifts by a number of pixels."""
    return _warp(data, fn.transforms.translation(offset=offset), fill_value, interp_type)


def _translate_relative(
    data: DataNode,
    rel_offset: DataNode,
    shape: Any,
    fill_value: _Fill = 128,
    interp_type: _Interp = None,
) -> Any:
    """Shifts by a fraction of `shape`, which starts with the height and the width."""
    if not isinstance(shape, DataNode) and (np.ndim(shape) != 1 or len(shape) < 2):
        raise ArgumentError(f"'shape' must start with a height and a width, not {shape!r:.60}")
    return _translate(data, rel_offset * shape[1::-1], fill_value, interp_type)


_along_x = {"randomly_negate": True, "mag_to_param": warp_x_param}
_along_y = {"randomly_negate": True, "mag_to_param": warp_y_param}

shear_x = augmentation(_shear, name="shear_x", mag_range=(0, 0.3), **_along_x)
shear_y = augmentation(_shear, name="shear_y", mag_range=(0, 0.3), **_along_y)
translate_x = augmentation(_translate_relative, name="translate_x", mag_range=(0, 1), **_along_x)
translate_y = augmentation(_translate_relative, name="translate_y", mag_range=(0, 1), **_along_y)
translate_x_no_shape = augmentation(_translate, name="translate_x", mag_range=(0, 250), **_along_x)
translate_y_no_shape = augmentation(_translate, name="translate_y", mag_range=(0, 250), **_along_y)


@augmentation(mag_range=(0, 30), randomly_negate=True)
def rotate(
    data: DataNode,
    angle: DataNode,
    fill_value: _Fill = 128,
    interp_type: _Interp = None,
    rotate_keep_size: bool = True,
) -> Any:
    """Turns counter-clockwise about the centre, in degrees."""
    return fn.rotate(
        data,
        angle=angle,
        fill_value=fill_value,
        interp_type=interp_type,
        keep_size=rotate_keep_size,
    )


# Colour. Arithmetic on whole images stays in uint8, and floats are only for tables of 256 levels.


def _map_levels(data: DataNode, tables: DataNode) -> Any:
    return call("map_levels", [data, tables], {})


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def brightness(data: DataNode, parameter: DataNode) -> Any:
    """Multiplies by a factor."""
    return fn.brightness(data, brightness=parameter)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def contrast(data: DataNode, parameter: DataNode) -> Any:
    """Multiplies the distance from the mean grey by a factor."""
    means = fn.reductions.mean(data, axes=_HEIGHT_AND_WIDTH)
    grey = fn.reductions.sum(means * _LUMA, axes=-1)[..., newaxis, newaxis]
    return _map_levels(data, grey + parameter * (_LEVELS - grey))


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def color(data: DataNode, parameter: DataNode) -> Any:
    """Multiplies the saturation by a factor."""
    return fn.saturation(data, saturation=parameter)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=sharpness_kernel)
def sharpness(data: DataNode, kernel: DataNode) -> Any:
    """Sharpens or blurs with a 3x3 filter."""
    return fn.experimental.filter(data, kernel)


@augmentation(mag_range=(0, 4), mag_to_param=poster_mask_uint8, param_device="auto")
def posterize(data: DataNode, mask: DataNode) -> Any:
    """Keeps only the top bits."""
    return data & mask


@augmentation(mag_range=(256, 0), param_device="auto")
def solarize(data: DataNode, threshold: DataNode) -> Any:
    """Inverts the levels from the threshold up."""
    lowest = fn.cast(math.ceil(threshold), dtype=types.UINT8)
    flipped_bits = (threshold <= 255) * _ALL_BITS
    return data ^ ((data >= lowest) * flipped_bits)


@augmentation(mag_range=(0, 110), mag_to_param=solarize_add_shift, param_device="auto")
def solarize_add(data: DataNode, shift: DataNode) -> Any:
    """Raises the levels below 128."""
    return data + (data < np.uint8(128)) * shift


@augmentation
def invert(data: DataNode, _: None) -> Any:
    """Gives 255 minus each level."""
    return data ^ _ALL_BITS


@augmentation
def equalize(data: DataNode, _: None) -> Any:
    """Flattens the histogram of each channel."""
    return fn.experimental.equalize(data)


@augmentation
def auto_contrast(data: DataNode, _: None) -> Any:
    """Stretches each channel to run from 0 to 255, unless it has only one level."""
    low = fn.reductions.min(data, axes=_HEIGHT_AND_WIDTH)[..., newaxis]
    high = fn.reductions.max(data, axes=_HEIGHT_AND_WIDTH)[..., newaxis]
    span = high - low + 255 * (high == low)
    return _map_levels(data, (_LEVELS - low * (high > low)) * (255 / span))


@augmentation
def identity(data: DataNode, _: None) -> Any:
    """Changes nothing."""
    return data

"""Element types, image types and filters. The numbers are DALI's, and the C library's."""

import enum
from typing import Any

import numpy as np


class Member(enum.IntEnum):
    def __bool__(self) -> bool:
        return True  # `if dtype:` asks whether one was given.

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class DALIDataType(Member):
    NO_TYPE = -1
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11
    STRING = 12
    IMAGE_TYPE = 20
    DATA_TYPE = 21
    INTERP_TYPE = 22


class DALIImageType(Member):
    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


class DALIInterpType(Member):
    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5


BACKENDS = ("cpu", "mixed", "gpu")  # stk_backend

_CODES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?")
DTYPES: tuple[np.dtype[Any], ...] = tuple(np.dtype(code) for code in _CODES)


def to_numpy_type(dali_type: DALIDataType) -> type[np.generic]:
    """The NumPy scalar type of an element type."""
    if not 0 <= dali_type < len(DTYPES):
        raise ValueError(f"{dali_type} has no NumPy type")
    scalar_type: type[np.generic] = DTYPES[dali_type].type
    return scalar_type


def to_dali_type(framework_type: Any) -> DALIDataType:
    """The element type for a NumPy or PyTorch type, or for its name."""
    if isinstance(framework_type, DALIDataType):
        return framework_type
    name = str(framework_type)
    try:
        dtype = np.dtype(name[len("torch.") :] if name.startswith("torch.") else framework_type)
        return DALIDataType(DTYPES.index(dtype.newbyteorder("=")))
    except (TypeError, ValueError):
        raise TypeError(f"{framework_type!r} is not an element type") from None

"""Enumerations, constants, and what external sources are told."""

from stoker._base.exports import set_module
from stoker._graph.constant import ScalarConstant
from stoker._operators.nodes import Constant
from stoker._sources.info import BatchInfo, SampleInfo
from stoker._tensors.enums import (
    DALIDataType,
    DALIImageType,
    DALIInterpType,
    to_dali_type,
    to_numpy_type,
)

NO_TYPE = DALIDataType.NO_TYPE
UINT8 = DALIDataType.UINT8
UINT16 = DALIDataType.UINT16
UINT32 = DALIDataType.UINT32
UINT64 = DALIDataType.UINT64
INT8 = DALIDataType.INT8
INT16 = DALIDataType.INT16
INT32 = DALIDataType.INT32
INT64 = DALIDataType.INT64
FLOAT16 = DALIDataType.FLOAT16
FLOAT = DALIDataType.FLOAT
FLOAT64 = DALIDataType.FLOAT64
BOOL = DALIDataType.BOOL
STRING = DALIDataType.STRING
IMAGE_TYPE = DALIDataType.IMAGE_TYPE
DATA_TYPE = DALIDataType.DATA_TYPE
INTERP_TYPE = DALIDataType.INTERP_TYPE

RGB = DALIImageType.RGB
BGR = DALIImageType.BGR
GRAY = DALIImageType.GRAY
YCbCr = DALIImageType.YCbCr
ANY_DATA = DALIImageType.ANY_DATA

INTERP_NN = DALIInterpType.INTERP_NN
INTERP_LINEAR = DALIInterpType.INTERP_LINEAR
INTERP_CUBIC = DALIInterpType.INTERP_CUBIC
INTERP_LANCZOS3 = DALIInterpType.INTERP_LANCZOS3
INTERP_TRIANGULAR = DALIInterpType.INTERP_TRIANGULAR
INTERP_GAUSSIAN = DALIInterpType.INTERP_GAUSSIAN

NCHW = "CHW"
NHWC = "HWC"
NFCHW = "FCHW"
NFHWC = "FHWC"
SAME = ""

CPU_ONLY_DEVICE_ID = -99999


__all__ = [
    "BatchInfo",
    "Constant",
    "DALIDataType",
    "DALIImageType",
    "DALIInterpType",
    "SampleInfo",
    "ScalarConstant",
    "to_dali_type",
    "to_numpy_type",
]
__all__ += [name for name in dir() if name.isupper() or name == "YCbCr"]

set_module(__name__, DALIDataType, DALIImageType, DALIInterpType, to_dali_type, to_numpy_type)
set_module(__name__, BatchInfo, Constant, SampleInfo, ScalarConstant)

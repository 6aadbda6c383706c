"""Samples and batches, in the CPU's memory and in a GPU's."""

from stoker._base.exports import set_module
from stoker._tensors.cpu import TensorCPU, TensorListCPU
from stoker._tensors.gpu import TensorGPU, TensorListGPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]

set_module(__name__, TensorCPU, TensorGPU, TensorListCPU, TensorListGPU)

"""PyTorch's DataLoader, for torchvision's data sets and transforms, with the same pixels."""

from stoker._base.exports import set_module
from stoker.plugin.torchvision._loader import DataLoader, NotNativeWarning

__all__ = ["DataLoader", "NotNativeWarning"]

set_module(__name__, DataLoader, NotNativeWarning)

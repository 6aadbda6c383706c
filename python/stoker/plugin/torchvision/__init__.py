"""PyTorch's DataLoader, for torchvision's data sets and transforms, with the same pixels."""

from stoker.plugin.torchvision._loader import DataLoader, NotNativeWarning

__all__ = ["DataLoader", "NotNativeWarning"]

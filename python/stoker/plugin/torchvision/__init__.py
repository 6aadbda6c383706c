"""PyTorch's DataLoader at native speed, for any data set, with the same pixels."""

from stoker._base.exports import set_module
from stoker.plugin.torchvision._accelerate import accelerate
from stoker.plugin.torchvision._deferred.registry import apply_operator, register_transform
from stoker.plugin.torchvision._loader import DataLoader
from stoker.plugin.torchvision._report import NotNativeWarning

__all__ = ["DataLoader", "NotNativeWarning", "accelerate", "apply_operator", "register_transform"]

set_module(__name__, DataLoader, NotNativeWarning, accelerate, apply_operator, register_transform)

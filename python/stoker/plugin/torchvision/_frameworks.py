"""What the loader has to know of the frameworks that handle it. They offer no other way to tell."""

import abc
import sys

import torch
from torch.utils.data.dataloader import DataLoader as StockLoader


def _is_called_from(*packages: str) -> bool:
    """Of the loader's method that asks."""
    return bool(sys._getframe(3).f_globals.get("__name__", "").startswith(packages))


def is_rebuilding() -> bool:
    """Accelerate takes a loader apart, and builds one of PyTorch's from the pieces."""
    return _is_called_from("accelerate.")


def is_read_ahead() -> bool:
    """Lightning's Trainer holds one batch that it has not used, if a loader has no length."""
    return _is_called_from("lightning.pytorch.", "pytorch_lightning.")


class LoaderClass(abc.ABCMeta, type(StockLoader)):  # type: ignore[misc]
    """Once our class has been assigned to `torch.utils.data.DataLoader`, PyTorch's own loaders must
    still pass for instances of that. Otherwise Accelerate leaves them unsharded, in silence."""

    def __instancecheck__(cls, instance: object) -> bool:
        if cls is torch.utils.data.DataLoader:
            return isinstance(instance, StockLoader)
        return super().__instancecheck__(instance)

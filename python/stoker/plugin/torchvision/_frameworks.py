"""What the loader has to know of the frameworks that handle it."""

import abc

import torch
from torch.utils.data.dataloader import DataLoader as StockLoader


class LoaderClass(abc.ABCMeta, type(StockLoader)):  # type: ignore[misc]
    """Once our class has been assigned to `torch.utils.data.DataLoader`, PyTorch's own loaders must
    still pass for instances of that. Otherwise Accelerate leaves them unsharded, in silence."""

    def __instancecheck__(cls, instance: object) -> bool:
        if cls is torch.utils.data.DataLoader:
            return isinstance(instance, StockLoader)
        return super().__instancecheck__(instance)

"""Which framework is calling a loader. They offer no other way to tell. Each function is for a
loader's method to call directly."""

import sys


def _is_called_from(*packages: str) -> bool:
    return bool(sys._getframe(3).f_globals.get("__name__", "").startswith(packages))


def is_rebuilding() -> bool:
    """Accelerate takes a loader apart, and builds one of PyTorch's from the pieces."""
    return _is_called_from("accelerate.")


def is_read_ahead() -> bool:
    """Lightning's Trainer holds one batch that it has not used, if a loader has no length."""
    return _is_called_from("lightning.pytorch.", "pytorch_lightning.")


def wants_whole_length() -> bool:
    """Lightning counts the steps before a resumption itself, and keeps a length for all epochs."""
    return _is_called_from("lightning.", "lightning_fabric.", "pytorch_lightning.")

"""Deferred images: the program's own Python runs, and the work on pixels is recorded for later."""

from stoker.plugin.torchvision._deferred import compose, hugging_face, pillow, torchvision

__all__ = ["compose", "hugging_face", "pillow", "torchvision"]  # Each adds its twins to the hooks.

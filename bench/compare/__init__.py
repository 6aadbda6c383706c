"""Stoker against other loaders, on the same work."""

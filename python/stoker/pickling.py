"""The one function that Stoker's pickles name in place of its private classes."""

from stoker._base.exports import set_module
from stoker._base.records import restore

__all__ = ["restore"]

set_module(__name__, restore)

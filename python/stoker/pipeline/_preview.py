"""A picture of a batch."""

import os
from dataclasses import dataclass, field

from stoker._base.paths import local_path


@dataclass(frozen=True)
class Preview:
    """A contact sheet, which a notebook shows. `caption` says how values became colours."""

    png: bytes = field(repr=False)
    caption: str

    def _repr_png_(self) -> bytes:
        return self.png

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as a PNG file."""
        local_path(path).write_bytes(self.png)

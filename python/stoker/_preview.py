"""A contact sheet, as a notebook or a file wants it."""

from __future__ import annotations

import os
from pathlib import Path


class Preview:
    """A picture of some samples. A notebook displays it, and `png` has its file's bytes."""

    def __init__(self, png: bytes) -> None:
        self.png = png

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f"a preview is a PNG file, so its name must end in .png, got {os.fspath(path)!r}")
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

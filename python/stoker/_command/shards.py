"""Writes WebDataset shards. The same samples always give the same bytes."""

from __future__ import annotations

import io
import itertools
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path

Sample = tuple[str, dict[str, bytes]]


def _write_one(path: Path, samples: Iterator[Sample], size: float) -> int:
    count = 0
    with path.open("wb") as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for key, members in samples:
                for extension, content in members.items():
                    header = tarfile.TarInfo(f"{key}.{extension}")
                    header.size = len(content)
                    archive.addfile(header, io.BytesIO(content))
                count += 1
                if file.tell() >= size:
                    break
        file.flush()
        os.fsync(file.fileno())
    return count


def write(folder: Path, split: str, samples: Iterator[Sample], size: float) -> list[int]:
    """Gives each shard's count of samples. A shard ends with the sample that takes it to `size` bytes."""
    counts: list[int] = []
    for first in samples:
        path = folder / f"{split}-{len(counts):06}.tar"
        counts.append(_write_one(path, itertools.chain([first], samples), size))
    return counts

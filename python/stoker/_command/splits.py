"""Finds the Parquet files of a Hugging Face set, and the split that each belongs to."""

from __future__ import annotations

import re
from pathlib import Path

from stoker._library import Error

# As in train-00003-of-00010-5a1c.parquet, train_3.parquet or train/0003.parquet.
_NUMBERED = re.compile(r"(?:^|[-_.])\d+-of-\d+.*|(?:^|[-_])\d+$|-\d{5}-.*")
_PART = re.compile(r"\d+-of-(\d+)")


def _files_in(source: str) -> list[Path]:
    if "://" in source:
        raise Error("Parquet files are read from a disk; download the set first")
    root = Path(source)
    if not root.is_dir():
        return [root]
    found = [
        path
        for path in root.rglob("*")
        if path.suffix.lower() == ".parquet"
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    if not found:
        raise Error(f"{root}: it has no .parquet files")
    return found


def _in_order_of_numbers(path: Path) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", str(path), re.ASCII)]


def _split_of(path: Path) -> str:
    return _NUMBERED.sub("", path.stem, count=1) or path.absolute().parent.name.removeprefix("partial-")


def find(sources: list[str], split: str | None) -> dict[str, list[Path]]:
    """Each split's files, in order. With `split`, they all belong to that."""
    splits: dict[str, list[Path]] = {}
    unique = {path.absolute(): path for source in sources for path in _files_in(source)}
    for path in sorted(unique.values(), key=_in_order_of_numbers):
        name = _split_of(path) if split is None else split
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise Error(f"{path}: {name!r} cannot be the name of a split; give one with --split")
        files = splits.setdefault(name, [])
        if split is None and files and files[0].absolute().parent != path.absolute().parent:
            raise Error(
                f"both {files[0].parent} and {path.parent} have files of the split {name!r}. If they are different "
                "configurations, name one of them; to join them, give --split"
            )
        files.append(path)
    return splits


def shortfall(files: list[Path]) -> str | None:
    """What to say if the files' names show that there should be more of them."""
    part = _PART.search(files[0].name)
    if part and len(files) < int(part[1]):
        return f"{files[0]} is one of {int(part[1])} files, and only {len(files)} of them were found"
    return None

"""`python -m stoker parquet`: a Hugging Face set as shards. All of them appear at once, or none."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stoker._command import columns, shards, splits
from stoker._command.columns import Columns, Unsuitable
from stoker._command.index import write_manifest
from stoker._library import Error

_ROWS_AT_ONCE = 64
_READ_BYTES = 1 << 20
_LFS_POINTER = b"version https://git-lfs"


def _say(text: str) -> None:
    print(f"stoker: {text}", file=sys.stderr)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    """Gives a ParquetFile, and names it in any failure."""
    try:
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise Unsuitable("it is only a Git LFS pointer; run `git lfs pull`")
            yield pq.ParquetFile(file, buffer_size=_READ_BYTES, pre_buffer=False)
    except (Unsuitable, pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Error(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _columns_of(files: list[Path], given: argparse.Namespace) -> dict[Path, Columns]:
    """A test set may lack labels. Otherwise all must agree, or one number would mean several classes."""
    found = {}
    for path in files:
        with _reading(path) as file:
            found[path] = columns.choose(file.schema_arrow, given.image, given.label, given.no_label, given.drop)
    meanings = {(it.label, it.has_text_labels, it.classes): path for path, it in found.items() if it.label}
    if len(meanings) > 1:
        first, second, *_ = meanings.values()
        raise Error(f"{first} and {second} have different classes; convert each set by itself")
    return found


def _classes_of(found: dict[Path, Columns]) -> list[str]:
    """Labels that are text are numbered in sorted order, as the folders of an image folder are."""
    texts: set[str | None] = set()
    for path, chosen in found.items():
        if chosen.classes:
            return list(chosen.classes)
        if chosen.has_text_labels:
            with _reading(path) as file:
                for batch in file.iter_batches(columns=[chosen.label]):
                    texts.update(batch.column(0).to_pylist())
    return sorted(text for text in texts if text)


def _write_classes(folder: Path, classes: list[str]) -> None:
    for name in classes:
        if not name.strip() or any(it in name for it in "\r\n\0"):
            raise Error(f"the class {name!r} cannot be a line of classes.txt; convert with --no-label")
    if classes:
        (folder / "classes.txt").write_bytes("".join(f"{name}\n" for name in classes).encode())


def _rows(path: Path, chosen: Columns) -> Iterator[dict[str, Any]]:
    with _reading(path) as file:
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=chosen.names()):
            yield from batch.to_pylist()


def _samples(
    files: dict[Path, Columns], numbers: dict[str, int], skips: bool, tally: Counter[str]
) -> Iterator[shards.Sample]:
    """A sample's key is its row's number in the split."""
    for place, (path, chosen) in enumerate(files.items(), 1):
        _say(f"reading {path} ({place} of {len(files)})")
        for number, row in enumerate(_rows(path, chosen)):
            tally["rows"] += 1
            try:
                members = chosen.members(row, numbers)
            except Unsuitable as error:
                if not skips:
                    raise Error(f"{path}: row {number}: {error}") from None
                _say(f"skipped {path}: row {number}: {error}")
                continue
            tally["unlabelled"] += "cls" not in members
            yield f"{tally['rows'] - 1:08}", members


def _write_split(
    folder: Path, split: str, files: dict[Path, Columns], classes: list[str], given: argparse.Namespace
) -> str:
    tally: Counter[str] = Counter()
    numbers = {name: number for number, name in enumerate(classes)}
    samples = _samples(files, numbers, given.on_error == "skip", tally)
    counts = shards.write(folder, split, samples, given.shard_megabytes * 1e6)
    if not counts:
        raise Error(f"{next(iter(files))}: the split {split!r} has no rows to write")
    pattern = f"{split}-{{000000..{len(counts) - 1:06}}}.tar" if len(counts) > 1 else f"{split}-000000.tar"
    unlabelled = f", {tally['unlabelled']} of them without a label" if tally["unlabelled"] else ""
    return f"Wrote {sum(counts)} of {tally['rows']} rows to {given.output / pattern}{unlabelled}"


def convert(given: argparse.Namespace) -> str:
    """Gives a line for each split."""
    output: Path = given.output
    if output.exists() or output.is_symlink():
        raise Error(f"{output} exists; give --output a new folder")
    found = splits.find(given.sources, given.split)
    chosen = _columns_of([path for files in found.values() for path in files], given)
    classes, lines = _classes_of(chosen), []
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{output.name}.stoker-parquet-", dir=output.parent) as hidden:
        draft = Path(hidden, "draft")  # The hidden folder itself is private to its owner.
        draft.mkdir()
        _write_classes(draft, classes)
        for split, files in found.items():
            if shortfall := splits.shortfall(files):
                _say(shortfall)
            lines.append(_write_split(draft, split, {path: chosen[path] for path in files}, classes, given))
        write_manifest([str(draft)])
        draft.rename(output)
    return "\n".join(lines)

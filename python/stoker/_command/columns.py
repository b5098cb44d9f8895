"""What the columns of a Parquet file mean, and how a row becomes the members of a sample."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

_SIGNATURES = {
    "jpg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "tif": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM....\0\0\0\0",
    "ppm": rb"P[1-6]\s",
}


class Unsuitable(Exception):
    """A file or a row that cannot be converted. Whoever catches it says which."""


def _is_bytes(kind: Any) -> bool:
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)


def _is_file(kind: Any) -> bool:
    """Hugging Face stores a picture or a sound as its bytes and its path."""
    return _is_bytes(kind) or (pa.types.is_struct(kind) and {it.name for it in kind} == {"bytes", "path"})


def _holds_bytes(kind: Any) -> bool:
    return _is_bytes(kind) or any(_holds_bytes(kind.field(i).type) for i in range(kind.num_fields))


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _features(schema: Any) -> dict[str, dict[str, Any]]:
    """What the `datasets` library has noted about the columns, if it wrote the file."""
    try:
        noted = json.loads((schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {}).get("features") or {}
        return {name: feature for name, feature in noted.items() if isinstance(feature, dict)}
    except (ValueError, AttributeError) as error:
        raise Unsuitable(f"its description of the features is damaged: {error}") from None


def _file_of(value: Any) -> tuple[bytes | None, str | None]:
    """The bytes, and the extension that they or else their path call for."""
    content, path = (value["bytes"], value["path"]) if isinstance(value, dict) else (value, None)
    if content is None and path:
        raise Unsuitable("it has a file's path in place of its bytes; save the set with its files embedded")
    known = (it for it, signature in _SIGNATURES.items() if re.match(signature, content or b"", re.DOTALL))
    suffix = PurePosixPath(path or "").suffix[1:].lower()
    return content, next(known, suffix if re.fullmatch(r"[a-z0-9]{1,8}", suffix) else None)


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Columns:
    image: str
    label: str | None
    has_text_labels: bool
    classes: tuple[str, ...] | None
    files: dict[str, str]  # The other columns of bytes, each with its name in a member's extension.
    values: tuple[str, ...]

    def names(self) -> list[str]:
        return [self.image, *([self.label] if self.label else []), *self.files, *self.values]

    def members(self, row: dict[str, Any], numbers: dict[str, int]) -> dict[str, bytes]:
        """By extension. `numbers` has the classes of labels that are text."""
        picture, extension = _file_of(row[self.image])
        if not picture:
            raise Unsuitable(f"its {self.image!r} is empty")
        if not extension or extension in ("cls", "json"):
            raise Unsuitable(f"its {self.image!r} is in no known format of pictures")
        members = {extension: picture}
        label = row[self.label] if self.label else None
        label = numbers.get(label) if isinstance(label, str) else label
        if label is not None and self.classes and label >= len(self.classes):
            raise Unsuitable(f"its {self.label!r} is {label}, but there are only {len(self.classes)} classes")
        if label is not None and label >= 0:  # Test sets have -1.
            members["cls"] = b"%d" % label
        for column, name in self.files.items():
            content, extension = _file_of(row[column])
            if content is not None:
                members[f"{name}.{extension or 'bin'}"] = content
        if self.values:
            values = {column: _plain(row[column]) for column in self.values}
            members["json"] = json.dumps(values, ensure_ascii=False, default=str).encode()
        return members


def _choose_image(kinds: dict[str, Any], features: dict[str, dict[str, Any]], wanted: str | None) -> str:
    files = [name for name, kind in kinds.items() if _is_file(kind)]
    images = [name for name in files if features.get(name, {}).get("_type") == "Image"]
    images = images or [name for name in files if features.get(name, {}).get("_type") in (None, "Value")]
    if wanted is not None and wanted not in files:
        raise Unsuitable(f"its column {wanted!r} holds {kinds[wanted]}, and not pictures")
    if wanted is None and not images:
        raise Unsuitable(f"none of its columns holds pictures: it has {', '.join(kinds)}")
    return wanted or ("image" if "image" in images else images[0])


def _choose_label(kinds: dict[str, Any], features: dict[str, dict[str, Any]], wanted: str | None) -> str | None:
    possible = [name for name, kind in kinds.items() if pa.types.is_integer(kind) or _is_text(kind)]
    if wanted is not None and wanted not in possible:
        raise Unsuitable(f"its column {wanted!r} holds {kinds[wanted]}, and a label is a whole number or a text")
    declared = [name for name in possible if features.get(name, {}).get("_type") == "ClassLabel"]
    found = [wanted] if wanted else declared or [name for name in possible if name in ("label", "labels")]
    if len(found) > 1:
        raise Unsuitable(f"it has the labels {', '.join(found)}; choose one with --label")
    return found[0] if found else None


def choose(schema: Any, image: str | None, label: str | None, no_label: bool, dropped: list[str]) -> Columns:
    kinds = {it.name: it.type for it in schema if it.name not in dropped}
    for name in (image, label):
        if name is not None and name not in kinds:
            raise Unsuitable(f"it has no column {name!r}, only {', '.join(kinds)}")
    for name in dropped:
        if name not in schema.names:
            raise Unsuitable(f"it has no column {name!r} to drop, only {', '.join(schema.names)}")
    features = _features(schema)
    image = _choose_image(kinds, features, image)
    label = None if no_label else _choose_label(kinds, features, label)
    others = [name for name in kinds if name not in (image, label)]
    files = {name: re.sub(r"[^a-z0-9_-]", "_", name.lower()) for name in others if _is_file(kinds[name])}
    if len(set(files.values())) < len(files):
        raise Unsuitable(f"some of the columns {', '.join(files)} would give members of one name; use --drop")
    values = tuple(name for name in others if name not in files)
    for name in values:
        if _holds_bytes(kinds[name]):
            raise Unsuitable(f"its column {name!r} has bytes inside {kinds[name]}; leave it out with --drop")
    has_text_labels = label is not None and _is_text(kinds[label])
    names = None if label is None or has_text_labels else features.get(label, {}).get("names")
    return Columns(image, label, has_text_labels, tuple(map(str, names)) if names else None, files, values)

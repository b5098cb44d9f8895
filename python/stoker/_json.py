"""Values on their way to and from Lua. Strings are bytes there, and are mapped as file names are."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any, Callable

from stoker._description import Transform


def _plain(value: Any) -> Any:
    if isinstance(value, (os.PathLike, bytes)):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Transform):
        return value.describe()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a loader's settings must be plain data, got {type(value).__name__}")


def encode(value: Any) -> bytes:
    return os.fsencode(json.dumps(value, default=_plain, ensure_ascii=False, allow_nan=False))


def decode(text: bytes, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    return json.loads(os.fsdecode(text), object_hook=object_hook)

"""Values for a loader's `sampler`. The drawing is done by the Lua samplers of the same names."""

from __future__ import annotations

from typing import Any


def weighted(weights: Any, *, count: int | None = None, replacement: bool = True) -> dict[str, Any]:
    """Draws each sample with a chance in proportion to its weight. `weights` is a list or an array."""
    return {"kind": "weighted", "values": weights, "count": count, "replacement": replacement}


def class_balanced(labels: Any = None, *, count: int | None = None, replacement: bool = True) -> dict[str, Any]:
    """Draws every class equally often, on average. The labels are by default the dataset's own."""
    return {"kind": "class_balanced", "values": labels, "count": count, "replacement": replacement}

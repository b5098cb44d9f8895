"""The library's transforms, with torchvision's signatures, as descriptions for a loader's `transform` setting.

The classes are made from the Lua library's own definitions, which the build writes out.
"""

from __future__ import annotations

import enum
import inspect
import json
from typing import Any

from stoker._description import WAYS_OUT, ImpliedInteger, ImpliedText, Transform
from stoker._library import FOLDER

_SIGNATURES: dict[str, list[dict[str, Any]]] = json.loads((FOLDER.parent / "share/transforms.json").read_bytes())


def _parameter(rule: dict[str, Any]) -> inspect.Parameter:
    default = inspect.Parameter.empty if rule.get("required") else rule.get("default")
    if "implied" in rule:
        default = (ImpliedText if isinstance(rule["implied"], str) else ImpliedInteger)(rule["implied"])
    return inspect.Parameter(
        rule["name"],
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=tuple(default) if isinstance(default, list) else default,
    )


def _define(name: str, rules: list[dict[str, Any]]) -> type:
    members = {
        "__module__": __name__,
        "__doc__": f"Describes the step {name}, which stoker's reference of transforms explains.",
        "__signature__": inspect.Signature([_parameter(rule) for rule in rules]),
        "_steps": tuple(rule["name"] for rule in rules if "holds" in rule),
    }
    return type(name, (Transform,), members)


_FILTERS = next(rule["one_of"] for rule in _SIGNATURES["Resize"] if rule["name"] == "interpolation")
_MODES = {name.upper().replace("-", "_"): name for name in _FILTERS} | {"NEAREST_EXACT": "nearest"}
InterpolationMode: Any = enum.Enum("InterpolationMode", _MODES, module=__name__, type=str)  # type: ignore[misc]
_POLICIES = {name.upper(): name for name in _SIGNATURES["AutoAugment"][0]["one_of"]}
AutoAugmentPolicy: Any = enum.Enum("AutoAugmentPolicy", _POLICIES, module=__name__, type=str)  # type: ignore[misc]
_CHANGES_OF_TYPE = ("PILToTensor", "ToImage", "ToPILImage", "ToPureTensor")

globals().update({name: _define(name, rules) for name, rules in _SIGNATURES.items()})
__all__ = ["AutoAugmentPolicy", "InterpolationMode", "Transform"]
__all__ += sorted(_SIGNATURES)


def __getattr__(name: str) -> type[Transform]:
    if name in _CHANGES_OF_TYPE:
        raise AttributeError(
            f"{name} only changes a Python type, and an image becomes a tensor in its batch; leave it out"
        )
    raise AttributeError(
        f"stoker.transforms has no {name}, and stoker's native threads cannot run Python code. "
        f"If you need that step, {WAYS_OUT}"
    )

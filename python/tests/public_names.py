"""Describes the package's public names. Run as a program, it prints them for a release's record."""

import enum
import inspect
import json
from operator import attrgetter

import stoker

PROTOCOLS = {"__array__", "__dlpack__", "__dlpack_device__", "__enter__", "__init__", "__iter__", "__len__"}


def describe(value):
    about = {}
    if inspect.isclass(value):
        about["bases"] = [base.__name__ for base in value.__mro__ if base.__module__ == "builtins"]
    if inspect.isfunction(value) or inspect.ismethod(value) or value in stoker.transforms.Transform.__subclasses__():
        about["parameters"] = [
            {"name": it.name, "kind": it.kind.name, "default": None if it.default is it.empty else repr(it.default)}
            for it in inspect.signature(value).parameters.values()
        ]
    return about


def members(owner):
    if isinstance(owner, enum.EnumMeta):
        return list(owner.__members__)
    if inspect.isclass(owner):
        return [name for name in vars(owner) if name in PROTOCOLS or not name.startswith("_")]
    if not inspect.ismodule(owner):
        return []
    own = [name for name, value in vars(owner).items() if getattr(value, "__module__", None) == owner.__name__]
    return getattr(owner, "__all__", [name for name in own if not name.startswith("_")])


def public_names():
    names = {}
    paths = [*stoker.__all__, "__version__", "torch"]
    for path in paths:
        value = attrgetter(path)(stoker)
        names[path] = describe(value)
        paths.extend(f"{path}.{member}" for member in members(value))
    names.pop("Tensor.__init__", None)  # Only the package makes tensors.
    return names


if __name__ == "__main__":
    lines = [f"  {json.dumps(name)}: {json.dumps(about)}" for name, about in sorted(public_names().items())]
    print("{\n" + ",\n".join(lines) + "\n}")

"""Describes the package's public names. Run as a program, it prints them for a release's record."""

import inspect
import json

import stoker

PROTOCOLS = {"__array__", "__dlpack__", "__dlpack_device__", "__enter__", "__init__", "__iter__", "__len__"}


def describe(value):
    if inspect.isclass(value):
        return {"bases": [base.__name__ for base in value.__mro__ if base.__module__ == "builtins"]}
    if not inspect.isfunction(value):
        return {}
    return {
        "parameters": [
            {"name": it.name, "kind": it.kind.name, "default": None if it.default is it.empty else repr(it.default)}
            for it in inspect.signature(value).parameters.values()
        ]
    }


def public_names():
    names = {}
    for name in stoker.__all__:
        owner = getattr(stoker, name)
        names[name] = describe(owner)
        for member, value in vars(owner).items():
            is_own = inspect.isclass(owner) or getattr(value, "__module__", None) == owner.__name__
            if is_own and (member in PROTOCOLS or not member.startswith("_")):
                names[f"{name}.{member}"] = describe(value)
    names.pop("Tensor.__init__", None)  # Only the package makes tensors.
    return names


if __name__ == "__main__":
    lines = [f"  {json.dumps(name)}: {json.dumps(about)}" for name, about in sorted(public_names().items())]
    print("{\n" + ",\n".join(lines) + "\n}")

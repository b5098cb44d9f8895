"""A transform as plain data, which the loader's workers turn into the library's own."""

from __future__ import annotations

import enum
import inspect
from typing import Any, ClassVar, NoReturn

WAYS_OUT = (
    "apply it to each batch in the training loop; or write the step in Lua, in the preprocess method "
    "of a script, which Loader.from_source takes as text"
)

# Pillow's numbers for its filters, which torchvision takes too, and torchvision's name for Pillow's nearest.
_FILTER_NAMES = {
    0: "nearest",
    1: "lanczos",
    2: "bilinear",
    3: "bicubic",
    4: "box",
    5: "hamming",
    "nearest-exact": "nearest",
}


def _kind_name(kind: Any) -> Any:
    """torchvision's keys for a fill are classes, such as tv_tensors.Mask."""
    name = kind.__name__.lower() if isinstance(kind, type) else kind
    return "image" if name in ("tensor", "video") else name


class Implied:
    """A default that is left for Lua to apply, since a step depends on whether the argument was given."""


class ImpliedText(Implied, str):
    pass


class ImpliedInteger(Implied, int):
    pass


def _plain(name: str, value: Any) -> Any:
    """An argument that torchvision's users give as an enumeration or as PyTorch's type, in Lua's words."""
    if isinstance(value, Implied):
        return None
    if isinstance(value, enum.Enum):
        value = value.value
    if name == "interpolation":
        return _FILTER_NAMES.get(value, value)
    if name == "fill" and isinstance(value, dict):
        return {_kind_name(kind): fill for kind, fill in value.items()}
    if name == "dtype" and value is not None:
        return getattr(value, "__name__", str(value)).removeprefix("torch.")
    if name == "labels_getter" and callable(value):
        raise TypeError("labels_getter cannot be Python code, which stoker's threads do not run: give the labels' key")
    return value


def check_steps(steps: Any) -> None:
    """Raises if a recipe holds Python code."""
    if isinstance(steps, (list, tuple)):
        for step in steps:
            check_steps(step)
    elif callable(steps) and not isinstance(steps, Transform):
        name = getattr(steps, "__name__", type(steps).__name__)
        if isinstance(steps, type) and issubclass(steps, Transform):
            raise TypeError(f"{name} is a class, not a transform: write {name}(...)")
        raise TypeError(
            f"{name} (from {getattr(steps, '__module__', 'Python')}) is Python code, which stoker's native threads "
            "cannot run. Use the transforms in stoker.transforms, which have torchvision's names and arguments; "
            f"or {WAYS_OUT}"
        )


class Transform:
    """The base of the classes in stoker.transforms. The arguments are attributes."""

    __signature__: ClassVar[inspect.Signature]
    _steps: ClassVar[tuple[str, ...]]  # The parameters that hold other transforms.

    def __init__(self, *arguments: Any, **named: Any) -> None:
        try:
            bound = self.__signature__.bind(*arguments, **named)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        bound.apply_defaults()
        vars(self).update(bound.arguments)
        self.describe()

    def describe(self) -> dict[str, Any]:
        """The table that Lua's `transform` setting takes for this step."""
        given = {name: _plain(name, getattr(self, name)) for name in self.__signature__.parameters}
        check_steps([given[name] for name in self._steps])
        for name in ("labels_getter", "clamping_mode"):  # These take None for "none", where Lua's nil is the default.
            if getattr(self, name, False) is None and self.__signature__.parameters[name].default is not None:
                given[name] = False
        return {"name": type(self).__name__, **given}

    def __call__(self, *_values: Any) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__} only describes a step: give it to a stoker loader as transform=, "
            "and see what it does with loader.sample(i)"
        )

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__signature__.parameters)
        return f"{type(self).__name__}({arguments})"

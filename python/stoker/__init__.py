"""stoker's multithreaded data loader, for PyTorch and NumPy. Indices, labels and epochs count from 0."""

import importlib
from types import ModuleType

from stoker import _library, samplers, transforms
from stoker._batch import Batch
from stoker._library import Error
from stoker._loader import Loader
from stoker._preview import Preview
from stoker._tensor import Tensor

__all__ = ["Batch", "Error", "Loader", "Preview", "Tensor", "samplers", "transforms"]
__version__: str = _library.version().decode()


def __getattr__(name: str) -> ModuleType:
    """stoker.torch imports PyTorch, so it waits until it is wanted."""
    if name != "torch":
        raise AttributeError(f"module 'stoker' has no attribute {name!r}")
    return importlib.import_module("stoker.torch")

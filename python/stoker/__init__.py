"""stoker's multithreaded data loader, for PyTorch and NumPy. Indices, labels and epochs count from 0."""

from stoker import samplers
from stoker._library import Error
from stoker._loader import Batch, Loader
from stoker._tensor import Tensor

__all__ = ["Batch", "Error", "Loader", "Tensor", "samplers"]

"""stoker as a PyTorch DataLoader, for Lightning, Accelerate and plain training loops."""

from stoker.torch._data_loader import DataLoader

__all__ = ["DataLoader"]

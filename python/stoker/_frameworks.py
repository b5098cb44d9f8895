"""What the training frameworks in this process are doing. Nothing here imports one.

Lightning and Accelerate tell a loader nothing of themselves, so their objects are looked for among its callers.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any


def _caller_in(*modules: str) -> Any:
    """The object of the nearest running method that is defined in one of these modules."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_globals.get("__name__") in modules and "self" in frame.f_locals:
            return frame.f_locals["self"]
        frame = frame.f_back
    return None


def _caller_in_lightning(module: str) -> Any:
    return _caller_in(f"lightning.pytorch.{module}", f"pytorch_lightning.{module}")


def lightning_trainer() -> Any:
    return _caller_in_lightning("trainer.trainer")


def is_lightning_fetching() -> bool:
    """Whether Lightning asks for its next step's batch, rather than a hook for one of its own."""
    return _caller_in_lightning("loops.fetchers") is not None


def is_fabric_calling() -> bool:
    return type(_caller_in("lightning.fabric.wrappers", "lightning_fabric.wrappers")).__name__ == "_FabricDataLoader"


def calling_accelerator() -> Any:
    return _caller_in("accelerate.accelerator")


def has_accelerator() -> bool:
    state = sys.modules.get("accelerate.state")
    return bool(state and state.PartialState._shared_state)


def process_group() -> tuple[int, int] | None:
    """The rank and the world size, once torch.distributed has started."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None

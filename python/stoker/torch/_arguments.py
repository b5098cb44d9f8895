"""From the arguments of PyTorch's DataLoader to a loader's settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch.utils import data

from stoker import samplers

# These concern worker processes, of which there are none, or allow an order that is never needed.
_WITHOUT_EFFECT = ("in_order", "multiprocessing_context", "persistent_workers", "pin_memory_device", "worker_init_fn")
_REFUSED = {
    "batch_sampler": "use batch_size with sampler, group_by_aspect or buckets",
    "collate_fn": "use fields to pad, join, list or rename a key, or the script's postprocess",
    "framework": "its batches are always PyTorch's tensors",
}


class _FixedOrder:
    def __init__(self, indices: Sequence[int]) -> None:
        self._indices = [int(index) for index in indices]

    def __call__(self, _epoch: int, _size: int) -> list[int]:
        return self._indices


def _order(sampler: Any) -> dict[str, Any]:
    """Other samplers of PyTorch draw from generators that ranks do not share and a state does not hold."""
    if sampler is None:
        return {}
    if callable(sampler) or isinstance(sampler, (dict, str)):
        return {"sampler": sampler}
    if type(sampler) is data.SequentialSampler:
        return {"sampler": _FixedOrder(range(len(sampler)))}
    if type(sampler) is data.WeightedRandomSampler:
        return {"sampler": samplers.weighted(sampler.weights, count=len(sampler), replacement=sampler.replacement)}
    if isinstance(sampler, Sequence) or hasattr(sampler, "tolist"):
        return {"sampler": _FixedOrder(sampler)}
    raise TypeError(
        f"stoker cannot repeat or resume the order of a {type(sampler).__name__}. Ranks need no sampler, and "
        "shuffle=True gives a random order; or pass a list of indices, or a function from (epoch, size) to indices"
    )


def _renamed(settings: dict[str, Any], own: str, theirs: str, value: Any) -> None:
    if own in settings:
        raise TypeError(f"{theirs} is another name for {own}, so give only one")
    settings[own] = value


def to_settings(arguments: dict[str, Any]) -> dict[str, Any]:
    if arguments["batch_size"] is None:
        raise TypeError("batch_size cannot be None; loader.sample(i) gives a sample by itself")
    settings = {name: value for name, value in arguments.items() if value is not None and name not in _WITHOUT_EFFECT}
    for name, advice in _REFUSED.items():
        if settings.pop(name, None) not in (None, "torch", data.default_collate):
            raise TypeError(f"stoker.torch.DataLoader takes no {name}: {advice}")
    if "num_workers" in settings:
        _renamed(settings, "threads", "num_workers", settings.pop("num_workers"))
    if "prefetch_factor" in settings:
        ahead = settings.pop("prefetch_factor") * max(settings.get("threads", 1), 1)
        _renamed(settings, "prefetch", "prefetch_factor", ahead)
    if "generator" in settings:
        _renamed(settings, "seed", "generator", settings.pop("generator").initial_seed() % 2**53)
    if settings.get("timeout") == 0:
        del settings["timeout"]
    settings.update(_order(settings.pop("sampler", None)))
    return settings

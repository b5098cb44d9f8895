"""Which share of each epoch this process loads, and in what form its framework needs that."""

from __future__ import annotations

from typing import Any

from stoker import _frameworks
from stoker._library import Error


def _ranks(settings: dict[str, Any], trainer: Any, is_iterating: bool) -> dict[str, Any]:
    if "world_size" in settings or "rank" in settings:
        return {"rank": settings.get("rank", 0), "world_size": settings.get("world_size", 1)}
    group = _frameworks.process_group()
    if settings.get("distributed") is False:
        group = (0, 1)
    elif trainer:  # Its strategy may give several processes one share.
        shares = trainer.distributed_sampler_kwargs or {"rank": 0, "num_replicas": 1}
        group = (shares["rank"], shares["num_replicas"])
    elif settings.get("distributed") and is_iterating and not group and not _frameworks.has_accelerator():
        return {"distributed": True}
    rank, world_size = group or (0, 1)
    return {"rank": rank, "world_size": world_size}


def _is_grouped(settings: dict[str, Any]) -> bool:
    return any(
        settings.get(name) is not None and settings[name] is not False for name in ("group_by_aspect", "buckets")
    )


def _for_lightning_evaluation(settings: dict[str, Any], size: int, world_size: int, trainer: Any) -> dict[str, Any]:
    """Lightning counts whatever it is given, so there must be no padding."""
    may_differ = _is_grouped(settings) or (size % world_size and (settings["batch_size"] == 1 or size < world_size))
    if may_differ and type(trainer.strategy).__name__ != "DDPStrategy":
        raise Error(
            f"without padding, the ranks may take different numbers of evaluation steps, which would hang "
            f"{type(trainer.strategy).__name__}; pass even_shards=True, and leave out those in batch.info.repeated"
        )
    return {"even_shards": False, "even_steps": True}


def _for_accelerate(settings: dict[str, Any], is_shuffled: bool) -> dict[str, Any]:
    """gather_for_metrics cuts the end off the last step's samples, so any padding must lie there."""
    if not _is_grouped(settings) and "shuffle_window" not in settings and settings.get("shard", "batches") == "batches":
        return {"shard": "batches"} if settings.get("even_shards", True) else {}
    if not is_shuffled and "even_shards" not in settings:
        raise Error(
            "with buckets, group_by_aspect or shard, Accelerate's gather_for_metrics cannot tell padding from "
            "samples; pass even_shards=True, use accelerate.utils.gather_object, and leave out those in "
            "batch.info.repeated"
        )
    return {}


def find(settings: dict[str, Any], size: int, is_shuffled: bool, *, is_iterating: bool) -> dict[str, Any]:
    """The settings to rearrange a loader by, for the caller and its process as they are now."""
    trainer = _frameworks.lightning_trainer()
    placement = _ranks(settings, trainer, is_iterating)
    world_size = placement.get("world_size", 1)
    if world_size == 1 or settings.get("drop_last") or "iterations" in settings:
        return placement
    if trainer and (trainer.evaluating or trainer.sanity_checking or trainer.predicting):
        if "even_shards" not in settings:
            placement |= _for_lightning_evaluation(settings, size, world_size, trainer)
    elif not trainer and _frameworks.has_accelerator():
        placement |= _for_accelerate(settings, is_shuffled)
    return placement


def check_accelerator(accelerator: Any, settings: dict[str, Any]) -> None:
    """Raises if it would divide an ordinary DataLoader in a way that we do not."""
    if accelerator.num_processes == 1 or "world_size" in settings:
        return
    if accelerator.split_batches:
        raise Error("stoker's batch_size is for each rank: turn split_batches off, and divide it by num_processes")
    parallelism = getattr(accelerator, "parallelism_config", None)
    if parallelism and parallelism.non_data_parallel_size > 1:
        raise Error(
            "some of Accelerate's processes must share their batches: pass the data-parallel rank and world_size"
        )

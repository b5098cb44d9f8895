"""Keeps a loader in step with Lightning's fit loop, which loses its place in several ways when it resumes."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Mapping
from typing import Any

from stoker._library import Error
from stoker.torch._feed import Feed, Loop, Run, is_mid_epoch

# How each trainer numbers its epochs. That outlasts a loader, which a trainer may replace at any epoch.
_loops: weakref.WeakKeyDictionary[Any, Loop] = weakref.WeakKeyDictionary()


def load_state(trainer: Any, feed: Feed, state: Mapping[str, Any]) -> None:
    """Between epochs the batch size may change, as Lightning's Tuner needs."""
    if "settings" in state and not (is_mid_epoch(state) or state["settings"]["iterations"]):
        state = {**state, "settings": {**state["settings"], "batch_size": str(feed.settings["batch_size"])}}
    feed.load_state_dict(state)
    _loops[trainer] = Loop(**state.get("loop", {}))


def load_left_states(trainer: Any) -> None:
    """Lightning loads no state after `estimated_stepping_batches`, or if it takes the saved epoch to be over."""
    fit = trainer.fit_loop
    states = getattr(fit, "_combined_loader_states_to_load", [])  # Before 2.2, Lightning saves none.
    ours = [state for state in states if "shift" in state.get("loop", ())]
    if not (ours and trainer.training and fit._combined_loader):
        return
    batches = fit.epoch_loop.batch_progress
    if fit.restarting or ours[0]["settings"]["iterations"]:
        fit._combined_loader._load_state_dicts(states)
    elif batches.current.ready and not batches.is_last_batch:
        raise Error(
            "this checkpoint was saved after Lightning had stopped in mid-epoch, and it would leave out the rest of "
            "that epoch. To go on exactly, give the Trainer max_steps, or resume from a checkpoint that was saved by "
            "every_n_train_steps or train_time_interval"
        )
    _loops[trainer] = Loop(**ours[0]["loop"])
    fit._combined_loader_states_to_load = []


def is_in_step(trainer: Any) -> bool:
    """Whether it has yet to train on its batch, as after an exception. It takes that one again on resuming."""
    steps = trainer.fit_loop.epoch_loop.batch_progress.current
    return bool(steps.ready > steps.processed)


def _count_epoch_as_begun(trainer: Any) -> None:
    """Lightning forgets to after resuming at an epoch's last batch, and so would replay from every later checkpoint."""
    epochs = trainer.fit_loop.epoch_progress
    while epochs.current.started <= epochs.current.processed:
        epochs.increment_ready()
        epochs.increment_started()


def begin_training(trainer: Any, feed: Feed, is_only_loader: bool) -> tuple[Run | None, int]:
    """The run for Lightning's training steps, if any are left of its epoch, and how many steps it counts on."""
    batches = trainer.fit_loop.epoch_loop.batch_progress
    taken = batches.current.completed  # A step that takes dataloader_iter is ready before it fetches.
    if batches.is_last_batch and taken >= trainer.num_training_batches:
        return None, 0
    _count_epoch_as_begun(trainer)
    known = _loops.get(trainer, Loop())
    feed.renumber(known, goes_on=taken > 0)
    run = feed.begin(skipped=taken if is_only_loader else 0)
    _loops[trainer] = run.loop
    if run.loop.shift < known.shift and trainer.max_epochs != -1:
        warnings.warn(
            "Lightning has counted an epoch that it did not run in full. No batch is left out, but max_epochs will "
            f"end this run too soon unless it is {-run.loop.shift} more than that of an unbroken run",
            stacklevel=2,
        )
    if not is_only_loader:
        return run, 0
    if "iterations" in feed.settings and not run.batches:
        trainer.should_stop = True
    length = feed.length(feed.placement())
    if run.batches > length - taken and trainer.num_training_batches == length:
        raise Error(
            f"Lightning will take {max(length - taken, 0)} more batches in this epoch, but {run.batches} are left, "
            "so some samples would be lost. Give every epoch of a sampler one length, and change the number of "
            "ranks only from a checkpoint at the end of an epoch"
        )
    return run, length - taken

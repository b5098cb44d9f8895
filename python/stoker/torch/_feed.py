"""One loader, kept at the place that its callers expect.

Frameworks ask for a length at any time, and their hooks may iterate while a pass is open. So a run that has lost the
loader takes it back by its state.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from stoker import _frameworks, _json, _library
from stoker._batch import Batch
from stoker._loader import Loader, is_for_training
from stoker.torch import _placement

State = dict[str, Any]

_LATE_SETTINGS = ("distributed", "pin_memory", "rank", "world_size")
_ALL_BATCHES = 2**53 - 1


@dataclass
class Loop:
    """How the caller's loop stands. It is saved in the loader's state, as "loop"."""

    named: int | None = None  # What set_epoch had last been told when the run began.
    shift: int = 0  # From the caller's numbers for epochs to ours.
    at_end: bool = False  # Whether the run has delivered its last batch, but the loop has not left it.


@dataclass
class Run:
    placement: dict[str, Any]
    loop: Loop
    is_aside: bool
    before: int
    batches: int
    samples: int
    state: State | None = None  # Taken when the loader goes to other work.


def is_mid_epoch(state: Mapping[str, Any]) -> bool:
    return bool(state["batches"] or state.get("stages"))


class Feed:
    def __init__(self, dataset: Any, settings: dict[str, Any]) -> None:
        self.dataset, self.settings = dataset, settings
        self.chosen_epoch: int | None = None
        self._resumed: tuple[State, Loop] | None = None
        self._start_over()

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("dataset", "settings", "chosen_epoch", "_resumed")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_over()

    def _start_over(self) -> None:
        self._loader: Loader | None = None
        self._process = os.getpid()
        self._arrangement: dict[str, Any] | None = None
        self._lengths: dict[bytes, int] = {}
        self._holder: Run | None = None  # The run that the loader is on.
        self._latest: Run | None = None  # The one that a state describes.
        self._following_epoch = 0
        self._loop = Loop()
        self._marked: tuple[State, Loop] | None = None

    @property
    def loader(self) -> Loader:
        if self._process != os.getpid():
            self._start_over()
        if self._loader is None:
            # Pinning waits for the first run too, since the CUDA driver would not survive a fork before that.
            early = {name: value for name, value in self.settings.items() if name not in _LATE_SETTINGS}
            self._loader = Loader(self.dataset, framework="torch", **{"even_epochs": True, **early})
            order = self._loader.state_dict()["settings"]
            self._is_shuffled = order["shuffle"] or order["sampler"]
        return self._loader

    def placement(self, *, is_iterating: bool = False) -> dict[str, Any]:
        size = self.loader.size()
        return _placement.find(self.settings, size, self._is_shuffled, is_iterating=is_iterating)

    def length(self, placement: dict[str, Any]) -> int:
        """The batches of a whole epoch."""
        key = _json.encode(placement)
        if key not in self._lengths:
            self._arrange(placement)
            self._lengths[key] = len(self.loader)
        return self._lengths[key]

    def renumber(self, known: Loop, *, goes_on: bool) -> None:
        """Makes the chosen epoch mean the one after the last that was begun, or that one itself if the caller goes on.

        Lightning counts a stop in mid-epoch as an epoch, and may count an empty one when it resumes.
        """
        state, loop = self._resumed or (None, known)
        if self.chosen_epoch is not None and loop.named is not None:
            named = self.chosen_epoch if goes_on else max(loop.named, self.chosen_epoch - 1)
            loop = replace(loop, named=named, shift=loop.shift + loop.named - named)
            if state and goes_on:
                loop.at_end = not is_mid_epoch(state)
            elif named < self.chosen_epoch and "iterations" not in self.settings:
                state = None
        self._loop, self._resumed = loop, (state, loop) if state else None

    def mark(self) -> None:
        """Remembers the position, for a state that is wanted before the next batch has been used."""
        state, loop = self._position()
        self._marked = (state, replace(loop))

    def begin(self, *, skipped: int = 0, is_aside: bool = False) -> Run:
        """Begins the next run. One that is aside leaves the position as it was."""
        placement = self.placement(is_iterating=True)
        loop = self._resumed[1] if self._resumed else self._loop
        state, epoch, skipped = self._start(loop, skipped, self.length(placement), is_aside)

        placement["pin_memory"] = self.settings.get("pin_memory", False)
        self._take_loader()
        if state or placement != self._arrangement:  # Otherwise the batches that were made ahead can serve.
            self._arrange(placement, state)
        extent = self._run(epoch, skipped)
        named = loop.named if self.chosen_epoch is None else self.chosen_epoch
        run = self._holder = Run(placement, Loop(named, loop.shift, not extent["batches"]), is_aside, **extent)
        if not is_aside:
            self._latest, self._resumed, self.chosen_epoch, self._following_epoch = run, None, None, epoch + 1
            self._loop = run.loop
        return run

    def leave(self, run: Run) -> None:
        """Notes that a run was given up. A training run may yet be resumed, but an evaluation always starts afresh."""
        if run is self._latest and self.chosen_epoch is None and not is_for_training(self.settings):
            self.chosen_epoch = self._following_epoch

    def next_batch(self, run: Run) -> Batch | None:
        loader = self.loader
        if run.loop.at_end:
            return None
        if self._holder is not run:
            if run.state is None:
                raise _library.Error("the iterator was made before this process forked; make a new one")
            self._arrange(run.placement, run.state)
            self._run(_library.NEXT_EPOCH, 0)
            self._holder, run.state = run, None
        batch: Batch | None = loader._session.next_batch(loader._read)
        run.loop.at_end = batch is None or batch.info.number == run.before + run.batches
        if not run.is_aside:
            self._latest = run
        return batch

    def state_dict(self, *, at_mark: bool = False) -> State:
        state, loop = (at_mark and self._marked) or self._position()
        # Lightning's numbers are not to be trusted until it fetches.
        chosen = None if _frameworks.lightning_trainer() else self.chosen_epoch
        if chosen is not None and "iterations" not in self.settings and not self._names(state, loop):
            state, loop = {**self._first_state(), "epoch": chosen + loop.shift + 1}, Loop(shift=loop.shift)
        return {**copy.deepcopy(state), "loop": asdict(loop)}

    def load_state_dict(self, given: Mapping[str, Any]) -> None:
        state = _json.decode(_json.encode(given))
        loop = Loop(**state.pop("loop", {}))
        self._arrange({"rank": 0, "world_size": state.get("world_size")}, state)  # Only so that a refusal comes now.
        self._resumed, self._latest, self._marked, self.chosen_epoch = (state, loop), None, None, None
        self._following_epoch = state["epoch"] - 1

    def _start(self, loop: Loop, skipped: int, length: int, is_aside: bool) -> tuple[State | None, int, int]:
        """The state that the next run resumes, its epoch, and the number of the last batch that it passes over."""
        if "iterations" in self.settings:
            state = self._position()[0] if self._resumed or self._latest else None
            return state, _library.NEXT_EPOCH, self.settings.get("start_iteration", 0) + skipped
        epoch = self._following_epoch if self.chosen_epoch is None else self.chosen_epoch + loop.shift
        if self._resumed and not is_aside:
            saved, _ = self._resumed
            saved_epoch, is_named = saved["epoch"] - 1, self._names(saved, loop)
            if loop.at_end and (skipped >= length or (is_named and epoch != saved_epoch)):
                return None, saved_epoch - 1, _ALL_BATCHES  # The caller has yet to leave the epoch before.
            if is_named or self.chosen_epoch is None:
                return saved, saved_epoch, skipped
        return None, epoch, skipped

    def _names(self, state: State, loop: Loop) -> bool:
        """Whether the chosen epoch is the one in which this position lies."""
        if self.chosen_epoch is None:
            return False
        if self.chosen_epoch == loop.named and (loop.at_end or is_mid_epoch(state)):
            return True
        epochs_behind = state["epoch"] - 1 - (self.chosen_epoch + loop.shift)
        return bool(epochs_behind == 0 or (epochs_behind == 1 and loop.at_end))

    def _position(self) -> tuple[State, Loop]:
        loader, run = self.loader, self._latest
        if self._resumed:
            return self._resumed
        return (run.state or loader.state_dict(), run.loop) if run else (self._first_state(), Loop())

    def _first_state(self) -> State:
        self._arrange(self.placement())
        return self.loader.state_dict()

    def _take_loader(self) -> None:
        if self._holder:
            self._holder.state, self._holder = self.loader.state_dict(), None

    def _arrange(self, arrangement: dict[str, Any], state: State | None = None) -> None:
        self._take_loader()
        self._arrangement = None
        self.loader._session.call(_library.rearrange, _json.encode({**arrangement, "resume": state}))
        self._arrangement = None if state else arrangement

    def _run(self, epoch: int, skipped: int) -> dict[str, Any]:
        session = self.loader._session
        session.call(_library.run_after, epoch, skipped)
        return _json.decode(session.call(_library.extent))

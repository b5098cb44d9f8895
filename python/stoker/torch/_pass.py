"""One pass over a loader, in the form that its caller's framework needs."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator
from typing import Any, Callable

from stoker import _frameworks
from stoker._batch import Batch
from stoker.torch import _lightning
from stoker.torch._feed import Feed, Run


class _AccelerateProgress:
    """What Accelerate reads from the loader in use, to cut off padding and to end an accumulation with the epoch."""

    def __init__(self, remainder: int) -> None:
        self.remainder, self.end_of_dataloader = remainder, False
        self._registry = sys.modules["accelerate.state"].GradientState()
        self._registry._add_dataloader(self)

    def close(self) -> None:
        if self._registry.initialized:
            self._registry._remove_dataloader(self)


class Pass(Iterator[Any]):
    """It does nothing until its first batch is wanted, since Lightning names an epoch after making its iterator.

    Not a generator, which Ctrl-C would end and which would hold on to its last batch.
    """

    def __init__(self, feed: Feed, present: Callable[[Batch], Any]) -> None:
        self._feed, self._present = feed, present
        self._run: Run | None = None
        self._progress: _AccelerateProgress | None = None
        self._steps_owed = 0
        self._is_lightning_training = False
        self._has_ended = False

    @property
    def has_begun(self) -> bool:
        return self._run is not None

    @property
    def has_more(self) -> bool:
        return not (self._has_ended or (self._run and self._run.loop.at_end))

    def begin(self, skipped: int = 0) -> None:
        if self._run or self._has_ended:
            return
        if trainer := _frameworks.lightning_trainer():
            self._run = self._begin_for_lightning(trainer)
            self._has_ended = self._run is None
        else:
            self._run = self._feed.begin(skipped=skipped)
            if _frameworks.has_accelerator():
                self._report_to_accelerate(self._run)

    def __next__(self) -> Any:
        self.begin()
        if self._is_lightning_training:
            self._feed.mark()
        batch = self._feed.next_batch(self._run) if self._run and not self._has_ended else None
        self._steps_owed -= 1
        if batch is not None:
            if self._progress:
                self._progress.end_of_dataloader = not self.has_more
            return self._present(batch)
        if self._steps_owed >= 0:
            return None  # Lightning passes over such a step, but without it would not validate or end the epoch.
        self.end()
        raise StopIteration

    def end(self) -> None:
        if self._run and not self._has_ended:
            self._run.loop.at_end, self._has_ended = False, True
            if self._progress:
                self._progress.close()

    def _begin_for_lightning(self, trainer: Any) -> Run | None:
        trains_alone = getattr(trainer.train_dataloader, "_feed", None) is self._feed
        if not (trainer.training and _frameworks.is_lightning_fetching()):
            return self._feed.begin(is_aside=trains_alone)
        run, self._steps_owed = _lightning.begin_training(trainer, self._feed, trains_alone)
        self._is_lightning_training = True
        return run

    def _report_to_accelerate(self, run: Run) -> None:
        remainder = 0
        if run.placement.get("shard") == "batches":
            remainder = run.samples % (self._feed.settings["batch_size"] * run.placement["world_size"])
        self._progress = _AccelerateProgress(remainder)
        weakref.finalize(self, self._progress.close)
        weakref.finalize(self, self._feed.leave, run)  # save_state takes the state of every prepared loader.

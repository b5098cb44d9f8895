"""One pass over a loader, in the form that its caller's framework needs."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterator
from typing import Any, Callable

from stoker import _frameworks
from stoker._batch import Batch
from stoker._library import Error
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
        self._has_ended = False

    @property
    def has_begun(self) -> bool:
        return self._run is not None

    @property
    def has_more(self) -> bool:
        return not (self._has_ended or (self._run and self._run.loop.at_end))

    def begin(self, skipped: int = 0) -> Run:
        if self._run is None:
            trainer = _frameworks.lightning_trainer()
            self._run = self._begin_for_lightning(trainer) if trainer else self._feed.begin(skipped=skipped)
            if not trainer and _frameworks.has_accelerator():
                self._report_to_accelerate(self._run)
        return self._run

    def __next__(self) -> Any:
        batch = None if self._has_ended else self._feed.next_batch(self.begin())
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

    def _begin_for_lightning(self, trainer: Any) -> Run:
        feed = self._feed
        trains_alone = getattr(trainer.train_dataloader, "_feed", None) is feed
        if not (trainer.training and _frameworks.is_lightning_fetching()):
            return feed.begin(is_aside=trains_alone)
        # Lightning counts a stop in mid-epoch as an epoch, and then runs the rest of that under the next number.
        taken = trainer.fit_loop.epoch_loop.batch_progress.current.ready
        goes_on = 0 < taken < trainer.num_training_batches
        if not trains_alone:
            return feed.begin(goes_on=goes_on)
        run, length = feed.begin(skipped=taken * goes_on, goes_on=goes_on), feed.length(feed.placement())
        self._steps_owed = length - taken
        if run.batches > self._steps_owed and trainer.num_training_batches == length:
            raise Error(
                f"Lightning will take {self._steps_owed} more batches in this epoch, but {run.batches} are left, "
                "so some samples would be lost. Give every epoch of a sampler one length, and change the number of "
                "ranks only from a checkpoint at the end of an epoch"
            )
        return run

    def _report_to_accelerate(self, run: Run) -> None:
        remainder = 0
        if run.placement.get("shard") == "batches":
            remainder = run.samples % (self._feed.settings["batch_size"] * run.placement["world_size"])
        self._progress = _AccelerateProgress(remainder)
        weakref.finalize(self, self._progress.close)

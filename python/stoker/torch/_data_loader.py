"""The face that a loader shows to PyTorch's frameworks."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.utils import data

from stoker import _frameworks
from stoker._loader import Source, checked_epoch
from stoker._preview import Preview
from stoker.torch import _lightning, _placement
from stoker.torch._arguments import to_settings
from stoker.torch._feed import Feed
from stoker.torch._parts import Dataset, Form, Sampler, Tickets
from stoker.torch._pass import Pass


def _unchanged(batch: Any) -> Any:
    return batch


class DataLoader(data.DataLoader[Any]):
    """A stoker loader as PyTorch's frameworks expect one.

    It takes the settings of stoker.Loader and the arguments of PyTorch's DataLoader, and finds its rank when an
    iteration begins. `as_tuple=True` gives `(input, target)`; a sequence names the fields to give, or "info".
    """

    # For the loaders that frameworks build from this one.
    collate_fn = staticmethod(_unchanged)
    pin_memory, timeout, worker_init_fn, multiprocessing_context, prefetch_factor = False, 0, None, None, None
    # With this, Accelerate's checkpoints hold our state.
    use_stateful_dataloader = True

    def __init__(
        self,
        dataset: str | os.PathLike[str] | Source,
        batch_size: int = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        *,
        as_tuple: bool | Sequence[str] = False,
        **settings: Any,
    ) -> None:
        if isinstance(sampler, Sampler):  # Lightning makes a loader again, around its own sampler, to predict.
            self._feed, self._form = sampler.feed, sampler.form
        elif isinstance(dataset, data.Dataset):
            raise TypeError(
                "stoker runs no Python dataset: name a bundled one or a Lua script. In Lightning, "
                "use limit and shuffle=False in place of overfit_batches"
            )
        else:
            state = settings.pop("resume", None)
            arguments = {"batch_size": batch_size, "shuffle": shuffle, "sampler": sampler, **settings}
            self._feed, self._form = Feed(dataset, to_settings(arguments)), Form(as_tuple)
            self._feed.loader.size()  # Opens it, so that mistakes show here.
            if state is not None:
                self._feed.load_state_dict(state)
        self.dataset, self.sampler = Dataset(self._feed, self._form), Sampler(self._feed, self._form)
        self.batch_size, self.drop_last = self._feed.settings["batch_size"], self._feed.settings.get("drop_last", False)
        # Building a DataLoader draws a seed, which must not come from the program's own generator.
        self.generator = torch.Generator()
        self._was_measured = False

    @classmethod
    def from_source(cls, text: str, *, name: str = "source", **settings: Any) -> DataLoader:
        """A loader for a script that is given as text. `name` stands for it in error messages."""
        return cls(Source(source=text, name=name), **settings)

    def __iter__(self) -> Iterator[Any]:
        """The next epoch, or the one that set_epoch has named by the time that its first batch is wanted."""
        return Pass(self._feed, self._form)

    def __len__(self) -> int:
        """This rank's batches in a whole epoch."""
        placement = self._feed.placement()
        self._was_measured = placement["world_size"] > 1 and not _frameworks.calling_accelerator()
        return self._feed.length(placement)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next iteration. Without it, epochs follow one another."""
        self._feed.chosen_epoch = checked_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Plain data that says which batches have been delivered. Any rank's serves all."""
        trainer = _frameworks.lightning_trainer()
        return self._feed.state_dict(at_mark=bool(trainer and _lightning.is_in_step(trainer)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on after the state's last batch, unless set_epoch names another epoch. A refusal changes nothing."""
        if trainer := _frameworks.lightning_trainer():
            _lightning.load_state(trainer, self._feed, state)
        else:
            self._feed.load_state_dict(state)

    def size(self) -> int:
        """The samples on all ranks together."""
        return self._feed.loader.size()

    def sample(self, index: int, *, epoch: int = 0) -> dict[str, Any]:
        """One sample, with the draws that it has in that epoch, and not collated."""
        return self._feed.loader.sample(index, epoch=epoch)

    def preview(self, count: int = 8, *, epoch: int = 0, side: int = 224) -> Preview:
        """A contact sheet of an epoch's first samples, in panels of `side` pixels."""
        return self._feed.loader.preview(count, epoch=epoch, side=side)

    def stats(self) -> dict[str, Any]:
        return self._feed.loader.stats()

    def attribute(self, name: str) -> Any:
        """A copy of what the script's init stored under this name, such as "classes"."""
        return self._feed.loader.attribute(name)

    def close(self) -> None:
        """Stops the workers. Batches already delivered stay valid."""
        self._feed.loader.close()

    def __enter__(self) -> DataLoader:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "generator": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, generator=torch.Generator())

    # Accelerate copies the next three into a DataLoader of its own, which must start no processes. Lightning only
    # advises by them, unless it finds a batch sampler to rebuild.

    @property
    def batch_sampler(self) -> Tickets | None:
        if _frameworks.lightning_trainer():
            return None
        has_own_iteration = type(self).__iter__ is not DataLoader.__iter__
        return Tickets(Sampler(self._feed, self._form), type(self) if has_own_iteration else None)

    @property
    def num_workers(self) -> int:
        return 0 if _frameworks.has_accelerator() else int(self.stats()["threads"])

    @property
    def persistent_workers(self) -> bool:
        return self.num_workers > 0

    @property
    def _is_accelerate_prepared(self) -> bool:
        """Accelerate asks this in `prepare`, and then leaves the loader whole. So here we take its settings."""
        accelerator = _frameworks.calling_accelerator()
        if accelerator and not self._form.destination:
            _placement.check_accelerator(accelerator, self._feed.settings)
            if accelerator.device_placement:
                self._form.destination = (accelerator.device, accelerator.non_blocking)
            if self._was_measured:
                warnings.warn(
                    "len(loader) counted only this rank's batches, even before prepare. A prepared scheduler steps "
                    "once for each process, so give it len(loader) * accelerator.num_processes steps an epoch",
                    stacklevel=2,
                )
        return True

    @_is_accelerate_prepared.setter
    def _is_accelerate_prepared(self, _value: bool) -> None:
        pass

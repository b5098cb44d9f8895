"""The objects that PyTorch's frameworks expect a DataLoader to be made of, as views of the one loader."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.utils import data

from stoker import _frameworks
from stoker._batch import Batch
from stoker._loader import checked_epoch
from stoker.torch import _lightning
from stoker.torch._feed import Feed
from stoker.torch._pass import Pass

_Ticket = tuple[Pass, int]


class Form:
    """How batches are handed over."""

    def __init__(self, as_tuple: bool | Sequence[str]) -> None:
        if isinstance(as_tuple, str):
            raise TypeError(f"as_tuple must be True or a sequence of names, such as ({as_tuple!r},)")
        self.names = ("input", "target") if as_tuple is True else tuple(as_tuple or ())
        self.destination: tuple[torch.device, bool] | None = None

    def __call__(self, batch: Batch) -> Any:
        if self.destination:
            batch = sys.modules["accelerate.utils"].send_to_device(batch, *self.destination)
        return self.select(batch, {"info": batch.info}) if self.names else batch

    def select(self, fields: dict[str, Any], extras: dict[str, Any]) -> tuple[Any, ...]:
        offered = extras | fields
        for name in self.names:
            if name not in offered:
                raise KeyError(f"as_tuple names {name!r}, but the fields are {', '.join(map(str, fields))}")
        return tuple(offered[name] for name in self.names)


class Dataset(data.Dataset[Any]):
    """The samples of all ranks. What the script's init stored, such as `classes`, is an attribute."""

    def __init__(self, feed: Feed, form: Form) -> None:
        self._feed, self._form = feed, form

    def __len__(self) -> int:
        return self._feed.loader.size()

    def __getitem__(self, index: int) -> Any:
        sample = self._feed.loader.sample(index + len(self) if -len(self) <= index < 0 else index)
        return self._form.select(sample, {"info": None}) if self._form.names else sample

    def __getitems__(self, wanted: _Ticket | list[int]) -> Any:
        if not isinstance(wanted, tuple):
            return [self[index] for index in wanted]
        current, number = wanted
        current.begin(skipped=number)
        return next(current)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            try:
                return self._feed.loader.attribute(name)
            except RuntimeError as error:
                raise AttributeError(str(error)) from None
        raise AttributeError(name)


class Sampler(data.DistributedSampler[int]):
    """Takes set_epoch. Its base tells frameworks that the epoch is already divided among the ranks."""

    def __init__(self, feed: Feed, form: Form) -> None:
        self.feed, self.form = feed, form

    def set_epoch(self, epoch: int) -> None:
        if trainer := _frameworks.lightning_trainer():
            _lightning.load_left_states(trainer)
        if not _frameworks.is_fabric_calling():  # It counts its own iterations, from 0 again after resuming.
            self.feed.chosen_epoch = checked_epoch(epoch)

    def __iter__(self) -> Iterator[int]:
        raise TypeError("the order is planned inside the loader; each batch's is in batch.info.indices")

    def __len__(self) -> int:
        return -(-self.feed.loader.size() // int(self.feed.placement()["world_size"]))


class Tickets:
    """A batch sampler, for Accelerate's skip_first_batches to build its own DataLoader around.

    That drops the first tickets and takes the others to the dataset, so no skipped sample is read.
    """

    def __init__(self, sampler: Sampler, bypassed: type | None) -> None:
        self.sampler, self._bypassed = sampler, bypassed

    def __len__(self) -> int:
        return self.sampler.feed.length(self.sampler.feed.placement())

    def __iter__(self) -> Iterator[_Ticket]:
        if self._bypassed:
            raise TypeError(
                f"skip_first_batches would bypass {self._bypassed.__name__}.__iter__; iterate over the loader itself, "
                "which goes on from the right batch after load_state"
            )
        current, number, length = Pass(self.sampler.feed, self.sampler.form), 0, len(self)
        while current.has_more if current.has_begun else number < length:
            yield current, number
            number += 1
        current.begin(skipped=length)
        current.end()

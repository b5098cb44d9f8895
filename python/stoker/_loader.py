"""The loader, in the manner of PyTorch's DataLoader."""

from __future__ import annotations

import ctypes
import importlib
import operator
import os
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from stoker import _frameworks, _json, _library
from stoker._batch import Batch, read_batch
from stoker._description import check_steps
from stoker._preview import Preview
from stoker._session import Session

_ADVICE = "use stoker.torch.DataLoader"
_TORCH_ARGUMENTS = ("batch_sampler", "collate_fn", "num_workers", "persistent_workers", "prefetch_factor")


class Source(dict[str, str]):
    """A script's text and name, in place of its path."""


def checked_epoch(epoch: int) -> int:
    if not 0 <= operator.index(epoch) < 2**53:
        raise ValueError(f"epochs count from 0, got {epoch}")
    return operator.index(epoch)


def is_for_training(settings: Mapping[str, Any]) -> bool:
    return str(settings.get("split") or "train").startswith("train")


class Loader:
    """Runs a Lua dataset script on native threads. Each iteration is the next epoch.

    `settings` are those of stoker.loader in Lua. Tensors come as `stoker.Tensor`, or as those of
    `framework`, which share their memory. `sampler` may be a function from (epoch, size) to indices.
    Under Lightning or Accelerate, use stoker.torch.DataLoader.
    """

    def __init__(
        self,
        dataset: str | os.PathLike[str] | Source,
        *,
        framework: Literal["torch", "numpy"] | None = None,
        **settings: Any,
    ) -> None:
        if framework not in (None, "torch", "numpy"):
            raise ValueError(f'framework must be "torch", "numpy" or None, got {framework!r}')
        for name in _TORCH_ARGUMENTS:
            if settings.get(name) is not None:
                raise _library.Error(f'loader: unknown option "{name}"; for the names of PyTorch\'s loader, {_ADVICE}')
        check_steps([settings.get("transform"), settings.get("postprocess")])
        self._dataset = None if isinstance(dataset, Source) else os.fsencode(dataset)
        if self._dataset is None:
            settings["dataset"] = dataset
        elif b"\0" in self._dataset:
            raise ValueError("the dataset's name contains a zero byte")
        self._convert = importlib.import_module(framework).from_dlpack if framework else lambda tensor: tensor
        self._sampler = settings.pop("sampler") if callable(settings.get("sampler")) else None
        state = settings.pop("resume", None)
        self._settings = _json.decode(_json.encode(settings))  # A copy, for opening again.
        self._session = self._open(state)
        self._chosen_epoch = _library.NEXT_EPOCH
        self._run: object = None
        self._has_warned = False
        if function := self.stats().get("labels_from_one"):
            warnings.warn(
                f"the script's labels count from 1, since it gives {function} no label_base. For labels from 0 in "
                "Python, put label_base in the script's accepts, and pass it on; to keep them, pass label_base = 1",
                stacklevel=2,
            )

    @classmethod
    def from_source(cls, text: str, *, name: str = "source", **settings: Any) -> Loader:
        """A loader for a script that is given as text. `name` stands for it in error messages."""
        return cls(Source(source=text, name=name), **settings)

    def __iter__(self) -> Iterator[Batch]:
        """Begins the next epoch, and ends any earlier iterator."""
        if not self._has_warned and (hazard := self._hazard()):
            self._has_warned = True
            warnings.warn(f"{hazard}; {_ADVICE} in place of stoker.Loader", stacklevel=2)
        self._session.call(_library.run_after, self._chosen_epoch, 0)
        self._chosen_epoch, self._run = _library.NEXT_EPOCH, object()
        return _Run(self, self._run)

    def __len__(self) -> int:
        """This rank's batches in the current run, or between runs in the next."""
        return self._session.call(_library.batches)

    def size(self) -> int:
        """The samples on all ranks together."""
        return self._session.call(_library.size)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next iteration. Without it, epochs follow one another."""
        self._chosen_epoch = checked_epoch(epoch)

    def sample(self, index: int, *, epoch: int = 0) -> dict[str, Any]:
        """One sample, with the draws that it has in that epoch, and not collated. No iteration is disturbed."""
        if not 0 <= operator.index(index) < self.size():
            raise IndexError(f"there is no sample {index}: the dataset has {self.size()}, counted from 0")
        return dict(self._session.take_batch(self._read, _library.sample, operator.index(index), checked_epoch(epoch)))

    def preview(self, count: int = 8, *, epoch: int = 0, side: int = 224) -> Preview:
        """A contact sheet of an epoch's first samples, in panels of `side` pixels. No iteration is disturbed."""

        def read(source: _library.CBatch) -> Preview:
            png = _library.CTensor.from_address(source.fields[0].tensor)
            return Preview(ctypes.string_at(png.data, png.shape[0]))

        options = _json.encode({"count": count, "epoch": epoch, "side": side})
        return self._session.take_batch(read, _library.preview, options)

    def state_dict(self) -> dict[str, Any]:
        """Plain data that says which batches have been delivered. Lua's `resume` takes it too."""
        return _json.decode(self._session.call(_library.state))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on after the state's last batch, running the script's init again. A refusal changes nothing."""
        replaced, self._session = self._session, self._open(dict(state))
        self._chosen_epoch, self._run = _library.NEXT_EPOCH, None
        replaced.close()

    def stats(self) -> dict[str, Any]:
        return _json.decode(self._session.call(_library.stats))

    def attribute(self, name: str) -> Any:
        """A copy of what the script's init stored under this name, such as "classes"."""
        return _json.decode(self._session.call(_library.attribute, os.fsencode(name)))

    def close(self) -> None:
        """Stops the workers. Batches already delivered stay valid."""
        self._session.close()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a stoker.Loader cannot be copied or pickled; save its state_dict(), or {_ADVICE}")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            advice = f"; {_ADVICE}" if name in ("batch_sampler", "batch_size", "dataset", "sampler") else ""
            raise AttributeError(f"'Loader' object has no attribute {name!r}{advice}")

    def _open(self, state: Any) -> Session:
        try:
            return Session(self._dataset, self._settings, state, self._sampler)
        except _library.Error as error:
            if "distributed = true" in str(error):
                raise _library.Error(f"{error}. For ranks that a framework starts later, {_ADVICE}") from None
            raise

    def _hazard(self) -> str | None:
        """What a framework is about to get wrong with this loader."""
        _, world_size = _frameworks.process_group() or (0, 1)
        trainer = _frameworks.lightning_trainer()
        in_framework = trainer or _frameworks.has_accelerator()
        # In a plain loop it is usual for one rank, or each, to evaluate on every sample.
        needs_shares = world_size > 1 and (in_framework or is_for_training(self._settings))
        if needs_shares and all(self._settings.get(name) is None for name in ("distributed", "world_size")):
            return f"unless you pass distributed, all {world_size} ranks are about to get the same batches"
        if trainer and trainer.training:
            return "Lightning would resume this loader at the wrong place"
        may_pad = self.size() % world_size or (world_size > 1 and self._settings.get("buckets") is not None)
        if in_framework and may_pad and self._settings.get("even_shards") is not False:
            return f"{'Lightning' if trainer else 'gather_for_metrics'} would count some samples twice"
        return None

    def _read(self, source: _library.CBatch) -> Batch:
        return read_batch(source, self._convert)


class _Run(Iterator[Batch]):
    """Not a generator, which Ctrl-C would end and which would hold on to its last batch."""

    def __init__(self, loader: Loader, token: object) -> None:
        self._loader, self._token = loader, token

    def __next__(self) -> Batch:
        loader = self._loader
        batch = loader._session.next_batch(loader._read) if loader._run is self._token else None
        if batch is None:
            raise StopIteration
        return batch

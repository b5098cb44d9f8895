"""The loader, in the manner of PyTorch's DataLoader."""

from __future__ import annotations

import importlib
import operator
import os
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, Literal, NoReturn

from stoker import _json, _library
from stoker._session import Session
from stoker._tensor import Tensor


class Batch(dict[str, Any]):
    """The script's fields by name. `info` has number, epoch, indices, repeated, size, sizes, kinds and errors."""

    info: SimpleNamespace


class Loader:
    """Runs a Lua dataset script on native threads. Each iteration is the next epoch.

    `settings` are those of stoker.loader in Lua. Tensors come as `stoker.Tensor`, or as those of
    `framework`, which share their memory. `sampler` may be a function from (epoch, size) to indices.
    """

    def __init__(
        self, dataset: str | os.PathLike[str], *, framework: Literal["torch", "numpy"] | None = None, **settings: Any
    ) -> None:
        if framework not in (None, "torch", "numpy"):
            raise ValueError(f'framework must be "torch", "numpy" or None, got {framework!r}')
        self._dataset = os.fsencode(dataset)
        if b"\0" in self._dataset:
            raise ValueError("the dataset's name contains a zero byte")
        self._convert = importlib.import_module(framework).from_dlpack if framework else lambda tensor: tensor
        self._sampler = settings.pop("sampler") if callable(settings.get("sampler")) else None
        state = settings.pop("resume", None)
        self._settings = _json.decode(_json.encode(settings))  # A copy, for opening again.
        self._session = Session(self._dataset, self._settings, state, self._sampler)
        self._chosen_epoch = _library.NEXT_EPOCH
        self._run: object = None

    def __iter__(self) -> Iterator[Batch]:
        """Begins the next epoch, and ends any earlier iterator."""
        self._session.call(_library.run, self._chosen_epoch)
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
        if not 0 <= operator.index(epoch) < 2**53:
            raise ValueError(f"epochs count from 0, got {epoch}")
        self._chosen_epoch = operator.index(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Plain data that says which batches have been delivered. Lua's `resume` takes it too."""
        return _json.decode(self._session.call(_library.state))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on after the state's last batch, running the script's init again. A refusal changes nothing."""
        replaced, self._session = self._session, Session(self._dataset, self._settings, dict(state), self._sampler)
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
        raise TypeError("a stoker.Loader cannot be copied or pickled; save its state_dict(), or make one a process")

    def _read(self, source: _library.CBatch) -> Batch:
        def resolve(item: dict[str, Any]) -> Any:
            place = item.get("$field")
            return self._convert(Tensor(source.fields[place].tensor)) if isinstance(place, int) else item

        content = _json.decode(source.json, resolve)
        fields, info = content["batch"], content["info"]
        batch = Batch(fields if isinstance(fields, dict) else enumerate(fields))  # type: ignore[arg-type]
        # Lua leaves out what is nil, and cannot tell an empty dictionary from an empty list.
        batch.info = SimpleNamespace(**{"size": None, **info, "sizes": info["sizes"] or {}})
        return batch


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

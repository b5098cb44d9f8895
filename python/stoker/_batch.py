"""A batch as Python has it."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any, Callable

from stoker import _json, _library
from stoker._tensor import Tensor


class Batch(dict[str, Any]):
    """The script's fields by name. `info` has number, epoch, indices, repeated, size, sizes, kinds and errors."""

    info: SimpleNamespace

    def __init__(self, *items: Any, **named: Any) -> None:
        """Frameworks move a batch by `type(batch)(new_items)`, so the one that the caller holds lends its info.

        Other ways to carry it do harm: an item would reach `model(**batch)`, and a key or a class that held it
        would defeat torch.compile.
        """
        super().__init__(*items, **named)
        held = sys._getframe(1).f_locals.values()
        sources = {id(it.info): it.info for it in held if type(it) is Batch and vars(it) and it.keys() == self.keys()}
        if len(sources) == 1:
            (self.info,) = sources.values()


def read_batch(source: _library.CBatch, convert: Callable[[Tensor], Any]) -> Batch:
    def resolve(item: dict[str, Any]) -> Any:
        place = item.get("$field")
        return convert(Tensor(source.fields[place].tensor)) if isinstance(place, int) else item

    content = _json.decode(source.json, resolve)
    fields, info = content["batch"], content["info"]
    batch = Batch.__new__(Batch)
    batch.update(fields if isinstance(fields, dict) else enumerate(fields))  # type: ignore[arg-type]
    # Lua leaves out what is nil, and cannot tell an empty dictionary from an empty list.
    batch.info = SimpleNamespace(**{"size": None, **info, "sizes": info.get("sizes") or {}})
    return batch

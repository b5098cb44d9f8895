"""A Python program written against this release.

Run by itself, once, it stored a DataLoader's state and recorded its own results.
"""

from __future__ import annotations

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import stoker
from stoker import transforms as T
from stoker.torch import DataLoader

FOLDER = Path(__file__).parent
STATE = FOLDER / "stored/state_dict.json"
SHARDS = {"root": FOLDER / "stored/shards"}
SOURCE = "return { size = function() return 3 end, get = function(_, i) return { square = i * i } end }"


def _open() -> DataLoader:
    recipe = T.Compose([T.Resize((3, 4), interpolation=T.InterpolationMode.NEAREST), T.RandomHorizontalFlip()])
    return DataLoader(
        "shards", 5, options=SHARDS, transform=recipe, seed=7, num_workers=1, as_tuple=("input", "target", "info")
    )


def _resumed() -> list[Any]:
    with _open() as loader:
        loader.load_state_dict(json.loads(STATE.read_text()))
        rest = [
            [info.epoch, info.indices, labels.tolist(), images[:, 0, 0].tolist()] for images, labels, info in loader
        ]
        return [len(loader), len(loader.dataset), loader.dataset.classes, rest]


def _samples() -> list[Any]:
    with stoker.Loader.from_source(SOURCE, name="squares", framework="numpy") as loader:
        return [loader.sample(2, epoch=1)["square"], loader.preview(2, side=16).png[1:4].decode()]


def _mixed() -> list[Any]:
    steps = {"transform": [T.CenterCrop(3)], "postprocess": T.MixUp(num_classes=2)}
    with stoker.Loader("shards", options=SHARDS, batch_size=4, seed=7, framework="numpy", **steps) as loader:
        return [[round(1000 * share) for share in row] for row in next(iter(loader))["target"].tolist()]


def _converted(scratch: Path) -> list[Any]:
    picture = (FOLDER / "inputs/mattes/grey.png").read_bytes()
    rows = {"photo": [{"bytes": picture, "path": None}] * 3, "kind": ["b", "a", "b"], "note": [1, 2, 3]}
    table = io.BytesIO()
    pq.write_table(pa.table(rows), table)
    (scratch / "rows.parquet").write_bytes(table.getvalue())
    flags = "parquet rows.parquet --split train --image photo --drop note --shard-megabytes 1 --on-error skip"
    for line in (f"{flags} --label kind", f"{flags} --no-label --output bare", "index bare --output again.manifest"):
        subprocess.run([sys.executable, "-m", "stoker", *line.split()], cwd=scratch, check=True, capture_output=True)
    options = {"root": scratch / "shards", "size": 2}
    with stoker.Loader("shards", options=options, batch_size=3, shuffle=False, framework="numpy") as loader:
        return [loader.attribute("classes"), next(iter(loader))["target"].tolist()]


def results() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        return {"resumed": _resumed(), "samples": _samples(), "mixed": _mixed(), "converted": _converted(Path(scratch))}


def _store() -> None:
    with _open() as loader:
        loader.set_epoch(1)
        batches = iter(loader)
        next(batches)
        next(batches)
        STATE.write_text(json.dumps(loader.state_dict()) + "\n")


if __name__ == "__main__":
    _store()
    Path(sys.argv[1]).write_text(json.dumps(results()) + "\n")

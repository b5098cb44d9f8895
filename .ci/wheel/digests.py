"""Prints, as JSON, a digest of each result of some loaders that between them use every bundled library.

usage: digests.py INPUTS [MODULE...]

The modules are imported in that order, and stoker after them unless it is among them. It needs only Python itself.
"""

import ctypes
import hashlib
import importlib
import json
import math
import sys
from pathlib import Path
from typing import Any

INPUTS = Path(sys.argv[1])
MODULES = {name: importlib.import_module(name) for name in [*sys.argv[2:], "stoker"]}
stoker = MODULES["stoker"]


def digest(tensor: Any) -> str:
    size = math.prod(tensor.shape) * int(tensor.dtype.lstrip("abcdefghijklmnopqrstuvwxyz")) // 8
    return hashlib.sha256(ctypes.string_at(tensor.data_ptr(), size)).hexdigest()[:16]


def epoch(dataset: str, **options: object) -> list[dict[str, str]]:
    with stoker.Loader(dataset, options=options, batch_size=2, seed=1, threads=2) as loader:
        return [{key: digest(it) for key, it in batch.items() if isinstance(it, stoker.Tensor)} for batch in loader]


def pictures() -> dict[str, str]:
    paths = sorted((INPUTS / "pictures").iterdir())
    options = {"paths": [str(path) for path in paths]}
    with stoker.Loader(INPUTS / "pictures.lua", options=options, split="val", batch_size=1, threads=2) as loader:
        return {path.name: digest(batch["input"]) for path, batch in zip(paths, loader)}


def read_with_others(path: str) -> dict[str, list[int]]:
    shapes = {}
    if "cv2" in MODULES:
        shapes["cv2"] = list(MODULES["cv2"].imread(path).shape[:2])
    if "PIL.Image" in MODULES:
        shapes["PIL.Image"] = list(MODULES["PIL.Image"].open(path).convert("RGB").size[::-1])
    if "torchvision" in MODULES and not path.endswith(".tif"):
        shapes["torchvision"] = list(MODULES["torchvision"].io.decode_image(path).shape[1:])
    return shapes


results = {
    "pictures": pictures(),
    "imagefolder": epoch("imagefolder", root=str(INPUTS / "photos")),
    "xml": epoch("detection", root=str(INPUTS / "voc"), format="voc", size=64),
    "gzip": epoch("mnist", root=str(INPUTS / "mnist")),
    "frames": epoch("video", root=str(INPUTS / "videos"), list="ucf101_train_split_1_rawframes.txt"),
}
others = [read_with_others(str(INPUTS / "pictures" / it)) for it in ("420.jpg", "rgb.png", "lossless.webp", "lzw.tif")]
print(json.dumps({"stoker": results, "others": others}))

"""ViTMatte's own training set, from a checkout of it."""

import importlib.util
import logging
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import timing


def load_module(checkout: Path) -> Any:
    """Stands in for two packages that serve only its settings and logging, and for a name that NumPy has dropped."""
    logger = SimpleNamespace(setup_logger=logging.getLogger, comm=None)
    stand_ins: dict[str, Any] = dict.fromkeys(("detectron2", "detectron2.utils", "detectron2.utils.logger"), logger)
    stand_ins["easydict"] = SimpleNamespace(EasyDict=lambda _: SimpleNamespace())
    sys.modules.update(stand_ins)
    vars(np)["int"] = int
    spec = importlib.util.spec_from_file_location("dim_dataset", checkout / "data/dim_dataset.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __name__ == "__main__":
    parser = timing.parser(__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("root", type=Path)
    parser.add_argument("batch_size", type=int)
    args = parser.parse_args()
    cv2.setNumThreads(0)
    original = load_module(args.checkout)
    files = original.ImageFileTrain(*(str(args.root / name) for name in ("alpha", "fg", "bg")), alpha_ext=".png")
    timing.measure_dataset(lambda: original.DataGenerator(files), args, args.batch_size)

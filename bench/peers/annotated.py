"""What the pose and detection peers share."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timing

KERNEL_SIZES = (15, 11, 9, 7, 5)
DEVIATION = np.array([0.225, 0.224, 0.229], np.float32).reshape(3, 1, 1)
MEAN = np.array([0.406, 0.456, 0.485], np.float32).reshape(3, 1, 1)


def planes(pixels: Any) -> Any:
    """Normalised float32, channels first."""
    result = np.ascontiguousarray(pixels.transpose(2, 0, 1)).astype(np.float32)
    result *= 1 / (255 * DEVIATION)
    result -= MEAN / DEVIATION
    return result


def draw_heatmap(target: Any, points: Any, size: int) -> None:
    """Blurs only the part of a zeroed map that the points reach."""
    if len(points) == 0:
        return
    cells = (points // 4).astype(int)
    (left, top), (right, bottom) = np.maximum(cells.min(0) - size, 0), cells.max(0) + size
    target[cells[:, 1], cells[:, 0]] = 1
    blurred = cv2.GaussianBlur(target[top:bottom, left:right], (size, size), 0)
    target[top:bottom, left:right] = blurred * (255 / blurred.max())


def main(description: str | None, make_dataset: Callable[[Any], Any], batch_size: int) -> None:
    parser = timing.parser(description)
    parser.add_argument("annotations", type=Path, help="a JSON file whose image names are whole paths")
    args = parser.parse_args()
    cv2.setNumThreads(0)
    timing.measure_dataset(lambda: make_dataset(json.loads(args.annotations.read_text())), args, batch_size)

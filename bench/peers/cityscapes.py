"""What the Cityscapes peers share: the files, the labels and the choice of a crop."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import timing

CROP_WIDTH, CROP_HEIGHT, SCALES = 1024, 512, (0.5, 2)
CAT_MAX_RATIO, IGNORE = 0.75, 255
LABEL_IDS = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33]
TRAIN_IDS = [LABEL_IDS.index(label) if label in LABEL_IDS else IGNORE for label in range(256)]

Box = tuple[int, int, int, int]


def choose_crop(width: int, height: int, histogram: Callable[[Box], Sequence[float]]) -> Box:
    """The left, top, right and bottom. The benchmark's frames are never too small for it."""
    for tries_left in range(10, -1, -1):
        left, top = random.randint(0, width - CROP_WIDTH), random.randint(0, height - CROP_HEIGHT)
        box = (left, top, left + CROP_WIDTH, top + CROP_HEIGHT)
        if tries_left == 0 or max(counts := histogram(box)[:IGNORE]) < CAT_MAX_RATIO * sum(counts):
            break
    return box


class Frames:
    def __init__(self, root: str, load: Callable[[str, str], Any]) -> None:
        self.paths = sorted(Path(root, "leftImg8bit/train").glob("*/*.png"))
        self.labels, self.load = Path(root, "gtFine/train"), load

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, i: int) -> Any:
        path = self.paths[i]
        labels = self.labels / path.parent.name / path.name.replace("leftImg8bit", "gtFine_labelIds")
        return self.load(str(path), str(labels))


def measure(description: str | None, load: Callable[[str, str], Any]) -> None:
    """Times `load`, which makes a sample from the paths of a frame and of its label ids."""
    parser = timing.parser(description)
    parser.add_argument("root")
    args = parser.parse_args()
    timing.measure_dataset(lambda: Frames(args.root, load), args, batch_size=2)

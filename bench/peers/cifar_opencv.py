"""The CIFAR-10 training recipe in PyTorch with OpenCV, from images held in memory."""

import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timing
import torch

SIDE, PADDING = 32, 4
MEAN = np.array([125.3, 123.0, 113.9], np.float32).reshape(3, 1, 1)
SCALE = 1 / np.array([63.0, 62.1, 66.7], np.float32).reshape(3, 1, 1)


class Cifar:
    def __init__(self, root: Path) -> None:
        parts = [np.fromfile(path, np.uint8) for path in sorted(root.glob("data_batch_?.bin"))]
        records = np.concatenate(parts).reshape(-1, 1 + 3 * SIDE * SIDE)
        self.labels = records[:, 0].tolist()
        self.images = records[:, 1:].reshape(-1, 3, SIDE, SIDE).transpose(0, 2, 3, 1).copy()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        pixels = cv2.flip(self.images[index], 1) if random.random() < 0.5 else self.images[index]
        padded = cv2.copyMakeBorder(pixels, PADDING, PADDING, PADDING, PADDING, cv2.BORDER_REFLECT)
        left, top = random.randint(0, 2 * PADDING), random.randint(0, 2 * PADDING)
        planes = padded[top : top + SIDE, left : left + SIDE].transpose(2, 0, 1).astype(np.float32, order="C")
        planes -= MEAN
        planes *= SCALE
        return torch.from_numpy(planes), self.labels[index]


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("root", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(0)
    timing.measure_dataset(lambda: Cifar(args.root), args, batch_size=128)


if __name__ == "__main__":
    main()

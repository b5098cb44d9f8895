"""The TSN recipes in PyTorch with OpenCV, from folders of frames or from video files."""

import random
from pathlib import Path
from typing import Any

import cv2
import timing
import torch

WIDTH, HEIGHT, SIZE = 340, 256, 224
SIDES = [int(HEIGHT * ratio) for ratio in (1, 0.875, 0.75, 0.66)]
SHAPES = [(h, w) for i, h in enumerate(SIDES) for j, w in enumerate(SIDES) if abs(i - j) <= 1]
PLACES = [(a, b) for a in range(5) for b in range(5) if a % 2 == b % 2]

SCALE = 1 / (255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
SHIFT = -255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1) * SCALE


def read_frames(path: Path, numbers: list[int]) -> list[Any]:
    if path.is_dir():
        return [cv2.imread(str(path / f"img_{number + 1:05d}.jpg")) for number in numbers]
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    frames = []
    for number in numbers:
        capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        frames.append(capture.read()[1])
    return frames


def training_views(frames: list[Any]) -> list[Any]:
    (height, width), (down, across) = random.choice(SHAPES), random.choice(PLACES)
    top, left = down * ((HEIGHT - height) // 4), across * ((WIDTH - width) // 4)
    views = [cv2.resize(frame[top : top + height, left : left + width], (SIZE, SIZE)) for frame in frames]
    return [cv2.flip(view, 1) for view in views] if random.random() < 0.5 else views


def ten_views(frames: list[Any]) -> list[Any]:
    down, across = HEIGHT - SIZE, WIDTH - SIZE
    corners = [(down // 2, across // 2), (0, 0), (down, 0), (0, across), (down, across)]
    views = [frame[top : top + SIZE, left : left + SIZE] for top, left in corners for frame in frames]
    return views + [cv2.flip(view, 1) for view in views]


class Videos:
    def __init__(self, list_path: Path, training: bool, segments: int) -> None:
        self.root, self.training, self.segments = list_path.parent, training, segments
        self.rows = [line.split() for line in list_path.read_text().splitlines()]

    def __len__(self) -> int:
        return len(self.rows)

    def choose(self, count: int) -> list[int]:
        share = count / self.segments
        if self.training:
            return [k * int(share) + random.randrange(int(share)) for k in range(self.segments)]
        return [int(share / 2 + share * k) for k in range(self.segments)]

    def __getitem__(self, index: int) -> tuple[Any, int]:
        name, count, label = self.rows[index]
        frames = read_frames(self.root / name, self.choose(int(count)))
        frames = [cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), (WIDTH, HEIGHT)) for frame in frames]
        views = training_views(frames) if self.training else ten_views(frames)
        planes = torch.stack([torch.from_numpy(view).permute(2, 0, 1) for view in views]).contiguous()
        return planes.float().mul_(SCALE).add_(SHIFT), int(label)


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("split")
    parser.add_argument("segments", type=int)
    parser.add_argument("batch_size", type=int)
    args = parser.parse_args()
    cv2.setNumThreads(0)
    training = args.split == "train"
    timing.measure_dataset(lambda: Videos(args.list, training, args.segments), args, args.batch_size, shuffle=training)


if __name__ == "__main__":
    main()

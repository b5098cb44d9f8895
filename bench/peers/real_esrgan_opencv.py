"""The recipe of examples/datasets/real_esrgan.lua in OpenCV and NumPy.

It stays in float32, filters separably where it can, and leaves kernels unpadded.
"""

import math
import os
import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timing
import torch
from scipy.special import j1

SIDE, SCALE, TARGET = 400, 4, 256
SIZES = range(7, 22, 2)
FILTERS = (cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC)
BLURS = [(family, is_round) for family in ("gaussian", "generalised", "plateau") for is_round in (True, False)]
BLUR_CHANCES = (0.45, 0.25, 0.12, 0.03, 0.12, 0.03)


def grid(size: int) -> Any:
    axis = np.arange(size) - size // 2
    return axis[None, :], axis[:, None]


def convolve(pixels: Any, kernel: Any) -> Any:
    return cv2.filter2D(pixels, -1, (kernel / kernel.sum()).astype(np.float32))


def ring(pixels: Any, size: int, least_cutoff: float) -> Any:
    phase = np.maximum(np.hypot(*grid(size)) * random.uniform(least_cutoff, math.pi), 1e-9)
    return convolve(pixels, j1(phase) / phase)


def blur(pixels: Any, widest: float) -> Any:
    size = random.choice(SIZES)
    if random.random() < 0.1:
        return ring(pixels, size, math.pi / (3 if size < 13 else 5))
    family, is_round = random.choices(BLURS, BLUR_CHANCES)[0]
    along = random.uniform(0.2, widest)
    if family == "gaussian" and is_round:
        return cv2.GaussianBlur(pixels, (size, size), along)
    across, angle = along if is_round else random.uniform(0.2, widest), random.uniform(-math.pi, math.pi)
    x, y = grid(size)
    cos, sin = math.cos(angle), math.sin(angle)
    distance = ((x * cos + y * sin) / along) ** 2 + ((y * cos - x * sin) / across) ** 2
    if family == "plateau":
        return convolve(pixels, 1 / (1 + distance ** random.uniform(1, random.choice((1, 2)))))
    beta = random.uniform(1, random.choice((0.5, 4))) if family == "generalised" else 1
    kernel = np.exp(-(distance**beta) / 2)
    return convolve(pixels, np.where(kernel > 1e-12, kernel, 0))  # Denormal weights would be slow.


def resize(pixels: Any, side: float) -> Any:
    return cv2.resize(pixels, (int(side), int(side)), interpolation=random.choice(FILTERS))


def factor(most: float, up: float, least: float, down: float) -> float:
    drawn = random.random()
    return random.uniform(1, most) if drawn < up else random.uniform(least, 1) if drawn < up + down else 1


def to_bytes(pixels: Any) -> Any:
    return cv2.addWeighted(pixels, 255, pixels, 0, 0, dtype=cv2.CV_8U)


def to_floats(pixels: Any) -> Any:
    return np.multiply(pixels, np.float32(1 / 255), dtype=np.float32)


def add_noise(pixels: Any, sigma: float, scale: float, rng: Any) -> Any:
    is_grey = random.random() < 0.4
    if random.random() < 0.5:
        noise = np.empty(pixels.shape[:2] if is_grey else pixels.shape, np.float32)
        cv2.randn(noise.reshape(len(noise), -1), 0, random.uniform(1, sigma) / 255)
    else:
        levels = to_bytes(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if is_grey else pixels)
        counts = cv2.calcHist([levels.reshape(len(levels), -1)], [0], None, [256], [0, 256])
        photons = 2 ** math.ceil(math.log2(np.count_nonzero(counts)))
        means = levels * np.float32(photons / 255)
        noise = (rng.poisson(means).astype(np.float32) - means) * np.float32(random.uniform(0.05, scale) / photons)
    noisy = cv2.add(pixels, cv2.cvtColor(noise, cv2.COLOR_GRAY2BGR) if is_grey else noise)
    return np.clip(noisy, 0, 1, out=noisy)


def jpeg(pixels: Any) -> Any:
    _, file = cv2.imencode(".jpg", to_bytes(pixels), [cv2.IMWRITE_JPEG_QUALITY, random.randint(30, 95)])
    return to_floats(cv2.imdecode(file, cv2.IMREAD_COLOR))


def resize_back(pixels: Any) -> Any:
    pixels = resize(pixels, SIDE / SCALE)
    return ring(pixels, random.choice(SIZES), math.pi / 3) if random.random() < 0.8 else pixels


def degrade(pixels: Any, rng: Any) -> Any:
    pixels = jpeg(add_noise(resize(blur(pixels, 3), SIDE * factor(1.5, 0.2, 0.15, 0.7)), 30, 3, rng))
    if random.random() < 0.8:
        pixels = blur(pixels, 1.5)
    pixels = add_noise(resize(pixels, SIDE / SCALE * factor(1.2, 0.3, 0.3, 0.4)), 25, 2.5, rng)
    return jpeg(resize_back(pixels)) if random.random() < 0.5 else resize_back(jpeg(pixels))


def sharpen(pixels: Any) -> Any:
    blurred = cv2.GaussianBlur(pixels, (51, 51), 8)
    _, edges = cv2.threshold(cv2.absdiff(pixels, blurred), 10 / 255, 1, cv2.THRESH_BINARY)
    sharp = cv2.addWeighted(pixels, 1.5, blurred, -0.5, 0)
    change = cv2.subtract(np.clip(sharp, 0, 1, out=sharp), pixels)
    return cv2.add(pixels, cv2.multiply(change, cv2.GaussianBlur(edges, (51, 51), 8)))


def random_crop(pixels: Any) -> Any:
    down, across = (max(0, SIDE - length) for length in pixels.shape[:2])
    if down or across:
        pixels = cv2.copyMakeBorder(pixels, down, down, across, across, cv2.BORDER_REFLECT_101)
    top, left = (random.randint(0, length - SIDE) for length in pixels.shape[:2])
    crop = pixels[top : top + SIDE, left : left + SIDE]
    return cv2.flip(crop, 1) if random.random() < 0.5 else crop


def planes(pixels: Any) -> Any:
    return torch.from_numpy(np.stack(cv2.split(pixels)[::-1]))


class Pairs:
    def __init__(self, root: str) -> None:
        self.paths = sorted(Path(root).glob("*/*.jpg"))
        self.generators: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        if os.getpid() not in self.generators:
            self.generators[os.getpid()] = np.random.default_rng(os.getpid())
        sharp = sharpen(to_floats(random_crop(cv2.imread(str(self.paths[index]), cv2.IMREAD_COLOR))))
        x, y = (random.randint(0, (SIDE - TARGET) // SCALE) for _ in range(2))
        small = degrade(sharp, self.generators[os.getpid()])[y : y + TARGET // SCALE, x : x + TARGET // SCALE]
        target = sharp[y * SCALE : y * SCALE + TARGET, x * SCALE : x * SCALE + TARGET]
        return planes(to_floats(to_bytes(small))), planes(target)


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("root")
    parser.add_argument("batch_size", type=int)
    args = parser.parse_args()
    cv2.setNumThreads(0)
    timing.measure_dataset(lambda: Pairs(args.root), args, args.batch_size)


if __name__ == "__main__":
    main()

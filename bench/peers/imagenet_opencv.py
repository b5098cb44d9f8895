"""The ImageNet recipes in PyTorch with OpenCV: its fastest form, though it does not antialias.

The variant "held" keeps every decoded image in memory, and "reduced" decodes at the least size that its crop needs.
"""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import imagenet
import timing
import torch
from PIL import Image
from torchvision.datasets import ImageFolder
from torchvision.transforms import RandomResizedCrop

SCALE = 1 / (255 * torch.tensor(imagenet.DEVIATION).view(3, 1, 1))
SHIFT = -255 * torch.tensor(imagenet.MEAN).view(3, 1, 1) * SCALE

READ_FLAGS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}


def read(path: str) -> Any:
    return cv2.imread(path, cv2.IMREAD_COLOR)


def finish(crop: Any, mirror: bool) -> Any:
    pixels = cv2.cvtColor(cv2.resize(crop, (imagenet.SIZE, imagenet.SIZE)), cv2.COLOR_BGR2RGB)
    planes = torch.from_numpy(cv2.flip(pixels, 1) if mirror else pixels).permute(2, 0, 1).contiguous()
    return planes.float().mul_(SCALE).add_(SHIFT)


def draw_crop(height: int, width: int) -> Any:
    """Its top, left, height and width."""
    return RandomResizedCrop.get_params(torch.empty(0, height, width), imagenet.AREAS, imagenet.ASPECTS)


def cut(pixels: Any, top: int, left: int, height: int, width: int) -> Any:
    return finish(pixels[top : top + height, left : left + width], random.random() < 0.5)


def train(pixels: Any) -> Any:
    return cut(pixels, *draw_crop(*pixels.shape[:2]))


def train_reduced(path: str) -> Any:
    with Image.open(path) as header:
        crop = draw_crop(header.height, header.width)
    reduction = next((by for by in READ_FLAGS if min(crop[2:]) >= by * imagenet.SIZE), 1)
    pixels = cv2.imread(path, READ_FLAGS[reduction] | cv2.IMREAD_IGNORE_ORIENTATION)
    return cut(pixels, *(length // reduction for length in crop))


def validate(pixels: Any) -> Any:
    side = min(pixels.shape[:2]) * imagenet.SIZE // imagenet.VALIDATION_SIDE
    top, left = ((length - side) // 2 for length in pixels.shape[:2])
    return finish(pixels[top : top + side, left : left + side], False)


def make_dataset(args: argparse.Namespace) -> Any:
    if args.variant == "reduced":
        return ImageFolder(args.root, loader=train_reduced)
    dataset = ImageFolder(args.root, train if args.split == "train" else validate, loader=read)
    if args.variant == "held":
        # Decoded before the workers fork, so that they share one copy.
        paths = [path for path, _ in dataset.samples]
        with ThreadPoolExecutor(args.threads) as pool:
            dataset.loader = dict(zip(paths, pool.map(read, paths))).get
    return dataset


def main() -> None:
    args = imagenet.arguments(__doc__, ["held", "reduced"])
    cv2.setNumThreads(0)
    timing.measure_dataset(lambda: make_dataset(args), args, args.batch_size, shuffle=args.split == "train")


if __name__ == "__main__":
    main()

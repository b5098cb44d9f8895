"""The ImageNet recipes in PyTorch with OpenCV: its fastest form, though it does not antialias."""

import random
from typing import Any

import cv2
import imagenet
import timing
import torch
from torchvision.datasets import ImageFolder
from torchvision.transforms import RandomResizedCrop

SCALE = 1 / (255 * torch.tensor(imagenet.DEVIATION).view(3, 1, 1))
SHIFT = -255 * torch.tensor(imagenet.MEAN).view(3, 1, 1) * SCALE


def read(path: str) -> Any:
    return cv2.imread(path, cv2.IMREAD_COLOR)


def finish(crop: Any, mirror: bool) -> Any:
    pixels = cv2.cvtColor(cv2.resize(crop, (imagenet.SIZE, imagenet.SIZE)), cv2.COLOR_BGR2RGB)
    planes = torch.from_numpy(cv2.flip(pixels, 1) if mirror else pixels).permute(2, 0, 1).contiguous()
    return planes.float().mul_(SCALE).add_(SHIFT)


def train(pixels: Any) -> Any:
    planes = torch.from_numpy(pixels).permute(2, 0, 1)
    top, left, height, width = RandomResizedCrop.get_params(planes, (0.08, 1), (3 / 4, 4 / 3))
    return finish(pixels[top : top + height, left : left + width], random.random() < 0.5)


def validate(pixels: Any) -> Any:
    side = min(pixels.shape[:2]) * imagenet.SIZE // imagenet.VALIDATION_SIDE
    top, left = ((length - side) // 2 for length in pixels.shape[:2])
    return finish(pixels[top : top + side, left : left + side], False)


def main() -> None:
    args = imagenet.arguments(__doc__)
    cv2.setNumThreads(0)
    training = args.split == "train"
    dataset = ImageFolder(args.root, train if training else validate, loader=read)
    timing.measure_dataset(dataset, args, args.batch_size, shuffle=training)


if __name__ == "__main__":
    main()

"""The recipe of examples/datasets/cityscapes.lua in OpenCV. As in mmsegmentation, shrinking is not antialiased."""

import random
from typing import Any

import cityscapes
import cv2
import numpy as np
import torch
from imagenet import DEVIATION, MEAN

cv2.setNumThreads(0)

TRAIN_IDS = np.array(cityscapes.TRAIN_IDS, np.uint8)
LEVELS, LUMA = np.arange(256), np.array([0.299, 0.587, 0.114])
NORMALIZED = [((LEVELS / 255 - mean) / deviation).astype(np.float32) for mean, deviation in zip(MEAN, DEVIATION)]


def brightness(picture: Any) -> Any:
    return cv2.convertScaleAbs(picture, alpha=random.uniform(0.875, 1.125))


def contrast(picture: Any) -> Any:
    factor, mean = random.uniform(0.5, 1.5), LUMA @ cv2.mean(picture)[:3]
    return cv2.LUT(picture, (mean + factor * (LEVELS - mean)).clip(0, 255).astype(np.uint8))


def saturation(picture: Any) -> Any:
    factor = random.uniform(0.5, 1.5)
    return cv2.transform(picture, factor * np.eye(3) + (1 - factor) * LUMA)


def hue(picture: Any) -> Any:
    table = np.dstack([(LEVELS + round(256 * random.uniform(-0.05, 0.05))) % 256, LEVELS, LEVELS]).astype(np.uint8)
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL), table), cv2.COLOR_HSV2RGB_FULL)


def load(frame_path: str, labels_path: str) -> Any:
    frame, scale = cv2.imread(frame_path), random.uniform(*cityscapes.SCALES)
    size = (int(frame.shape[1] * scale), int(frame.shape[0] * scale))
    labels = cv2.LUT(cv2.imread(labels_path, cv2.IMREAD_GRAYSCALE), TRAIN_IDS)
    labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST)

    def part(array: Any, box: cityscapes.Box) -> Any:
        return array[box[1] : box[3], box[0] : box[2]]

    def histogram(box: cityscapes.Box) -> Any:
        return cv2.calcHist([part(labels, box)], [0], None, [256], [0, 256]).ravel().tolist()

    box = cityscapes.choose_crop(*size, histogram)
    picture, target = cv2.cvtColor(part(cv2.resize(frame, size), box), cv2.COLOR_BGR2RGB), part(labels, box)
    if random.random() < 0.5:
        picture, target = cv2.flip(picture, 1), cv2.flip(target, 1)
    for change in random.choice([(brightness, contrast, saturation, hue), (brightness, saturation, hue, contrast)]):
        if random.random() < 0.5:
            picture = change(picture)
    planes, normalized = list(cv2.split(picture)), np.empty((3, *target.shape), np.float32)
    if random.random() < 0.5:
        random.shuffle(planes)
    for plane, table, out in zip(planes, NORMALIZED, normalized):
        cv2.LUT(plane, table, out)
    return torch.from_numpy(normalized), torch.from_numpy(target.astype(np.int64))


cityscapes.measure(__doc__, load)

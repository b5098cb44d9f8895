"""The recipe of examples/datasets/cityscapes.lua in torchvision.

Each step is on the kind of image that is quicker for it: a tensor for resizing, and Pillow's for colours and labels.
"""

import random
from typing import Any

import cityscapes
import numpy as np
import torch
from imagenet import DEVIATION, MEAN
from PIL import Image
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

scale = v2.ScaleJitter((2048, 1024), cityscapes.SCALES)
distort = v2.RandomPhotometricDistort()


def load(frame_path: str, labels_path: str) -> Any:
    scaled = scale(functional.pil_to_tensor(Image.open(frame_path)))
    _, height, width = scaled.shape
    labels = Image.open(labels_path).point(cityscapes.TRAIN_IDS).resize((width, height), Image.Resampling.NEAREST)
    left, top, right, bottom = cityscapes.choose_crop(width, height, lambda box: labels.crop(box).histogram())
    picture, target = (
        functional.to_pil_image(scaled[:, top:bottom, left:right]),
        labels.crop((left, top, right, bottom)),
    )
    if random.random() < 0.5:
        picture, target = functional.horizontal_flip(picture), functional.horizontal_flip(target)
    levels = functional.to_dtype(functional.pil_to_tensor(distort(picture)).contiguous(), torch.float32, scale=True)
    return functional.normalize(levels, MEAN, DEVIATION, inplace=True), torch.from_numpy(np.asarray(target, np.int64))


cityscapes.measure(__doc__, load)

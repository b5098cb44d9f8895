"""DINO's multi-crop in torchvision's transforms, on Pillow's images or on tensors of bytes."""

import random
from typing import Any

import timing
import torch
from imagenet import DEVIATION, MEAN
from PIL import ImageFilter
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

parser = timing.parser(__doc__)
parser.add_argument("root")
parser.add_argument("form", choices=["pillow", "tensors"])
args = parser.parse_args()


def pillow_blur(picture: Any) -> Any:
    """As DINO's authors blur. torchvision would take the picture to a tensor and back."""
    return picture.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))


def view(side: int, scale: tuple[float, float], blur_chance: float, solarize_chance: float) -> Any:
    return v2.Compose(
        [
            v2.RandomResizedCrop(side, scale, interpolation=v2.InterpolationMode.BICUBIC),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([pillow_blur if args.form == "pillow" else v2.GaussianBlur(9, (0.1, 2))], blur_chance),
            v2.RandomSolarize(128, solarize_chance),
            v2.ToImage(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, DEVIATION, inplace=True),
        ]
    )


VIEWS = [view(224, (0.4, 1), 1, 0), view(224, (0.4, 1), 0.1, 0.2), *[view(96, (0.05, 0.4), 0.5, 0)] * 8]


def crops(picture: Any) -> list[torch.Tensor]:
    picture = v2.functional.to_image(picture) if args.form == "tensors" else picture
    return [make(picture) for make in VIEWS]


timing.measure_dataset(lambda: ImageFolder(args.root, crops), args, batch_size=16)

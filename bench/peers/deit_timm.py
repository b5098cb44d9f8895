"""DeiT's recipe as its authors build it from timm, with the mixing done by the workers."""

import timing
import torch
from timm.data import Mixup, create_transform
from torch.utils.data import default_collate
from torchvision.datasets import ImageFolder

parser = timing.parser(__doc__)
parser.add_argument("root")
args = parser.parse_args()

recipe = create_transform(
    224, is_training=True, auto_augment="rand-m9-mstd0.5-inc1", interpolation="bicubic", re_prob=0.25, re_mode="pixel"
)
dataset = ImageFolder(args.root, recipe)
mix = Mixup(mixup_alpha=0.8, cutmix_alpha=1.0, label_smoothing=0.1, num_classes=len(dataset.classes))


def collate(samples: list[tuple[torch.Tensor, int]]) -> object:
    return mix(*default_collate(samples))


timing.measure_dataset(lambda: dataset, args, batch_size=64, collate=collate)

"""What the ImageNet peers share: each yields normalised float32 batches of 3 x 224 x 224."""

import argparse
from typing import Optional

import timing

SIZE, VALIDATION_SIDE = 224, 256
AREAS, ASPECTS = (0.08, 1), (3 / 4, 4 / 3)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def arguments(description: Optional[str], variants: list[str]) -> argparse.Namespace:
    parser = timing.parser(description)
    parser.add_argument("root")
    parser.add_argument("split", choices=["train", "val"])
    parser.add_argument("batch_size", type=int)
    parser.add_argument("variant", nargs="?", choices=variants, help="another way to train")
    return parser.parse_args()

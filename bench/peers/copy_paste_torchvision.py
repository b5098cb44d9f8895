"""The recipe of examples/datasets/copy_paste.lua, with pycocotools and torchvision's transforms on uint8 tensors."""

from __future__ import annotations

import random
from pathlib import Path
from typing import Any

import numpy as np
import timing
import torch
from pycocotools.coco import COCO
from torchvision import io, tv_tensors
from torchvision.transforms import v2

SIDE = 1024
JITTER = v2.Compose(
    [
        v2.ScaleJitter((SIDE, SIDE), (0.1, 2)),
        v2.RandomCrop(SIDE, pad_if_needed=True, fill={tv_tensors.Image: 128, "others": 0}),
        v2.RandomHorizontalFlip(),
    ]
)


def box_around(mask: Any) -> list[int]:
    """Far quicker than torchvision.ops.masks_to_boxes, which lists every pixel."""
    rows = np.flatnonzero(mask.max(1))
    if len(rows) == 0:
        return [0, 0, 0, 0]
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].max(0))
    return [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]


class CopyPaste:
    def __init__(self, root: Path) -> None:
        self.folder, self.coco = root / "train2017", COCO(root / "annotations/instances_train2017.json")
        self.ids = sorted(self.coco.imgs)

    def __len__(self) -> int:
        return len(self.ids)

    def jittered(self, index: int, is_source: bool) -> tuple[Any, Any, list[int]]:
        """Of a source, only the objects that will be pasted are drawn."""
        listed = self.coco.imgs[self.ids[index]]
        image = io.decode_image(str(self.folder / listed["file_name"]), io.ImageReadMode.RGB)
        objects = [item for item in self.coco.imgToAnns[listed["id"]] if not item["iscrowd"]]
        if is_source:
            objects = [objects[k] for k in sorted({random.randrange(len(objects)) for _ in objects})]
        masks = np.empty((len(objects), *image.shape[1:]), np.uint8)
        for mask, item in zip(masks, objects, strict=True):
            mask[:] = self.coco.annToMask(item)
        image, moved = JITTER(tv_tensors.Image(image), tv_tensors.Mask(masks))
        return image.numpy(), moved.numpy(), [item["category_id"] for item in objects]

    def __getitem__(self, index: int) -> dict[str, Any]:
        image, masks, labels = self.jittered(index, False)
        source, pasted, pasted_labels = self.jittered(random.randrange(len(self)), True)
        cover = pasted.max(0, initial=0)
        np.copyto(image, source, where=cover.view(bool))
        masks &= cover ^ 1
        objects = [
            (mask, [*box, label])
            for mask, label in zip([*masks, *pasted], labels + pasted_labels, strict=True)
            if (box := box_around(mask))[2] > 0
        ]
        return {
            "image": v2.functional.to_dtype(torch.from_numpy(image), torch.float32, scale=True),
            "boxes": torch.tensor([box for _, box in objects], dtype=torch.float32).view(-1, 5),
            "masks": torch.from_numpy(np.array([mask for mask, _ in objects], np.uint8).reshape(-1, SIDE, SIDE)),
        }


if __name__ == "__main__":
    parser = timing.parser(__doc__)
    parser.add_argument("root", type=Path)
    args = parser.parse_args()
    timing.measure_dataset(lambda: CopyPaste(args.root), args, batch_size=2, collate=list)

"""torchvision's Mask R-CNN on the batches of the detection dataset."""

import json

import numpy
import pytest
import stoker
import torch
from pycocotools.coco import COCO
from stoker import transforms as T
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import masks_to_boxes

DRAW = """return {
    accepts = { root = {} },
    init = function(_, options) require("stoker").synthetic.coco(options.root, { train = 6, val = 0, size = 96 }) end,
    size = function() return 1 end,
    get = function() return {} end,
}"""
ANNOTATIONS = "annotations/instances_train2017.json"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The second picture has no objects."""
    folder = tmp_path_factory.mktemp("coco")
    stoker.Loader.from_source(DRAW, options={"root": folder}).close()
    file = json.loads((folder / ANNOTATIONS).read_text())
    file["annotations"] = [record for record in file["annotations"] if record["image_id"] != 2]
    (folder / ANNOTATIONS).write_text(json.dumps(file))
    return folder


def open_coco(root, transform=None, **options):
    options = {"root": root, "format": "coco", "targets": "mask_rcnn", **options}
    return stoker.Loader("detection", options=options, transform=transform, batch_size=6, framework="torch")


def test_gives_pycocotools_masks_and_no_background_label(root):
    coco, batch = COCO(root / ANNOTATIONS), next(iter(open_coco(root, augment=False)))
    assert sorted(target["image_id"] for target in batch["targets"]) == [1, 2, 3, 4, 5, 6]
    for target in batch["targets"]:
        records = [record for record in coco.imgToAnns[target["image_id"]] if min(record["bbox"][2:]) > 1]
        assert target["labels"].tolist() == [sorted(coco.cats).index(record["category_id"]) + 1 for record in records]
        assert numpy.array_equal(target["masks"], numpy.reshape(list(map(coco.annToMask, records)), (-1, 72, 96)))


def test_takes_torchvisions_transforms(root):
    recipe = [T.RandomIoUCrop(), T.RandomHorizontalFlip(), T.SanitizeBoundingBoxes(), T.ToTensor()]
    batch = next(iter(open_coco(root, recipe)))
    assert len({image.shape for image in batch["images"]}) > 1
    for image, target in zip(batch["images"], batch["targets"], strict=True):
        assert target["masks"].shape == (len(target["labels"]), *image.shape[1:])
        around = masks_to_boxes(target["masks"])
        assert (around[:, :2] >= target["boxes"][:, :2]).all() and (around[:, 2:] < target["boxes"][:, 2:]).all()


def test_trains(root):
    torch.manual_seed(1)
    loader = open_coco(root, keep_crowds=False)
    backbone = torch.nn.Conv2d(3, 8, 4, stride=4)
    backbone.out_channels = 8
    model = MaskRCNN(
        backbone,
        len(loader.attribute("classes")) + 1,
        min_size=72,
        max_size=96,
        rpn_anchor_generator=AnchorGenerator(((8, 32),), ((1.0,),)),
        box_batch_size_per_image=8,
    )
    optimizer, batch, totals = torch.optim.SGD(model.parameters(), lr=0.002), next(iter(loader)), []
    for _ in range(2):
        torch.manual_seed(2)
        losses = model(batch["images"], batch["targets"])
        assert losses["loss_mask"] > 0
        totals.append(sum(losses.values()))
        optimizer.zero_grad()
        totals[-1].backward()
        optimizer.step()
    assert totals[1] < totals[0]

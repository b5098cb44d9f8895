"""What torchvision, OpenCV and webdataset make of the same files, for classification_peers_spec.lua."""

import io
import sys
from pathlib import Path

import cv2
import numpy as np
import webdataset
from PIL import Image
from torchvision import datasets, transforms


def opencv_crop(path: str) -> np.ndarray:
    pixels = cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB)
    height, width = pixels.shape[:2]
    short = min(width, height)
    width, height = 256 * width // short, 256 * height // short
    pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    return pixels[top : top + 224, left : left + 224]


def validate(root: str, output: str) -> None:
    """Saves the labels, and both recipes' uint8 validation crops."""
    crop = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), np.asarray])
    folder = datasets.ImageFolder(root, crop)
    crops = {"torchvision": [pixels for pixels, _ in folder], "opencv": [opencv_crop(path) for path, _ in folder.imgs]}
    for recipe, images in crops.items():
        np.save(Path(output, recipe), np.ascontiguousarray(np.stack(images).transpose(0, 3, 1, 2)))
    np.save(Path(output, "labels"), np.array(folder.targets))


def rewrite(pattern: str, output: str) -> None:
    """Reads shards, and writes their samples again under long keys."""
    with webdataset.ShardWriter(f"{output}/%02d.tar", maxcount=5, verbose=0) as writer:
        for sample in webdataset.WebDataset(pattern, shardshuffle=False):
            Image.open(io.BytesIO(sample["jpg"])).load()
            key = "猫" * 50 + "/" + sample["__key__"]
            writer.write({"__key__": key, "jpg": sample["jpg"], "cls": int(sample["cls"]), "json": {"a": 1}})


if __name__ == "__main__":
    {"validate": validate, "rewrite": rewrite}[sys.argv[1]](*sys.argv[2:])

"""Writes what pycocotools and torchvision make of seeded random inputs, for spec/instance_peers_spec.lua."""

from __future__ import annotations

import json
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pycocotools import mask as coco
from torchvision import tv_tensors
from torchvision.transforms import v2

WIDTH, HEIGHT = 37, 29
draw = random.Random(1)


def polygon() -> list[float]:
    """Ordinary, on whole pixels, on the ties of the rounding, far outside, or with corners repeated or in line."""
    coordinate = draw.choice(
        [
            lambda: round(draw.uniform(0, 37), 2),
            lambda: draw.uniform(-10, 50),
            lambda: draw.randint(-2, 40),
            lambda: draw.randint(-20, 400) / 10,
            lambda: draw.uniform(-1, 1),
            lambda: draw.uniform(-3000, 3000),
            lambda: draw.choice([0, 7.5, WIDTH, HEIGHT]),
        ]
    )
    return [coordinate() for _ in range(2 * draw.choice([3, 3, 4, 7, 20]))]


def runs(pixels: Any) -> list[int]:
    flat = pixels.flatten("F")
    turns = np.flatnonzero(np.diff(flat, prepend=0))
    return [int(run) for run in np.diff(turns, prepend=0, append=flat.size)]


def write_masks(folder: Path, count: int) -> None:
    cases, masks = [], []
    for _ in range(count):
        parts = [polygon() for _ in range(draw.choice([1, 1, 2, 4]))]
        parts += [polygon()[: draw.choice([2, 4])] for _ in range(draw.random() < 0.2)]
        rle = coco.merge(coco.frPyObjects(parts, HEIGHT, WIDTH))
        masks.append(coco.decode(rle))
        box = coco.toBbox(rle).tolist()
        cases.append({"parts": parts, "text": rle["counts"].decode(), "runs": runs(masks[-1]), "box": box})
    (folder / "masks.json").write_text(json.dumps(cases))
    np.save(folder / "masks.npy", np.ascontiguousarray(masks))


def sample(rows: list[list[float]]) -> dict[str, Any]:
    return {
        "image": tv_tensors.Image(torch.zeros(1, HEIGHT, WIDTH)),
        "boxes": tv_tensors.BoundingBoxes(rows, format="XYXY", canvas_size=(HEIGHT, WIDTH)),
        "labels": torch.arange(len(rows)) + 1,
    }


def write_transforms(folder: Path) -> None:
    corners = [(draw.randint(-8, 150) / 4, draw.randint(-8, 120) / 4) for _ in range(200)]
    rows = [[x, y, x + draw.randint(-2, 60) / 4, y + draw.randint(-2, 60) / 4] for x, y in corners]
    recipes = {
        "sanitize": [v2.SanitizeBoundingBoxes()],
        "sanitize_large": [v2.SanitizeBoundingBoxes(3, 30)],
        "clamp": [v2.ClampBoundingBoxes()],
        "crop_sanitize": [v2.CenterCrop(17), v2.SanitizeBoundingBoxes()],
        "flip_sanitize": [v2.RandomHorizontalFlip(1), v2.SanitizeBoundingBoxes()],
        "clamping": [v2.SetClampingMode("hard"), v2.CenterCrop(17), v2.Pad(4), v2.SanitizeBoundingBoxes()],
        "no_clamping": [v2.SetClampingMode(None), v2.CenterCrop(17), v2.SanitizeBoundingBoxes()],
        "xywh": [v2.ConvertBoundingBoxFormat("XYWH"), v2.RandomHorizontalFlip(1)],
        "cxcywh": [v2.ConvertBoundingBoxFormat("CXCYWH"), v2.ClampBoundingBoxes(), v2.SanitizeBoundingBoxes()],
    }
    results: dict[str, Any] = {"rows": rows}
    for name, steps in recipes.items():
        result = v2.Compose(steps)(sample(rows))
        results[name] = {key: result[key].tolist() for key in ("boxes", "labels")}

    people = torch.tensor(rows).view(-1, 2, 2)
    for name, points in {"people": people, "joints": people[:, 0]}.items():
        given = {"points": tv_tensors.KeyPoints(points, canvas_size=(HEIGHT, WIDTH)), "labels": torch.arange(200) + 1}
        kept = v2.SanitizeKeyPoints("default")(given)
        results[name] = {
            "given": points.tolist(),
            "clamped": v2.ClampKeyPoints()(given)["points"].tolist(),
            "kept": kept["points"].tolist(),
            "labels": kept["labels"].tolist(),
        }

    torch.manual_seed(1)
    crop, objects = v2.RandomIoUCrop(), sample([[2, 3, 20, 25], [22, 5, 34, 15], [30, 22, 33, 27]])
    crops = [crop(objects) for _ in range(600)]
    facts = torch.tensor([[*made["image"].shape[:0:-1], *made["boxes"].flatten().tolist()] for made in crops]).float()
    results["iou_crop"] = {"means": facts.mean(0).tolist(), "errors": (facts.std(0) / len(crops) ** 0.5).tolist()}
    (folder / "transforms.json").write_text(json.dumps(results))


if __name__ == "__main__":
    torch.set_num_threads(1)
    write_masks(Path(sys.argv[1]), int(sys.argv[2]))
    write_transforms(Path(sys.argv[1]))

"""The YOLOv3 training recipe in PyTorch with OpenCV."""

import random
from typing import Any

import annotated
import cv2
import numpy as np

SIZE, LIST_LENGTH = 416, 150
STRIDES = np.array([8, 16, 32])
ANCHORS = np.reshape([10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (3, 3, 2))


def augment(pixels: Any, corners: Any) -> tuple[Any, Any]:
    """`corners` is boxes x 2 x 2: the top left and the bottom right of each."""
    if random.random() < 0.5:
        pixels, corners = cv2.flip(pixels, 1), corners.copy()
        corners[..., 0] = pixels.shape[1] - corners[:, ::-1, 0]
    if random.random() < 0.5 and len(corners):
        (left, top), (right, bottom) = corners[:, 0].min(0), corners[:, 1].max(0)
        left, right = int(random.uniform(0, left)), int(random.uniform(right, pixels.shape[1]))
        top, bottom = int(random.uniform(0, top)), int(random.uniform(bottom, pixels.shape[0]))
        pixels, corners = pixels[top:bottom, left:right], corners - (left, top)
    if random.random() < 0.5 and len(corners):
        (left, top), (right, bottom), (height, width) = corners[:, 0].min(0), corners[:, 1].max(0), pixels.shape[:2]
        x, y = random.uniform(1 - left, width - right - 1), random.uniform(1 - top, height - bottom - 1)
        matrix = np.array([[1, 0, x], [0, 1, y]])
        pixels, corners = cv2.warpAffine(pixels, matrix, (width, height)), corners + matrix[:, 2]
    return pixels, corners


def letterbox(pixels: Any, corners: Any) -> tuple[Any, Any]:
    longest = max(pixels.shape[:2])
    height, width = (max(SIZE * side // longest, 1) for side in pixels.shape[:2])
    x, y = (SIZE - width) // 2, (SIZE - height) // 2
    resized = cv2.resize(pixels.astype(np.float32), (width, height))
    square = cv2.copyMakeBorder(
        resized, y, SIZE - height - y, x, SIZE - width - x, cv2.BORDER_CONSTANT, value=[128] * 3
    )
    return square, corners * (SIZE / longest) + (x, y)


def make_targets(corners: Any, classes: Any, weights: Any, class_count: int) -> list[Any]:
    grids = [np.zeros((SIZE // stride, SIZE // stride, 3, 6 + class_count), np.float32) for stride in STRIDES]
    lists, listed = np.zeros((3, LIST_LENGTH, 4), np.float32), [0, 0, 0]
    for grid in grids:
        grid[..., 5] = 1
    boxes = np.hstack([corners.mean(1), corners[:, 1] - corners[:, 0]])
    for box, label, weight in zip(np.where(boxes >= SIZE, SIZE - 1, boxes.clip(0)), classes, weights):
        if box[2] * box[3] <= 0:
            continue
        cells = (box[:2] // STRIDES[:, None]).astype(int)
        middles = ((cells + 0.5) * STRIDES[:, None])[:, None]
        low = np.maximum(middles - ANCHORS / 2, box[:2] - box[2:] / 2)
        shared = (np.minimum(middles + ANCHORS / 2, box[:2] + box[2:] / 2) - low).clip(0).prod(-1)
        ious = shared / (box[2] * box[3] + ANCHORS.prod(-1) - shared)
        chosen = ious > 0.3
        chosen.flat[ious.argmax()] = True
        slot = np.concatenate([box, [1, weight], np.full(class_count, 0.01 / class_count)])
        slot[6 + label] += 0.99
        for level in np.flatnonzero(chosen.any(1)):
            grids[level][cells[level, 1], cells[level, 0], chosen[level]] = slot
            lists[level, listed[level] % LIST_LENGTH] = box
            listed[level] += 1
    return [*grids, *lists]


class Objects:
    def __init__(self, coco: Any) -> None:
        self.class_of = {id: i for i, id in enumerate(sorted(category["id"] for category in coco["categories"]))}
        rows: dict[int, list[Any]] = {image["id"]: [] for image in coco["images"]}
        for found in coco["annotations"]:
            x, y, width, height = found["bbox"]
            if width > 1 and height > 1:
                rows[found["image_id"]].append((x, y, x + width, y + height, self.class_of[found["category_id"]]))
        self.images = [(image["file_name"], np.reshape(rows[image["id"]], (-1, 5))) for image in coco["images"]]

    def __len__(self) -> int:
        return len(self.images)

    def load(self, index: int) -> tuple[Any, Any, Any]:
        path, rows = self.images[index]
        return *letterbox(*augment(cv2.imread(path), rows[:, :4].reshape(-1, 2, 2))), rows[:, 4].astype(int)

    def __getitem__(self, index: int) -> Any:
        pixels, corners, classes = self.load(index)
        weights = [1.0] * len(classes)
        if random.random() < 0.5:
            other_pixels, other_corners, other_classes = self.load(random.randrange(len(self)))
            share = random.betavariate(1.5, 1.5)
            pixels = cv2.addWeighted(pixels, share, other_pixels, 1 - share, 0)
            weights = [share] * len(classes) + [1 - share] * len(other_classes)
            corners, classes = np.concatenate([corners, other_corners]), np.concatenate([classes, other_classes])
        planes = np.ascontiguousarray(pixels.transpose(2, 0, 1)[::-1])
        planes *= 1 / 255
        return planes, *make_targets(corners, classes, weights, len(self.class_of))


if __name__ == "__main__":
    annotated.main(__doc__, Objects, batch_size=8)

"""SMAP's training recipe in PyTorch with OpenCV, with its limb fields vectorised."""

import math
import random
from typing import Any

import annotated
import cv2
import numpy as np

WIDTH, HEIGHT, GREY = 832, 512, (128, 128, 128)
MIRRORED = [0, 1, 2, 9, 10, 11, 12, 13, 14, 3, 4, 5, 6, 7, 8]
LIMB_STARTS = (0, 0, 0, 9, 10, 0, 3, 4, 2, 12, 13, 2, 6, 7)
LIMB_ENDS = (1, 2, 9, 10, 11, 3, 4, 5, 12, 13, 14, 6, 7, 8)
HALF_WIDTHS = (3, 2, 1, 1, 1)


def rotate(pixels: Any, bodies: Any) -> Any:
    height, width = pixels.shape[:2]
    angle = math.radians(random.uniform(-10, 10))
    linear = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    size = (np.abs(linear) @ (width, height)).astype(int)
    shift = size / 2 - linear @ (width // 2, height // 2)
    bodies[..., :2] = bodies[..., :2] @ linear.T + shift
    matrix = np.column_stack([linear, shift])
    return cv2.warpAffine(pixels, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderValue=GREY)


def fit(pixels: Any, bodies: Any, scale: float) -> Any:
    height, width = pixels.shape[:2]
    x = WIDTH // 2 - int(scale * (width // 2) + int(random.uniform(-40, 40)))
    y = HEIGHT // 2 - int(scale * (height // 2) + int(random.uniform(-40, 40)))
    bodies[..., :2] = bodies[..., :2] * scale + (x, y)
    shown = cv2.resize(pixels, None, fx=scale, fy=scale)[max(-y, 0) : HEIGHT - y, max(-x, 0) : WIDTH - x]
    top, left = max(y, 0), max(x, 0)
    bottom, right = HEIGHT - top - shown.shape[0], WIDTH - left - shown.shape[1]
    return cv2.copyMakeBorder(shown, top, bottom, left, right, cv2.BORDER_CONSTANT, value=GREY)


def hide_outside(bodies: Any) -> None:
    bodies[..., 3] *= ((bodies[..., :2] >= 0) & (bodies[..., :2] < (WIDTH, HEIGHT))).all(-1)


def draw_limb(target: Any, starts: Any, ends: Any, half_width: int) -> None:
    counts = np.zeros(target.shape[1:], np.float32)
    for start, end in zip(np.trunc(starts), np.trunc(ends)):
        a, e = start[:2] / 4, end[:2] / 4
        length = np.linalg.norm(e - a)
        if min(start[3], end[3]) < 1 or length < 1:
            continue
        along = (e - a) / length
        left, top = np.maximum(np.rint(np.minimum(a, e) - half_width), 0).astype(int)
        right, bottom = np.minimum(np.rint(np.maximum(a, e) + half_width), counts.shape[::-1]).astype(int)
        across = (np.arange(left, right) - a[0]) * along[1] - (np.arange(top, bottom)[:, None] - a[1]) * along[0]
        rows, columns = np.nonzero(np.abs(across) < half_width)
        rows, columns = rows + top, columns + left
        counts[rows, columns] += 1
        value = np.array([[127 * along[0]], [127 * along[1]], [end[2] - start[2]]])
        target[:, rows, columns] += (value - target[:, rows, columns]) / counts[rows, columns]


def draw_labels(bodies: Any) -> Any:
    labels = np.zeros((5, 57, HEIGHT // 4, WIDTH // 4), np.float32)
    for level, (size, half_width) in enumerate(zip(annotated.KERNEL_SIZES, HALF_WIDTHS)):
        for joint in range(15):
            annotated.draw_heatmap(labels[level, joint], bodies[bodies[:, joint, 3] >= 1, joint, :2], size)
        if level > 0 and half_width == HALF_WIDTHS[level - 1]:
            labels[level, 15:] = labels[level - 1, 15:]
            continue
        for limb, (start, end) in enumerate(zip(LIMB_STARTS, LIMB_ENDS)):
            draw_limb(labels[level, 15 + 3 * limb : 18 + 3 * limb], bodies[:, start], bodies[:, end], half_width)
    return labels


class Scenes:
    def __init__(self, mix: Any) -> None:
        self.records = [record for record in mix["root"] if not record["isValidation"]]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Any:
        record = self.records[index]
        from_coco, bodies = record["dataset"].upper() == "COCO", np.array(record["bodys"], float).reshape(-1, 15, 11)
        pixels = rotate(cv2.imread(record["img_paths"]), bodies)
        scale = min(WIDTH / pixels.shape[1], HEIGHT / pixels.shape[0]) * (random.uniform(0.8, 1.1) if from_coco else 1)
        pixels = fit(pixels, bodies, scale)
        hide_outside(bodies)
        if random.random() < 0.5:
            pixels, bodies = cv2.flip(pixels, 1), bodies[:, MIRRORED]
            bodies[..., 0] = WIDTH - 1 - bodies[..., 0]
            hide_outside(bodies)

        valids, depths = np.ones((57, 1), np.float32), np.zeros((20, 3), np.float32)
        if from_coco:
            valids[[1, 15, 16, *range(43, 57)]] = 0
        for person, root in enumerate(bodies[:20, 2]):
            if root[3] >= 1:
                depths[person] = root[1] / 4, root[0] / 4, root[2] / (root[7] * scale)
        return annotated.planes(pixels), valids, draw_labels(bodies), depths[np.argsort(-depths[:, 2], kind="stable")]


if __name__ == "__main__":
    annotated.main(__doc__, Scenes, batch_size=2)

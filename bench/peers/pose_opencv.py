"""MSPN's COCO training recipe in PyTorch with OpenCV."""

import math
import random
from typing import Any

import annotated
import cv2
import numpy as np

WIDTH, HEIGHT, UPPER_JOINTS = 192, 256, 13
MIRRORED = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]


def covering_width(size: Any, across: float, down: float) -> float:
    return float(max(size[0] * across, size[1] * down * WIDTH / HEIGHT))


def half_body(joints: Any) -> Any:
    """The points of the chosen half, or None."""
    labelled = joints[:, 2] > 0
    if labelled.sum() <= 3 or random.random() >= 0.3:
        return None
    upper, lower = joints[:UPPER_JOINTS][labelled[:UPPER_JOINTS]], joints[UPPER_JOINTS:][labelled[UPPER_JOINTS:]]
    half = upper if random.random() < 0.6915 and len(upper) > 3 else lower if len(lower) > 3 else upper
    return half[:, :2] if len(half) >= 3 and np.ptp(half[:, :2], axis=0).any() else None


class People:
    def __init__(self, coco: Any) -> None:
        paths = {image["id"]: image["file_name"] for image in coco["images"]}
        self.people = [
            (paths[person["image_id"]], np.array(person["bbox"]), np.reshape(person["keypoints"], (17, 3)))
            for person in coco["annotations"]
            if not person["iscrowd"] and any(person["keypoints"][2::3])
        ]

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, index: int) -> Any:
        path, bbox, joints = self.people[index]
        pixels, joints = cv2.imread(path), joints.astype(float)
        centre = bbox[:2] + bbox[2:] / 2
        width = covering_width(bbox[2:], 1.05 * random.uniform(1, 1.6), 1.05 * random.uniform(1, 1.8))
        half = half_body(joints)
        if half is not None:
            centre = (half.min(0) + half.max(0)) / 2
            width = covering_width(np.ptp(half, axis=0), random.uniform(1, 1.6), random.uniform(1, 1.8))
        scale = WIDTH / (width * 0.8 * random.uniform(0.75, 1.25))
        angle = math.radians(random.uniform(-45, 45)) if random.random() < 0.5 else 0
        linear = scale * np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        if random.random() < 0.5:
            linear[:, 0], joints = -linear[:, 0], joints[MIRRORED]
        shift = np.array([WIDTH / 2, HEIGHT / 2]) - linear @ centre
        pixels = cv2.warpAffine(pixels, np.column_stack([linear, shift]), (WIDTH, HEIGHT))

        points = joints[:, :2] @ linear.T + shift
        valids = joints[:, 2:] * ((points >= 0) & (points <= (WIDTH - 1, HEIGHT - 1))).all(1, keepdims=True)
        labels = np.zeros((5, 17, HEIGHT // 4, WIDTH // 4), np.float32)
        for level, size in enumerate(annotated.KERNEL_SIZES):
            for joint in np.flatnonzero(valids):
                heatmap = labels[level, joint]
                heatmap[int(points[joint, 1] // 4), int(points[joint, 0] // 4)] = 1
                blurred = cv2.GaussianBlur(heatmap, (size, size), 0)
                np.multiply(blurred, 255 / blurred.max(), out=heatmap)
        return annotated.planes(pixels), valids.astype(np.float32), labels


if __name__ == "__main__":
    annotated.main(__doc__, People, batch_size=32)

"""ImageNet training from the shards at BENCH_URL, with Python's webdataset and the OpenCV recipe."""

import os
from typing import Any

import cv2
import imagenet_opencv
import numpy as np
import timing
import webdataset
from torch.utils.data import DataLoader

# It is timed on a part of the epoch, which is enough to empty and refill its buffer.
SAMPLES_EACH, SHUFFLE_BUFFER = 1536, 1000


def transform(sample: dict[str, Any]) -> tuple[Any, int]:
    pixels = cv2.imdecode(np.frombuffer(sample["jpg"], np.uint8), cv2.IMREAD_COLOR)
    return imagenet_opencv.train(pixels), int(sample["cls"])


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("batch_size", type=int)
    parser.add_argument("shards", nargs="+")
    args = parser.parse_args()
    cv2.setNumThreads(0)

    def open_loader() -> timing.Loader:
        urls = [f"{os.environ['BENCH_URL']}/{name}" for name in args.shards]
        samples = webdataset.WebDataset(urls, shardshuffle=len(urls)).shuffle(SHUFFLE_BUFFER).slice(SAMPLES_EACH)
        loader = DataLoader(samples.map(transform), args.batch_size, num_workers=args.threads, persistent_workers=True)
        return timing.Loader(args.batch_size, SAMPLES_EACH // args.batch_size * args.threads, lambda: loader)

    timing.measure(open_loader, args)


if __name__ == "__main__":
    main()

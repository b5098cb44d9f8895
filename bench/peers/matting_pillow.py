"""Pillow merely decoding each matting sample's four images: no flow, augmentation or batching."""

from multiprocessing import Pool
from pathlib import Path

import timing
from PIL import Image

ENDINGS = (".jpg", "_ref.jpg", "_mask.png", "_rho.png")


def decode(stem: str) -> None:
    for ending in ENDINGS:
        with Image.open(stem + ending) as picture:
            picture.load()


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("root", type=Path)
    args = parser.parse_args()
    names = (args.root / "train.txt").read_text().splitlines()
    stems = [str((args.root / "train/Images" / name).with_suffix("")) for name in names]
    with Pool(args.threads) as pool:
        timing.measure(lambda: len(pool.map(decode, stems)), args.seconds)


if __name__ == "__main__":
    main()

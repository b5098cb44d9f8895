"""Pillow merely decoding each matting sample's four images: no flow, augmentation or batching."""

from multiprocessing import Pool
from pathlib import Path

import timing
from PIL import Image

ENDINGS = (".jpg", "_ref.jpg", "_mask.png", "_rho.png")
BATCH_SIZE = 4


def decode(stems: list[str]) -> None:
    for stem in stems:
        for ending in ENDINGS:
            with Image.open(stem + ending) as picture:
                picture.load()


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("root", type=Path)
    args = parser.parse_args()
    names = (args.root / "train.txt").read_text().splitlines()
    stems = [str((args.root / "train/Images" / name).with_suffix("")) for name in names]
    batches = [stems[i : i + BATCH_SIZE] for i in range(0, len(stems), BATCH_SIZE)]
    with Pool(args.threads) as pool:
        timing.measure(lambda: timing.Loader(BATCH_SIZE, len(batches), lambda: pool.imap(decode, batches)), args)


if __name__ == "__main__":
    main()

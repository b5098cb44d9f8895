"""RobustVideoMatting's own training set, from a checkout of it, as its first stage has it."""

import importlib
import sys
from pathlib import Path

import timing

SIDE, LENGTH = 512, 15

parser = timing.parser(__doc__)
parser.add_argument("checkout")
parser.add_argument("root", type=Path)
args = parser.parse_args()

sys.path.insert(0, args.checkout)
original, augmentation = (importlib.import_module(f"dataset.{name}") for name in ("videomatte", "augmentation"))
folders = [args.root / name / "train" for name in ("mattes", "bg_images", "bg_videos")]
recipe = augmentation.TrainFrameSampler(), original.VideoMatteTrainAugmentation((SIDE, SIDE))
timing.measure_dataset(lambda: original.VideoMatteDataset(*folders, SIDE, LENGTH, *recipe), args, batch_size=1)

"""What torchvision and timm make of one picture, for spec/augment_peers_spec.lua. Writes into the folder given."""

import collections
import json
import random
import sys
from pathlib import Path

import numpy
import torch
from PIL import Image
from timm.data import auto_augment, mixup
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

DRAWS = 6000
FOLDER = Path(sys.argv[1])
PICTURE = Image.open(FOLDER / "source.png")
BYTES = F.pil_to_tensor(PICTURE)
FLOATS = BYTES / 255
TIMM_NAMES = {"TranslateXRel": "TranslateX", "TranslateYRel": "TranslateY", "Desaturate": "Color"}


def save(name, result):
    result = F.pil_to_tensor(result) if isinstance(result, Image.Image) else result
    numpy.save(FOLDER / f"{name}.npy", result.contiguous().numpy())


def save_pictures():
    for kind, source, white in (("bytes", PICTURE, 255), ("floats", FLOATS, 1)):
        save(f"invert_{kind}", F.invert(source))
        save(f"posterize_{kind}", F.posterize(source, 3))
        save(f"solarize_{kind}", F.solarize(source, 0.41 * white))
        save(f"autocontrast_{kind}", F.autocontrast(source))
        save(f"equalize_{kind}", F.equalize(source))
        save(f"sharpness_{kind}", F.adjust_sharpness(source, 6))
    save("jpeg", F.jpeg(PICTURE, 35))
    small = FLOATS[:, :5, :7]
    matrix, mean = torch.randn(105, 105), torch.rand(105)
    save("matrix", matrix)
    save("mean", mean)
    save("linear", v2.LinearTransformation(matrix, mean)(small))

    for mode in ("nearest", "bilinear", "bicubic"):
        for name, amount in {"ShearX": 0.27, "ShearY": -0.13, "TranslateX": 9, "TranslateY": -4, "Rotate": 27}.items():
            apply = v2.RandAugment()._apply_image_or_video_transform
            save(
                f"{name}_{mode}", apply(PICTURE, name, amount, v2.InterpolationMode(mode), {"others": [124, 116, 104]})
            )
    save("TranslateX_timm", auto_augment.translate_x_abs(PICTURE, -7.3, fillcolor=(124, 116, 104)))
    save("SolarizeAdd", auto_augment.solarize_add(PICTURE, 99))
    save("GaussianBlur", auto_augment.gaussian_blur(PICTURE, 1.7))
    for name in ("Brightness", "Color", "Contrast", "Sharpness"):
        for factor in (0.1, 1.9):
            save(f"{name}_{factor}", auto_augment.NAME_TO_OP[name](PICTURE, factor))


def calls_of_torchvision(policy):
    """The amounts of each operation, as stoker's operations take them."""
    calls = collections.defaultdict(list)

    def note(image, name, amount, **_):
        if name in ("Brightness", "Color", "Contrast", "Sharpness"):
            amount += 1
        calls[name].append(int(amount) if name.startswith("Translate") else amount * (255 if name == "Solarize" else 1))
        return image

    policy._apply_image_or_video_transform = note
    for _ in range(DRAWS):
        policy(BYTES)
    return calls


def calls_of_timm(config):
    calls, policy = collections.defaultdict(list), auto_augment.rand_augment_transform(config, {})

    def noting(name):
        def note(image, amount=0, **_):
            amount *= {"TranslateXRel": PICTURE.width, "TranslateYRel": PICTURE.height}.get(name, 1)
            calls[TIMM_NAMES.get(name, name)].append(1 - amount if name == "Desaturate" else amount)
            return image

        return note

    for operation in policy.ops:
        operation.aug_fn = noting(operation.name.removesuffix("Increasing"))
    for _ in range(DRAWS):
        policy(PICTURE)
    return calls


def draws():
    """Lists of numbers whose distributions stoker must have."""
    ones, pair, labels = torch.ones(1, 30, 40), torch.ones(2, 1, 30, 40), torch.tensor([0, 1])
    erasing, cutmix = v2.RandomErasing(), v2.CutMix(alpha=0.7, num_classes=2)
    deit = mixup.Mixup(0.8, 1.0, prob=0.9, num_classes=2)
    ranged = mixup.Mixup(0, cutmix_minmax=(0.2, 0.8), num_classes=2)
    augmix, distort = v2.AugMix(alpha=0.6), v2.RandomPhotometricDistort()
    augmix._apply_image_or_video_transform = lambda image, *_, **__: image * 0.5
    pixels = torch.tensor([[[150, 20]], [[90, 60]], [[40, 120]]]) / 255
    makers = {
        "erased rows": lambda: (erasing(ones) == 0).any(2).sum(),
        "erased columns": lambda: (erasing(ones) == 0).any(1).sum(),
        "CutMix": lambda: cutmix(pair, labels)[1][0, 0],
        "DeiT": lambda: deit(pair.clone(), labels)[1][0, 0],
        "cutmix_minmax": lambda: ranged(pair.clone(), labels)[1][0, 0],
        "AugMix": lambda: augmix(ones[:, :1, :1]),
        "RandomPhotometricDistort": lambda: distort(pixels)[0, 0, 0],
    }
    return {name: [float(make()) for _ in range(DRAWS // 3)] for name, make in makers.items()}


torch.manual_seed(0)
torch.set_num_threads(1)
numpy.random.seed(0)
random.seed(0)
save_pictures()
policies = {
    "RandAugment": v2.RandAugment(3, 14),
    "TrivialAugmentWide": v2.TrivialAugmentWide(),
    "AugMix": v2.AugMix(7),
    "AugMix, partial": v2.AugMix(all_ops=False, mixture_width=1, chain_depth=2),
} | {policy.value: v2.AutoAugment(policy) for policy in v2.AutoAugmentPolicy}
configs = (
    "rand-m9-mstd0.5-inc1",
    "rand-m7-n3-p0.8",
    "rand-m14-mmax12-mstd101",
    "rand-m6-mstd2-t3aw",
    "rand-tweights-n4",
)
record = {
    "calls": {name: calls_of_torchvision(policy) for name, policy in policies.items()}
    | {config: calls_of_timm(config) for config in configs},
    "draws": draws(),
    "frames": [
        [F.uniform_temporal_subsample(torch.arange(t).view(-1, 1, 1, 1), n).flatten().tolist() for n in range(1, 41)]
        for t in range(1, 41)
    ],
}
(FOLDER / "record.json").write_text(json.dumps(record))

"""The ImageNet recipes as NVIDIA DALI's own examples have them, on its CPU operators.

The variant "held" keeps every decoded image in memory, and lends them to the pipeline without a copy.
"""

import argparse
import random
from collections.abc import Iterator
from typing import Any

import imagenet
import numpy as np
import timing
from nvidia.dali import Pipeline, fn

CROP = {"random_area": imagenet.AREAS, "random_aspect_ratio": imagenet.ASPECTS}


def new_pipeline(args: argparse.Namespace) -> Any:
    return Pipeline(batch_size=args.batch_size, num_threads=args.threads, device_id=None, seed=0)


def finish(resized: Any, training: bool) -> Any:
    return fn.crop_mirror_normalize(
        resized,
        crop=(imagenet.SIZE, imagenet.SIZE),
        mirror=fn.random.coin_flip(probability=0.5) if training else False,
        mean=[value * 255 for value in imagenet.MEAN],
        std=[value * 255 for value in imagenet.DEVIATION],
        output_layout="CHW",
    )


def as_loader(pipeline: Any, samples: int) -> timing.Loader:
    batches = samples // pipeline.max_batch_size
    return timing.Loader(pipeline.max_batch_size, batches, lambda: (pipeline.run() for _ in range(batches)))


def from_files(args: argparse.Namespace) -> timing.Loader:
    training = args.split == "train"
    with new_pipeline(args) as pipeline:
        # Shuffling the list costs nothing, while a shuffle buffer would hold a thousand files.
        encoded, labels = fn.readers.file(file_root=args.root, shuffle_after_epoch=training, name="reader")
        if training:
            crops = fn.decoders.image_random_crop(encoded, **CROP)
            resized = fn.resize(crops, resize_x=imagenet.SIZE, resize_y=imagenet.SIZE)
        else:
            resized = fn.resize(fn.decoders.image(encoded), resize_shorter=imagenet.VALIDATION_SIDE)
        pipeline.set_outputs(finish(resized, training), labels)
    pipeline.build()
    return as_loader(pipeline, pipeline.epoch_size("reader"))


def decode_all(args: argparse.Namespace) -> list[tuple[Any, Any]]:
    with new_pipeline(args) as pipeline:
        encoded, labels = fn.readers.file(file_root=args.root, name="reader")
        pipeline.set_outputs(fn.decoders.image(encoded), labels)
    pipeline.build()
    epoch = as_loader(pipeline, pipeline.epoch_size("reader")).epoch()
    return [(np.array(image), np.array(label)) for batch in epoch for image, label in zip(*batch)]


def from_memory(args: argparse.Namespace) -> timing.Loader:
    samples = decode_all(args)

    def batches() -> Iterator[Any]:
        while True:
            random.shuffle(samples)
            for first in range(0, len(samples), args.batch_size):
                yield [list(column) for column in zip(*samples[first : first + args.batch_size])]

    with new_pipeline(args) as pipeline:
        images, labels = fn.external_source(batches(), num_outputs=2, layout=["HWC", ""], no_copy=True)
        resized = fn.random_resized_crop(images, size=(imagenet.SIZE, imagenet.SIZE), **CROP)
        pipeline.set_outputs(finish(resized, training=True), labels)
    pipeline.build()
    return as_loader(pipeline, len(samples))


def main() -> None:
    args = imagenet.arguments(__doc__, ["held"])
    timing.measure(lambda: from_memory(args) if args.variant == "held" else from_files(args), args)


if __name__ == "__main__":
    main()

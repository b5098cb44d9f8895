"""The ImageNet recipes as NVIDIA DALI's own examples have them, on its CPU operators."""

import argparse
from typing import Any

import imagenet
import timing
from nvidia.dali import Pipeline, fn


def build(args: argparse.Namespace) -> Any:
    training = args.split == "train"
    pipeline = Pipeline(batch_size=args.batch_size, num_threads=args.threads, device_id=None, seed=0)
    with pipeline:
        # Shuffling the list costs nothing, while a shuffle buffer would hold a thousand files.
        encoded, labels = fn.readers.file(file_root=args.root, shuffle_after_epoch=training, name="reader")
        if training:
            crops = fn.decoders.image_random_crop(encoded, random_area=[0.08, 1], random_aspect_ratio=[3 / 4, 4 / 3])
            resized = fn.resize(crops, resize_x=imagenet.SIZE, resize_y=imagenet.SIZE)
        else:
            resized = fn.resize(fn.decoders.image(encoded), resize_shorter=imagenet.VALIDATION_SIDE)
        inputs = fn.crop_mirror_normalize(
            resized,
            crop=(imagenet.SIZE, imagenet.SIZE),
            mirror=fn.random.coin_flip(probability=0.5) if training else False,
            mean=[value * 255 for value in imagenet.MEAN],
            std=[value * 255 for value in imagenet.DEVIATION],
            output_layout="CHW",
        )
        pipeline.set_outputs(inputs, labels)
    pipeline.build()
    return pipeline


def main() -> None:
    args = imagenet.arguments(__doc__)
    pipeline = build(args)

    def epoch() -> int:
        samples = 0
        while samples < pipeline.epoch_size("reader"):
            pipeline.run()
            samples += args.batch_size
        return samples

    timing.measure(epoch, args.seconds)


if __name__ == "__main__":
    main()

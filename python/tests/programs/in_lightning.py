"""Trains under Lightning, resumes from every checkpoint, and reports each rank's batches.

usage: in_lightning.py SCRIPT FOLDER STRATEGY DEVICES
"""

import json
import logging
import sys
import warnings
from pathlib import Path

import lightning
import stoker
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from stoker.torch import DataLoader

SCRIPT, FOLDER, STRATEGY, DEVICES = sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
logging.disable(logging.INFO)


def training_loader(count=11, **settings):
    return DataLoader(SCRIPT, options={"count": count}, **{"batch_size": 2, "num_workers": 1, **settings})


def evaluation_loader(batch_size, **settings):
    return DataLoader(SCRIPT, batch_size, split="val", options={"count": 13}, num_workers=1, **settings)


def content(batch):
    if isinstance(batch, list):
        return [content(part) for part in batch]
    return [batch.info.indices, batch["about"]["noise"].tolist()]


class Model(lightning.LightningModule):
    def __init__(self, peeks=False):
        super().__init__()
        self.layer, self.peeks = torch.nn.Linear(4, 1), peeks
        self.seen = {"train": [], "val": [], "validations": 0}

    def training_step(self, batch):
        self.seen["train"].append(content(batch))
        return self.layer((batch[0] if isinstance(batch, list) else batch)["input"].to(self.dtype)).mean()

    def on_train_batch_start(self, *_):
        if self.peeks:
            next(iter(self.trainer.train_dataloader))

    def on_train_start(self):
        self.on_train_batch_start()

    def validation_step(self, batch):
        self.seen["val"].append(batch.info.indices)
        self.log("total", batch["input"][:, 0].sum(), sync_dist=True, reduce_fx="sum")

    def on_validation_end(self):
        self.seen["validations"] += 1

    def predict_step(self, batch):
        return batch.info.indices

    def on_train_end(self):
        if STRATEGY == "ddp_spawn":
            (FOLDER / f"rank{self.global_rank}.json").write_text(json.dumps(self.seen))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=1e-4)


def new_trainer(callbacks=(), **settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(
        accelerator="cpu",
        strategy=STRATEGY,
        devices=DEVICES,
        callbacks=list(callbacks),
        enable_checkpointing=bool(callbacks),
        **{"max_epochs": 3, **quiet, **settings},
    )


def fit(make_loader, checkpoint=None, peeks=False, **settings):
    model = Model(peeks)
    new_trainer(**settings).fit(model, make_loader(), evaluation_loader(2), ckpt_path=checkpoint)
    return model.seen


def resumed_everywhere(name, make_loader=training_loader, **settings):
    """The unbroken run, and for each of its checkpoints the step at which that was saved and the run from there."""
    folder = FOLDER / name
    savers = [
        ModelCheckpoint(folder, "step-{step}", save_top_k=-1, every_n_train_steps=1),
        ModelCheckpoint(folder, "epoch-{step}", save_top_k=-1, every_n_epochs=1, save_on_train_epoch_end=True),
    ]
    validated = [ModelCheckpoint(folder, "validated-{step}", save_top_k=-1, save_on_train_epoch_end=False)]
    fit(make_loader, callbacks=validated, **settings)
    unbroken, resumed = fit(make_loader, callbacks=savers, **settings), {}
    for path in sorted(folder.glob("*.ckpt")):
        step = torch.load(path)["global_step"]
        resumed[path.stem] = [step, fit(make_loader, path, **settings)["train"]]
    return {"unbroken": unbroken, "resumed": resumed}


def stopped_twice():
    """Lightning's own stop in mid-epoch, after which it counts epochs otherwise."""
    checkpoint, seen = None, []
    for steps in (2, 7, 12):
        model, trainer = Model(), new_trainer(max_epochs=-1, max_steps=steps)
        trainer.fit(model, training_loader(), ckpt_path=checkpoint)
        checkpoint = FOLDER / f"stopped-{steps}.ckpt"
        trainer.save_checkpoint(checkpoint)
        seen += model.seen["train"]
    return seen


def evaluated(batch_size, **settings):
    model = Model()
    (metrics,) = new_trainer().validate(model, evaluation_loader(batch_size, **settings), verbose=False)
    return {"batches": model.seen["val"], "total": metrics["total"]}


def old_loader_warnings():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        new_trainer().fit(Model(), stoker.Loader(SCRIPT, framework="torch", threads=1))
    return [str(warning.message) for warning in caught if "stoker" in str(warning.message)]


def main():
    if STRATEGY == "ddp_spawn":
        new_trainer(num_sanity_val_steps=0, max_epochs=2).fit(Model(), training_loader(), evaluation_loader(2))
        return
    made_before_the_launch = training_loader(distributed=True)
    report = {
        "early": fit(lambda: made_before_the_launch, precision="64-true"),
        "plain": resumed_everywhere("plain"),
        "limited": resumed_everywhere("limited", limit_train_batches=2, max_epochs=2),
        "validating often": resumed_everywhere("often", val_check_interval=2, max_epochs=2),
        "peeking": resumed_everywhere("peeking", peeks=True, max_epochs=2),
        "grouped": resumed_everywhere("grouped", lambda: training_loader(group_by_aspect=True), max_epochs=2),
        "combined": resumed_everywhere("combined", lambda: [training_loader(), training_loader(4)], max_epochs=2),
        "stopped": stopped_twice(),
        "evaluated": [evaluated(size) for size in (1, 2, 3, 4, 64)] + [evaluated(2, group_by_aspect=True)],
        "predicted": new_trainer().predict(Model(), evaluation_loader(3)),
        "warnings": old_loader_warnings(),
    }
    if DEVICES == 1:
        report["skipping"] = fit(
            lambda: DataLoader(SCRIPT, options={"count": 4, "broken": 2}, on_error="skip"), num_sanity_val_steps=0
        )
    (FOLDER / f"rank{new_trainer().global_rank}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()

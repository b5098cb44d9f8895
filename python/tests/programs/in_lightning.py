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
from lightning.pytorch.tuner import Tuner
from lightning.pytorch.utilities import CombinedLoader
from stoker.torch import DataLoader

SCRIPT, FOLDER, STRATEGY, DEVICES = sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
logging.disable(logging.INFO)


def training_loader(count=11, **settings):
    return DataLoader(SCRIPT, options={"count": count}, **{"batch_size": 2, "num_workers": 1, **settings})


def evaluation_loader(batch_size, **settings):
    return DataLoader(SCRIPT, batch_size, split="val", options={"count": 13}, num_workers=1, **settings)


def content(batch):
    if batch is None:
        return None
    if isinstance(batch, list):
        return [content(part) for part in batch]
    return [batch.info.indices, batch["about"]["noise"].tolist()]


class Model(lightning.LightningModule):
    def __init__(self, peeks=False, estimates=False, saves_in=None):
        super().__init__()
        self.layer, self.peeks, self.estimates, self.saves_in = torch.nn.Linear(4, 1), peeks, estimates, saves_in
        self.seen = {"train": [], "val": [], "validations": 0}

    def training_step(self, batch):
        if self.saves_in:
            self.trainer.save_checkpoint(self.saves_in / f"during-{self.global_step}.ckpt")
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
        if self.estimates:
            assert self.trainer.estimated_stepping_batches
        return torch.optim.SGD(self.parameters(), lr=1e-4)


class FetchingModel(Model):
    def training_step(self, dataloader_iter):
        return super().training_step(next(dataloader_iter)[0])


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


def fit(make_loader, checkpoint=None, peeks=False, estimates=False, saves_in=None, **settings):
    model = Model(peeks, estimates, saves_in)
    new_trainer(**settings).fit(model, make_loader(), evaluation_loader(2), ckpt_path=checkpoint)
    return model.seen


def resumed_everywhere(name, make_loader=training_loader, in_steps=False, **settings):
    """The unbroken run, and for each of its checkpoints the step at which that was saved and the run from there."""
    folder = FOLDER / name
    savers = [
        ModelCheckpoint(folder, "step-{step}", save_top_k=-1, every_n_train_steps=1),
        ModelCheckpoint(folder, "epoch-{step}", save_top_k=-1, every_n_epochs=1, save_on_train_epoch_end=True),
    ]
    validated = [ModelCheckpoint(folder, "validated-{step}", save_top_k=-1, save_on_train_epoch_end=False)]
    fit(make_loader, callbacks=validated, saves_in=in_steps and folder, **settings)
    unbroken, resumed = fit(make_loader, callbacks=savers, **settings), {}
    for path in sorted(folder.glob("*.ckpt")):
        step = torch.load(path)["global_step"]
        resumed[path.stem] = [step, fit(make_loader, path, **settings)["train"]]
    return {"unbroken": unbroken, "resumed": resumed}


def resumed_twice():
    """From an epoch's last batch, and then from the second step after it."""
    folder = FOLDER / "twice"
    saver = ModelCheckpoint(folder, "{step}", save_top_k=-1, every_n_train_steps=1)
    steps = 6 // DEVICES
    fit(training_loader, FOLDER / f"plain/step-step={steps}.ckpt", callbacks=[saver])
    return fit(training_loader, folder / f"step={steps + 2}.ckpt")["train"]


class Data(lightning.LightningDataModule):
    batch_size = 2

    def train_dataloader(self):
        return training_loader(batch_size=self.batch_size)

    def val_dataloader(self):
        return evaluation_loader(2)


def stopped_often(**settings):
    """Lightning's own stops, in mid-epoch and at an epoch's end, after which it counts epochs otherwise."""
    checkpoint, seen = None, []
    for steps in (2, 6, 7, 13):
        model, trainer = Model(estimates=True), new_trainer(max_epochs=-1, max_steps=steps, **settings)
        trainer.fit(model, Data(), ckpt_path=checkpoint)
        checkpoint = FOLDER / f"stopped-{steps}.ckpt"
        trainer.save_checkpoint(checkpoint)
        seen += model.seen["train"]
    return seen


def refusal(action):
    try:
        action()
    except stoker.Error as error:
        return str(error)
    return None


def evaluated(batch_size, **settings):
    model = Model()
    (metrics,) = new_trainer().validate(model, evaluation_loader(batch_size, **settings), verbose=False)
    return {"batches": model.seen["val"], "total": metrics["total"]}


def warnings_of(action, word):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught if word in str(warning.message)]


def old_loader():
    return stoker.Loader(SCRIPT, framework="torch", threads=1)


def cases_for_one_rank():
    def uneven(mode):
        return lambda: CombinedLoader([training_loader(7), training_loader(3)], mode)

    stopped, fetching = FOLDER / "stopped-2.ckpt", FetchingModel()
    new_trainer().fit(fetching, training_loader())
    return {
        "fetching": fetching.seen["train"],
        "skipping": fit(
            lambda: DataLoader(SCRIPT, options={"count": 4, "broken": 2}, on_error="skip"), num_sanity_val_steps=0
        ),
        "cycling": resumed_everywhere("cycling", uneven("max_size_cycle"), estimates=True, max_epochs=2),
        "running out": resumed_everywhere("out", uneven("max_size"), max_epochs=2),
        "iterations": resumed_everywhere("iterations", lambda: training_loader(iterations=5), max_epochs=-1),
        "dropping": refusal(lambda: fit(training_loader, stopped)),
        "ending early": warnings_of(lambda: fit(training_loader, stopped, max_steps=3), "end this run too soon"),
        "tuned": Tuner(new_trainer()).scale_batch_size(Model(), datamodule=Data(), max_trials=2),
        "old evaluation": warnings_of(lambda: new_trainer().validate(Model(), old_loader(), verbose=False), "stoker"),
    }


def main():
    if STRATEGY == "ddp_spawn":
        new_trainer(num_sanity_val_steps=0, max_epochs=2).fit(Model(), training_loader(), evaluation_loader(2))
        return
    made_before_the_launch = training_loader(distributed=True)
    report = {
        "early": fit(lambda: made_before_the_launch, precision="64-true"),
        "plain": resumed_everywhere("plain"),
        "twice": resumed_twice(),
        "by steps": resumed_everywhere(
            "steps", in_steps=True, max_epochs=-1, max_steps=8 // DEVICES, limit_val_batches=DEVICES - 1
        ),
        "limited": resumed_everywhere("limited", limit_train_batches=2, max_epochs=2),
        "validating often": resumed_everywhere("often", val_check_interval=2, max_epochs=2),
        "peeking": resumed_everywhere("peeking", peeks=True, max_epochs=2),
        "grouped": resumed_everywhere("grouped", lambda: training_loader(group_by_aspect=True), max_epochs=2),
        "combined": resumed_everywhere("combined", lambda: [training_loader(), training_loader(4)], max_epochs=2),
        "stopped": [stopped_often(), stopped_often(reload_dataloaders_every_n_epochs=1)],
        "evaluated": [evaluated(size) for size in (1, 2, 3, 4, 64)] + [evaluated(2, group_by_aspect=True)],
        "predicted": new_trainer().predict(Model(), evaluation_loader(3)),
        "warnings": warnings_of(lambda: new_trainer().fit(Model(), old_loader()), "stoker"),
    }
    if DEVICES == 1:
        report |= cases_for_one_rank()
    (FOLDER / f"rank{new_trainer().global_rank}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()

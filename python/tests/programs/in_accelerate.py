"""Trains under Accelerate, resumes from every checkpoint, and reports each rank's batches.

usage: in_accelerate.py SCRIPT FOLDER
"""

import json
import sys
import warnings
from pathlib import Path

import stoker
import torch
from accelerate import Accelerator, DataLoaderConfiguration
from stoker.torch import DataLoader

SCRIPT, FOLDER, EPOCHS = sys.argv[1], Path(sys.argv[2]), 3


def prepared(accelerator, **options):
    model = torch.nn.Linear(4, 1)
    loader = DataLoader(SCRIPT, batch_size=2, num_workers=1, options={"count": 17, **options})
    return accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=1e-4), loader)


def train(step=0, names_epochs=False, skips=True, loads=True, stays_in_epoch=False):
    """The ways in which scripts resume. Without a step, it is the unbroken run, which saves after each."""
    accelerator, seen = Accelerator(cpu=True, gradient_accumulation_steps=2), []
    model, optimizer, loader = prepared(accelerator)
    first_epoch, done = divmod(step - stays_in_epoch, len(loader))
    if step and loads:
        accelerator.load_state(FOLDER / f"step{step}")
    for epoch in range(first_epoch, EPOCHS):
        if names_epochs:
            loader.set_epoch(epoch)
        is_resuming = step and skips and epoch == first_epoch
        for batch in accelerator.skip_first_batches(loader, done + stays_in_epoch) if is_resuming else loader:
            with accelerator.accumulate(model):
                accelerator.backward(model(batch["input"]).mean())
                optimizer.step()
                seen.append([batch.info.indices, batch["about"]["noise"].tolist(), accelerator.sync_gradients])
            if not step:
                accelerator.save_state(FOLDER / f"step{len(seen)}")
    accelerator.wait_for_everyone()
    return seen


def evaluated(count, batch_size, **settings):
    accelerator = Accelerator(cpu=True)
    loader = DataLoader(SCRIPT, batch_size, split="val", options={"count": count}, num_workers=1, **settings)
    return [
        int(n) for batch in accelerator.prepare(loader) for n in accelerator.gather_for_metrics(batch["input"])[:, 0]
    ]


def evaluated_after_a_break():
    """A checkpoint holds the evaluation loader's state too."""
    accelerator = Accelerator(cpu=True)
    loader = accelerator.prepare(DataLoader(SCRIPT, split="val", options={"count": 7}, num_workers=1))
    next(iter(loader))
    accelerator.save_state(FOLDER / "broken")
    accelerator.wait_for_everyone()
    accelerator.load_state(FOLDER / "broken")
    return [int(n) for batch in loader for n in accelerator.gather_for_metrics(batch["input"])[:, 0]]


def refusal(action):
    try:
        action()
    except stoker.Error as error:
        return str(error)
    return None


def warnings_of(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught]


def measured_then_prepared():
    loader = DataLoader(SCRIPT)
    len(loader)
    Accelerator(cpu=True).prepare(loader)


def main():
    made_early = DataLoader(SCRIPT, batch_size=2, num_workers=1, options={"count": 17})
    accelerator = Accelerator(cpu=True)
    unbroken = train()
    ways = {
        "skipping": {},
        "by its state alone": {"skips": False},
        "naming epochs": {"names_epochs": True},
        "without a state": {"names_epochs": True, "loads": False},
        "staying in the epoch": {"stays_in_epoch": True},
        "staying in a named epoch": {"stays_in_epoch": True, "names_epochs": True, "skips": False},
    }
    splitting = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(split_batches=True))
    report = {
        "unbroken": unbroken,
        "early": [batch.info.indices for batch in accelerator.prepare(made_early)],
        "resumed": {name: [train(step, **way) for step in range(1, len(unbroken) + 1)] for name, way in ways.items()},
        "evaluated": {
            f"{count} by {size}": evaluated(count, size) for count in (1, 12, 13, 14) for size in (1, 2, 3, 64)
        },
        "after a break": evaluated_after_a_break(),
        "grouped": refusal(lambda: evaluated(13, 2, group_by_aspect=True)),
        "split": refusal(lambda: splitting.prepare(DataLoader(SCRIPT))),
        "measured": warnings_of(measured_then_prepared),
        "old": warnings_of(lambda: list(accelerator.prepare(stoker.Loader(SCRIPT)))),
    }
    (FOLDER / f"rank{accelerator.process_index}.json").write_text(json.dumps(report))
    accelerator.end_training()


main()

"""Trains a torchvision model on an image folder, on one process or many, with checkpoints.

python examples/train_torchvision.py FOLDER
torchrun --nproc-per-node 2 examples/train_torchvision.py FOLDER

FOLDER holds train/ and val/. To draw one: luajit -e 'require("stoker").synthetic.imagefolder("shapes")'
"""

import argparse
import os
from pathlib import Path

import stoker
import torch
import torch.distributed as dist
import torchvision


def train(model: torch.nn.Module, optimizer: torch.optim.Optimizer, loader: stoker.Loader, device: str) -> float:
    model.train()
    losses = []
    for batch in loader:
        # With pin_memory, stoker keeps a batch's memory untouched until these copies are done.
        images = batch["input"].to(device, non_blocking=True)
        labels = batch["target"].to(device, non_blocking=True)
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return torch.stack(losses).mean().item()


@torch.no_grad()
def evaluate(model: torch.nn.Module, loader: stoker.Loader, device: str) -> list[int]:
    """The right answers and the samples, over all ranks, without those that only pad a share."""
    model.eval()
    totals = torch.zeros(2, dtype=torch.int64, device=device)
    for batch in loader:
        counted = ~torch.tensor(batch.info.repeated, device=device)
        right = model(batch["input"].to(device)).argmax(1) == batch["target"].to(device)
        totals += torch.stack([(right & counted).sum(), counted.sum()])
    if dist.is_initialized():
        dist.all_reduce(totals)
    return totals.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="resnet18")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--checkpoint", type=Path, help="written after each epoch, and resumed from if it exists")
    arguments = parser.parse_args()

    distributed, on_gpu = "WORLD_SIZE" in os.environ, torch.cuda.is_available()
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu"
    if on_gpu:
        torch.cuda.set_device(device)
    if distributed:
        dist.init_process_group("nccl" if on_gpu else "gloo")

    settings = {
        "options": {"root": arguments.folder, "size": arguments.size},
        "batch_size": arguments.batch_size,
        "distributed": distributed,
        "pin_memory": on_gpu,
    }
    training = stoker.Loader("imagefolder", split="train", drop_last=True, framework="torch", **settings)
    validation = stoker.Loader("imagefolder", split="val", framework="torch", **settings)

    torch.manual_seed(0)
    model = torchvision.models.get_model(arguments.model, num_classes=len(training.attribute("classes"))).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    parts = {"model": model, "optimizer": optimizer, "loader": training}
    first_epoch = 0
    if arguments.checkpoint and arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint, map_location=device)
        first_epoch = saved["epochs"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    replica = torch.nn.parallel.DistributedDataParallel(model) if distributed else model
    for epoch in range(first_epoch, arguments.epochs):
        loss = train(replica, optimizer, training, device)
        right, samples = evaluate(replica, validation, device)
        if distributed and dist.get_rank() > 0:
            continue
        print(f"epoch {epoch}: loss {loss:.4f}, {right} of {samples} right", flush=True)
        if arguments.checkpoint:
            unfinished = arguments.checkpoint.with_suffix(".part")
            torch.save({"epochs": epoch + 1, **{name: part.state_dict() for name, part in parts.items()}}, unfinished)
            unfinished.replace(arguments.checkpoint)
    if distributed:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()

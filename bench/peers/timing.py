"""How every Python peer times itself; bench/frame/timing.lua does the same for Lua."""

from __future__ import annotations

import argparse
import math
import multiprocessing
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser that already has the arguments which every peer is given."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--threads", type=int, default=2)
    result.add_argument("--seconds", type=float, default=2)
    return result


def figure(name: str, value: float) -> None:
    print(f"figure {name} {value:.9g}")


def _megabytes(path: str, field: str) -> float:
    sizes = re.findall(rf"^{field}:\s*(\d+)", Path(path).read_text(), re.MULTILINE)
    return sum(map(int, sizes)) * 1024 / 1e6


def peak_memory() -> float:
    """This process's peak, plus the pages that its workers now hold for themselves alone."""
    return _megabytes("/proc/self/status", "VmHWM") + sum(
        _megabytes(f"/proc/{worker.pid}/smaps_rollup", r"Private_(?:Clean|Dirty)")
        for worker in multiprocessing.active_children()
    )


@dataclass
class Loader:
    batch_size: int
    batches: int
    epoch: Callable[[], Iterable[Any]]


@dataclass
class Window:
    samples: int = 0
    seconds: float = 0


def _time_epoch(loader: Loader, burst: int, total: Window, enough: float) -> float:
    """Adds to `total` the part of an epoch in which every worker is busy, and returns when its first batch came.

    The epoch is left unfinished once the total has `enough` seconds.
    """
    last = (loader.batches // burst - 1) * burst
    if last <= burst:
        raise ValueError("an epoch needs three batches for each thread")
    arrivals = []
    for n, _ in enumerate(loader.epoch(), 1):
        arrivals.append(time.perf_counter())
        if n % burst == 0 and burst < n <= last:
            seconds = total.seconds + arrivals[-1] - arrivals[burst - 1]
            if n == last or seconds >= enough:
                total.seconds = seconds
                total.samples += (n - burst) * loader.batch_size
            if seconds >= enough:
                break
    return arrivals[0]


def measure(open_loader: Callable[[], Loader], args: argparse.Namespace) -> None:
    """Times a new loader's start, its first epoch and its later ones."""
    first, later = Window(), Window()
    start = time.perf_counter()
    loader = open_loader()
    first_arrival = _time_epoch(loader, args.threads, first, math.inf)
    while later.seconds < args.seconds:
        _time_epoch(loader, args.threads, later, args.seconds)
    figure("seconds", first_arrival - start)
    figure("first_rate", first.samples / first.seconds)
    figure("rate", later.samples / later.seconds)
    figure("memory", peak_memory())


def measure_dataset(
    make_dataset: Callable[[], Any],
    args: argparse.Namespace,
    batch_size: int,
    shuffle: bool = True,
    collate: Any = None,
) -> None:
    """Times a PyTorch dataset behind a DataLoader."""
    from torch.utils.data import DataLoader

    def open_loader() -> Loader:
        loader = DataLoader(
            make_dataset(), batch_size, shuffle, num_workers=args.threads, persistent_workers=True, collate_fn=collate
        )
        return Loader(batch_size, len(loader), lambda: loader)

    measure(open_loader, args)

"""How every Python peer times itself; bench/frame/timing.lua does the same for Lua."""

from __future__ import annotations

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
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


def measure(epoch: Callable[[], int], seconds: float) -> None:
    """Times whole epochs after one of warm-up. `epoch` runs one and returns its number of samples."""
    epoch()
    start = time.perf_counter()
    samples, elapsed = 0, 0.0
    while elapsed < seconds:
        samples += epoch()
        elapsed = time.perf_counter() - start
    figure("rate", samples / elapsed)
    figure("memory", peak_memory())


def measure_dataset(dataset: Any, args: argparse.Namespace, batch_size: int, **settings: Any) -> None:
    """Times a PyTorch dataset behind a DataLoader, which shuffles unless `settings` says otherwise."""
    from torch.utils.data import DataLoader

    settings.setdefault("shuffle", True)
    loader = DataLoader(dataset, batch_size, num_workers=args.threads, persistent_workers=True, **settings)

    def epoch() -> int:
        batches = sum(1 for _ in loader)
        return min(batches * batch_size, len(dataset))

    measure(epoch, args.seconds)

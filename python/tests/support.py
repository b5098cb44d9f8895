import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import torch

CHECKOUT = Path(__file__).resolve().parents[2]
SCRIPT = CHECKOUT / "spec/fixtures/numbered.lua"


def run_python(*arguments, ranks=None, folder=None):
    """Runs a program by itself or under torchrun, on the loopback interface, and gives what it printed."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [sys.executable, *(launcher if ranks else []), *map(str, arguments)]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "STOKER_INDEX_CACHE": "off", "OMP_NUM_THREADS": "1"}
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr[-6000:]
    return result.stdout


def reports(folder):
    """What each rank of a program in programs/ wrote."""
    return [json.loads(path.read_text()) for path in sorted(folder.glob("rank*.json"))]


def pytorch_batches(size, batch_size, epochs, rank=0, world_size=1, seed=0):
    """The indices that PyTorch's own samplers give."""
    sampler = torch.utils.data.DistributedSampler(range(size), world_size, rank, seed=seed)
    batches = []
    for epoch in epochs:
        sampler.set_epoch(epoch)
        batches += torch.utils.data.BatchSampler(sampler, batch_size, drop_last=False)
    return batches

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from PIL import Image

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/train_torchvision.py"


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", EXAMPLE, "--size=32", "--batch-size=4", *arguments]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "STOKER_INDEX_CACHE": "off"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return re.findall(r"epoch (\d+): loss \S+, \d+ of (\d+) right", result.stdout)


def test_trains_on_two_ranks_and_resumes(tmp_path):
    for split, count in (("train", 6), ("val", 3)):
        for colour in ("red", "green", "blue"):
            folder = tmp_path / split / colour
            folder.mkdir(parents=True)
            for number in range(count):
                Image.new("RGB", (48, 40), colour).save(folder / f"{number}.jpg")
    arguments = (tmp_path, f"--checkpoint={tmp_path}/checkpoint.pt")
    assert torchrun(*arguments, "--epochs=1") == [("0", "9")]  # Ten were loaded, one of them as padding.
    assert torchrun(*arguments, "--epochs=2") == [("1", "9")]

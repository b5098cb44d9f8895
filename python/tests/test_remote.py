"""Remote data from Python, on the specs' loopback server."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
import stoker
import torch
from support import CHECKOUT

INPUTS = CHECKOUT / "spec/releases/0.1.0/inputs"
SETTINGS = {"dataset": "imagefolder", "batch_size": 2, "seed": 1, "threads": 2}


@pytest.fixture
def server(monkeypatch):
    """Serves the inputs' folders as buckets. Gives a function that changes its settings and counts its requests."""
    command = [sys.executable, CHECKOUT / "spec/support/object_server.py", INPUTS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for name in [it for it in os.environ if re.match(r"AWS_|STOKER_REMOTE_|.*_proxy$", it, re.IGNORECASE)]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{int(process.stdout.readline())}")
        monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)

        def control(**settings):
            print(json.dumps(settings), file=process.stdin, flush=True)
            return int(re.search(r"'requests'\]=(\d+)", process.stdout.readline())[1])

        yield control


def epoch(root, **settings):
    with stoker.Loader(**SETTINGS, options={"root": root}, **settings) as loader:
        return torch.cat([torch.from_dlpack(batch["input"]) for batch in loader]), loader.stats()


def test_a_bucket_gives_the_local_batches_and_then_the_disk_does(server, tmp_path):
    expected, _ = epoch(INPUTS / "photos")
    for _ in range(2):
        pictures, stats = epoch("s3://photos", disk_cache={"path": tmp_path, "bytes": 1e8})
        assert torch.equal(pictures, expected)
    assert stats["network"]["disk_cache_hits"] == stats["network"]["reads"] >= len(expected)


def test_a_refusal_is_not_skipped(server):
    server(faults=[{"match": ".jpg", "status": 403}])
    with pytest.raises(stoker.Error, match="HTTP 403"):
        epoch("s3://photos", on_error="skip")


@pytest.mark.parametrize("stalled", ["list-type", ".jpg"], ids=["init", "samples"])
def test_ctrl_c_ends_a_stall(server, monkeypatch, stalled):
    monkeypatch.setenv("STOKER_REMOTE_STALL_SECONDS", "100")
    server(faults=[{"match": stalled, "action": "stall"}])
    program = (
        "import signal, stoker\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"with stoker.Loader(**{SETTINGS}, options={{'root': 's3://photos'}}) as loader: list(loader)"
    )
    process = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True)
    try:
        while server() == 0 and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    finally:
        process.kill()

"""Images a second from Python and from LuaJIT, for one loader. usage: python_rate.py [IMAGE_FOLDER]"""

import functools
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any, Callable

import stoker
from stoker.torch import DataLoader

ROUNDS, BATCHES, BATCH_SIZE = 9, 40, 64

MAKE_FOLDER = 'require("stoker").synthetic.imagefolder(..., { train = 128, val = 1, size = 500 })'

# Both sides start the clock at the first batch.
MEASURE = """
local stoker, root, batches, batch_size = require("stoker"), arg[1], tonumber(arg[2]), tonumber(arg[3])
local clock, start = require("stoker.internal.base.runtime").stk_now, nil
local loader = stoker.loader({
  dataset = "imagefolder", options = { root = root },
  batch_size = batch_size, drop_last = true, iterations = batches + 1,
})
for _, batch in loader:run() do
  start = start or clock()
  stoker.release(batch)
end
print(batches * batch_size / tonumber(clock() - start) * 1e9)
"""


def run_lua(source: str, *arguments: object) -> str:
    command = ["luajit", "-", *map(str, arguments)]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def python_rate(make_loader: Callable[..., Any], root: str) -> float:
    settings = {"options": {"root": root}, "batch_size": BATCH_SIZE, "drop_last": True, "iterations": BATCHES + 1}
    with make_loader("imagefolder", **settings) as loader:
        arrivals = [time.perf_counter() for _ in loader]
    return BATCHES * BATCH_SIZE / (arrivals[-1] - arrivals[0])


def compare(root: str) -> None:
    loaders: dict[str, Callable[..., Any]] = {
        "stoker.Loader": functools.partial(stoker.Loader, framework="torch"),
        "stoker.torch.DataLoader": DataLoader,
    }
    rates = [
        (float(run_lua(MEASURE, root, BATCHES, BATCH_SIZE)), *(python_rate(make, root) for make in loaders.values()))
        for _ in range(ROUNDS)
    ]
    lua, *python = (statistics.median(side) for side in zip(*rates))
    print(f"LuaJIT: {lua:.0f} images/s (medians of {ROUNDS})")
    for name, rate in zip(loaders, python):
        print(f"{name}: {rate:.0f} images/s, {rate / lua:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 1:
            run_lua(MAKE_FOLDER, scratch)
        compare(sys.argv[1] if len(sys.argv) > 1 else scratch)

"""Images a second from Python and from LuaJIT, for one loader. usage: python_rate.py [IMAGE_FOLDER]"""

import statistics
import subprocess
import sys
import tempfile
import time

import stoker

ROUNDS, BATCHES, BATCH_SIZE = 5, 40, 64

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


def python_rate(root: str) -> float:
    with stoker.Loader(
        "imagefolder",
        options={"root": root},
        batch_size=BATCH_SIZE,
        drop_last=True,
        iterations=BATCHES + 1,
        framework="torch",
    ) as loader:
        arrivals = [time.perf_counter() for _ in loader]
    return BATCHES * BATCH_SIZE / (arrivals[-1] - arrivals[0])


def compare(root: str) -> None:
    rates = [(float(run_lua(MEASURE, root, BATCHES, BATCH_SIZE)), python_rate(root)) for _ in range(ROUNDS)]
    lua, python = (statistics.median(side) for side in zip(*rates))
    print(f"LuaJIT {lua:.0f} images/s, Python {python:.0f} images/s: {python / lua:.1%} (medians of {ROUNDS})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 1:
            run_lua(MAKE_FOLDER, scratch)
        compare(sys.argv[1] if len(sys.argv) > 1 else scratch)

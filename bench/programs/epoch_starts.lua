-- Begins a few epochs without finishing them, and prints the longest wait for a first batch.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local EPOCHS, BATCHES_EACH = 3, 100

local loader = stoker.loader(timing.task().loader)
local longest_wait = 0
for _ = 1, EPOCHS do
  local start = timing.now()
  for n, batch in loader:run() do
    stoker.release(batch)
    if n == 1 then
      longest_wait = math.max(longest_wait, timing.now() - start)
    elseif n == BATCHES_EACH then
      break
    end
  end
end
timing.figure("seconds", longest_wait)
timing.figure("memory", timing.peak_memory())
loader:close()

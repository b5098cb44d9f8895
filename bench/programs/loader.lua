-- Times a stoker loader whose consumer only releases each batch.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local task = timing.task()
local loader = stoker.loader(task.loader)

timing.measure(function()
  local samples = 0
  for _, batch, info in loader:run() do
    samples = samples + #info.indices
    stoker.release(batch)
  end
  return samples
end, task)
loader:close()

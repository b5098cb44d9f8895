-- Times a stoker loader whose consumer only releases each batch.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local task = timing.task()
local loader = stoker.loader(task.loader)

-- A consumer that stalls once lets the queue fill, which is when the loader holds the most.
if task.stall then
  local _, batch = loader:run()()
  require("bench.frame.shell").output({ "sleep", 1 })
  stoker.release(batch)
end

timing.measure(function()
  local samples = 0
  for _, batch, info in loader:run() do
    samples = samples + #info.indices
    stoker.release(batch)
  end
  return samples
end, task)
loader:close()

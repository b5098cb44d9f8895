-- Times a stoker loader whose consumer only releases each batch.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local task = timing.task()
local loader

-- A consumer that stalls once lets the queue fill, which is when the loader holds the most.
local function stall()
  local _, batch = loader:run()()
  require("bench.frame.shell").output({ "sleep", 1 })
  stoker.release(batch)
end

---@return fun(): integer?
local function epoch()
  local next_batch = loader:run()
  return function()
    local n, batch = next_batch()
    if n then
      stoker.release(batch)
    end
    return n
  end
end

timing.measure(function()
  loader = stoker.loader(task.loader)
  if task.stall then
    stall()
  end
  return {
    threads = task.loader.threads,
    batch_size = task.loader.batch_size,
    batches = loader:batches(),
    epoch = epoch,
  }
end, task)
loader:close()

-- Runs one epoch as each rank in turn, for the server to count what that fetches.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local task = timing.task()
for rank = 0, task.ranks - 1 do
  task.loader.rank, task.loader.world_size = rank, task.ranks
  local loader = stoker.loader(task.loader)
  for _, batch in loader:run() do
    stoker.release(batch)
  end
  loader:close()
end

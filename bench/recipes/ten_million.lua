local contenders = require("bench.frame.contenders")
local settings = require("bench.frame.settings")

---@param threads integer
---@param samples integer
---@return bench.Contender
local function on_threads(threads, samples)
  local options = { samples = samples }
  return contenders.lua(("stoker on %d threads"):format(threads), "bench/programs/epoch_starts.lua", {
    loader = { dataset = "bench/scripts/large_index.lua", options = options, batch_size = 256, threads = threads },
  })
end

local usual, more = on_threads(settings.threads, 1e7), settings.threads + 6

-- A thread's memory does not grow with the dataset if the last two rows differ from their yardsticks alike.
return {
  { title = "10 million samples, an epoch's first batch", ours = usual, figure = "seconds" },
  {
    title = "10 million samples, with 6 more threads",
    ours = on_threads(more, 1e7),
    yardstick = usual,
    figure = "memory",
  },
  {
    title = "100,000 samples, with 6 more threads",
    ours = on_threads(more, 1e5),
    yardstick = on_threads(settings.threads, 1e5),
    figure = "memory",
  },
}

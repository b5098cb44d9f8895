local contenders = require("bench.frame.contenders")
local settings = require("bench.frame.settings")

---@param threads integer
---@return bench.Contender
local function on_threads(threads)
  return contenders.lua(("stoker, %d threads"):format(threads), "bench/programs/epoch_starts.lua", {
    loader = { dataset = "bench/scripts/large_index.lua", batch_size = 256, threads = threads },
  })
end

local usual = on_threads(settings.threads)

return {
  { title = "10 million samples, first batch", ours = usual, figure = "seconds", at_most = 1 },
  {
    title = "10 million samples, 6 more threads",
    ours = on_threads(settings.threads + 6),
    peers = { usual },
    figure = "memory",
    at_most = 1.05,
  },
}

-- How far fast_decode moves the pixels of the same training crops, in levels of 255.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local SAMPLES = 32
local root = timing.task().root

---@param fast_decode boolean
---@return any inputs
---@return number[] deviations what Normalize divided each channel by
local function first_batch(fast_decode)
  local loader = stoker.loader({
    dataset = "imagefolder",
    options = { root = root },
    batch_size = SAMPLES,
    fast_decode = fast_decode,
  })
  local _, batch, info = loader:run()()
  loader:close()
  return batch.input, info.kinds.input.std
end

local exact, deviations = first_batch(false)
local difference = (first_batch(true) - exact):abs()

local mean, largest = 0, 0
for channel = 1, 3 do
  local levels = difference:select(2, channel) * (255 * deviations[channel])
  mean, largest = mean + levels:mean() / 3, math.max(largest, levels:max())
end
timing.figure("mean_error", mean)
timing.figure("largest_error", largest)

-- The CPU time of image:map on a loader's worker, with a new closure for every call and other functions in between.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local SIDE, SAMPLES, CALLS = 224, 100, 10

local function dataset()
  local source = stoker.synthetic.texture(SIDE, SIDE, 1):tensor()
  return {
    size = function()
      return SAMPLES
    end,
    get = function(_, i)
      local picture = stoker.image.from(source)
      picture:crop(0, 0, 32, 32):map(assert(loadstring("return ... + " .. i)))
      local start = timing.thread_cpu()
      for _ = 1, CALLS do
        local amount = stoker.random.uniform()
        stoker.release(picture:map(function(r, g, b)
          local grey = 0.299 * r + 0.587 * g + 0.114 * b
          return r + amount * (grey - r), g + amount * (grey - g), b + amount * (grey - b)
        end))
      end
      return { seconds = timing.thread_cpu() - start }
    end,
  }
end

local loader = stoker.loader({ dataset = dataset, threads = 1, batch_size = SAMPLES })
local limit, seconds, pixels = timing.task().seconds, 0, 0
repeat
  for _, batch in loader:run() do
    seconds, pixels = seconds + batch.seconds:sum(), pixels + SAMPLES * CALLS * SIDE * SIDE
  end
until seconds >= limit
timing.figure("pixel", seconds * 1e9 / pixels)

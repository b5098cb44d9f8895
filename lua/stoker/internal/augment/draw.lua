-- Draws from the sample's stream, equal to stoker.random's but for bounds that are already checked,
-- and the rounding of what is drawn.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local stream = require("stoker.internal.base.stream")

local draw = {}

---@param low number
---@param high number
---@return number
function draw.uniform(low, high)
  return low + (high - low) * C.stk_random_unit(stream)
end

---A whole number from 0 to `most`.
---@param most integer
---@return integer
function draw.up_to(most)
  return (math.floor((most + 1) * C.stk_random_unit(stream)))
end

---@param p number
---@return boolean
function draw.chance(p)
  return C.stk_random_unit(stream) < p
end

---Draws the number of a weight, as often as its share of their sum.
---@param weights number[]
---@return fun(): integer
---@return number sum which must not be 0
function draw.by_weight(weights)
  local totals, total = {}, 0
  for i, weight in ipairs(weights) do
    total = total + weight
    totals[i] = total
  end
  local function choose()
    local point, i = draw.uniform(0, total), 1
    while i < #totals and point >= totals[i] do
      i = i + 1
    end
    return i
  end
  return choose, total
end

---@return 1|-1
function draw.sign()
  return draw.chance(0.5) and -1 or 1
end

---A seed for an image's noise.
---@return integer
function draw.seed()
  return (draw.up_to(2 ^ 31 - 1))
end

local single = ffi.new("float[1]")

---Where torchvision works in float32, its rounding decides whether a number that should be whole loses one.
---@param x number
---@return number
local function to_float32(x)
  single[0] = x
  return single[0]
end
draw.to_float32 = to_float32

---Number `i`, from 0, of `count` evenly spaced ones. It has the rounding errors of PyTorch's linspace, which decide
---what torchvision gets when it truncates one.
---@param first number
---@param last number
---@param count integer
---@param i integer
---@return number
function draw.spaced(first, last, count, i)
  if count == 1 then
    return first
  end
  first, last = to_float32(first), to_float32(last)
  local step = to_float32(to_float32(last - first) / (count - 1))
  return (to_float32(i < math.floor(count / 2) and first + step * i or last - step * (count - 1 - i)))
end

---Python's rounding, which torchvision's sizes and offsets follow: halves go to the even neighbour.
---@param x number
---@return integer
function draw.round(x)
  local nearest = math.floor(x + 0.5)
  return nearest - x == 0.5 and nearest - nearest % 2 or nearest
end

return draw

-- Draws from the sample's stream, equal to stoker.random's but for bounds that are already checked,
-- and the rounding of what is drawn.

local C = require("stoker.internal.base.runtime")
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

---Python's rounding, which torchvision's sizes and offsets follow: halves go to the even neighbour.
---@param x number
---@return integer
function draw.round(x)
  local nearest = math.floor(x + 0.5)
  return nearest - x == 0.5 and nearest - nearest % 2 or nearest
end

return draw

-- Keypoints as pose recipes see them: x, y, visibility and perhaps depth, with pixel centres at whole numbers.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local keypoints = require("stoker.internal.values.coordinates.keypoints")

local joints = {}

local GRAIN = 2 ^ 24

---A coordinate less its half pixel. Rounding off the noise of earlier steps keeps a joint that is
---exactly on a pixel or a cell's edge from falling to the wrong side.
---@param coordinate number
---@return number
function joints.to_pixel(coordinate)
  return math.floor((coordinate - 0.5) * GRAIN + 0.5) / GRAIN
end

---@param value any
---@param what string
---@param least_columns integer
---@return number[] numbers row by row, not to be changed
---@return integer people
---@return integer joints_each
---@return integer columns
function joints.layout(value, what, least_columns)
  if not keypoints.is(value) then
    check.fail(value, what .. ": the first argument", "keypoints")
  end
  local shape = value._shape
  if shape[#shape] < least_columns then
    errors.raise("%s: each joint needs %d columns, but has %d", what, least_columns, shape[#shape])
  end
  return value._numbers, #shape == 3 and shape[1] or 1, shape[#shape - 1], shape[#shape]
end

return joints

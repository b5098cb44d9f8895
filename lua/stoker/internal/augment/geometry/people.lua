-- Framing people for pose estimation.

local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local joints = require("stoker.internal.values.coordinates.joints")
local random = require("stoker.internal.base.random")
local schema = require("stoker.internal.base.schema")

local people = {}

---@class stoker.Region
---@field x number its centre
---@field y number
---@field width number
---@field height number

---A region stretched about its centre, and then lengthened on one axis to have `aspect`, its width over its height.
---@param region stoker.Region
---@param across number
---@param down number
---@param aspect number?
---@return stoker.Region
function people.grow(region, across, down, aspect)
  check.type(region, "geometry.grow: the region", "table")
  local width = check.number(region.width, "geometry.grow: the width", 0)
    * check.number(across, "geometry.grow: across", 0)
  local height = check.number(region.height, "geometry.grow: the height", 0)
    * check.number(down, "geometry.grow: down", 0)
  if aspect then
    check.number(aspect, "geometry.grow: the aspect", 1e-9)
    width, height = math.max(width, height * aspect), math.max(height, width / aspect)
  end
  return { x = region.x, y = region.y, width = width, height = height }
end

local FEWEST_IN_HALF = 3
local HALF_BODY_RULES = {
  upper = { type = "table", required = true },
  more_than = { type = "integer", default = 0, min = 0 },
  chance = { type = "number", default = 1, min = 0, max = 1 },
  upper_chance = { type = "number", default = 0.5, min = 0, max = 1 },
}

---@param numbers number[]
---@param starts integer[] where each joint's row begins
---@return stoker.Region?
local function bounds(numbers, starts)
  local left, top, right, bottom = math.huge, math.huge, -math.huge, -math.huge
  for _, at in ipairs(starts) do
    left, right = math.min(left, numbers[at + 1]), math.max(right, numbers[at + 1])
    top, bottom = math.min(top, numbers[at + 2]), math.max(bottom, numbers[at + 2])
  end
  if #starts >= FEWEST_IN_HALF and (right > left or bottom > top) then
    return { x = (left + right) / 2, y = (top + bottom) / 2, width = right - left, height = bottom - top }
  end
end

---Sometimes, the region around the labelled joints of one person's upper or lower body.
---@param keypoints stoker.Keypoints
---@param options { upper: integer[], more_than: integer?, chance: number?, upper_chance: number? }
---@return stoker.Region?
function people.half_body(keypoints, options)
  local what = "geometry.half_body"
  local numbers, count, joints_each, columns = joints.layout(keypoints, what, 3)
  check.integer(count, what .. ": the number of people", 1, 1)
  options = schema.apply(options, HALF_BODY_RULES, what)
  local upper, lower, is_upper = {}, {}, {}
  for _, joint in ipairs(options.upper) do
    is_upper[check.integer(joint, what .. ": an upper joint", 1, joints_each)] = true
  end
  for joint = 1, joints_each do
    local at = (joint - 1) * columns
    if numbers[at + 3] > 0 then
      table.insert(is_upper[joint] and upper or lower, at)
    end
  end
  if #upper + #lower <= options.more_than or not random.chance(options.chance) then
    return nil
  end
  local prefers_upper = random.chance(options.upper_chance) and #upper > FEWEST_IN_HALF
  return bounds(numbers, (prefers_upper or #lower <= FEWEST_IN_HALF) and upper or lower)
end

---Sets the visibility to 0 of each joint that is off the picture: before the centre of its first pixel,
---or past its last pixel ("pixel") or that one's centre ("center").
---@param keypoints stoker.Keypoints
---@param limit "center"|"pixel"? "center" by default
---@return stoker.Keypoints
function people.hide_outside(keypoints, limit)
  local source, _, _, columns = joints.layout(keypoints, "geometry.hide_outside", 3)
  local round =
    check.choice(limit or "center", "geometry.hide_outside: the limit", { center = math.ceil, pixel = math.floor })
  local numbers, width, height = table.move(source, 1, #source, 1, {}), keypoints:width(), keypoints:height()
  for at = 0, #numbers - 1, columns do
    local x, y = joints.to_pixel(numbers[at + 1]), joints.to_pixel(numbers[at + 2])
    if not (x >= 0 and y >= 0 and round(x) < width and round(y) < height) then
      numbers[at + 3] = 0
    end
  end
  return coordinates.like(keypoints, numbers)
end

return people

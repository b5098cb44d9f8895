-- The `buckets` setting: a list of shapes, and which of them suits a picture.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local find_stretch = require("stoker.internal.loader.order.stretch").find
local traversal = require("stoker.internal.base.traversal")

local buckets = {}

local MOST_BUCKETS = 256

---@class stoker.internal.Buckets: stoker.internal.Grouping
---@field shapes integer[][] heights and widths

---How many times larger the larger is. Unlike a logarithm, this is the same on every machine.
---@param a number
---@param b number
---@return number
local function factor_between(a, b)
  return math.max(a, b) / math.min(a, b)
end

---@param given table
---@return integer[][]
local function read_shapes(given)
  if #given == 0 or #given > MOST_BUCKETS or traversal.count(given) ~= #given then
    errors.raise("loader: buckets must be a list of 1 to %d shapes, each { height, width }", MOST_BUCKETS)
  end
  local shapes = {}
  for i = 1, #given do
    local shape, what = given[i], ("loader: buckets[%d]"):format(i)
    if type(shape) ~= "table" or traversal.count(shape) ~= 2 then
      check.fail(shape, what, "a list of two numbers, { height, width }")
    end
    local height, width = shape[1] or shape.height, shape[2] or shape.width
    shapes[i] = { check.side(height, what .. ": the height"), check.side(width, what .. ": the width") }
  end
  return shapes
end

---Only the ratios next above and below a picture's can be the nearest.
---@param shapes integer[][]
---@return ffi.cdata* floors 0, and then each ratio of height to width, in order
---@return integer[][] rivals for each of those, the numbers of the shapes that have it or the next
local function list_rivals(shapes)
  local ratios, rivals = { 0 }, {}
  for i, shape in ipairs(shapes) do
    ratios[i + 1] = shape[1] / shape[2]
  end
  table.sort(ratios)
  for at, ratio in ipairs(ratios) do
    rivals[at] = {}
    for i, shape in ipairs(shapes) do
      if shape[1] / shape[2] == ratio or shape[1] / shape[2] == ratios[at + 1] then
        table.insert(rivals[at], i)
      end
    end
  end
  return ffi.new("double[?]", #ratios, ratios), rivals
end

---A picture goes to the shape that is nearest in ratio, and among equals to the one that is nearest in area.
---@param given table
---@return stoker.internal.Buckets
function buckets.new(given)
  local shapes, shown = read_shapes(given), {}
  for i, shape in ipairs(shapes) do
    shown[i] = table.concat(shape, "x")
  end
  local floors, rivals = list_rivals(shapes)
  local function group_of(width, height)
    local nearest, least_stretch, least_scaling = 0, math.huge, math.huge
    for _, i in ipairs(rivals[find_stretch(floors, #rivals, height / width) + 1]) do
      local rows, columns = shapes[i][1], shapes[i][2]
      local stretch = factor_between(height * columns, width * rows)
      local scaling = factor_between(height * width, rows * columns)
      if stretch < least_stretch or stretch == least_stretch and scaling < least_scaling then
        nearest, least_stretch, least_scaling = i - 1, stretch, scaling
      end
    end
    return nearest
  end
  return {
    name = "buckets",
    description = table.concat(shown, " "),
    count = #shapes,
    group_of = group_of,
    shapes = shapes,
  }
end

return buckets

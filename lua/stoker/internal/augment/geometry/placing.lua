-- Affine and perspective maps, and putting any spatial value on a canvas.

local Spatial = require("stoker.internal.values.spatial_methods").shared
local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local matrices = require("stoker.internal.values.matrices")
local schema = require("stoker.internal.base.schema")

local placing = {}

local POINT = { type = "table", default = { 0, 0 } }
local AFFINE_RULES = {
  from = POINT,
  to = POINT,
  scale = { default = 1 },
  shear = { default = 0 },
  angle = { type = "number", default = 0 },
  mirror = { type = "boolean", default = false },
}

---@param value any
---@param what string
---@return integer width
---@return integer height
function placing.size_of(value, what)
  if not kinds.is_spatial(value) then
    check.fail(value, what, "an image or another spatial value")
  end
  return kinds.of(value).size(value)
end

---@param point table
---@return number, number
local function coordinates(point)
  local what = "geometry.affine: each coordinate of from and to"
  return check.number(point[1], what), check.number(point[2], what)
end

---@param value any a number or { x, y }
---@param what string
---@param limit number?
---@return number x
---@return number? y
local function per_axis(value, what, limit)
  if type(value) == "table" then
    return arguments.pair(value, what, limit and -limit, limit)
  end
  return check.number(value, what, limit and -limit, limit)
end

---@class stoker.AffineOptions
---@field from number[]?
---@field to number[]?
---@field mirror boolean?
---@field scale number|number[]? for both axes, or { x, y }
---@field shear number|number[]? degrees along x, or { x, y }, as in torchvision
---@field angle number? degrees clockwise

---The matrix for `warp` that takes `from` to `to`, and about that point mirrors, scales, shears and turns.
---@param options stoker.AffineOptions
---@return number[]
function placing.affine(options)
  local given = schema.apply(options, AFFINE_RULES, "geometry.affine")
  local from_x, from_y = coordinates(given.from)
  local to_x, to_y = coordinates(given.to)
  local across, down = per_axis(given.scale, "geometry.affine: scale")
  local shear_x, shear_y = per_axis(given.shear, "geometry.affine: shear", 89.9)
  across, down = given.mirror and -across or across, down or across
  local slant_x, slant_y = -math.tan(math.rad(shear_x)), -math.tan(math.rad(shear_y or 0))
  local cosine, sine = math.cos(math.rad(given.angle)), math.sin(math.rad(given.angle))
  local a, d = cosine - sine * slant_y, sine + cosine * slant_y
  local b, e = (a * slant_x - sine) * down, (d * slant_x + cosine) * down
  a, d = a * across, d * across
  return { a, b, to_x - a * from_x - b * from_y, d, e, to_y - d * from_x - e * from_y }
end

---@param points any
---@param what string
---@return number[][]
local function four_points(points, what)
  if type(points) ~= "table" or #points ~= 4 then
    check.fail(points, what, "a list of four points")
  end
  for i = 1, 4 do
    arguments.pair(points[i], ("%s[%d]"):format(what, i), -1e12, 1e12)
  end
  return points
end

---The matrix for `perspective` that takes four points { x, y } to four others.
---@param from number[][]
---@param to number[][]
---@return number[]
function placing.perspective(from, to)
  local what = "geometry.perspective"
  local matrix = matrices.between(four_points(from, what .. ": from"), four_points(to, what .. ": to"))
  if not matrix then
    errors.raise("%s: three of the four points lie in a line", what)
  end
  return matrix --[[@as number[] ]]
end

---A spatial value with its top-left corner at (x, y) of a canvas. What overhangs is lost.
---@generic T
---@param value T
---@param x integer
---@param y integer
---@param width integer
---@param height integer
---@param fill number|number[]?
---@return T
function placing.place(value, x, y, width, height, fill)
  local own_width, own_height = placing.size_of(value, "geometry.place: the value")
  check.integer(x, "geometry.place: x")
  check.integer(y, "geometry.place: y")
  local left, right = math.max(x, 0), math.min(x + own_width, check.integer(width, "geometry.place: the width", 1))
  local top, bottom = math.max(y, 0), math.min(y + own_height, check.integer(height, "geometry.place: the height", 1))
  if left >= right or top >= bottom then
    return Spatial.warp(value, { 1, 0, x, 0, 1, y }, width, height, { filter = "nearest", fill = fill })
  end
  local shown = Spatial.crop(value, left - x, top - y, right - left, bottom - top)
  return Spatial.pad(shown, left, top, width - right, height - bottom, { fill = fill })
end

return placing

-- Affine maps, and putting any spatial value on a canvas.

local Spatial = require("stoker.internal.values.spatial_methods").shared
local check = require("stoker.internal.base.check")
local kinds = require("stoker.internal.values.kinds")
local schema = require("stoker.internal.base.schema")

local placing = {}

local POINT = { type = "table", default = { 0, 0 } }
local AFFINE_RULES = {
  from = POINT,
  to = POINT,
  scale = { type = "number", default = 1 },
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

---The matrix for `warp` that takes `from` to `to`, and about that point mirrors left and right,
---scales, and turns clockwise by `angle` degrees.
---@param options { from: number[]?, to: number[]?, scale: number?, angle: number?, mirror: boolean? }
---@return number[]
function placing.affine(options)
  options = schema.apply(options, AFFINE_RULES, "geometry.affine")
  local from_x, from_y = coordinates(options.from)
  local to_x, to_y = coordinates(options.to)
  local radians, sign = math.rad(options.angle), options.mirror and -1 or 1
  local cosine, sine = options.scale * math.cos(radians), options.scale * math.sin(radians)
  local a, b, d, e = sign * cosine, -sine, sign * sine, cosine
  return { a, b, to_x - a * from_x - b * from_y, d, e, to_y - d * from_x - e * from_y }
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

-- How an image takes each geometric step, and its other methods that move pixels.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")

---@class stoker.Image
local Image = base.methods

local LONGEST_SIDE, cast, made, unwrap = C.STK_MAX_SIDE, base.cast, base.made, base.class.unwrap

---@type table<string, fun(image: stoker.Image, step: stoker.Step): stoker.Image>
local moves = {}

function moves.crop(image, step)
  local x, y = -step._x, -step._y
  return (made(C.stk_image_crop(unwrap(image, "crop"), x, y, step.width, step.height), "crop", image))
end

function moves.hflip(image)
  return (made(C.stk_image_flip(unwrap(image, "hflip"), true, false), "hflip", image))
end

function moves.vflip(image)
  return (made(C.stk_image_flip(unwrap(image, "vflip"), false, true), "vflip", image))
end

function moves.transpose(image)
  return (made(C.stk_image_transpose(unwrap(image, "transpose")), "transpose", image))
end

---The resampling kernels take uint8 and float32.
---@param image stoker.Image
---@param filter stoker.internal.Filter
---@param what string
---@return stoker.Image
local function resampleable(image, filter, what)
  return image:dtype() == "uint16" and filter.blends and cast(image, "float32", what) or image
end

function moves.resize(image, step)
  local filter, box = filters.named(step.filter, "resize: the filter"), step.box and ffi.new("stk_box", step.box)
  local source = resampleable(image, filter, "resize")
  local resized = C.stk_image_resize(unwrap(source, "resize"), step.width, step.height, filter.code, box)
  return (cast(made(resized, "resize", source), image:dtype(), "resize"))
end

function moves.pad(image, step)
  local object, left, top = unwrap(image, "pad"), assert(step._x), assert(step._y)
  local border = filters.BORDERS[step.mode or "constant"]
  if border ~= C.STK_BORDER_ZERO then
    local right, bottom = step.width - left - object.width, step.height - top - object.height
    return (made(C.stk_image_extend(object, left, top, right, bottom, border), "pad", image))
  end
  local canvas =
    base.filled(step.width, step.height, object.channels, image:dtype(), step.fill or 0, "pad: the fill", image)
  return (canvas:paste(image, left, top))
end

---The map from output points back to source points, with the source moved by `margin`.
---@param matrix number[]
---@param margin integer
---@return ffi.cdata*
local function inverse_of(matrix, margin)
  local a, b, c, d, e, f = matrix[1], matrix[2], matrix[3], matrix[4], matrix[5], matrix[6]
  local determinant = a * e - b * d
  if math.abs(determinant) < 1e-12 then
    errors.raise("warp: the matrix flattens the image, so it cannot be inverted")
  end
  a, b, d, e = e / determinant, -b / determinant, -d / determinant, a / determinant
  return ffi.new("double[6]", a, b, margin - a * c - b * f, d, e, margin - d * c - e * f)
end

function moves.warp(image, step)
  local filter, fill = filters.named(step.filter, "warp: the filter"), step.fill or 0
  local margin = filter.warp_margin
  local inverse = inverse_of(step.matrix, margin)
  local source = margin > 0 and image:pad(margin, margin, margin, margin, { fill = fill }) or image
  source = resampleable(source, filter, "warp")
  local values = base.pixel_values(fill, image:channels(), image:dtype(), "warp: the fill")
  local warped = C.stk_image_warp(source._object, inverse, step.width, step.height, filter.code, values)
  return (cast(made(warped, "warp", source), image:dtype(), "warp"))
end

---Lays `other` over the image with its corner at (x, y). What overhangs is lost.
---@param other stoker.Image
---@param x integer
---@param y integer
---@return stoker.Image
function Image:paste(other, x, y)
  check.integer(x, "paste: x", -LONGEST_SIDE, LONGEST_SIDE)
  check.integer(y, "paste: y", -LONGEST_SIDE, LONGEST_SIDE)
  return (made(C.stk_image_paste(unwrap(self, "paste"), unwrap(other, "paste"), x, y), "paste", self, other))
end

---The channels with these numbers, in this order.
---@param channels integer[]|integer
---@return stoker.Image
function Image:select(channels)
  unwrap(self, "select")
  local list = type(channels) == "table" and check.no_gaps(channels, "select") or { channels }
  local count, evenly_spaced = self:channels(), true
  for i = 1, math.max(#list, 1) do
    check.integer(list[i], "select: a channel", 1, count)
    evenly_spaced = evenly_spaced and (i < 3 or list[i] - list[i - 1] == list[2] - list[1])
  end
  if evenly_spaced then
    local step = #list > 1 and list[2] - list[1] or 1
    return (made(C.stk_image_channels(self._object, list[1] - 1, #list, step), "select", self))
  end
  local selected = self:select(list[1])
  for i = 2, #list do
    local channel = self:select(list[i])
    selected = made(C.stk_image_join(selected._object, channel._object), "select", selected, channel)
  end
  return selected
end

return moves
